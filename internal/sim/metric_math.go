package sim

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// This file has a part of CloudWatch's metric math: numbers, + - * /, SEARCH, FILL, and SUM, AVG, MIN and MAX.

// timeSeries has values by the Unix time of their minute.
type timeSeries struct {
	label  string
	points map[int64]float64
}

// operand is a number, one time series, or an array of them.
type operand struct {
	number          float64
	series          []timeSeries
	isNumber, array bool
}

// tokens are taken from the front.
type tokens []string

var aToken = regexp.MustCompile(`'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[\w.]+|!=|\S`)

func tokensOf(text string) *tokens { return new(tokens(aToken.FindAllString(text, -1))) }

func (t *tokens) next() (token string) {
	if len(*t) > 0 {
		token, *t = (*t)[0], (*t)[1:]
	}
	return token
}

func (t *tokens) takes(token string) bool {
	found := len(*t) > 0 && (*t)[0] == token
	if found {
		t.next()
	}
	return found
}

// calculation evaluates an expression as it parses it. After a fault, its values mean nothing.
type calculation struct {
	*tokens
	w             *World
	start, end    int64
	problem       string
	dividedByZero bool
}

func (c *calculation) refuseIf(wrong bool, problem string) {
	if wrong && c.problem == "" {
		c.problem = problem
	}
}

func (c *calculation) expect(token string) {
	c.refuseIf(!c.takes(token), "Invalid syntax: expected "+token)
}

func (c *calculation) evaluate(expression string) []timeSeries {
	c.tokens = tokensOf(expression)
	var result operand
	if c.takes("SELECT") {
		result = c.insights()
	} else {
		result = c.sum()
	}
	c.refuseIf(len(*c.tokens) > 0, "Invalid syntax")
	c.refuseIf(result.isNumber, "The result must be a time series, or an array of them")
	return result.series
}

func (c *calculation) sum() operand     { return c.chain(c.product, "+", "-") }
func (c *calculation) product() operand { return c.chain(c.factor, "*", "/") }

func (c *calculation) chain(side func() operand, operators ...string) operand {
	left := side()
	for len(*c.tokens) > 0 && slices.Contains(operators, (*c.tokens)[0]) {
		operator := c.next()
		left = c.apply(operator, left, side())
	}
	return left
}

func (c *calculation) factor() (result operand) {
	name := c.next()
	if number, err := strconv.ParseFloat(name, 64); err == nil {
		return operand{number: number, isNumber: true}
	}
	if name != "(" {
		c.expect("(")
	}
	switch {
	case c.problem != "":
	case name == "(":
		result = c.sum()
	case name == "SEARCH":
		result = c.search()
	case name == "FILL":
		result = c.fill()
	case aggregates[name] != nil:
		of := c.sum()
		c.refuseIf(!of.array, "The simulator has "+name+" only for an array")
		result = aggregate(name, of.series)
	default:
		c.refuseIf(true, "The simulator has no function "+name)
	}
	c.expect(")")
	return result
}

func total(values []float64) (sum float64) {
	for _, value := range values {
		sum += value
	}
	return sum
}

var aggregates = map[string]func([]float64) float64{
	"SUM": total,
	"AVG": func(values []float64) float64 { return total(values) / float64(len(values)) },
	"MIN": slices.Min[[]float64],
	"MAX": slices.Max[[]float64],
}

// aggregate gives no series for an empty array, so nothing that is built on it has one.
func aggregate(function string, all []timeSeries) operand {
	if len(all) == 0 {
		return operand{}
	}
	values := map[int64][]float64{}
	for _, series := range all {
		for at, value := range series.points {
			values[at] = append(values[at], value)
		}
	}
	result := timeSeries{points: map[int64]float64{}}
	for at := range values {
		result.points[at] = aggregates[function](values[at])
	}
	return operand{series: []timeSeries{result}}
}

// fill also fills the minutes that have not been published yet.
func (c *calculation) fill() operand {
	of := c.sum()
	c.expect(",")
	with := c.sum()
	c.refuseIf(of.isNumber || !with.isNumber, "The simulator has FILL only for a time series and a number")
	for _, series := range of.series {
		for at := c.start; at < c.end; at += 60 {
			if _, found := series.points[at]; !found {
				series.points[at] = with.number
			}
		}
	}
	return of
}

// apply reads a missing value as 0, and drops a division by zero.
func (c *calculation) apply(operator string, left, right operand) operand {
	c.refuseIf(left.array && right.array, "Unsupported operand type(s) for "+operator)
	result := operand{isNumber: left.isNumber && right.isNumber, array: left.array || right.array}
	result.number = arithmetic(operator, left.number, right.number)
	for _, a := range left.lines(result) {
		for _, b := range right.lines(result) {
			series := timeSeries{label: strings.TrimSpace(a.label + " " + b.label), points: map[int64]float64{}}
			for _, at := range slices.AppendSeq(slices.Collect(maps.Keys(a.points)), maps.Keys(b.points)) {
				x, y := left.number+a.points[at], right.number+b.points[at]
				if operator == "/" && y == 0 {
					c.dividedByZero = true
					continue
				}
				series.points[at] = arithmetic(operator, x, y)
			}
			result.series = append(result.series, series)
		}
	}
	if !result.isNumber {
		result.number = 0
	}
	return result
}

// lines has one series without points for a number, unless the result is a number too.
func (o operand) lines(result operand) []timeSeries {
	if o.isNumber && !result.isNumber {
		return []timeSeries{{}}
	}
	return o.series
}

func arithmetic(operator string, x, y float64) float64 {
	return map[string]float64{"+": x + y, "-": x - y, "*": x * y, "/": x / y}[operator]
}

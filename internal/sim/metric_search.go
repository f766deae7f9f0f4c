package sim

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/aws/smithy-go/encoding/cbor"
)

// This file finds the target groups' metrics for an expression, by a search or by Metrics Insights.

const (
	balancerNamespace = "AWS/ApplicationELB"
	longestSearch     = 1024
)

// expressionResults answers a query that has an Expression.
func (w *World) expressionResults(query cbor.Map, start, end time.Time) (cbor.List, *fault) {
	c := calculation{w: w, start: start.Truncate(time.Minute).Unix(), end: end.Unix()}
	expression := textIn(query["Expression"])
	all := c.evaluate(expression)
	c.refuseIf(strings.HasPrefix(expression, "SELECT") && query["Period"] == nil, "Metrics Insights needs a period")
	if c.problem != "" {
		return nil, invalid("Error in expression '%s': %s", textIn(query["Id"]), c.problem)
	}
	var results cbor.List
	for _, series := range all {
		times, values := cbor.List{}, cbor.List{}
		for _, at := range slices.Backward(slices.Sorted(maps.Keys(series.points))) {
			times = append(times, &cbor.Tag{ID: 1, Value: cbor.Float64(at)})
			values = append(values, cbor.Float64(series.points[at]))
		}
		result := cbor.Map{
			"Id": query["Id"], "Label": cbor.String(cmp.Or(series.label, textIn(query["Id"]))),
			"StatusCode": cbor.String("Complete"), "Timestamps": times, "Values": values,
		}
		if c.dividedByZero {
			result["Messages"] = cbor.List{
				cbor.Map{"Code": cbor.String("ArithmeticError"), "Value": cbor.String("Divided by zero")},
			}
		}
		results = append(results, result)
	}
	return results, nil
}

// properties are a metric's dimensions, with its MetricName.
type properties map[string]string

// statistics has the one that the simulator keeps of each metric.
var statistics = map[string]string{
	"RequestCount": "Sum", "HTTPCode_Target_5XX_Count": "Sum", "TargetResponseTime": "Average",
}

// matching leaves out a metric that has never had a point, since it does not exist.
func (c *calculation) matching(matches func(properties) bool, statistic string) (found []timeSeries) {
	for _, tg := range c.w.TargetGroups {
		_, balancer, _ := strings.Cut(tg.balancerARN(), ":loadbalancer/")
		targetGroup := tg.ARN[strings.LastIndex(tg.ARN, ":")+1:]
		for _, name := range slices.Sorted(maps.Keys(statistics)) {
			if !matches(properties{"MetricName": name, "LoadBalancer": balancer, "TargetGroup": targetGroup}) {
				continue
			}
			c.refuseIf(statistic != statistics[name], "The simulator has only the "+statistics[name]+" of "+name)
			minutes, value := c.w.series(cbor.Map{
				"MetricName": cbor.String(name),
				"Dimensions": append(dimension("LoadBalancer", balancer), dimension("TargetGroup", targetGroup)...),
			})
			series, exists := timeSeries{label: targetGroup + " " + name, points: map[int64]float64{}}, false
			for at, m := range minutes {
				published := value(m) != 0 && !c.w.now.Before(m.published)
				if exists = exists || published; published && at >= c.start && at < c.end {
					series.points[at] = value(m)
				}
			}
			if exists {
				found = append(found, series)
			}
		}
	}
	return found
}

var (
	searchParts = regexp.MustCompile(`^'\s*\{([^}]*)\}(.*)'$`)
	escaped     = regexp.MustCompile(`\\(.)`)
)

func unquoted(token string) string { return escaped.ReplaceAllString(token[1:len(token)-1], "$1") }

func (c *calculation) search() operand {
	text := strings.ReplaceAll(c.next(), "\n", " ")
	c.expect(",")
	statistic := strings.Trim(c.next(), "'")
	c.refuseIf(c.takes(",") && c.next() != "60", "The simulator has only periods of 60 seconds")
	parts := searchParts.FindStringSubmatch(text)
	c.refuseIf(parts == nil, "The simulator has only searches that begin with a schema")
	c.refuseIf(len(text) > longestSearch, "The search is too long")
	if c.problem != "" {
		return operand{}
	}
	outer := c.tokens
	c.tokens = tokensOf(parts[2])
	matches := c.anyTerm("")
	c.refuseIf(len(*c.tokens) > 0, "Invalid search syntax")
	c.tokens = outer
	schema := strings.Split(strings.NewReplacer(" ", "", `"`, "").Replace(parts[1]), ",")
	if c.problem != "" || !isTargetGroupSchema(schema) {
		return operand{array: true}
	}
	return operand{array: true, series: c.matching(matches, statistic)}
}

func isTargetGroupSchema(schema []string) bool {
	return schema[0] == balancerNamespace &&
		slices.Equal(slices.Sorted(slices.Values(schema[1:])), []string{"LoadBalancer", "TargetGroup"})
}

// anyTerm parses exact terms with AND, OR and parentheses. The key is that of a Key=( around them.
func (c *calculation) anyTerm(key string) func(properties) bool {
	var all []func(properties) bool
	for c.problem == "" && len(*c.tokens) > 0 && (*c.tokens)[0] != ")" && (*c.tokens)[0] != "OR" {
		c.takes("AND")
		all = append(all, c.term(key))
	}
	otherwise := func(properties) bool { return false }
	if c.takes("OR") {
		otherwise = c.anyTerm(key)
	}
	return func(p properties) bool { return satisfies(p, all) || otherwise(p) }
}

func satisfies(p properties, all []func(properties) bool) bool {
	return !slices.ContainsFunc(all, func(matches func(properties) bool) bool { return !matches(p) })
}

func (c *calculation) term(key string) func(properties) bool {
	switch token := c.next(); {
	case token == "(":
		defer c.expect(")")
		return c.anyTerm(key)
	case key == "" && c.takes("="):
		return c.term(token)
	case key != "" && len(token) > 1 && token[0] == '"':
		return func(p properties) bool { return p[key] == unquoted(token) }
	}
	c.refuseIf(true, `The simulator has only exact search terms, such as Name="value"`)
	return nil
}

// insights parses what follows SELECT: FUNCTION(Metric) FROM SCHEMA(…) WHERE Key = 'value' AND ….
func (c *calculation) insights() operand {
	function := c.next()
	c.expect("(")
	name := c.next()
	for _, token := range []string{")", "FROM", "SCHEMA", "("} {
		c.expect(token)
	}
	schema := []string{strings.Trim(c.next(), `"`)}
	for c.takes(",") {
		schema = append(schema, c.next())
	}
	c.expect(")")
	all := []func(properties) bool{func(p properties) bool { return p["MetricName"] == name }}
	for more := c.takes("WHERE"); more && c.problem == ""; more = c.takes("AND") {
		key := c.next()
		c.expect("=")
		value := c.next()
		c.refuseIf(len(value) < 2 || value[0] != '\'', "Invalid syntax: expected a string")
		all = append(all, func(p properties) bool { return p[key] == unquoted(value) })
	}
	statistic := map[string]string{"SUM": "Sum", "AVG": "Average"}[function]
	c.refuseIf(statistic == "", "The simulator has no function "+function)
	if c.problem != "" || !isTargetGroupSchema(schema) {
		return operand{}
	}
	return aggregate(function, c.matching(func(p properties) bool { return satisfies(p, all) }, statistic))
}

package promql

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	namePattern     = `[a-zA-Z_:][\w:]*`
	numberPattern   = `(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?`
	durationPattern = `(?:\d+(?:ms|[smh]))+`
	stringPattern   = `"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|` + "`[^`]*`"

	largestUnitFirst = `(?:\d+h)?(?:\d+m)?(?:\d+s)?(?:\d+ms)?`
)

var (
	tokens = regexp.MustCompile(
		strings.Join([]string{`#.*`, stringPattern, durationPattern, numberPattern, namePattern, `=~|!~|!=|\S`}, "|"))
	isName, isLabel      = whole(namePattern), whole(`[a-zA-Z_]\w*`)
	isNumber, isDuration = whole(numberPattern), whole(largestUnitFirst)
	isString             = whole(stringPattern)
)

func whole(pattern string) func(string) bool {
	return regexp.MustCompile(`^(?:` + pattern + `)$`).MatchString
}

// precedence has the binary operators, the loosest first.
var precedence = [][]string{{"or"}, {"+", "-"}, {"*", "/"}}

// deepest limits the nesting of a query.
const deepest = 100

// parser keeps its first error, after which it finds only the end of the query.
type parser struct {
	all   []*Series
	rest  []string
	depth int
	err   error
}

// parse also finds each selector's series.
func parse(query string, all []*Series) (expression, error) {
	isComment := func(token string) bool { return token[0] == '#' }
	p := &parser{all: all, rest: slices.DeleteFunc(tokens.FindAllString(query, -1), isComment)}
	parsed := p.expression(0)
	if len(p.rest) > 0 {
		p.unexpected(p.next())
	}
	return parsed, p.err
}

func (p *parser) fail(format string, args ...any) {
	if p.err == nil {
		p.err, p.rest = fmt.Errorf("parse error: "+format, args...), nil
	}
}

func (p *parser) unexpected(token string) {
	if token == "" {
		p.fail("unexpected end of input")
	}
	p.fail("unexpected %q (the simulator knows only a part of PromQL)", token)
}

func (p *parser) peek() string {
	if len(p.rest) == 0 {
		return ""
	}
	return p.rest[0]
}

func (p *parser) next() string {
	token := p.peek()
	p.rest = p.rest[min(1, len(p.rest)):]
	return token
}

// accept takes the next token if it is the one given. Keywords may be in either case.
func (p *parser) accept(token string) bool {
	return strings.EqualFold(p.peek(), token) && p.next() != ""
}

func (p *parser) expect(token string) {
	if !p.accept(token) {
		p.unexpected(p.next())
	}
}

func (p *parser) nextThat(fits func(string) bool) string {
	token := p.next()
	if !fits(token) {
		p.unexpected(token)
	}
	return token
}

// list reads items up to the closing token. A comma may follow the last.
func (p *parser) list(closing string, item func()) {
	for p.err == nil && !p.accept(closing) {
		if item(); p.peek() != closing {
			p.expect(",")
		}
	}
}

func (p *parser) labelNames() []string {
	names := []string{}
	p.expect("(")
	p.list(")", func() { names = append(names, p.nextThat(isLabel)) })
	return names
}

func (p *parser) expression(level int) expression {
	if level == len(precedence) {
		return p.operand()
	}
	left := p.expression(level + 1)
	for slices.Contains(precedence[level], strings.ToLower(p.peek())) {
		b := &binary{operator: strings.ToLower(p.next()), left: left}
		if p.accept("on") {
			b.on = p.labelNames()
		}
		b.right = p.expression(level + 1)
		left = p.checked(b)
	}
	return left
}

func (p *parser) checked(b *binary) expression {
	left, right := b.left.kind(), b.right.kind()
	switch {
	case left == matrix || right == matrix:
		p.fail("binary expression must contain only scalar and instant vector types")
	case (b.operator == "or" || len(b.on) > 0) && (left == scalar || right == scalar):
		p.fail("or and on are only allowed between instant vectors")
	}
	return b
}

func (p *parser) operand() expression {
	if p.depth++; p.depth > deepest {
		p.fail("the query is nested too deeply")
	}
	defer func() { p.depth-- }()
	switch token := p.peek(); {
	case p.accept("("):
		defer p.expect(")")
		return p.expression(0)
	case p.accept("-"):
		return p.checked(&binary{operator: "*", left: number(-1), right: p.operand()})
	case isNumber(token), strings.EqualFold(token, "NaN"), strings.EqualFold(token, "Inf"):
		value, err := strconv.ParseFloat(p.next(), 64)
		if err != nil {
			p.fail("%v", err)
		}
		return number(value)
	case aggregators[strings.ToLower(token)] != nil:
		return p.aggregation()
	case token == "{":
		return p.selector(nil)
	}
	name := p.nextThat(isName)
	if p.peek() == "(" {
		return p.call(name)
	}
	return p.selector([]matcher{{Name, func(value string) bool { return value == name }}})
}

func (p *parser) argument(of string, wanted kind) expression {
	p.expect("(")
	argument := p.expression(0)
	if p.expect(")"); argument.kind() != wanted {
		p.fail("expected type %s in call to %q, got %s", wanted, of, argument.kind())
	}
	return argument
}

func (p *parser) aggregation() expression {
	name := strings.ToLower(p.next())
	a := &aggregation{combine: aggregators[name]}
	if p.accept("by") {
		a.by = p.labelNames()
	}
	if a.of = p.argument(name, vector); a.by == nil && p.accept("by") {
		a.by = p.labelNames()
	}
	return a
}

func (p *parser) call(name string) expression {
	switch name {
	case "rate", "increase":
		of, _ := p.argument(name, matrix).(*selector) // nothing else is a matrix
		return &growth{of: of, perSecond: name == "rate"}
	case "timestamp":
		return &timestamp{p.argument(name, vector)}
	case "vector":
		return &toVector{p.argument(name, scalar)}
	}
	p.fail("unknown function with name %q (the simulator knows only a part of PromQL)", name)
	return number(0)
}

type matcher struct {
	label string
	fits  func(value string) bool
}

func (p *parser) selector(matchers []matcher) expression {
	named := len(matchers) > 0
	if p.accept("{") {
		p.list("}", func() { matchers = append(matchers, p.matcher()) })
	}
	if named && slices.ContainsFunc(matchers[1:], func(m matcher) bool { return m.label == Name }) {
		p.fail("metric name must not be set twice")
	}
	if !slices.ContainsFunc(matchers, func(m matcher) bool { return !m.fits("") }) {
		p.fail("vector selector must contain at least one non-empty matcher")
	}
	s := &selector{}
	for _, series := range p.all {
		if !slices.ContainsFunc(matchers, func(m matcher) bool { return !m.fits(series.Labels[m.label]) }) {
			s.series = append(s.series, series)
		}
	}
	if p.accept("[") {
		if s.length, _ = time.ParseDuration(p.nextThat(isDuration)); s.length <= 0 {
			p.fail("duration must be greater than 0")
		}
		p.expect("]")
	}
	return s
}

func (p *parser) matcher() matcher {
	label := p.nextThat(isLabel)
	operator := p.nextThat(func(token string) bool { return slices.Contains([]string{"=", "!=", "=~", "!~"}, token) })
	text, err := unquote(p.nextThat(isString))
	fits := func(value string) bool { return value == text }
	if err == nil && strings.HasSuffix(operator, "~") {
		var pattern *regexp.Regexp
		if pattern, err = regexp.Compile(`^(?:` + text + `)$`); err == nil {
			fits = pattern.MatchString
		}
	}
	if err != nil {
		p.fail("%v", err)
	}
	negated := strings.HasPrefix(operator, "!")
	return matcher{label, func(value string) bool { return fits(value) != negated }}
}

// unquote takes Go's escapes, in single quotes too, and none in backquotes.
func unquote(token string) (string, error) {
	if !isString(token) {
		return "", errors.New("not a string")
	}
	quote, rest := token[0], token[1:len(token)-1]
	if quote == '`' {
		return rest, nil
	}
	var text strings.Builder
	for rest != "" {
		char, multibyte, tail, err := strconv.UnquoteChar(rest, quote)
		switch {
		case err != nil:
			return "", fmt.Errorf("unknown escape sequence in %s", token)
		case multibyte:
			text.WriteRune(char)
		default:
			text.WriteByte(byte(char))
		}
		rest = tail
	}
	return text.String(), nil
}

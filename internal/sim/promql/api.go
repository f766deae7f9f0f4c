package promql

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"
)

// mostSteps is the longest range query.
const mostSteps = 11_000

type reply struct {
	Status    string `json:"status"`
	Data      *data  `json:"data,omitempty"`
	ErrorType string `json:"errorType,omitempty"`
	Error     string `json:"error,omitempty"`
}

type data struct {
	ResultType kind `json:"resultType"`
	// Result is a pair for a scalar, and otherwise lines.
	Result any `json:"result"`
}

type line struct {
	Metric Labels `json:"metric"`
	Value  pair   `json:"value,omitempty"`
	Values []pair `json:"values,omitempty"`
}

// pair is a time in seconds, and a value as text.
type pair []any

func pairOf(at time.Time, value float64) pair {
	return pair{seconds(at), strconv.FormatFloat(value, 'f', -1, 64)}
}

func answer(resultType kind, result any) (int, []byte) {
	body, _ := json.Marshal(reply{Status: "success", Data: &data{resultType, result}}) // it has only texts and times
	return http.StatusOK, body
}

// Refusal is a reply with one of Prometheus's own errors.
func Refusal(status int, errorType string, err error) (int, []byte) {
	body, _ := json.Marshal(reply{Status: "error", ErrorType: errorType, Error: err.Error()}) // it has only texts
	return status, body
}

func badData(err error) (int, []byte) { return Refusal(http.StatusBadRequest, "bad_data", err) }

func cannotExecute(err error) (int, []byte) {
	return Refusal(http.StatusUnprocessableEntity, "execution", err)
}

// Query answers /api/v1/query with a status and a body.
func Query(all []*Series, form url.Values, now time.Time) (int, []byte) {
	at, timeErr := now.Truncate(time.Millisecond), error(nil)
	if form.Get("time") != "" {
		at, timeErr = timeIn(form, "time")
	}
	parsed, queryErr := queryIn(form, all)
	if err := cmp.Or(timeErr, queryErr); err != nil {
		return badData(err)
	}
	if s, bare := parsed.(*selector); bare && s.kind() == matrix {
		return answer(matrix, rawLines(s, at))
	}
	elements, err := parsed.at(at)
	switch {
	case err != nil:
		return cannotExecute(err)
	case parsed.kind() == scalar:
		return answer(scalar, pairOf(at, elements[0].value))
	}
	lines := []line{}
	for _, e := range elements {
		lines = append(lines, line{Metric: e.labels, Value: pairOf(at, e.value)})
	}
	return answer(vector, lines)
}

func rawLines(s *selector, at time.Time) []line {
	lines := matrixLines{}
	for _, series := range s.series {
		for _, sample := range series.values(s.length, at) {
			lines.add(series.Labels, sample.At, sample.Value)
		}
	}
	return lines.sorted()
}

// QueryRange answers /api/v1/query_range.
func QueryRange(all []*Series, form url.Values) (int, []byte) {
	start, startErr := timeIn(form, "start")
	end, endErr := timeIn(form, "end")
	step, stepErr := durationIn(form, "step")
	parsed, queryErr := queryIn(form, all)
	switch err := cmp.Or(startErr, endErr, stepErr, queryErr); {
	case err != nil:
		return badData(err)
	case end.Before(start):
		return badData(errors.New("end timestamp must not be before start time"))
	case end.Sub(start)/step > mostSteps:
		return badData(errors.New("exceeded maximum resolution of 11,000 points per timeseries"))
	case parsed.kind() == matrix:
		return badData(errors.New(`invalid expression type "range vector" for range query`))
	}
	lines := matrixLines{}
	for at := start; !at.After(end); at = at.Add(step) {
		elements, err := parsed.at(at)
		if err != nil {
			return cannotExecute(err)
		}
		for _, e := range elements {
			lines.add(e.labels, at, e.value)
		}
	}
	return answer(matrix, lines.sorted())
}

type matrixLines map[string]line

func (m matrixLines) add(labels Labels, at time.Time, value float64) {
	key := labels.String()
	m[key] = line{Metric: labels, Values: append(m[key].Values, pairOf(at, value))}
}

func (m matrixLines) sorted() []line {
	lines := []line{}
	for _, key := range slices.Sorted(maps.Keys(m)) {
		lines = append(lines, m[key])
	}
	return lines
}

func invalid(parameter string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("invalid parameter %q: %w", parameter, err)
}

func queryIn(form url.Values, all []*Series) (expression, error) {
	if form.Get("timeout") != "" {
		if _, err := durationIn(form, "timeout"); err != nil {
			return nil, err
		}
	}
	parsed, err := parse(form.Get("query"), all)
	return parsed, invalid("query", err)
}

func timeIn(form url.Values, name string) (time.Time, error) {
	if unix, err := strconv.ParseFloat(form.Get(name), 64); err == nil {
		return time.UnixMilli(int64(math.Round(unix * 1000))), nil
	}
	at, err := time.Parse(time.RFC3339Nano, form.Get(name))
	return at.Truncate(time.Millisecond), invalid(name, err)
}

// durationIn takes seconds, or whole numbers with units.
func durationIn(form url.Values, name string) (time.Duration, error) {
	text := form.Get(name)
	var d time.Duration
	if isDuration(text) {
		d, _ = time.ParseDuration(text) // too long a one is 0
	} else if length, err := strconv.ParseFloat(text, 64); err == nil {
		d = time.Duration(length * float64(time.Second))
	}
	if d < time.Millisecond {
		return 0, invalid(name, fmt.Errorf("cannot parse %q to a positive duration", text))
	}
	return d, nil
}

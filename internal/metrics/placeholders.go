package metrics

import (
	"slices"
	"strings"

	"github.com/cutover/cutover/metric"
)

// values is what a placeholder stands for. There is at least one, and none is empty.
type values struct {
	of  metric.Placeholder
	all []string
}

func (v values) String() string { return "{{" + string(v.of) + "}}" }

// several holds for instances however few there are, so that a query that fits blue fits green too.
func (v values) several() bool {
	return len(v.all) > 1 || v.of == metric.Instances || v.of == metric.Addresses
}

func (v values) join(separator string, each func(string) string) string {
	written := make([]string, len(v.all))
	for i, value := range v.all {
		written[i] = each(value)
	}
	return strings.Join(written, separator)
}

// fill shows write only the query's own text, so that no value can change how a later one is escaped.
func fill(text string, subject metric.Subject, write func(before string, v values) (string, error)) (string, error) {
	const gap = "\x00"
	if strings.Contains(text, gap) {
		return "", malformed("the query has a NUL character: take it out")
	}
	var found []metric.Placeholder
	pieces := strings.Split(metric.Fill(text, func(p metric.Placeholder) string {
		found = append(found, p)
		return gap
	}), gap)
	filled := pieces[0]
	for i, p := range found {
		v, err := valuesOf(p, subject)
		if err != nil {
			return "", err
		}
		written, err := write(strings.Join(pieces[:i+1], "_"), v)
		if err != nil {
			return "", err
		}
		filled += written + pieces[i+1]
	}
	return strings.TrimSpace(filled), nil
}

// valuesOf refuses to give nothing, since an empty filter may match everything.
func valuesOf(p metric.Placeholder, subject metric.Subject) (values, error) {
	v := values{of: p}
	var ifNone error
	switch p {
	case metric.Group:
		v.all = []string{subject.Group}
		ifNone = malformed("%s cannot tell the versions apart in one group: use {{instances}} or {{addresses}}", v)
	case metric.Instances:
		v.all, ifNone = subject.Instances, unavailable("there is no instance in service for %s", v)
	case metric.Addresses:
		v.all, ifNone = subject.Addresses, unavailable("there is no instance in service for %s", v)
	case metric.TargetGroup:
		v.all = dimensions(subject.TargetGroups)
		ifNone = malformed("there is no target group for %s: use {{group}} or {{instances}}", v)
	case metric.LoadBalancer:
		v.all = dimensions(subject.LoadBalancers)
		ifNone = malformed("there is no load balancer with a target group for %s: use {{group}} or {{instances}}", v)
	default:
		return v, malformed("%.40q is no placeholder: correct it", v.String())
	}
	v.all = slices.DeleteFunc(slices.Clone(v.all), func(value string) bool { return value == "" })
	if len(v.all) == 0 {
		return v, ifNone
	}
	return v, nil
}

// dimensions turns ARNs into CloudWatch's names, which exporters and Datadog's integration keep.
func dimensions(arns []string) (names []string) {
	for _, arn := range arns {
		resource := arn[strings.LastIndex(arn, ":")+1:]
		names = append(names, strings.TrimPrefix(resource, "loadbalancer/"))
	}
	return names
}

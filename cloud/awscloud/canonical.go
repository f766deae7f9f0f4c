package awscloud

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/cutover/cutover/cloud"
)

// fieldsOf returns the fields of an SDK structure that are set, as text. Two
// structures that mean the same to AWS give the same texts.
func fieldsOf[T any](structure *T) map[string]string {
	var tree map[string]any
	data, _ := json.Marshal(structure) // plain data
	_ = json.Unmarshal(data, &tree)
	fields := map[string]string{}
	for name, value := range tree {
		if text := textOf(value); text != "" {
			fields[name] = text
		}
	}
	return fields
}

// canonical is fieldsOf as one text.
func canonical[T any](structure *T) string { return fmt.Sprint(fieldsOf(structure)) }

// textOf leaves out what is empty: AWS returns an unset part in several ways.
func textOf(value any) string {
	var parts []string
	brackets := "[%s]"
	switch v := value.(type) {
	case nil:
	case map[string]any:
		brackets = "{%s}"
		for _, key := range slices.Sorted(maps.Keys(v)) {
			if text := textOf(v[key]); text != "" {
				parts = append(parts, key+": "+text)
			}
		}
	case []any:
		parts = convert(v, textOf)
	default:
		return fmt.Sprint(v)
	}
	if len(parts) == 0 {
		return ""
	}
	return fmt.Sprintf(brackets, strings.Join(parts, ", "))
}

// anyOwner stands for a group and its target groups in its fittings. None can have such a name.
var anyOwner = func() cloud.Owner {
	const mostOfAGroup = 50
	standIns := []string{"targetgroup/:own:"}
	for i := 1; i < mostOfAGroup; i++ {
		standIns = append(standIns, fmt.Sprintf("targetgroup/:own%d:", i))
	}
	return cloud.OwnerIn(":group:", standIns)
}()

// inMetrics is how metrics and resource labels name a target group or a balancer: by the end of its ARN.
func inMetrics(arn string) string {
	return strings.TrimPrefix(arn[max(strings.Index(arn, "targetgroup/"), strings.Index(arn, "loadbalancer/"), 0):],
		"loadbalancer/")
}

// groupDimension matches the names of dimensions that hold a group. A queue or
// a service may well share the group's name, so the value alone does not tell.
const groupDimension = `(?i:auto[ _.-]?scaling|asg)[\w.-]*`

var isGroupDimension = regexp.MustCompile(groupDimension)

// repoint changes every dimension, label and expression in an SDK structure that
// names one owner to name another, and reports whether there was any.
func repoint[T any](structure *T, owner, next cloud.Owner) (found bool) {
	from, to := owner.Group, next.Group
	inExpression := regexp.MustCompile(
		`(` + groupDimension + `[\s\\"'=:]+)` + regexp.QuoteMeta(from) + `($|[\s\\"',)}])`,
	)
	olds, news := owner.TargetGroups(), next.TargetGroups()
	eachStruct(reflect.ValueOf(structure), func(v reflect.Value) {
		if value := textField(v, "Value"); *value == from && isGroupDimension.MatchString(*textField(v, "Name")) {
			*value, found = to, true
		}
		for _, expression := range []*string{textField(v, "Expression"), textField(v, "Query")} {
			found = found || inExpression.MatchString(*expression)
			*expression = inExpression.ReplaceAllString(*expression, "${1}"+strings.ReplaceAll(to, "$", "$$")+"${2}")
		}
		for _, name := range []string{"Value", "ResourceLabel", "Expression", "Query"} {
			for i := range min(len(olds), len(news)) {
				if text, old := textField(v, name), inMetrics(olds[i]); strings.Contains(*text, old) {
					*text, found = strings.ReplaceAll(*text, old, inMetrics(news[i])), true
				}
			}
		}
	})
	return found
}

// eachStruct visits an SDK structure, and every one inside it.
func eachStruct(v reflect.Value, visit func(reflect.Value)) {
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		eachStruct(v.Elem(), visit)
	case reflect.Slice:
		for i := range v.Len() {
			eachStruct(v.Index(i), visit)
		}
	case reflect.Struct:
		visit(v)
		for field, value := range v.Fields() {
			if field.IsExported() {
				eachStruct(value, visit)
			}
		}
	}
}

// textField returns a throwaway if the structure has no such text.
func textField(structure reflect.Value, name string) *string {
	if field := structure.FieldByName(name); field.IsValid() {
		if text, _ := reflect.TypeAssert[*string](field); text != nil {
			return text
		}
	}
	return new(string)
}

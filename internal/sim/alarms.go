package sim

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/smithy-go/encoding/cbor"
)

// Alarm is a metric alarm.
type Alarm struct {
	Name string
	// fields is the PutMetricAlarm request.
	fields cbor.Map
	// State is OK if it is empty.
	State     string
	Composite bool
	history   []stateUpdate
}

func textIn(v cbor.Value) string {
	text, _ := v.(cbor.String)
	return string(text)
}

func textsIn(v cbor.Value) []string {
	items, _ := v.(cbor.List)
	var texts []string
	for _, item := range items {
		texts = append(texts, textIn(item))
	}
	return texts
}

func textList(texts []string) cbor.List {
	items := cbor.List{}
	for _, text := range texts {
		items = append(items, cbor.String(text))
	}
	return items
}

func (a *Alarm) actions() []string { return textsIn(a.fields["AlarmActions"]) }

// metric is a text of what the alarm watches.
func (a *Alarm) metric() string { return fmt.Sprint(a.fields["Dimensions"], a.fields["Metrics"]) }

func dimension(name, value string) cbor.List {
	return cbor.List{cbor.Map{"Name": cbor.String(name), "Value": cbor.String(value)}}
}

func alarmOn(name, dimensionName, value string, actions ...string) cbor.Map {
	return cbor.Map{
		"AlarmName":          cbor.String(name),
		"AlarmActions":       textList(actions),
		"ActionsEnabled":     cbor.Bool(true),
		"Namespace":          cbor.String("Example"),
		"MetricName":         cbor.String("Load"),
		"Statistic":          cbor.String("Average"),
		"Dimensions":         dimension(dimensionName, value),
		"ComparisonOperator": cbor.String("GreaterThanThreshold"),
		"Threshold":          cbor.Float64(70.5),
		"Period":             cbor.Uint(60),
		"EvaluationPeriods":  cbor.Uint(2),
	}
}

// AlarmOptions says what an alarm of a story watches and sets off.
type AlarmOptions struct {
	Policy string `help:"The group's policy that it sets off."`
	Notify bool   `help:"It notifies a topic too."`
	Queue  bool   `help:"It watches a queue that has the group's name."`
	Math   bool   `help:"It uses metric math."`
}

// AddAlarm adds an alarm on the group.
func (w *World) AddAlarm(name string, g *Group, options AlarmOptions) {
	var actions []string
	if options.Policy != "" {
		actions = append(actions, g.policyARN(options.Policy))
	}
	if options.Notify {
		actions = append(actions, w.arnOf("sns", "on-call"))
	}
	fields := alarmOn(name, "AutoScalingGroupName", g.Name, actions...)
	if options.Queue {
		fields["Dimensions"] = dimension("QueueName", g.Name)
	}
	if options.Math {
		metric := cbor.Map{
			"Namespace":  fields["Namespace"],
			"MetricName": fields["MetricName"],
			"Dimensions": fields["Dimensions"],
		}
		fields["Metrics"] = cbor.List{
			cbor.Map{
				"Id":         cbor.String("load"),
				"ReturnData": cbor.Bool(false),
				"MetricStat": cbor.Map{"Metric": metric, "Period": fields["Period"], "Stat": fields["Statistic"]},
			},
			cbor.Map{"Id": cbor.String("twice"), "ReturnData": cbor.Bool(true), "Expression": cbor.String("load * 2")},
		}
		maps.DeleteFunc(fields, func(key string, _ cbor.Value) bool { return slices.Contains(singleMetric, key) })
	}
	w.putAlarm(fields)
}

// SetAlarm sets the state of an alarm, and adds one that watches nothing if need be.
func (w *World) SetAlarm(name, state string, composite bool) *Alarm {
	alarm := find(w.Alarms, func(a *Alarm) bool { return a.Name == name })
	if alarm == nil {
		alarm = &Alarm{Name: name, fields: cbor.Map{"AlarmName": cbor.String(name)}, Composite: composite}
		w.Alarms = append(w.Alarms, alarm)
	}
	w.changeState(alarm, state)
	return alarm
}

var singleMetric = []string{"Namespace", "MetricName", "Dimensions", "Period", "Statistic"}

// putAlarm overwrites an alarm of the same name.
func (w *World) putAlarm(fields cbor.Map) {
	name := textIn(fields["AlarmName"])
	w.Alarms = append(slices.DeleteFunc(w.Alarms, func(a *Alarm) bool { return a.Name == name }),
		&Alarm{Name: name, fields: fields})
}

// dropAlarmActions follows a group's deletion: its policies' alarms go unless they have other actions.
func (w *World) dropAlarmActions(g *Group) {
	w.Alarms = slices.DeleteFunc(w.Alarms, func(a *Alarm) bool {
		kept := slices.DeleteFunc(a.actions(), func(arn string) bool { return strings.HasPrefix(arn, g.policyARN("")) })
		orphaned := len(kept) == 0 && len(a.actions()) > 0
		a.fields["AlarmActions"] = textList(kept)
		return orphaned
	})
}

var alarmActions = map[string]func(*World, cbor.Map) (cbor.Map, *fault){
	"DescribeAlarms":       describeAlarms,
	"DescribeAlarmHistory": describeAlarmHistory,
	"GetMetricData":        getMetricData,
	"SetAlarmState":        setAlarmState,

	"PutMetricAlarm": func(w *World, in cbor.Map) (cbor.Map, *fault) {
		name := textIn(in["AlarmName"])
		failed := w.authorize("cloudwatch:PutMetricAlarm", w.arnOf("cloudwatch", "alarm:"+name), nil)
		if in["Tags"] != nil {
			failed = cmp.Or(failed, w.authorize("cloudwatch:TagResource", w.arnOf("cloudwatch", "alarm:"+name), nil))
		}
		switch {
		case failed != nil:
			return nil, failed
		case len(name) > 255:
			return nil, invalid("The alarm's name is longer than 255 characters")
		case in["Metrics"] != nil && slices.ContainsFunc(singleMetric, func(key string) bool { return in[key] != nil }):
			return nil, invalid("Metrics and the fields of a single metric cannot be set together")
		}
		for _, g := range w.Groups {
			if slices.ContainsFunc(textsIn(in["AlarmActions"]), func(arn string) bool {
				return strings.HasPrefix(arn, g.policyARN(""))
			}) {
				w.beforeWrite(g.Name, nil)
			}
		}
		delete(in, "Tags")
		w.putAlarm(in)
		return nil, nil
	},

	"DeleteAlarms": func(w *World, in cbor.Map) (cbor.Map, *fault) {
		for _, name := range textsIn(in["AlarmNames"]) {
			if failed := w.authorize("cloudwatch:DeleteAlarms", w.arnOf("cloudwatch", "alarm:"+name),
				nil); failed != nil {
				return nil, failed
			}
			i := slices.IndexFunc(w.Alarms, func(a *Alarm) bool { return a.Name == name })
			if i < 0 {
				return nil, noAlarm(name)
			}
			w.tell(Happening{Kind: AlarmDeleting, Alarm: w.Alarms[i]})
			w.Alarms = slices.Delete(w.Alarms, i, i+1)
		}
		return nil, nil
	},
}

func describeAlarms(w *World, in cbor.Map) (cbor.Map, *fault) {
	found, composites := cbor.List{}, cbor.List{}
	for _, a := range w.Alarms {
		if a.isAskedFor(in) {
			described := cbor.Map{
				"Dimensions":  cbor.List{},
				"OKActions":   cbor.List{},
				"StateValue":  cbor.String(cmp.Or(a.State, "OK")),
				"StateReason": cbor.String("Threshold Crossed"),
			}
			maps.Copy(described, a.fields)
			if !a.Composite {
				found = append(found, described)
				w.tell(Happening{Kind: AlarmRead, Alarm: a})
			} else if slices.Contains(textsIn(in["AlarmTypes"]), "CompositeAlarm") {
				composites = append(composites, described)
				w.tell(Happening{Kind: AlarmRead, Alarm: a})
			}
		}
	}
	start, _ := strconv.Atoi(textIn(in["NextToken"]))
	start = min(max(start, 0), len(found))
	end := min(start+cmp.Or(w.Timing.PageSize, 100), len(found))
	reply := cbor.Map{"MetricAlarms": found[start:end], "CompositeAlarms": composites}
	if end < len(found) {
		reply["NextToken"] = cbor.String(strconv.Itoa(end))
	}
	return reply, w.authorize("cloudwatch:DescribeAlarms", "*", nil)
}

// setAlarmState lasts until the next such call, since the simulator evaluates no alarm.
func setAlarmState(w *World, in cbor.Map) (cbor.Map, *fault) {
	name, state := textIn(in["AlarmName"]), textIn(in["StateValue"])
	alarm := find(w.Alarms, func(a *Alarm) bool { return a.Name == name })
	failed := w.authorize("cloudwatch:SetAlarmState", w.arnOf("cloudwatch", "alarm:"+name), nil)
	switch {
	case failed != nil:
	case !slices.Contains([]string{"OK", "ALARM", "INSUFFICIENT_DATA"}, state):
		failed = invalid("StateValue must be OK, ALARM or INSUFFICIENT_DATA")
	case alarm == nil:
		failed = noAlarm(name)
	default:
		w.changeState(alarm, state)
	}
	return nil, failed
}

func noAlarm(name string) *fault {
	return &fault{http.StatusNotFound, "ResourceNotFound", name + " does not exist"}
}

// isAskedFor applies the parameters of DescribeAlarms.
func (a *Alarm) isAskedFor(in cbor.Map) bool {
	names, state, action := textsIn(in["AlarmNames"]), textIn(in["StateValue"]), textIn(in["ActionPrefix"])
	hasAction := func(arn string) bool { return strings.HasPrefix(arn, action) }
	return strings.HasPrefix(a.Name, textIn(in["AlarmNamePrefix"])) &&
		(len(names) == 0 || slices.Contains(names, a.Name)) &&
		(state == "" || state == cmp.Or(a.State, "OK")) &&
		(action == "" || slices.ContainsFunc(a.actions(), hasAction))
}

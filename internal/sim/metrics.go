package sim

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/aws/smithy-go/encoding/cbor"
)

// minute is a target group's or a balancer's traffic. A target group's errors
// are its targets' 5xx, and a balancer's are its own.
type minute struct {
	requests, errors, answers int
	seconds                   float64
	published                 time.Time
}

func (w *World) minuteOf(minutes map[int64]*minute) *minute {
	start := w.now.Truncate(time.Minute)
	m := minutes[start.Unix()]
	if m == nil {
		lag := cmp.Or(w.Timing.MetricsLag, time.Minute+time.Duration(w.traffic.IntN(121))*time.Second)
		m = &minute{published: start.Add(time.Minute + lag)}
		minutes[start.Unix()] = m
	}
	return m
}

func mapIn(v cbor.Value, path ...string) cbor.Map {
	m, _ := v.(cbor.Map)
	for _, key := range path {
		m, _ = m[key].(cbor.Map)
	}
	return m
}

// getMetricData has no point for a value of zero, nor for dimensions that a metric lacks.
func getMetricData(w *World, in cbor.Map) (cbor.Map, *fault) {
	start, _ := cbor.AsTime(in["StartTime"])
	end, _ := cbor.AsTime(in["EndTime"])
	queries, _ := in["MetricDataQueries"].(cbor.List)
	var results cbor.List
	for _, query := range queries {
		if mapIn(query)["Expression"] != nil {
			found, failed := w.expressionResults(mapIn(query), start, end)
			if results = append(results, found...); failed != nil {
				return nil, cmp.Or(w.authorize("cloudwatch:GetMetricData", "*", nil), failed)
			}
			continue
		}
		metric := mapIn(query, "MetricStat", "Metric")
		minutes, value := w.series(metric)
		times, values := cbor.List{}, cbor.List{}
		for _, at := range slices.Backward(slices.Sorted(maps.Keys(minutes))) {
			m := minutes[at]
			if at < start.Truncate(time.Minute).Unix() || at >= end.Unix() || w.now.Before(m.published) ||
				value(m) == 0 {
				continue
			}
			times, values = append(times, &cbor.Tag{ID: 1, Value: cbor.Float64(at)}), append(values,
				cbor.Float64(value(m)))
		}
		results = append(
			results,
			cbor.Map{
				"Id":         mapIn(query)["Id"],
				"StatusCode": cbor.String("Complete"),
				"Timestamps": times,
				"Values":     values,
			},
		)
	}
	return cbor.Map{"MetricDataResults": results}, w.authorize("cloudwatch:GetMetricData", "*", nil)
}

func (w *World) series(metric cbor.Map) (map[int64]*minute, func(*minute) float64) {
	dimensions := map[string]string{}
	list, _ := metric["Dimensions"].(cbor.List)
	for _, d := range list {
		dimensions[textIn(mapIn(d)["Name"])] = textIn(mapIn(d)["Value"])
	}
	name, errors := textIn(metric["MetricName"]), func(m *minute) float64 { return float64(m.errors) }
	values := map[string]func(*minute) float64{"RequestCount": func(m *minute) float64 { return float64(m.requests) }}
	for _, tg := range w.TargetGroups {
		if !strings.HasSuffix(tg.balancerARN(), "loadbalancer/"+dimensions["LoadBalancer"]) || tg.balancer == nil {
			continue
		}
		minutes := tg.balancer.minutes
		if named := dimensions["TargetGroup"]; named == "" {
			values["HTTPCode_ELB_5XX_Count"] = errors
		} else if minutes = tg.minutes; strings.HasSuffix(tg.ARN, ":"+named) {
			values["HTTPCode_Target_5XX_Count"] = errors
			values["TargetResponseTime"] = func(m *minute) float64 { return m.seconds / float64(max(m.answers, 1)) }
		} else {
			continue
		}
		if values[name] != nil {
			return minutes, values[name]
		}
	}
	return nil, nil
}

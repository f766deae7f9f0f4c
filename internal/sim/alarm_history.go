package sim

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/aws/smithy-go/encoding/cbor"
)

// stateUpdate is an item of an alarm's history.
type stateUpdate struct {
	at       time.Time
	from, to string
}

func (w *World) changeState(a *Alarm, state string) {
	if from, to := cmp.Or(a.State, "OK"), cmp.Or(state, "OK"); from != to {
		a.history = append(a.history, stateUpdate{w.now, from, to})
	}
	a.State = state
}

// describeAlarmHistory has only the changes of state.
func describeAlarmHistory(w *World, in cbor.Map) (cbor.Map, *fault) {
	name, kinds := textIn(in["AlarmName"]), textsIn(in["AlarmTypes"])
	if len(kinds) == 0 {
		kinds = []string{"MetricAlarm"}
	}
	wantsUpdates := cmp.Or(textIn(in["HistoryItemType"]), "StateUpdate") == "StateUpdate"
	since, _ := cbor.AsTime(in["StartDate"]) // without one, all of it
	found := cbor.List{}
	for _, a := range w.Alarms {
		kind := "MetricAlarm"
		if a.Composite {
			kind = "CompositeAlarm"
		}
		if !wantsUpdates || cmp.Or(name, a.Name) != a.Name || !slices.Contains(kinds, kind) {
			continue
		}
		for _, update := range a.history {
			if !update.at.Before(since) {
				found = append(found, update.describe(a.Name, kind))
			}
		}
	}
	if textIn(in["ScanBy"]) != "TimestampAscending" {
		slices.Reverse(found)
	}
	start, _ := strconv.Atoi(textIn(in["NextToken"]))
	start = min(max(start, 0), len(found))
	end := min(start+cmp.Or(w.Timing.PageSize, 100), len(found))
	reply := cbor.Map{"AlarmHistoryItems": found[start:end]}
	if end < len(found) {
		reply["NextToken"] = cbor.String(strconv.Itoa(end))
	}
	return reply, w.authorize("cloudwatch:DescribeAlarmHistory", "*", nil)
}

func (u stateUpdate) describe(alarm, kind string) cbor.Map {
	data := fmt.Sprintf(`{"version":"1.0","oldState":{"stateValue":%q},"newState":{"stateValue":%q}}`, u.from, u.to)
	return cbor.Map{
		"AlarmName":       cbor.String(alarm),
		"AlarmType":       cbor.String(kind),
		"HistoryItemType": cbor.String("StateUpdate"),
		"HistorySummary":  cbor.String("Alarm updated from " + u.from + " to " + u.to),
		"HistoryData":     cbor.String(data),
		"Timestamp":       &cbor.Tag{ID: epochTag, Value: cbor.Float64(float64(u.at.UnixMilli()) / 1000)},
	}
}

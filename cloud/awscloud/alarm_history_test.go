package awscloud

import (
	"errors"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"

	"github.com/cutover/cutover/cloud"
)

func TestAnAlarmsHistoryInAnUnknownFormIsNoVerdict(t *testing.T) {
	const (
		fired = `{"version":"1.0","oldState":{"stateValue":"OK"},` +
			`"newState":{"stateValue":"ALARM","stateReason":"crossed","stateReasonData":{"threshold":1.0}}}`
		recovered = `{"version":"1.0","oldState":{"stateValue":"ALARM"},"newState":{"stateValue":"OK"}}`
	)
	at := time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC)
	for _, test := range []struct {
		history []string
		fired   time.Time
		err     error
	}{
		{history: nil},
		{history: []string{recovered}},
		{history: []string{fired, recovered}, fired: at},
		{history: []string{"{}", fired}, fired: at},
		{history: []string{`{"state":{"value":"ALARM"}}`, recovered}, err: cloud.ErrUnknownHistory},
		{history: []string{`{"newState":"ALARM"}`}, err: cloud.ErrUnknownHistory},
		{history: []string{""}, err: cloud.ErrUnknownHistory},
	} {
		var items []types.AlarmHistoryItem
		for _, data := range test.history {
			items = append(items, types.AlarmHistoryItem{HistoryData: &data, Timestamp: &at})
		}
		if got, err := firstAlarm(items); !got.Equal(test.fired) || !errors.Is(err, test.err) {
			t.Errorf("%q: got %v, %v; want %v, %v", test.history, got, err, test.fired, test.err)
		}
	}
}

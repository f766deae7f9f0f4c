package awscloud

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/aws/awscall"
)

// stateUpdate is the HistoryData of a change of state. AWS shows its form only in examples.
type stateUpdate struct {
	NewState struct {
		StateValue types.StateValue `json:"stateValue"`
	} `json:"newState"`
}

func (m monitor) FiredAt(ctx context.Context, name string, since time.Time) (time.Time, error) {
	pages := cloudwatch.NewDescribeAlarmHistoryPaginator(m.api, &cloudwatch.DescribeAlarmHistoryInput{
		AlarmName:       &name,
		AlarmTypes:      types.AlarmTypeMetricAlarm.Values(), // left to itself, AWS lists only metric alarms
		HistoryItemType: types.HistoryItemTypeStateUpdate,
		StartDate:       &since,
		ScanBy:          types.ScanByTimestampAscending,
	})
	items, err := all(ctx, pages, func(page *cloudwatch.DescribeAlarmHistoryOutput) []types.AlarmHistoryItem {
		return page.AlarmHistoryItems
	})
	if err != nil {
		return time.Time{}, awscall.Explain(err, "read the history of the alarm %s", name)
	}
	return firstAlarm(items)
}

// firstAlarm takes the changes of state, oldest first. One that it cannot read is neither a firing nor proof of none.
func firstAlarm(items []types.AlarmHistoryItem) (fired time.Time, unread error) {
	for _, item := range items {
		var update stateUpdate
		err := json.Unmarshal([]byte(aws.ToString(item.HistoryData)), &update)
		switch state := update.NewState.StateValue; {
		case err != nil, item.Timestamp == nil, !slices.Contains(state.Values(), state):
			unread = cloud.ErrUnknownHistory
		case state == types.StateValueAlarm:
			return *item.Timestamp, nil
		}
	}
	return time.Time{}, unread
}

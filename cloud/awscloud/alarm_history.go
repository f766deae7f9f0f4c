package awscloud

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"

	"github.com/cutover/cutover/internal/aws/awscall"
)

// stateUpdate is the HistoryData of a change of state.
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
	for _, item := range items {
		var update stateUpdate
		if err := json.Unmarshal([]byte(aws.ToString(item.HistoryData)), &update); err != nil {
			return time.Time{}, fmt.Errorf("could not read the history of the alarm %s: %w", name, err)
		}
		if update.NewState.StateValue == types.StateValueAlarm {
			return aws.ToTime(item.Timestamp), nil
		}
	}
	return time.Time{}, nil
}

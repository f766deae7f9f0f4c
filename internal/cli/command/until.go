package command

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/cutover/cutover/orchestrator"
)

// Expiring is the flag that ends a lock.
type Expiring struct {
	Until *string `placeholder:"TIME|DATE|DURATION" help:"When the lock ends by itself, such as 2031-01-04T09:00, 2031-01-04, 36h or 3d. A time without an offset is in UTC. Default: never."`
}

var (
	inDays = regexp.MustCompile(`^([0-9]{1,5})d([0-9].*)?$`)
	// untilLayouts are tried with a T between the date and the time.
	untilLayouts = []string{
		time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05", "2006-01-02T15:04",
		time.DateOnly,
	}
)

// End is when the lock ends, or the zero time for never.
func (e Expiring) End(now time.Time) (time.Time, error) {
	if e.Until == nil {
		return time.Time{}, nil
	}
	text := strings.TrimSpace(*e.Until)
	end, understood := parseUntil(text, now)
	switch {
	case text == "":
		return end, orchestrator.Refuse(
			"--until is empty, perhaps from a variable that is not set: give it a value, or leave it out")
	case !understood:
		return end, orchestrator.Refuse("--until is %.60q: give a time such as 2031-01-04T09:00, "+
			"a date such as 2031-01-04, or a duration such as 36h or 3d", text)
	case !end.After(now):
		return end, orchestrator.Refuse("--until %.60s is %s UTC, which has passed: give a later time",
			text, end.UTC().Format(time.DateTime))
	}
	return end.UTC(), nil
}

func parseUntil(text string, now time.Time) (end time.Time, understood bool) {
	now = now.UTC()
	duration := text
	if match := inDays.FindStringSubmatch(text); match != nil {
		days, _ := strconv.Atoi(match[1]) // five digits at most
		now, duration = now.AddDate(0, 0, days), "0s"+match[2]
	}
	if d, err := time.ParseDuration(duration); err == nil {
		return now.Add(d).Truncate(time.Second), true
	}
	// This also takes a time as cutover prints it.
	stamp := strings.Join(strings.Fields(strings.TrimSuffix(strings.ToUpper(text), " UTC")), "T")
	for _, layout := range untilLayouts {
		if end, err := time.Parse(layout, stamp); err == nil {
			return end, true
		}
	}
	return time.Time{}, false
}

package command

import (
	"errors"
	"testing"
	"time"

	"github.com/cutover/cutover/orchestrator"
)

func TestUntilTakesATimeADateOrADurationInTheFuture(t *testing.T) {
	now := time.Date(2030, time.January, 7, 9, 0, 0, 0, time.UTC)
	const refused = ""
	for given, want := range map[string]string{
		"90m":                       "2030-01-07 10:30:00",
		" 3d\r\n":                   "2030-01-10 09:00:00",
		"1d12h":                     "2030-01-08 21:00:00",
		"2030-01-08":                "2030-01-08 00:00:00",
		"2030-01-07T10:00":          "2030-01-07 10:00:00",
		"2030-01-07 10:00:05 UTC":   "2030-01-07 10:00:05",
		"2030-01-07T10:00:00-05:00": "2030-01-07 15:00:00",
		"2030-01-07T12:00+02:00":    "2030-01-07 10:00:00",
		"2030-01-07T10:00+02:00":    refused,
		"2030-01-07":                refused,
		"0001-01-01":                refused, // the zero time, which would mean never
		"2030-02-30":                refused,
		"2030-01-08 10:00 EST":      refused,
		"01/08/2030":                refused,
		"0":                         refused,
		"-1h":                       refused,
		"5":                         refused,
		"1d5":                       refused,
		"999999999d":                refused,
		" ":                         refused,
	} {
		end, err := Expiring{Until: &given}.End(now)
		if isRefused := errors.Is(err, orchestrator.ErrRefused); isRefused != (want == refused) ||
			!isRefused && end.Format(time.DateTime) != want {
			t.Errorf("%q: got %s, %v", given, end, err)
		}
	}
}

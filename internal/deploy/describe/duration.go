package describe

import (
	"regexp"
	"time"
)

var zeroUnits = regexp.MustCompile(`([hm])(0m)?0s$`)

// Duration is one as a person types it: 1h, not 1h0m0s.
func Duration(d time.Duration) string { return zeroUnits.ReplaceAllString(d.String(), "$1") }

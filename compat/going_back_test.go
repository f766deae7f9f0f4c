package compat

import (
	"path/filepath"
	"strings"
	"testing"
)

// A released build stored no version with its release, which is worked out from the rest of the record.
func TestThisBuildGoesBackToAReleaseThatAnOlderOneMade(t *testing.T) {
	const twoOnAndBack = `cutover resume web
cutover deploy web --launch-template web:1 --bake 0s --settle 5s
expect exit 0
cutover deploy web --force --bake 0s --settle 5s
expect templates 1 --versions 1
cutover rollback web --to 1
expect exit 0
expect group live --image ami-new
`
	forEachRelease(t, func(t *testing.T, release string) {
		for _, file := range matching(filepath.Join(release, "releases", "*.txt")) {
			calls := readCalls(strings.TrimSuffix(file, ".txt") + ".jsonl.gz")
			cuts := cutsOf(calls)
			if last := cuts[len(cuts)-1]; last.State == "succeeded" {
				t.Run(filepath.Base(file), func(t *testing.T) {
					takeOver(t, string(read(file))+killed+twoOnAndBack, calls[:last.calls])
				})
			}
		}
	})
}

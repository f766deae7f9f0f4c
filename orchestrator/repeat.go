package orchestrator

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
)

// This file decides whether a deploy repeats an unfinished release, or asks for another.

// repetition is how a Spec relates to an unfinished release.
type repetition struct {
	same bool
	// lacking names the flags that the release would not honour, which make it a different one.
	lacking []string
	// overruled names the flags whose earlier values stay in force if it goes on.
	overruled []string
}

func (h *holder) compareWith(ctx context.Context, earlier *Release, spec Spec) (repetition, error) {
	sameVersion, err := read(ctx, h, func() (bool, error) { return h.Playbook.Same(ctx, earlier, spec, h.Clock) })
	if err != nil || !sameVersion {
		return repetition{}, err
	}
	lacking := spec.beyond(earlier.Spec)
	return repetition{same: len(lacking) == 0, lacking: lacking, overruled: spec.overruledBy(earlier.Spec)}, nil
}

// reason is a sentence to go before a question, or "".
func (r repetition) reason() string {
	if len(r.lacking) == 0 {
		return ""
	}
	return "It began without this command's " + strings.Join(r.lacking, ", ") + ", so this is a different release. "
}

// beyond names the gates and safeguards that s asks for and earlier does not
// give. A setting at its default asks for nothing.
func (s Spec) beyond(earlier Spec) []string {
	usual := NewSpec(s.Service)
	return flagsWhere([]flagTest{
		{"--alarm", !containsAll(earlier.Alarms, s.Alarms)},
		{"--check", !containsAll(earlier.CheckIDs, s.CheckIDs)},
		{"--check-no-evidence", changed(s.CheckNoEvidence, 0, earlier.CheckNoEvidence)},
		{"--hook", !containsAll(earlier.HookIDs, s.HookIDs)},
		{"--metric", !earlier.hasMetrics(s.Metrics)},
		{"gates", !containsAll(earlier.GateNames, s.GateNames)},
		{"--canary", asksOther(s.Canary, earlier.Canary)},
		{"--surge", asksOther(s.Surge, cmp.Or(earlier.Surge, &wholeSurge))},
		{"--compare", s.Compare && !earlier.Compare},
		{"--no-evidence", earlier.needsEvidence() && changed(s.NoEvidence, usual.NoEvidence, earlier.NoEvidence)},
		{"--bake", s.Bake != usual.Bake && s.Bake > earlier.Bake},
		{"--pause-at", !containsAll(earlier.PauseAt, s.PauseAt)},
		{"--shift", len(s.Shift) > 0 && !slices.Equal(s.Shift, earlier.Shift)},
		{"--target-group-pair", !containsAll(earlier.TargetGroupPair, s.TargetGroupPair)},
		{"--test-header", changed(s.TestHeader, "", earlier.TestHeader)},
		{"--keep-old", changed(s.KeepOld, 0, earlier.KeepOld)},
		{"--instance-type", changed(s.InstanceType, "", earlier.InstanceType)},
		{"--tag", len(s.Tags) > 0 && !maps.Equal(s.TagValues(), earlier.TagValues())},
		{"--copy-template", s.CopyTemplate && !earlier.CopyTemplate},
	})
}

// overruledBy names the settings that differ, and are not worth starting over for.
func (s Spec) overruledBy(earlier Spec) []string {
	usual := NewSpec(s.Service)
	otherTimeout := changed(s.HealthTimeout, usual.HealthTimeout, earlier.HealthTimeout) ||
		s.AutoHealthTimeout && !earlier.AutoHealthTimeout
	return flagsWhere([]flagTest{
		{"--bake", changed(s.Bake, usual.Bake, earlier.Bake)},
		{"--health-timeout", otherTimeout},
		{"--check-timeout", changed(s.CheckTimeout, usual.CheckTimeout, earlier.CheckTimeout)},
		{"--hook-timeout", asksOther(s.HookTimeout, earlier.HookTimeout)},
		{"--pause-timeout", changed(s.PauseTimeout, usual.PauseTimeout, earlier.PauseTimeout)},
		{"--pass-early", s.PassEarly && !earlier.PassEarly},
		{"--keep-failed", changed(s.KeepFailed, 0, earlier.KeepFailed)},
		{"--settle", changed(s.Settle, usual.Settle, earlier.Settle)},
		{"--lease", changed(s.Lease, usual.Lease, earlier.Lease)},
		{"final version setting", changed(s.OwnersVersion, "", earlier.OwnersVersion)},
		{"--sns", !containsAll(earlier.Topics, s.Topics)},
		{"--fallback-subnets", !containsAll(earlier.FallbackSubnets, s.FallbackSubnets)},
		{"--fallback-types", !containsAll(earlier.FallbackTypes, s.FallbackTypes)},
	})
}

// needsEvidence reports whether --no-evidence may decide anything.
func (s Spec) needsEvidence() bool { return s.Compare || len(s.Metrics) > 0 || s.CheckNoEvidence != 0 }

type flagTest struct {
	flag  string
	holds bool
}

func flagsWhere(tests []flagTest) []string {
	var flags []string
	for _, test := range tests {
		if test.holds {
			flags = append(flags, test.flag)
		}
	}
	return flags
}

func changed[T comparable](asked, usual, earlier T) bool { return asked != usual && asked != earlier }

// asksOther is changed for a setting whose default is nil.
func asksOther[T comparable](asked, earlier *T) bool {
	return asked != nil && (earlier == nil || *asked != *earlier)
}

func containsAll[T comparable](whole, part []T) bool {
	return !slices.ContainsFunc(part, func(item T) bool { return !slices.Contains(whole, item) })
}

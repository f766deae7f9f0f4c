package orchestrator

// LatestFormat is the newest version of records and saved plans that this build reads. It is
// written only where an older build, which drops the fields that it does not know, would do harm.
const LatestFormat = 2

// formatFor is the oldest format that can hold a release.
func formatFor(spec Spec, plan Plan) int {
	if plan.InPlace || spec.Canary != nil || len(spec.GateNames) > 0 || len(spec.Metrics) > 0 {
		return LatestFormat
	}
	if plan.Reshaped || spec.InstanceType != "" || len(spec.Tags) > 0 {
		return LatestFormat
	}
	if plan.SeveralPairs || len(spec.TargetGroupPair) > 2 {
		return LatestFormat
	}
	if len(spec.HookIDs) > 0 {
		return LatestFormat
	}
	return Format
}

// FormatNeeded is the format in which a Store should keep the release once it is past.
func (r *Release) FormatNeeded() int { return formatFor(r.Spec, r.Plan) }

// FormatNeeded is the format in which a Store should keep the record.
func (r *Record) FormatNeeded() int {
	switch {
	case r.Lock != nil, r.Failed != nil, r.InPlace(), r.Live != nil && r.Live.SeveralPairs:
		return LatestFormat
	case r.Release != nil:
		return r.Release.FormatNeeded()
	default:
		return Format
	}
}

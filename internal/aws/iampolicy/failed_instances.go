package iampolicy

import (
	"cmp"
	"slices"

	"github.com/cutover/cutover/internal/aws/tags"
)

var detaches = grant{KeepFailed, "autoscaling", "DetachInstances"}

// UsualFeatures is all but KeepFailed, so that no role may terminate instances unless that was asked for.
// With it, the policy for any service is also too long for a managed policy.
func UsualFeatures() []string {
	return slices.DeleteFunc(slices.Clone(Features), func(feature string) bool { return feature == KeepFailed })
}

// allowFailedInstances lets a role terminate only an instance with one tag, and
// give that tag only to an instance that it could end through its group anyway.
func (w *writer) allowFailedInstances() {
	instances, service := w.arns("ec2", "instance/*"), cmp.Or(w.Service, "*")
	tag := grant{KeepFailed, "ec2", "CreateTags"}
	onlyThatTag := allOf(
		when("ForAllValues:StringEquals", "aws:TagKeys", tags.Failed),
		when("StringLike", "aws:RequestTag/"+tags.Failed, service),
	)
	w.allow("TagFailed", instances, allOf(onlyThatTag, w.tagged("ec2:ResourceTag")), tag)
	if len(w.InPlace) > 0 {
		inOwnersGroup := when("StringLike", groupOfInstance, w.InPlace...)
		w.allow("TagFailedInPlace", instances, allOf(onlyThatTag, inOwnersGroup), tag)
	}
	w.allow("TerminateFailed", instances, when("StringLike", "ec2:ResourceTag/"+tags.Failed, service),
		grant{KeepFailed, "ec2", "TerminateInstances"})
}

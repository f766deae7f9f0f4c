package describe

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/aws/tags"
)

func Sizes(change cloud.GroupChange) string {
	text := fmt.Sprintf("a minimum of %d and a maximum of %d", *change.Min, *change.Max)
	if change.Desired != nil {
		text += fmt.Sprintf(", with %d desired", *change.Desired)
	}
	return text
}

func TargetGroups(arns []string) string {
	if len(arns) == 0 {
		return "no target group"
	}
	var names []string
	for _, arn := range arns {
		names = append(names, TargetGroup(arn))
	}
	return strings.Join(names, " and ")
}

// LongestMessage bounds what is quoted from AWS.
const LongestMessage = 600

func Activity(a cloud.Activity) string {
	text := fmt.Sprintf("%s %s: %s.", a.Start.UTC().Format(time.TimeOnly), a.Status, a.Description)
	if a.Message != "" {
		text += " " + a.Message
	}
	if a.Cause != "" {
		text += " Cause: " + a.Cause
	}
	return text
}

// Part names a setting, hook, policy or other part of a group.
func Part(f cloud.Fitting) string { return strings.TrimSpace(string(f.Kind) + " " + f.Name) }

// Digest stands for a value in records and plans, since it may hold a secret.
func Digest(value string) string { return fmt.Sprintf("%.6x", sha256.Sum256([]byte(value))) }

// List keeps a message short, however long the list.
func List(items []string) string {
	const most = 6
	if len(items) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
	}
	return strings.Join(items, ", ")
}

// Clip shortens a text to that many characters.
func Clip(text string, runes int) string {
	if all := []rune(text); len(all) > runes {
		return string(all[:runes]) + "..."
	}
	return text
}

// Template is a launch template's name and version. A copy that cutover made goes by
// its original if that is a version of other, and otherwise by its own name.
func Template(t, other cloud.Template) string {
	id, version, isCopy := strings.Cut(t.Tags[tags.Source], ":")
	switch {
	case isCopy && id == other.Ref.ID:
		return other.Name + ":" + version
	case isCopy, t.Name == "":
		return t.Name
	default:
		return t.Name + ":" + t.Ref.Version
	}
}

func ScheduledAction(action cloud.ScheduledAction) string {
	var parts []string
	for i, size := range []*int{action.Min, action.Desired, action.Max} {
		if size != nil {
			parts = append(parts, fmt.Sprintf("%s %d", [...]string{"minimum", "desired", "maximum"}[i], *size))
		}
	}
	return strings.Join(parts, ", ")
}

// TargetGroupName takes NAME from ...:targetgroup/NAME/ID.
func TargetGroupName(arn string) string {
	if parts := strings.Split(arn, "/"); len(parts) == 3 {
		return parts[1]
	}
	return strings.TrimPrefix(arn, cloud.ClassicPrefix)
}

// TargetGroup is "target group web" or "classic balancer web".
func TargetGroup(arn string) string {
	if name, isClassic := strings.CutPrefix(arn, cloud.ClassicPrefix); isClassic {
		return "classic balancer " + name
	}
	return "target group " + TargetGroupName(arn)
}

func Target(t cloud.Target) string {
	if t.Reason == "" || t.State == cloud.TargetDraining {
		return t.State
	}
	return fmt.Sprintf("%s (%s)", t.State, strings.TrimSuffix(t.Reason+": "+t.Description, ": "))
}

// Version names an AMI, with its launch template if that is the user's own, or with what cutover's copy changes.
func Version(t cloud.Template, image string) string {
	if changed := strings.Fields(t.Tags[tags.Changed]); len(changed) > 0 {
		if slices.Contains(changed, tags.ChangedType) {
			image += " on " + t.Type
		}
		if slices.Contains(changed, tags.ChangedTags) {
			image += " with added tags"
		}
		return image
	}
	if source := t.Tags[tags.Source]; source != "" || image != t.Image || t.Parameter != "" {
		return image
	}
	return fmt.Sprintf("%s (template %s:%s)", image, t.Name, t.Ref.Version)
}

func Rule(rule cloud.Rule) string {
	if rule.Priority == 0 {
		return fmt.Sprintf("the default rule on port %d", rule.Port)
	}
	return fmt.Sprintf("rule %d on port %d", rule.Priority, rule.Port)
}

func Weights(weights []cloud.Weight) string {
	parts := []string{}
	for _, w := range weights {
		parts = append(parts, fmt.Sprintf("%s %d", TargetGroupName(w.TargetGroup), w.Weight))
	}
	return "[" + strings.Join(parts, ", ") + "]"
}

package settings

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/deploy/describe"
	"github.com/cutover/cutover/internal/deploy/sets"
	"github.com/cutover/cutover/internal/deploy/step"
)

// Compare returns the source group's parts that green lacks or has otherwise, and
// every difference in words.
func Compare(env *step.Env, model, green GroupConfig) (lacking []cloud.Fitting, differences []string) {
	chosen := map[string]string{
		cloud.SubnetsSetting:      strings.Join(sets.Union(env.Subnets), ","),
		cloud.TargetGroupsSetting: strings.Join(sets.Union(env.Green.TargetGroups), ","),
		cloud.TemplateSetting:     env.GreenTemplate().String(),
	}
	has := map[string]string{}
	for _, f := range green.Parts {
		has[describe.Part(f)] = f.Value
	}
	for _, f := range model.Parts {
		if value, isChosen := chosen[f.Name]; isChosen && f.Kind == cloud.Setting {
			f.Value = value
		}
		value, present := has[describe.Part(f)]
		delete(has, describe.Part(f))
		switch {
		case stageOf(f) == atCommit, staysBehind(env.State, f), present && value == f.Value:
			continue
		case f.Kind == cloud.Setting:
			differences = append(
				differences,
				fmt.Sprintf("its %s is %s, not %s", describe.Part(f), cmp.Or(describe.Clip(value, 300), "unset"),
					cmp.Or(describe.Clip(f.Value, 300), "unset")),
			)
		case present:
			differences = append(differences, fmt.Sprintf("its %s differs", describe.Part(f)))
		default:
			differences = append(differences, "it lacks the "+describe.Part(f))
		}
		lacking = append(lacking, f)
	}
	for _, f := range green.Parts {
		// Many accounts tag new resources by themselves, and a one-off action ends
		// on each group at its own moment. Neither loses anything.
		harmless := f.Kind == cloud.GroupTag || slices.ContainsFunc(green.Schedule, func(a cloud.ScheduledAction) bool {
			return f.Kind == cloud.Scheduled && a.Name == f.Name && a.Start.Before(env.Now().Add(time.Minute))
		})
		if _, extra := has[describe.Part(f)]; extra && !harmless {
			differences = append(differences,
				fmt.Sprintf("it has the %s, and %s does not", describe.Part(f), env.SourceGroup))
		}
	}
	return lacking, differences
}

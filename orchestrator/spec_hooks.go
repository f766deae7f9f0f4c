package orchestrator

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

// HookStage is the moment of a release at which a hook runs.
type HookStage string

// The stages. A failure at either of the first two rolls the release back.
const (
	// HookBefore comes before any change.
	HookBefore HookStage = "before"
	// HookHealthy comes once green's first instances are healthy.
	HookHealthy HookStage = "healthy"
	// HookLive comes once green serves alone.
	HookLive HookStage = "live"
	// HookRolledBack comes once blue serves alone again.
	HookRolledBack HookStage = "rolled-back"
)

var hookStages = []string{string(HookBefore), string(HookHealthy), string(HookLive), string(HookRolledBack)}

// decides reports whether a release needs the stage's hooks to pass.
func (s HookStage) decides() bool { return s == HookBefore || s == HookHealthy }

// usualHookTimeout is long, since to cut a migration off is worse than to wait for it.
const usualHookTimeout = time.Hour

// HookLimit is how long each of its hooks may take.
func (s Spec) HookLimit() time.Duration {
	if s.HookTimeout == nil {
		return usualHookTimeout
	}
	return *s.HookTimeout
}

// HooksAt returns the HookIDs of one stage, in their order.
func (s Spec) HooksAt(stage HookStage) []string {
	return slices.DeleteFunc(slices.Clone(s.HookIDs), func(id string) bool {
		at, _ := splitHook(id)
		return at != stage
	})
}

// splitHook takes STAGE=COMMAND apart, or an id, which has a digest for its command.
func splitHook(hook string) (HookStage, string) {
	stage, command, _ := strings.Cut(strings.ReplaceAll(hook, "\r\n", "\n"), "=")
	return HookStage(strings.TrimSpace(stage)), strings.TrimSpace(command)
}

func hookID(hook string) string {
	stage, command := splitHook(hook)
	return string(stage) + "=" + checkID(command)
}

// withHooks is the spec with these hooks in the place of its own, if there are any.
func (s Spec) withHooks(hooks []string) Spec {
	if len(hooks) > 0 {
		s.Hooks, s.HookIDs = hooks, nil
	}
	for _, hook := range hooks {
		s.HookIDs = append(s.HookIDs, hookID(hook))
	}
	return s
}

// stageLike is too short and too simple to be a secret, so a message may repeat it.
var stageLike = regexp.MustCompile(`^[A-Za-z_-]{1,16}$`)

// CheckHook says why the text is not STAGE=COMMAND, in words that can follow the flag's name.
// It never repeats the command.
func CheckHook(hook string) error {
	const stages = "before, healthy, live or rolled-back"
	stage, command := splitHook(hook)
	switch known := slices.Contains(hookStages, string(stage)); {
	case strings.TrimSpace(hook) == "":
		return errors.New("is empty, perhaps from a variable that is not set: give it STAGE=COMMAND, or leave it out")
	case known && command == "":
		return fmt.Errorf("has no command for the stage %s, perhaps from a variable that is not set: "+
			"give it one, as in %[1]s=./script.sh", stage)
	case known:
		return nil
	case strings.Contains(hook, "=") && stageLike.MatchString(string(stage)):
		return fmt.Errorf("has the stage %q: give %s", stage, stages)
	default:
		return errors.New("is not STAGE=COMMAND, as in before=./migrate.sh: begin it with " + stages)
	}
}

func (s Spec) checkHooks(fault func(string, ...any)) {
	if len(s.HookIDs) > mostGates {
		fault("--hook can be given %d times at most", mostGates)
		return
	}
	for _, hook := range s.Hooks {
		if err := CheckHook(hook); err != nil {
			fault("--hook %v", err)
		}
	}
	if limit := s.HookLimit(); limit < time.Second || limit > longestWait {
		fault("--hook-timeout is %s: give at least 1s and at most 168h", limit)
	}
}

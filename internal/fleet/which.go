package fleet

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/cutover/cutover/orchestrator"
)

// Which is the pause that a promote is meant for. Its zero value is whichever waits now.
type Which struct {
	// Pause is a PauseID.
	Pause string
	// Release is for a run of one service. It is the number of the release that is
	// paused, or that the run's own pause follows. Region and Share narrow it.
	Release int
	Region  string
	Share   *int
}

func (w Which) named() bool { return w.Pause != "" || w.Release != 0 }

func (w Which) String() string {
	if w.Pause != "" {
		return "the pause " + w.Pause
	}
	text := Label(fmt.Sprint("release ", w.Release), w.Region)
	if w.Release == 0 {
		text = Label("a release", w.Region)
	}
	if w.Share != nil {
		text += fmt.Sprintf(" at %d%%", *w.Share)
	}
	return text
}

func (w Which) check(run *Run) error {
	if w.Release != 0 && len(run.names()) > 1 {
		return orchestrator.Refuse(
			"--release is for one service, since each numbers its own: give the --pause that `%s` shows",
			run.command("status"))
	}
	return nil
}

func (w Which) isRelease(number int, region string) bool {
	return (w.Release == 0 || w.Release == number) && (w.Region == "" || w.Region == region)
}

// waits reports whether the run waits for just this.
func (w Which) waits(run *Run) bool {
	if id := run.PauseID(); id == "" || w.Pause != "" && w.Pause != id {
		return false
	}
	if run.Paused() {
		// Such words are printed for that release's own pause, so here they could be a repeat.
		namesOwnPause := w.Share != nil || w.Region != "" && len(run.before(run.firstHeld()).Spec.PauseAt) > 0
		return !namesOwnPause && w.isRelease(run.Pause.Release, run.Pause.Region)
	}
	return !slices.ContainsFunc(run.pausedMembers(), func(m *Member) bool {
		return !w.isRelease(m.Hold.Release, m.Place.Region) || w.Share != nil && *w.Share != m.Hold.Share
	})
}

// askedBy stands for these words from one pipeline, and is "" outside one, or if they name no release.
// It goes by the commit where it can, since a job that is run again gets another link.
func (w Which) askedBy(actor orchestrator.Actor) string {
	actor = actor.Tidied()
	pipeline := cmp.Or(actor.Commit, actor.Job)
	if pipeline == "" || w.Release == 0 || w.Pause != "" {
		return ""
	}
	return digest([]string{pipeline, w.String()})
}

// checkNoRerun keeps a job that is run again from approving one pause more. A later
// job with the same words cannot be told from it, so this refuses and does not guess.
func (w Which) checkNoRerun(run *Run, actor orchestrator.Actor) error {
	if !slices.Contains(run.Answer.pipelines(), w.askedBy(actor)) {
		return nil
	}
	paused := run.PauseEvent()
	return orchestrator.Refuse("this pipeline has already approved %s once, so this may be the same job again, "+
		"and nothing was approved. In a pipeline, name each pause with --pause.\n%s\nTo approve that, run `%s`",
		w, paused.Message, paused.Advice[0].Command)
}

// isPast reports whether this is a pause that the run has left behind.
func (w Which) isPast(run *Run) bool {
	if w.Pause != "" {
		return slices.Contains(run.Answer.pauses(), w.Pause) || run.Pause != nil && run.Pause.ID == w.Pause
	}
	if w.Release == 0 {
		return false
	}
	if pause := run.Pause; pause != nil && w.isRelease(pause.Release, pause.Region) {
		return true
	}
	return slices.ContainsFunc(run.Members, func(m *Member) bool {
		if m.State != Running {
			return w.isRelease(m.Release, m.Place.Region)
		}
		beforeIt := run.isPaused(m) && w.Share != nil && *w.Share > m.Hold.Share
		return w.isRelease(m.underWay, m.Place.Region) && !beforeIt
	})
}

// refusePromote says what the run does, since it does not wait for that. The
// refusal is ErrNoRun if the promote may be meant for a release outside the run.
func (r *Run) refusePromote(which Which, now time.Time) error {
	refusal := verdict{class: orchestrator.ErrRefused}
	switch {
	case r.PauseID() != "":
		paused := r.PauseEvent()
		refusal.message = fmt.Sprintf("the run does not wait for %s, so nothing was approved.\n%s\n"+
			"To approve that, run `%s`", which, paused.Message, paused.Advice[0].Command)
	case r.Deserted(now):
		refusal.class = ErrNoRun
		refusal.message = fmt.Sprintf("nothing to promote: the run is not paused, and no process is running it (%s). "+
			"To go on, run `%s`", r.Summary(), r.command("resume"))
	default:
		refusal.message = fmt.Sprintf("nothing to promote: the run is not paused (%s). See `%s`",
			r.Summary(), r.command("status"))
	}
	if which.Region != "" {
		refusal.class = ErrNoRun
	}
	return refusal
}

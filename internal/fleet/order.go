package fleet

import (
	"fmt"
	"slices"
	"time"
)

// order is who may begin, headroom aside, at one moment.
type order struct {
	// open is the first member that is not over; its stage is the one under way.
	open *Member
	// held says that it waits for promote.
	held bool
	// behind maps a member to one that it comes after, at any remove, and that is not live.
	behind map[*Member]*Member
	// leanedOn maps a member to one that comes after it and has yet to go back.
	leanedOn map[*Member]*Member
}

// review draws the consequences of failures, and works out the order.
func (r *runner) review() order {
	members, halt := r.run.Members, r.run.Abort
	r.rollBackReason = halt
	i := slices.IndexFunc(members, func(m *Member) bool { return m.State.Failed() && !m.Reverting })
	if i >= 0 && r.run.Policy.OnFailure != Continue {
		if halt == "" {
			halt = members[i].Label() + " failed"
		}
		if r.run.Policy.OnFailure == RollBackWave {
			r.revertWave(members[i].Wave)
		}
	}
	o := order{behind: map[*Member]*Member{}, leanedOn: map[*Member]*Member{}}
	for _, m := range members {
		for _, name := range m.After {
			earlier := r.named[name]
			if further := o.behind[earlier]; further != nil {
				if earlier.State.Good() || further.lost() {
					earlier = further
				}
			}
			behindALoss := o.behind[m] != nil && o.behind[m].lost()
			if earlier != nil && !earlier.State.Good() && !behindALoss {
				o.behind[m] = earlier
			}
		}
		switch earlier := o.behind[m]; {
		case m.State != Waiting || m.Reverting:
		case earlier != nil && earlier.Reverting:
			r.set(m, Skipped, "it comes after "+earlier.Label()+", which goes back with its wave")
		case earlier != nil && earlier.State.Over():
			r.set(m, Skipped, "it comes after "+earlier.Label()+", which did not go live")
		case halt != "":
			r.set(m, Skipped, "not begun: "+halt)
		}
		if o.open == nil && !m.State.Over() {
			o.open = m
		}
	}
	for _, m := range slices.Backward(members) {
		leaner := o.leanedOn[m]
		if !m.State.Over() {
			leaner = m
		}
		for _, name := range m.After {
			if leaner != nil {
				o.leanedOn[r.named[name]] = leaner
			}
		}
	}
	o.held = r.run.firstHeld() != nil
	return o
}

// lost reports of a member that is not live whether it never will be in this run.
func (m *Member) lost() bool { return m.State.Over() || m.Reverting }

func (r *runner) revertWave(wave int) {
	if r.rollBackReason == "" {
		r.rollBackReason = fmt.Sprintf("wave %d is rolled back, since a service of it failed", wave)
	}
	for _, m := range r.run.Members {
		if m.Wave == wave && m.State == Live {
			if m.Reverting, m.Ready = true, (time.Time{}); m.Need.Lasts {
				m.Need = m.Need.Rules() // going back to a kept group takes no more, and any other way asks for its own
			}
			r.set(m, Waiting, "is to go back with its wave")
		}
	}
}

// obstacle is what the member waits for, or "".
func (o order) obstacle(m *Member) string {
	switch {
	case m.Reverting && o.leanedOn[m] != nil:
		return "waits to go back after " + o.leanedOn[m].Label()
	case m.Reverting:
		return ""
	case m.Wave != o.open.Wave:
		return fmt.Sprintf("waits for the waves before %d", m.Wave)
	case m.Stage != o.open.Stage:
		return "waits for the regions before " + m.Place.Region
	case o.held:
		return "waits for promote"
	case o.behind[m] != nil:
		return "waits for " + o.behind[m].Label()
	}
	return ""
}

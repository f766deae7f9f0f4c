package gate

import (
	"time"

	"github.com/cutover/cutover/internal/deploy/state"
)

// This file says when a metric is read, and how much of a bake its readings cover. It is pure.

const (
	// longestGap is how late a reading may be, with the time still counting as watched.
	longestGap = time.Minute
	// lastChance is the point in a gap at which a try can still succeed before the gap is too long.
	lastChance = longestGap - 10*time.Second
	// longestBackoff holds unless the provider asks for more.
	longestBackoff = time.Minute
)

// schedule is one metric's readings in one bake. In a pause, began and ends are zero.
type schedule struct {
	*state.MetricWatch
	every       time.Duration
	began, ends time.Time
	// bake is the time that must be watched.
	bake time.Duration
}

func (s schedule) paused() bool { return s.began.IsZero() }

// end is when the bake is over for this metric. A time with no process is a gap in both accounts, and counts once.
func (s schedule) end() time.Time { return state.Later(s.ends, s.began.Add(s.bake+s.Unwatched)) }

// covered is the time up to which the latest reading stands for green, and so when the next is due.
func (s schedule) covered() time.Time {
	if s.Read.IsZero() {
		return s.began
	}
	next := s.Read.Add(s.every)
	// The last word needs a reading of its own. After a bad one, that would count the same data twice.
	if end := s.end(); !s.paused() && s.Within && s.Read.Before(end) && end.Before(next) {
		return end
	}
	return next
}

func (s schedule) due(now time.Time) bool {
	if s.Misses > 0 {
		return !now.Before(s.Retry)
	}
	return !now.Before(s.covered())
}

// passed reports whether the whole bake was watched, and ended with a reading within the limits.
func (s schedule) passed() bool { return s.Within && !s.Read.Before(s.end()) }

// isStuck notes the time of an answer's newest data, and reports whether newer data is overdue.
// A provider goes on answering with the last point of a series that has stopped.
func (s schedule) isStuck(point, now time.Time) bool {
	if point.After(s.Point) {
		s.Point, s.PointCame = point, now
	}
	return now.Sub(s.PointCame) >= max(s.every, time.Minute)+longestGap
}

// noteEvidence returns the length of the gap that this reading ends, if that does not count as watched.
func (s schedule) noteEvidence(now time.Time, within bool) (lost time.Duration) {
	from := s.covered()
	if gap := now.Sub(from); !s.paused() && gap >= longestGap && from.Before(s.began.Add(s.bake+s.Unwatched)) {
		lost = gap
	}
	s.Unwatched += lost
	s.Read, s.Within = now, within
	s.Misses, s.MissedSince, s.Retry = 0, time.Time{}, time.Time{}
	return lost
}

// noteMiss backs off, but not past a moment at which a reading would still change the outcome.
func (s schedule) noteMiss(now, limit time.Time, retryAfter time.Duration) {
	if s.Misses == 0 {
		s.MissedSince = now
	}
	const mostDoublings = 8
	s.Retry = now.Add(min(s.every<<min(s.Misses, mostDoublings), longestBackoff))
	for _, moment := range []time.Time{s.covered().Add(lastChance), limit} {
		if now.Before(moment) && moment.Before(s.Retry) {
			s.Retry = moment
		}
	}
	s.Retry = state.Later(s.Retry, now.Add(retryAfter))
	s.Misses++
}

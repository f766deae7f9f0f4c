package orchestrator

import (
	"context"
	"net/url"
	"regexp"
	"strings"
	"time"
	"unicode"
)

// Actor says who asked for a change, and why. Any field may be empty. All of it is
// the caller's own word, so show it as text. CloudTrail has the proof.
type Actor struct {
	// ARN is the caller's. Left empty, it is asked of AWS.
	ARN string `json:"arn,omitempty"`
	// Message may have several lines, and LongestMessage bytes.
	Message string `json:"message,omitempty"`
	// Commit is the hash of a commit, and Job the http(s) address of a CI job. Anything else in them is left out.
	Commit string `json:"commit,omitempty"`
	Job    string `json:"job,omitempty"`
}

// LongestMessage is the size limit of Actor.Message, in bytes.
const LongestMessage = 4096

const (
	longestARN = 2048
	longestJob = 500
	// timeToIdentify is all that a rollback can lose to an STS that does not answer.
	timeToIdentify = 2 * time.Second
)

var (
	commitHash = regexp.MustCompile(`^[0-9a-fA-F]{7,64}$`)
	// plainAddress has nothing that could end a link in Markdown, HTML or Slack.
	plainAddress = regexp.MustCompile(`^https?://[\w.~:/?#@!$&+,;=%-]+$`)
	lineEnds     = strings.NewReplacer("\r\n", "\n", "\r", "\n")
)

// Check refuses an Actor that is too large to store.
func (a Actor) Check() error {
	switch a = a.Tidied(); {
	case len(a.Message) > LongestMessage:
		return Refuse("--message has %d bytes, and the limit is %d: shorten it, or give only its first line",
			len(a.Message), LongestMessage)
	case len(a.ARN) > longestARN:
		return Refuse("Actor.ARN has %d bytes, and the limit is %d: leave it empty to have it looked up",
			len(a.ARN), longestARN)
	}
	return nil
}

// Tidied is the Actor as it is stored.
func (a Actor) Tidied() Actor {
	lines := strings.Split(lineEnds.Replace(strings.ToValidUTF8(a.Message, "\uFFFD")), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRightFunc(line, unicode.IsSpace)
	}
	a.Message = strings.TrimSpace(strings.Join(lines, "\n"))
	a.ARN, a.Commit, a.Job = strings.TrimSpace(a.ARN), strings.TrimSpace(a.Commit), strings.TrimSpace(a.Job)
	if !commitHash.MatchString(a.Commit) {
		a.Commit = ""
	}
	a.Job = a.Link()
	return a
}

// Link is Job if that is safe to make a link of: an http(s) address without credentials. Otherwise it is "".
func (a Actor) Link() string {
	address, err := url.Parse(a.Job)
	if err != nil || address.Host == "" || address.User != nil {
		return ""
	}
	if len(a.Job) > longestJob || !plainAddress.MatchString(a.Job) {
		return ""
	}
	return a.Job
}

// Identified returns the Actor as it is stored, with the ARN that identify finds in a
// short time, if it has none. It returns nil if nothing at all is known.
func (a Actor) Identified(ctx context.Context, clock Clock, identify func(context.Context) (string, error)) *Actor {
	if a = a.Tidied(); a.ARN == "" && identify != nil {
		ctx, cancel := clock.WithTimeout(ctx, timeToIdentify)
		defer cancel()
		if arn, err := identify(ctx); err == nil {
			a.ARN = arn
		}
	}
	if a == (Actor{}) {
		return nil
	}
	return &a
}

// actor is who runs this command. AWS is asked once, when the first change is near.
func (h *holder) actor(ctx context.Context) *Actor {
	if !h.identified {
		h.identity, h.identified = h.Actor.Identified(ctx, h.Clock, h.Identify), true
	}
	return h.identity
}

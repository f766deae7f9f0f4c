package cli

import "github.com/cutover/cutover"

type detaching struct{}

func (detaching) release(s *session, told team, spec cutover.Spec) error {
	return change(s, goingOn{team: told}, (*cutover.Client).Deploy, spec)
}

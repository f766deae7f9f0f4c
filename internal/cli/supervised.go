package cli

type supervision struct{}

func (supervision) supervise(_ *session, deploy func() error) error { return deploy() }

package cli

type following struct{}

// orShow follows the service's release if that was asked for, and otherwise calls show.
func (following) orShow(_ *session, _ string, show func() error) error { return show() }

// Package probe runs a --check or a --hook: a shell command, or for a check an HTTP request.
//
// Of this module it may import only orchestrator and internal/text.
package probe

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cutover/cutover/internal/text/redact"
	"github.com/cutover/cutover/orchestrator"
)

// Run returns nil if the check passes. Its errors never repeat the check, which may hold a secret.
func Run(ctx context.Context, check string, subject orchestrator.Subject) error {
	if !strings.HasPrefix(check, "http://") && !strings.HasPrefix(check, "https://") {
		return runCommand(ctx, check, subject)
	}
	if !strings.Contains(check, eachAddress) {
		return get(ctx, check, subject.TestHeader)
	}
	if len(subject.Addresses) == 0 {
		return errors.New("green has no instance to ask")
	}
	requests, ctx := errgroup.WithContext(ctx)
	requests.SetLimit(16)
	for i, address := range subject.Addresses {
		if strings.Contains(address, ":") {
			address = "[" + address + "]"
		}
		requests.Go(func() error {
			if err := get(ctx, strings.ReplaceAll(check, eachAddress, address), subject.TestHeader); err != nil {
				return fmt.Errorf("%s: %w", subject.Instances[i], err)
			}
			return nil
		})
	}
	return requests.Wait()
}

// eachAddress in a URL stands for each of green's instances.
const eachAddress = "{address}"

// A redirect, to a login page perhaps, shows nothing of green.
var client = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

func get(ctx context.Context, address, header string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return errors.New("it is not a valid URL")
	}
	if name, value, given := strings.Cut(header, "="); given {
		request.Header.Set(name, value)
	}
	response, err := client.Do(request)
	if withAddress, is := errors.AsType[*url.Error](err); is {
		return withAddress.Err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("the answer was %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	return nil
}

// Variables tells a command of the release, as NAME=VALUE. None may be a flag's, since the command may run cutover.
func Variables(subject orchestrator.Subject) []string {
	variables := []string{
		"CUTOVER_SERVICE=" + subject.Service,
		"CUTOVER_BLUE=" + subject.Blue,
		"CUTOVER_GREEN=" + subject.Group,
		"CUTOVER_GREEN_AMI=" + subject.AMI,
		"CUTOVER_GREEN_RELEASE=" + strconv.Itoa(subject.Release),
		"CUTOVER_GREEN_INSTANCES=" + strings.Join(subject.Instances, " "),
		"CUTOVER_GREEN_ADDRESSES=" + strings.Join(subject.Addresses, " "),
	}
	if subject.Share >= 0 {
		variables = append(variables, "CUTOVER_GREEN_SHARE="+strconv.Itoa(subject.Share))
	}
	return variables
}

// shownLines is how much of the end of a run's output is shown.
const shownLines = 10

func runCommand(ctx context.Context, command string, subject orchestrator.Subject) error {
	cmd, output := shellCommand(ctx, command), &tail{}
	cmd.Env = append(Environment(), Variables(subject)...)
	// Something that the command leaves running may hold its output open.
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = output, output, time.Second
	err := cmd.Run()
	text := redact.Tail(output.String(), shownLines)
	if subject.Show != nil {
		subject.Show(text)
	}
	if err == nil || cmd.ProcessState != nil && cmd.ProcessState.Success() {
		return nil
	}
	return withOutput(err, text)
}

func withOutput(err error, text string) error {
	if text == "" {
		return err
	}
	return fmt.Errorf("%w\n  | %s", err, strings.ReplaceAll(text, "\n", "\n  | "))
}

// tail keeps the end of what it is given.
type tail struct{ kept []byte }

func (t *tail) String() string { return string(t.kept) }

func (t *tail) Write(data []byte) (int, error) {
	t.kept = append(t.kept, data...)
	t.kept = t.kept[max(len(t.kept)-64<<10, 0):]
	return len(data), nil
}

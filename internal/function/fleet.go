package function

import (
	"context"
	"fmt"

	"github.com/cutover/cutover/internal/stack"
)

func (f *Function) advanceFleet(_ context.Context, job stack.Job) (stack.Job, error) {
	return job, fmt.Errorf("this build cannot advance the fleet run %s: upgrade the stack", job.Fleet)
}

// attendFleets is a part of every sweep.
func (f *Function) attendFleets(context.Context) error { return nil }

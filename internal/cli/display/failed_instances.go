package display

import (
	"fmt"
	"time"

	"github.com/cutover/cutover/orchestrator"
)

// FailedInstance is one that --keep-failed has kept, as status shows it.
type FailedInstance struct {
	ID      string    `json:"id"`
	Release int       `json:"release"`
	Version string    `json:"version,omitempty"`
	Until   time.Time `json:"until"`
	// Overdue says that its time is up, and Trouble why it could not be terminated.
	Overdue bool                  `json:"overdue,omitempty"`
	Trouble string                `json:"trouble,omitempty"`
	Advice  []orchestrator.Advice `json:"advice"`
}

func (i FailedInstance) text() string {
	text := fmt.Sprintf("Failed instance %s of release %d runs %s, and is kept until %s", i.ID, i.Release, i.Version,
		Stamp(i.Until))
	switch {
	case i.Trouble != "":
		text += "\nIts time is up, but cutover " + i.Trouble
	case i.Overdue:
		text += "\nIts time is up, so the next sweep or release terminates it."
	}
	return Ending(text, i.Advice)
}

// failedGist ends a service's row in a table.
func failedGist(instances []orchestrator.FailedInstance) (gist string) {
	for _, instance := range instances {
		gist += fmt.Sprintf("; %s kept until %s", instance.ID, Stamp(instance.Until))
	}
	return gist
}

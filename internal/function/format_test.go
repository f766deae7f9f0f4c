package function

import (
	"encoding/json"
	"errors"
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cutover/cutover/internal/ledger"
	"github.com/cutover/cutover/internal/stack"
)

// A job is stored too: an execution outlives an upgrade of the function.
func TestTheStacksEntriesOfFormat1OpenWhole(t *testing.T) {
	var entries struct {
		Heartbeat ledger.Entry[stack.Heartbeat]      `json:"heartbeat"`
		Census    ledger.Entry[census]               `json:"census"`
		Reported  ledger.Entry[[]string]             `json:"reported"`
		Family    ledger.Entry[map[string]probation] `json:"family"`
		Jobs      []stack.Job                        `json:"jobs"`
	}
	var before, after map[string]any
	stored, err := os.ReadFile("../../testdata/format-1/stack.json")
	err = errors.Join(err, json.Unmarshal(stored, &entries), json.Unmarshal(stored, &before))
	again, _ := json.Marshal(entries)
	if err = errors.Join(err, json.Unmarshal(again, &after)); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(before, after); diff != "" {
		t.Error(diff)
	}
}

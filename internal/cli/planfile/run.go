package planfile

import (
	"bytes"
	"encoding/json"

	"github.com/cutover/cutover/internal/fleet"
	"github.com/cutover/cutover/orchestrator"
)

// This file has the plan of a fleet's run.

// LargestRun is the size limit of a run's plan, in bytes. It has room for the largest fleet.
const LargestRun = 64 << 20

// runFile has a format that d3bfcb2 refuses, and a key that any build without such plans refuses.
type runFile struct {
	Format int          `json:"cutover_plan"`
	Run    *fleet.Saved `json:"run"`
}

const runFormat = 2

// EncodeRun returns the file's content. It refuses a plan that Open would.
func EncodeRun(saved *fleet.Saved) ([]byte, error) {
	data, _ := json.MarshalIndent(runFile{runFormat, saved}, "", "  ") // plain data
	if len(data) >= LargestRun {
		return nil, orchestrator.Refuse(
			"the plan was not saved, since it is larger than 64 MiB: plan fewer services at a time",
		)
	}
	return append(data, '\n'), nil
}

// isRun goes by the start of a file, so that no other is read past its own limit.
func isRun(start []byte) bool {
	decoder := json.NewDecoder(bytes.NewReader(start))
	if token, _ := decoder.Token(); token != json.Delim('{') {
		return false
	}
	for {
		key, err := decoder.Token()
		if key == "run" {
			return true
		}
		if err != nil || decoder.Decode(new(json.RawMessage)) != nil {
			return false
		}
	}
}

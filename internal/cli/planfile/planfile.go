// Package planfile writes and reads saved plans.
//
// It is part of the command line, and may import any package but the steps and the parent package
// cli.
package planfile

import (
	"bytes"
	"encoding/json"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/cutover/cutover/internal/fleet"
	"github.com/cutover/cutover/orchestrator"
)

// Largest is the size limit of a saved plan, in bytes.
const Largest = 1 << 20

// Encode returns the file's content.
func Encode(proposal *orchestrator.Proposal) []byte {
	data, _ := json.MarshalIndent(proposal, "", "  ") // plain data
	return append(data, '\n')
}

// Read is Open for the plan of one service.
func Read(name string, r io.Reader) (*orchestrator.Proposal, error) {
	proposal, run, err := Open(name, r)
	if run != nil {
		return nil, orchestrator.Refuse("%s is the plan of a fleet, and this needs that of one service", name)
	}
	return proposal, err
}

// Open returns the plan of one service, or else that of a run. It refuses
// whatever is not a whole plan of a format that this build knows.
func Open(name string, r io.Reader) (*orchestrator.Proposal, *fleet.Saved, error) {
	r = transform.NewReader(r, unicode.BOMOverride(transform.Nop))
	limit := Largest
	data, err := io.ReadAll(io.LimitReader(r, Largest+1))
	ofRun := isRun(data)
	if ofRun && err == nil {
		limit = LargestRun
		data, err = io.ReadAll(io.LimitReader(io.MultiReader(bytes.NewReader(data), r), LargestRun+1))
	}
	switch {
	case err != nil:
		return nil, nil, orchestrator.Refuse("could not read %s: %w", name, err)
	case len(data) > limit:
		return nil, nil, orchestrator.Refuse(
			"%s is larger than the %d MiB that a saved plan may be: check the file's name", name, limit>>20)
	case !ofRun:
		proposal, err := decode[orchestrator.Proposal](name, data)
		return proposal, nil, err
	}
	file, err := decode[runFile](name, data)
	if err != nil {
		return nil, nil, err
	}
	if file.Run == nil {
		return nil, nil, orchestrator.Refuse("%s is not a saved plan. %s", name, again)
	}
	return nil, file.Run, nil
}

const again = "Make one with `cutover plan SERVICE --out FILE`, and leave it as it is written"

func decode[Content any](name string, data []byte) (*Content, error) {
	var header struct {
		Format int `json:"cutover_plan"`
	}
	switch err := json.Unmarshal(data, &header); {
	case err != nil:
		return nil, orchestrator.Refuse("%s is not JSON of a saved plan (%w). %s", name, err, again)
	case header.Format > orchestrator.LatestFormat:
		return nil, orchestrator.Refuse("%s has format %d and this build reads up to %d: use a newer cutover", name,
			header.Format, orchestrator.LatestFormat)
	case header.Format < 1:
		return nil, orchestrator.Refuse("%s is not a saved plan. %s", name, again)
	}
	var content Content
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields() // a setting that this build would ignore changes the release
	if err := decoder.Decode(&content); err != nil {
		return nil, orchestrator.Refuse("%s is damaged, or from a newer cutover (%w). %s", name, err, again)
	}
	return &content, nil
}

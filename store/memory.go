package store

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/cutover/cutover/orchestrator"
)

// NewMemory returns a store that lasts as long as the process. No other
// process can see its leases or finish its releases.
func NewMemory() orchestrator.Store {
	return &memory{records: map[string]memoryRecord{}, past: map[string]map[string]string{}}
}

// memory holds encoded documents, so that no caller shares its values.
type memory struct {
	mu      sync.Mutex
	records map[string]memoryRecord
	past    map[string]map[string]string
}

type memoryRecord struct {
	revision int64
	document string
}

func (m *memory) Load(_ context.Context, service string) (*orchestrator.Record, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	stored, found := m.records[service]
	if !found {
		return &orchestrator.Record{Service: service}, nil
	}
	return decodeRecord(service, stored.document)
}

func (m *memory) Save(_ context.Context, record *orchestrator.Record) error {
	document, err := encodeNext(record)
	if err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.records[record.Service].revision != record.Revision {
		return orchestrator.ErrConflict
	}
	record.Revision++
	m.records[record.Service] = memoryRecord{record.Revision, document}
	return nil
}

func (m *memory) Archive(_ context.Context, release *orchestrator.Release) error {
	document, err := encodePast(release)
	if err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	service := release.Spec.Service
	if m.past[service] == nil {
		m.past[service] = map[string]string{}
	}
	m.past[service][pastKey(release)] = document
	return nil
}

func (m *memory) Archived(_ context.Context, service string) ([]*orchestrator.Release, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	var releases []*orchestrator.Release
	for _, key := range slices.Backward(slices.Sorted(maps.Keys(m.past[service]))) {
		release, err := decodePast(service, m.past[service][key])
		if err != nil {
			return nil, err
		}
		releases = append(releases, release)
	}
	return releases, nil
}

func (m *memory) Services(context.Context) ([]string, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Sorted(maps.Keys(m.records)), nil
}

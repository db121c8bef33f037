package sink

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"

	"github.com/redoline/redoline/internal/retry"
)

// The owners of the registers. No sink's has a name without a slash.
const (
	sinksOwner  = "(sinks)"
	tablesOwner = "(tables)"
)

const registerFormat = 1

// A register holds values by name, for all the sinks of a target that has Traits.As. It
// stores them as the table states of an owner that is no sink, and so by compare-and-set.
type register[T any] struct {
	store   Target
	entries map[string]entry[T]
}

type entry[T any] struct {
	Format int    `json:"format"`
	Name   string `json:"name"`
	Value  T      `json:"value"`

	revision int64
}

func newRegister[T any](target Traits, owner string) *register[T] {
	return &register[T]{store: target.As(owner), entries: map[string]entry[T]{}}
}

func readEntries[T any](states []TableState) (map[string]entry[T], error) {
	entries := map[string]entry[T]{}
	for _, s := range states {
		e := entry[T]{revision: s.Revision}
		if err := json.Unmarshal([]byte(s.Data), &e); err != nil || e.Format != registerFormat {
			err = fmt.Errorf("the target's record %d of its sinks is not in format %d; upgrade Redoline", s.ID, registerFormat)
			return nil, retry.Permanent(err)
		}
		entries[e.Name] = e
	}
	return entries, nil
}

func (r *register[T]) load(ctx context.Context) error {
	progress, err := r.store.Load(ctx)
	if err != nil {
		return fmt.Errorf("read the target's records of its sinks: %w", err)
	}
	r.entries, err = readEntries[T](progress.Tables)
	return err
}

// refresh is load, at little cost if nothing has changed.
func (r *register[T]) refresh(ctx context.Context) error {
	var sum int64
	for _, e := range r.entries {
		sum += e.revision
	}
	if same, err := stillSums(ctx, r.store, sum); same || err != nil {
		return err
	}
	return r.load(ctx)
}

// get returns the value as of the last load, or the zero value.
func (r *register[T]) get(name string) T { return r.entries[name].Value }

// set returns ErrFenced if the value has changed since the last load.
func (r *register[T]) set(ctx context.Context, name string, value T) error {
	e := entry[T]{Format: registerFormat, Name: name, Value: value, revision: r.entries[name].revision + 1}
	data, err := json.Marshal(e)
	if err != nil {
		return err
	}
	hash := sha256.Sum256([]byte(name))
	id := int64(binary.BigEndian.Uint64(hash[:]) >> 1)
	if err := r.store.Alter(ctx, Change{}, TableState{ID: id, Revision: e.revision, Data: string(data)}); err != nil {
		return err
	}
	r.entries[name] = e
	return nil
}

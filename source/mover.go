package source

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/source/internal/catalog"
	"github.com/redoline/redoline/source/internal/journal"
	"github.com/redoline/redoline/source/internal/publish"
)

// A mover changes the position that the reader will start from. It lasts only until then.
type mover struct {
	reader     Reader
	scanner    Scanner
	tables     *catalog.Catalog
	journal    *journal.Journal
	checkpoint *publish.Checkpoint
	reconciler *reconciler
	rewind     *rewind
	split      *split
	// history is the events from before this term, and the first of each table that a rewind adds.
	history []*event.DDL
}

// rewindTo moves the position back, as an order says.
func (m *mover) rewindTo(ctx context.Context, o event.Order) error {
	c := m.checkpoint
	rewinder, ok := m.reader.(Rewinder)
	switch {
	case !ok:
		return refusal{errors.New("this source cannot be rewound")}
	case c.Position == nil:
		return refusal{errors.New("the source has not read anything yet; REDOLINE_START says where it begins")}
	case c.Rewind != nil:
		return refusal{errors.New("a rewind is under way; wait for it, or cancel it")}
	case o.SCN == c.SCN:
		return nil
	case o.SCN > c.SCN:
		return refusal{fmt.Errorf("the source has only come to SCN %d", c.SCN)}
	}
	ids := m.chooseCaptured(o)
	uncaptured, err := m.findUncaptured(ctx, o)
	if err != nil {
		return err
	}
	if len(ids)+len(uncaptured) == 0 {
		return refusal{errors.New("no table is to be read again; name some, or give --tables active")}
	}
	position, err := rewinder.Rewind(ctx, c.Position, SCN(o.SCN))
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil {
		return refusal{err}
	}

	for _, found := range uncaptured {
		first, err := m.reconciler.found(ctx, &found)
		if err != nil {
			return err
		}
		if first != nil { // or else it is not captured, or not yet
			m.history = append(m.history, first)
			ids = append(ids, first.TableID)
		}
	}
	c.Rewind = &event.Rewind{From: o.SCN, At: o.SCN, Mark: c.SCN, Tables: ids}
	c.Former, c.Position = c.Position, position
	return m.rewind.giveUpBlocked(ctx, m.history)
}

// chooseCaptured returns the captured tables that an order is for.
func (m *mover) chooseCaptured(o event.Order) (ids []int64) {
	for _, t := range m.tables.Existing() {
		isNew := len(m.checkpoint.Ends[t.Topic]) == 0 && t.Streams() && t.HasKey()
		if slices.Contains(o.Tables, t.ID()) || o.New && isNew {
			ids = append(ids, t.ID())
		}
	}
	return ids
}

// findUncaptured returns the tables that an order is for, and that are yet to be captured.
func (m *mover) findUncaptured(ctx context.Context, o event.Order) (uncaptured []Found, err error) {
	if !o.New {
		return nil, nil
	}
	all, scn, err := m.scanner.Describe(ctx, m.tables.Captured)
	isKnown := func(object int64) bool { return m.tables.ByObject(object) != nil }
	for _, found := range all {
		if slices.ContainsFunc(found.Table.Storage.Objects, isKnown) || m.tables.ByName(found.Table.Name) != nil {
			continue
		}
		found.Filled, found.Empty = true, false
		uncaptured = append(uncaptured, found)
		m.journal.Commit.SCN = scn // their definitions are of that moment
	}
	return uncaptured, err
}

func (m *mover) cancelRewind(ctx context.Context) error {
	c := m.checkpoint
	if c.Rewind == nil {
		return refusal{errors.New("no rewind is under way")}
	}
	ids := c.Rewind.Tables
	c.Position = c.Former
	c.Rewind, c.Former = nil, nil
	return orderSnapshots(ctx, m.tables, m.journal, ids, event.Snapshot{Empties: true, Reason: "its rewind was cancelled"})
}

var errSkipped = Undescribed(errors.New("an operator has skipped part of the log"))

// skipToLatest gives up the position. What the log holds from there to its end is made up for by snapshots.
func (m *mover) skipToLatest(ctx context.Context) error {
	c := m.checkpoint
	c.Position, c.Rewind, c.Former = nil, nil, nil
	c.SCN, c.Through = 0, 0 // a restored database's log may be shorter than the one that was read
	m.split.forget()
	for _, t := range m.tables.Existing() {
		if err := m.journal.Stop(ctx, t, 0, errSkipped); err != nil {
			return err
		}
	}
	return nil
}

package source

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/redoline/redoline/event"
)

// A rewind publishes old changes again, in each table's present shape. All
// that follows a change is read again too, so the table ends as it was. Where
// that cannot be promised, the table is re-synced instead.

// rewind moves the position back, as an order says.
func (f *feed) rewind(ctx context.Context, o order, r Reader) error {
	rewinder, ok := r.(Rewinder)
	switch {
	case !ok:
		return refusal{errors.New("this source cannot be rewound")}
	case f.mark.Position == nil:
		return refusal{errors.New("the source has not read anything yet; REDOLINE_START says where it begins")}
	case f.mark.Rewind != nil:
		return refusal{errors.New("a rewind is under way; wait for it, or cancel it")}
	case o.SCN == f.mark.SCN:
		return nil
	case o.SCN > f.mark.SCN:
		return refusal{fmt.Errorf("the source has only come to SCN %d", f.mark.SCN)}
	}
	ids, fresh, err := f.chooseTables(ctx, o)
	if err != nil {
		return err
	}
	if len(ids)+len(fresh) == 0 {
		return refusal{errors.New("no table is to be read again; name some, or give --tables active")}
	}
	position, err := rewinder.Rewind(ctx, f.mark.Position, SCN(o.SCN))
	if ctx.Err() != nil {
		return ctx.Err()
	} else if err != nil {
		return refusal{err}
	}

	for _, found := range fresh {
		version := f.mark.Version
		if err := f.found(ctx, &found); err != nil {
			return err
		}
		if f.mark.Version == version { // it is not captured, or not yet
			continue
		}
		f.history = append(f.history, f.chunk.items[len(f.chunk.items)-1].ddl)
		ids = append(ids, f.mark.Version)
	}
	f.mark.Rewind = &event.Rewind{From: o.SCN, At: o.SCN, Mark: f.mark.SCN, Tables: ids}
	f.mark.Former, f.mark.Position = f.mark.Position, position
	for _, e := range f.history {
		if why := blocksRewind(e); why != "" && e.SCN > o.SCN && slices.Contains(f.mark.Rewind.Tables, e.TableID) {
			if err := f.giveUp(ctx, f.tables.byID[e.TableID], errors.New(why)); err != nil {
				return err
			}
		}
	}
	for _, id := range f.mark.Rewind.Tables {
		if t := f.tables.byID[id]; !t.streams() || len(t.shape.Key) == 0 {
			if err := f.giveUp(ctx, t, errors.New("it is stopped, or has no key")); err != nil {
				return err
			}
		}
	}
	return nil
}

// chooseTables returns the captured tables that an order is for, and those that are yet to be.
func (f *feed) chooseTables(ctx context.Context, o order) (ids []int64, fresh []Found, err error) {
	for _, t := range f.tables.inOrder() {
		streamed := len(f.mark.Ends[t.topic]) > 0
		if slices.Contains(o.Tables, t.def.ID) || o.New && !streamed && t.streams() && len(t.shape.Key) > 0 {
			ids = append(ids, t.def.ID)
		}
	}
	if !o.New {
		return ids, nil, nil
	}
	all, scn, err := f.Scanner.Describe(ctx, f.Tables)
	for _, found := range all {
		known := slices.ContainsFunc(found.Table.Storage.Objects, func(id int64) bool { return f.tables.byObject[id] != nil })
		if !known && f.tables.byName[found.Table.Name] == nil {
			found.Filled, found.Empty, f.tx.SCN = true, false, scn
			fresh = append(fresh, found)
		}
	}
	return ids, fresh, err
}

// blocksRewind says why a table's rows cannot be read again across an event, or nothing.
func blocksRewind(e *event.DDL) string {
	switch {
	case e.Stopped != "":
		return "it has been stopped since"
	case e.Removed != nil:
		return "it has lost a partition since"
	case e.BeginsSnapshot() && !e.Snapshot.Restart && e.Snapshot.Cause != event.CauseOperator && e.Snapshot.Sink == "" && e.Kind != event.Defined,
		e.Kind == event.Snapshotting && e.Before != nil && differs(e.Before, &Found{Table: e.After}) != "":
		return "it has changed since in a way that the log does not show"
	case e.Before != nil && e.After != nil && !slices.Equal(e.Before.Key, e.After.Key):
		return "its key has changed since"
	}
	return ""
}

// giveUp takes a table out of the rewind, and re-syncs it.
func (f *feed) giveUp(ctx context.Context, t *table, cause error) error {
	rewind := *f.mark.Rewind
	rewind.Tables = slices.DeleteFunc(slices.Clone(rewind.Tables), func(id int64) bool { return id == t.def.ID })
	f.mark.Rewind = &rewind
	if f.past != nil {
		delete(f.past.tables, t.def.ID)
	}
	return f.begin(ctx, t, &event.Snapshot{Empties: true, Reason: "its changes cannot be read again: " + cause.Error()})
}

func (f *feed) cancelRewind(ctx context.Context) error {
	rewind := f.mark.Rewind
	if rewind == nil {
		return refusal{errors.New("no rewind is under way")}
	}
	f.mark.Position, f.mark.Former, f.mark.Rewind = f.mark.Former, nil, nil
	return f.resync(ctx, rewind.Tables, event.Snapshot{Empties: true, Reason: "its rewind was cancelled"})
}

// followRewind notes how far the present transaction takes a rewind.
func (f *feed) followRewind() {
	switch rewind := f.mark.Rewind; {
	case rewind == nil:
	case f.tx.Again:
		now := *rewind
		now.At = max(now.At, int64(f.tx.SCN))
		f.mark.Rewind = &now
	default:
		f.Log.Info("the rewind is done", "scn", rewind.Mark)
		f.mark.Rewind, f.mark.Former, f.past, f.chunk.urgent = nil, nil, nil, true
	}
}

// again publishes a change that has been read anew.
func (f *feed) again(ctx context.Context, c Change) error {
	if c.DDL != nil && f.past != nil {
		return f.statementAgain(ctx, c)
	}
	t, problem := f.concernedAgain(c)
	if t == nil || f.past.tables[t.def.ID] == nil || !t.streams() {
		return nil
	}
	if problem == nil && c.Table.Version >= f.past.tables[t.def.ID].emptied {
		c, problem = reshape(c, t.readers)
		if problem == nil {
			if err := f.untangled(ctx, c); err != nil || f.chunk.bytes < chunkBytes {
				return err
			}
			if f.mark.Partial == nil { // no cut, though a restart may repeat it all
				f.mark.Partial = &event.Partial{}
			}
			return f.enqueue(ctx)
		}
	}
	if problem != nil {
		return f.giveUp(ctx, t, problem)
	}
	return nil
}

// statementAgain gives up the tables that cannot be followed across a statement.
func (f *feed) statementAgain(ctx context.Context, c Change) error {
	rewound := func(id int64) bool { return f.past.tables[id] != nil }
	obstacles, err := f.interpreter.Reread(ctx, c.SCN, c.DDL, rewound)
	if err != nil {
		return err
	}
	for _, o := range obstacles {
		t := f.tables.byID[o.Table]
		if !rewound(o.Table) || !t.streams() {
			continue
		}
		if err := f.giveUp(ctx, t, o.Cause); err != nil {
			return err
		}
	}
	return nil
}

// concernedAgain returns the table of a change that is read anew, and why it cannot be followed.
func (f *feed) concernedAgain(c Change) (*table, error) {
	if f.past == nil || c.Found != nil {
		return nil, nil
	}
	t := f.tables.byID[c.Table.ID]
	if t != nil && c.ByPosition && f.tx.SCN <= t.since {
		return t, ErrOlder
	}
	return t, c.Problem
}

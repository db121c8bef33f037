package source

import (
	"context"
	"errors"
	"reflect"
	"slices"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source/internal/drift"
)

// found starts to capture a table that the reader has met outside the log, or
// compares it with its definition if it is captured already.
func (f *feed) found(ctx context.Context, found *Found) error {
	after, t := found.Table.Clone(), f.captureOf(found)
	f.mark.Horizon = max(f.mark.Horizon, int64(found.At))
	_, special := errors.AsType[SpecialTable](found.Problem)
	switch {
	case found.Uncaptured:
		f.interpreter.PassOver(found)
		return nil
	case found.Unsettled != 0:
		f.unsettled[after.Name] = found
		return nil
	case special && t == nil:
		f.interpreter.PassOver(found)
		return nil
	}
	problem := found.Problem
	if problem == nil && found.Filled && !f.SkipSnapshot {
		problem = curable{error: ErrHasRows}
	}
	switch {
	case t == nil:
	case t.dropped, f.rehearses():
		return nil
	case f.Scanner != nil && t.stopped == "":
		return f.compare(ctx, t, found)
	case f.Scanner != nil:
		if found.Problem == nil && (t.awaitsRestart() || t.snapshot != nil || differs(t.def, found) != "") {
			return f.revive(ctx, t, found, errMissedChanges)
		}
		return nil //nolint:nilerr // a table with a problem stays stopped
	case t.topic != "" || problem != nil || t.stopCause != event.CauseExistingRows:
		return nil //nolint:nilerr // here too
	default: // it never began, for want of a snapshot
		t.stopped = ""
	}
	return f.emit(ctx, t, found.At, &event.DDL{Kind: event.Defined, After: after, Empty: found.Empty}, problem)
}

// captureOf returns the captured table that has the name or the object of one that was found, or nil.
func (f *feed) captureOf(found *Found) *table {
	t := f.tables.byName[found.Table.Name]
	if objects := found.Table.Storage.Objects; len(objects) > 0 && t == nil {
		t = f.tables.byObject[objects[0]]
	}
	return t
}

// compare follows what has become of a table without a statement in the log.
func (f *feed) compare(ctx context.Context, t *table, found *Found) error {
	if found.Problem != nil {
		return f.stop(ctx, t.def, 0, found.Problem)
	}
	if found.Numbered {
		return nil
	}
	if err := f.interpreter.Confirm(ctx, t.def.ID, found); err != nil {
		return err
	}
	if why := differs(t.def, found); why != "" {
		return f.revive(ctx, t, found, errors.New(why))
	}
	now := found.Adopt(t.def)
	diff := schema.Compare(t.def, now)
	after := t.def.Clone()
	for _, c := range diff.Changed {
		column := &after.Columns[after.Index(c.After.ID)]
		column.Type, column.NotNull = c.After.Type, column.NotNull && c.After.NotNull
	}
	for i, ours := range after.Storage.Constraints {
		after.Storage.Constraints[i].Deferrable = slices.ContainsFunc(now.Storage.Constraints, func(c schema.Constraint) bool {
			return c.Deferrable && slices.Equal(c.Columns, ours.Columns)
		})
	}
	holds := func(c schema.Constraint) bool { return !c.Disabled && slices.Equal(c.Columns, t.def.Key) }
	if !slices.ContainsFunc(now.Storage.Constraints, holds) { // of several keys, the catalog cannot tell which is oldest
		after.Key, after.Storage.Constraints = now.Key, now.Storage.Constraints
		for _, id := range now.Key { // or the next DDL would find a unique key nullable, and give it up again
			after.Columns[after.Index(id)].NotNull = now.Columns[now.Index(id)].NotNull
		}
	}
	after.Storage.Ranges, after.Storage.Details = now.Storage.Ranges, now.Storage.Details
	if !schema.Compare(t.def, after).Empty() {
		f.Log.Warn("the catalog's definition differs from the one that the log gave; following it", "table", after.Name)
	} else if reflect.DeepEqual(after.Storage.Ranges, t.def.Storage.Ranges) && after.KeyMayCollide() == t.def.KeyMayCollide() {
		t.learn(after.Storage.Details)
		return nil
	}
	return f.emit(ctx, t, 0, &event.DDL{Kind: event.Altered, After: after}, nil)
}

// differs says how the catalog's table differs from ours in a way that bears on its rows, or nothing.
func differs(ours *schema.Table, found *Found) string {
	diff, objects := schema.Compare(ours, found.Adopt(ours)), ours.Storage.Objects
	switch {
	case len(objects) > 0 && len(found.Table.Storage.Objects) > 0 && objects[0] != found.Table.Storage.Objects[0]:
		return ErrReplaced.Error()
	case diff.Renamed, len(diff.Added)+len(diff.Dropped) > 0, slices.ContainsFunc(diff.Changed, drift.MayChangeValues):
		return "its definition has changed without a statement in the log"
	}
	return ""
}

// missUnlisted stops the tables that are not among all those that the catalog had at a version of ours.
func (f *feed) missUnlisted(ctx context.Context, listed map[schema.Name]bool, version int64) error {
	if listed == nil || f.Scanner == nil || f.rehearses() {
		return nil
	}
	for _, t := range f.tables.inOrder() {
		if !listed[t.def.Name] && f.Tables.Match(t.def.Name) && t.def.Version <= version {
			if err := f.stop(ctx, t.def, 0, curable{errors.New("it has left the catalog without a statement in the log"), true}); err != nil {
				return err
			}
		}
	}
	return nil
}

package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/schema"
)

// This file decides when a table needs a snapshot.

// A curable is a table's problem that a re-sync puts right. Without a Scanner it stops the table.
type curable struct {
	error
	// describe is set if the definition is in doubt too. The table then stops
	// until the reader has got to where the database's catalog can be used.
	describe bool
}

func (c curable) Unwrap() error { return c.error }

// ErrReplaced is the Problem of a table whose name another object has taken
// without a statement in the log.
var ErrReplaced error = curable{coded{event.CauseReplaced, "another object has taken its name, as online redefinition does"}, true}

// ErrMismatch is wrapped by the Problem of a change that the table's definition
// cannot describe, as after DDL that left no statement in the log.
var ErrMismatch error = curable{coded{event.CauseMismatch, "its changes do not match its definition"}, true}

// mismatch reports a change whose values, given by position, cannot be those of their columns.
func mismatch(c Change) error {
	for i, v := range c.Row.After {
		switch column := c.Table.Columns[i]; {
		case v.State == schema.Null && column.NotNull && c.Row.Op == schema.Insert:
			return fmt.Errorf("%w: a new row has no value of %s", ErrMismatch, column.Name)
		case v.State == schema.Known && overflows(column.Type, v.Text):
			return fmt.Errorf("%w: a value is too large for %s %s", ErrMismatch, column.Name, column.Type)
		}
	}
	return nil
}

// overflows counts characters, since the database's character set may be more compact than UTF-8.
func overflows(t schema.Type, text string) bool {
	switch t.Kind {
	case schema.Char, schema.NChar, schema.Varchar, schema.NVarchar:
		return utf8.RuneCountInString(text) > t.Length
	}
	return !t.Holds(text)
}

// cure turns an event's problem into a snapshot where it can, and returns what is left of it.
func (f *feed) cure(t *table, d *event.DDL, problem error) error {
	c, ok := errors.AsType[curable](problem)
	if !ok || f.Scanner == nil || d.Stopped != "" {
		return problem
	}
	d.Snapshot = snapshotFor(c, t.def != nil)
	d.Snapshot.Removal = errors.Is(c, ErrRemoved)
	if c.describe || d.After == nil {
		return problem
	}
	if d.Kind == event.Stopped && d.Operation == "" {
		d.Kind = event.Snapshotting
	} else if d.Kind == event.Stopped {
		d.Kind = event.Altered
	}
	return nil
}

// planSnapshot gives an event the snapshot that it begins, or the one that goes on through it.
func (f *feed) planSnapshot(t *table, d *event.DDL) {
	if d.Encoding == nil || d.Kind == event.Synced {
		if d.Kind != event.Synced {
			d.Snapshot = cmp.Or(d.Snapshot, t.snapshot)
		}
		return
	}
	var diff schema.Diff
	if d.Before != nil {
		diff = schema.Compare(d.Before, d.After)
	}
	var unknown []int
	for _, c := range diff.Added {
		if c.Initial.State == schema.Unknown && f.Scanner != nil {
			unknown = append(unknown, c.ID)
		}
	}
	keyMoved := diff.KeyChanged || slices.ContainsFunc(diff.Changed, func(c schema.ColumnChange) bool {
		return c.Before.Type != c.After.Type && slices.Contains(d.After.Key, c.After.ID)
	})
	switch {
	case d.Snapshot != nil:
	case unknown != nil:
		d.Snapshot = &event.Snapshot{Columns: unknown, Reason: "its rows have values in a new column that were never logged"}
	case t.snapshot != nil && (keyMoved || len(d.After.Key) == 0 && changesLayout(t, d)):
		d.Snapshot = t.restart()
	default:
		d.Snapshot = t.snapshot
		return
	}
	d.Snapshot.ID = d.Version
	if !d.Snapshot.Restart {
		f.Log.Info("a snapshot begins", "table", d.Name, "reason", d.Snapshot.Reason)
	}
}

// restart returns the snapshot that begins the table's present one anew.
func (t *table) restart() *event.Snapshot {
	s := *t.snapshot
	s.Restart = true
	return &s
}

// forAll reports whether every sink takes the table's present snapshot.
func (t *table) forAll() bool {
	s := t.snapshot
	return s != nil && s.Sink == "" && len(s.Columns) == 0 && !s.Removal
}

// withholds reports whether nobody has a use for the table's changes until its snapshot brings them.
func (t *table) withholds() bool { return len(t.shape.Key) == 0 && t.forAll() }

// begin starts a snapshot of a table, or has it follow once a stopped table is described anew.
func (f *feed) begin(ctx context.Context, t *table, s *event.Snapshot) error {
	d := &event.DDL{Kind: event.Snapshotting, After: t.def.Clone(), Snapshot: s}
	if t.stopped != "" {
		d.Kind, s.Sink, s.Empties = event.Stopped, "", true // every sink has missed its changes
	}
	return f.emit(ctx, t, 0, d, nil)
}

// A description is a stopped table as the database has it at an SCN. It holds
// once the reader has passed that SCN without meeting a statement on the table.
type description struct {
	job
	found *Found
}

func (f *feed) describe(ctx context.Context, t *table) *description {
	d, name := &description{}, t.def.Name
	f.copier.run(ctx, &d.job, t.def.Version, func(ctx context.Context) error {
		return f.copier.query(ctx, func() error {
			found, scn, err := f.Scanner.Describe(ctx, filter.Only(name))
			d.until, d.found = scn, nil
			if len(found) == 0 {
				return err
			}
			if found[0].Unsettled != 0 {
				return errUnsettled
			}
			d.found = &found[0]
			return err
		})
	})
	return d
}

// stoppedFor reports whether the table waits to be described anew because of that problem.
func (t *table) stoppedFor(problem error) bool {
	return t.stopped != "" && t.snapshot != nil && t.snapshot.Cause == causeOf(problem)
}

// isGone reports whether a stopped table is done with, going by what the catalog has under its name.
func (t *table) isGone(found *Found) bool {
	if found == nil {
		return t.stoppedFor(errUnsettled) || t.stoppedFor(errAppeared) || t.stoppedFor(ErrMayBeDropped)
	}
	_, special := errors.AsType[SpecialTable](found.Problem)
	return special && t.topic == ""
}

// hasLostObject reports whether a table's object is another's now, as an interim table's is after online redefinition.
func (c *catalog) hasLostObject(t *table) bool {
	objects := t.def.Storage.Objects
	return len(objects) > 0 && c.byObject[objects[0]] != t && c.byObject[objects[0]] != nil
}

// revive publishes a stopped table again, as it was found.
func (f *feed) revive(ctx context.Context, t *table, found *Found, reason error) error {
	if t.isGone(found) || found == nil && f.tables.hasLostObject(t) {
		return f.emit(ctx, t, 0, &event.DDL{Kind: event.Dropped}, nil)
	}
	d := &event.DDL{Kind: event.Stopped, After: t.def.Clone()}
	problem := errors.New("the database's catalog has no such table; check the user's grants")
	if found != nil {
		d.After, problem = found.Adopt(t.def), found.Problem
	}
	if causeOf(reason) != event.CauseOperator && t.mayLetOut(d.After) {
		d.After, problem = t.def.Clone(), errMayLetOut
	}
	if problem == nil {
		d.Kind, d.Snapshot = event.Snapshotting, snapshotFor(reason, t.topic != "")
	}
	t.stopped, t.snapshot = "", nil
	return f.emit(ctx, t, 0, d, problem)
}

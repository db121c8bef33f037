package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/oracle/ddl"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source/internal/drift"
)

// inferred follows DDL that a reader has worked out from two definitions.
func (f *feed) inferred(ctx context.Context, scn SCN, c *drift.Change) error {
	var t *table
	name := cmp.Or(c.Before, c.After).Name
	if c.Before != nil {
		t = f.tables.byID[c.Before.ID]
	}
	problem := c.Problem
	if problem == nil && c.Resync != "" {
		problem = curable{errors.New(c.Resync), c.Unreadable}
	}
	d := &event.DDL{Kind: c.Kind}
	switch text := c.Statement(); {
	case c.SetUp:
		return f.resume(ctx, t)
	case c.Overtaken:
		return f.loadAfresh(ctx, t)
	case text == "" && c.Kind == event.Altered:
	case text == "" && t != nil && problem == nil:
		return f.begin(ctx, t, &event.Snapshot{Reason: c.Reread})
	case text == "" && t != nil:
		return f.stop(ctx, t.def, scn, problem)
	case text != "":
		s := statement{log: &DDL{Text: text, Name: name}, scn: scn}
		s.Statement, _ = ddl.Parse(text, name.Owner) // its beginning is all that the rules need
		s.Name, s.ObjectType = name, "TABLE"
		f.judge(&s, cmp.Or(c.Before, c.After))
		d = s.event(c.Kind, nil)
		d.Statement = text // no rule may take its mark away
	}
	if c.After != nil {
		d.After = c.After.Clone()
		d.After.Key = d.After.NaturalKey()
	}
	if c.Kind == event.Altered && t.mayLetOut(d.After) && (c.Guessed || c.Resync+c.Reread != "") {
		d.Kind, d.After, problem = event.Stopped, t.def.Clone(), errMayLetOut
	}
	if c.Reread != "" && problem == nil {
		d.Snapshot = &event.Snapshot{Reason: c.Reread}
	}
	d.Empty = c.Kind == event.Created && problem == nil
	if err := f.emit(ctx, t, scn, d, problem); err != nil || c.Kind != event.Truncated {
		return err
	}
	return f.truncated(ctx, t, scn)
}

// NotSetUp returns the Problem of a table whose changes the database does not
// give. The table is re-synced once the reader tells by drift.SetUp that it does.
func NotSetUp(cause error) error {
	return fmt.Errorf("%w%w", cause, coded{cause: event.CauseSetUp})
}

// resume brings back a table that is stopped by NotSetUp.
func (f *feed) resume(ctx context.Context, t *table) error {
	if t.stopCause != event.CauseSetUp || t.snapshot != nil {
		return nil
	}
	return f.begin(ctx, t, snapshotFor(errMissedChanges, true))
}

// loadAfresh has the targets discard the rows that have come ahead of a table's snapshot.
func (f *feed) loadAfresh(ctx context.Context, t *table) error {
	if !t.streams() || t.snapshot == nil {
		return nil
	}
	return f.begin(ctx, t, &event.Snapshot{Reason: t.snapshot.Reason, Cause: t.snapshot.Cause, Empties: true})
}

var errMayLetOut = coded{event.CauseHiddenColumn, "a column that the rules leave out is gone, and a new one may be the same under another name; check the rules"}

// mayLetOut reports whether a new column of a definition could be a renamed one that the rules leave out.
func (t *table) mayLetOut(after *schema.Table) bool {
	diff := schema.Compare(t.def, after)
	return len(diff.Added) > 0 && slices.ContainsFunc(diff.Dropped, func(c schema.Column) bool { return t.shape.Index(c.ID) < 0 })
}

// adopt returns a table as the catalog has it, with the ids that the same columns had before.
func adopt(before *schema.Table, found *Found) *schema.Table {
	if found.Numbered {
		return drift.Adopt(before, found.Table, drift.BySlot)
	}
	return drift.Adopt(before, found.Table, drift.ByName)
}

package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source/internal/drift"
)

// inferred follows DDL that a reader has worked out from two definitions.
func (f *feed) inferred(ctx context.Context, scn SCN, c *drift.Change) error {
	a := Alteration{SCN: scn, Kind: c.Kind, Problem: c.Problem}
	if c.Before != nil {
		a.Table = c.Before.ID
	}
	if a.Problem == nil && c.Resync != "" {
		a.Problem = curable{errors.New(c.Resync), c.Unreadable}
	}
	t := f.tables.byID[a.Table]
	switch text := c.Statement(); {
	case c.SetUp:
		return f.resume(ctx, t)
	case c.Overtaken:
		return f.loadAfresh(ctx, t)
	case text != "":
		a.Statement = f.judgeInferred(scn, c, text)
	case t == nil, c.Kind == event.Altered:
	case a.Problem == nil:
		return f.begin(ctx, t, &event.Snapshot{Reason: c.Reread})
	default:
		return f.stop(ctx, t.def, scn, a.Problem)
	}
	if c.After != nil {
		a.After = c.After.Clone()
		a.After.Key = a.After.NaturalKey()
	}
	inDoubt := c.Guessed || c.Resync != "" || c.Reread != ""
	if c.Kind == event.Altered && inDoubt && t.mayLetOut(a.After) {
		a.Kind = event.Stopped
		a.After = t.def.Clone()
		a.Problem = errMayLetOut
	}
	if c.Reread != "" && a.Problem == nil {
		a.Snapshot = &event.Snapshot{Reason: c.Reread}
	}
	a.Empty = c.Kind == event.Created && a.Problem == nil
	_, err := f.apply(ctx, a)
	return err
}

// judgeInferred has the rules decide on a change, which text spells for people.
func (f *feed) judgeInferred(scn SCN, c *drift.Change, text string) *Statement {
	table := cmp.Or(c.Before, c.After)
	verdict := f.Rules.JudgeInferred(filter.Inferred{Operation: c.Operation(), Table: table, NewName: c.NewName(), Text: text})
	f.report(scn, text, verdict)
	verdict.Text = text // no rule may take its mark away
	return &Statement{Operation: c.Operation(), ObjectType: "TABLE", Object: table.Name, CurrentSchema: table.Name.Owner, Verdict: verdict}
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

package interpret

import (
	"cmp"
	"context"
	"errors"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/oracle/ddl"
	"github.com/redoline/redoline/internal/oracle/oranames"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/internal/drift"
	"github.com/redoline/redoline/source/internal/lineage"
)

var (
	errUnlogged  = source.Unclear(source.Coded(event.CauseUnlogged, "the statement adds or removes rows without logging them"))
	errArrived   = source.Undescribed(errors.New("it took a captured name when it may already have had rows"))
	errRecreated = errors.New("it is created with another definition than the one that it already has; " +
		"a schema script must describe the tables as they were before the first row")
)

// namedTable follows a statement for the captured table that it names, or that it makes a captured one.
type namedTable struct {
	tables *captured
	keys   *deferrableKeys
}

// stopReplaced stops a table whose object a statement knows by another name,
// as it does the old table after online redefinition. named may be nil.
func (n namedTable) stopReplaced(ctx context.Context, s statement, named *source.TableState) error {
	if s.ObjectType != "TABLE" || s.Effect == ddl.Restore || oranames.InRecycleBin(s.Name) {
		return nil
	}
	own := n.tables.ByObject(s.log.Object)
	if own == nil || own.Def.ID == idOf(named) {
		return nil
	}
	return n.tables.Stop(ctx, own.Def, s.scn, source.ErrReplaced)
}

// stopExchanged re-syncs the table that has swapped its rows with a partition. parent may be nil.
func (n namedTable) stopExchanged(ctx context.Context, s statement, parent *source.TableState) error {
	other := n.tables.ByName(s.Other())
	if other == nil {
		return nil
	}
	var parentDef *schema.Table
	if parent != nil {
		parentDef = parent.Def
	}
	a := s.alteration(other, event.Stopped, lineage.Exchanged(other.Def, s.Name, parentDef))
	a.Problem = errUnlogged
	return n.tables.publish(ctx, a)
}

// follow takes a statement on a table that is captured already.
func (n namedTable) follow(ctx context.Context, s statement, t *source.TableState) error {
	if s.addsLogging() {
		s.ownLogging = "supplemental logging"
	}
	switch {
	case s.Effect == ddl.Restore:
		return n.restore(ctx, s, t)
	case s.ObjectType != "TABLE":
		if !s.verdict.Pass && s.ObjectType != "INDEX" && s.ObjectType != "TRIGGER" {
			return nil
		}
		return n.tables.publish(ctx, s.alteration(t, event.Altered, t.Def.Clone()))
	case s.Effect == ddl.Create:
		return n.createAgain(ctx, s, t)
	}
	return n.change(ctx, s, t)
}

func (n namedTable) create(ctx context.Context, s statement) error {
	after, problem := s.apply(nil)
	if problem != nil {
		found, err := s.describe()
		if err != nil {
			return err
		}
		after, problem = n.createdAsFound(s.Name, found, problem)
	}
	if s.log.Object != 0 && len(after.Storage.Objects) == 0 {
		after.Storage.Objects = []int64{s.log.Object}
	}
	if _, err := s.complete(nil, after); err != nil {
		return err
	}
	a := s.alteration(nil, event.Created, after)
	a.Empty = problem == nil
	a.Problem = problem
	return n.tables.publish(ctx, a)
}

// createdAsFound returns the definition of a new table whose statement is unclear. found may be nil.
// The table may have come with rows, even if it has none by now.
func (n namedTable) createdAsFound(name schema.Name, found *source.Found, unclear error) (after *schema.Table, problem error) {
	switch {
	case found == nil:
		return &schema.Table{Name: name}, source.Undescribed(unclear)
	case n.tables.CanSnapshot: // its logging is yet to be checked
		return found.Table, source.Undescribed(source.ErrHasRows)
	}
	return found.Table, source.ErrHasRows
}

// createAgain deals with the CREATE TABLE of a table that we have already,
// as when a replay's schema script and its file both define it.
func (n namedTable) createAgain(ctx context.Context, s statement, t *source.TableState) error {
	after, problem := s.apply(nil)
	if problem == nil && schema.Compare(t.Def, after).Empty() {
		return nil
	}
	return n.tables.publishProblem(ctx, s, t, cmp.Or(problem, errRecreated))
}

func (n namedTable) change(ctx context.Context, s statement, t *source.TableState) error {
	lost, err := s.mayHaveLostRows(t.Def)
	if err != nil {
		return err
	}
	var untraced error
	if lost {
		untraced = errUntraced
	}
	if s.Effect == ddl.Drop {
		n.tables.paddings.noteDropped(t.Def.ID)
		a := s.alteration(t, event.Dropped, nil)
		a.Problem = untraced
		return n.tables.publish(ctx, a)
	}

	a, err := s.outcome(t)
	if err != nil {
		return err
	}
	unitDoubt, err := s.complete(t.Def, a.After)
	if err != nil {
		return err
	}
	keyDoubt := n.keys.followDrop(s, t)
	a.Problem = cmp.Or(a.Problem, untraced, unitDoubt, keyDoubt)
	if a.Problem == nil && n.tables.CanSnapshot && s.mayLackRows(t.Def) && restsOnValues(t.Def, a.After) {
		a.Problem = errUntracedBefore
	}
	if err := n.tables.publish(ctx, a); err != nil {
		return err
	}
	if a.Kind != event.Truncated {
		scn := cmp.Or(s.scn, n.tables.Moment().Commit)
		n.tables.paddings.notePadded(scn, s.Unitless(), t.Def, n.tables.ByID(t.Def.ID).Def)
	}
	return nil
}

// outcome returns what a statement makes of its table, by its text or else by the catalog.
func (s statement) outcome(t *source.TableState) (source.Alteration, error) {
	after, unclear := s.apply(t.Def)
	if unclear != nil && !mayTouchRows.MatchString(s.Text) {
		found, err := s.describe()
		if err != nil {
			return source.Alteration{}, err
		}
		after = identify(t.Def, found)
	}
	a := s.alteration(t, event.Altered, after)
	a.Removed = s.Removes(t.Def)
	switch {
	case after == nil:
		a.Kind = event.Stopped
		a.After = t.Def.Clone()
		a.After.Name = cmp.Or(s.NewName, t.Def.Name)
		a.Problem = source.Undescribed(unclear)
	case s.Effect == ddl.UnloggedRows && canRemove(t, a.Removed):
	case s.Effect == ddl.UnloggedRows:
		a.Kind = event.Stopped
		a.Removed = nil
		a.Problem = errUnlogged
		if s.Other().Table == "" {
			a.Problem = source.ErrRemoved
		}
	case s.Effect == ddl.Truncate:
		a.Kind = event.Truncated
		a.After = emptied(after)
	}
	return a, nil
}

// canRemove reports whether the targets can find the rows of a span, which may be nil.
func canRemove(t *source.TableState, rows *schema.Span) bool {
	return rows != nil && t.Shape.Index(rows.Column) >= 0
}

// emptied returns a table's definition once it has no rows.
func emptied(t *schema.Table) *schema.Table { return drift.Truncated(t).After }

// restore follows FLASHBACK TABLE … TO BEFORE DROP.
func (n namedTable) restore(ctx context.Context, s statement, t *source.TableState) error {
	after := t.Def.Clone()
	after.Name = cmp.Or(s.NewName, after.Name)
	for i := range after.Storage.Constraints {
		after.Storage.Constraints[i].Name = "" // they keep their names from the recycle bin
	}
	for i := range after.Storage.Details.NotNulls {
		after.Storage.Details.NotNulls[i].ConstraintName = schema.ConstraintName{}
	}
	after.Storage.Details.ForeignKeys = nil // they do not come back
	if _, err := s.refine(after); err != nil {
		return err
	}
	a := s.alteration(t, event.Restored, after)
	objects := t.Def.Storage.Objects
	isAnother := s.log.Object != 0 && len(objects) > 0 && objects[0] != s.log.Object
	if isAnother && n.tables.CanSnapshot {
		a.Problem = source.ErrReplaced
	}
	return n.tables.publish(ctx, a)
}

// arrive deals with a table that was not captured, and takes a captured name.
func (n namedTable) arrive(ctx context.Context, s statement) error {
	after := &schema.Table{Name: s.arrival()}
	if s.log.Object != 0 {
		after.Storage.Objects = []int64{s.log.Object}
	}
	a := s.alteration(nil, event.Stopped, after)
	a.Problem = errArrived
	return n.tables.publish(ctx, a)
}

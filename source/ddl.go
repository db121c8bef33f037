package source

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/oracle/ddl"
	"github.com/redoline/redoline/internal/oracle/oranames"
	"github.com/redoline/redoline/internal/oracle/sqltoken"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source/internal/drift"
)

// ddl follows a statement. It goes by the names in the text, which like our
// catalog are those of that moment.
func (f *feed) ddl(ctx context.Context, scn SCN, d *DDL) error {
	s := parse(scn, d)
	if err := f.dropSuperseded(ctx, s); err != nil {
		return err
	}
	s, t := f.read(s)
	reached, err := f.reached(s)
	if err != nil {
		return err
	}
	if f.predates(s, t) {
		err = f.beforeHorizon(ctx, s, t)
	} else {
		err = f.follow(ctx, s, t, len(reached) > 0)
	}
	if err != nil {
		return err
	}
	return f.reach(ctx, s, reached)
}

// follow publishes what a statement does to the object that it names. t is the captured
// table that it concerns, or nil. reaches says that it has other tables' events to come.
func (f *feed) follow(ctx context.Context, s statement, t *table, reaches bool) error {
	if own := f.tables.byObject[s.log.Object]; own != nil && own != t && s.ObjectType == "TABLE" && s.Effect != ddl.Restore && !oranames.InRecycleBin(s.Name) {
		// Ours goes by another name now, as the old table does after online redefinition.
		if err := f.stop(ctx, own.def, s.scn, ErrReplaced); err != nil {
			return err
		}
	}
	if t != nil && t.stopped != "" && t.snapshot == nil && f.Scanner != nil && s.addsLogging() {
		t.snapshot = &event.Snapshot{Empties: true, Reason: "it has been given supplemental logging"}
	}
	if other := f.tables.byName[s.Other()]; other != nil {
		if err := f.emit(ctx, other, s.scn, s.event(event.Stopped, exchanged(other.def, s.Name, t)), errUnlogged); err != nil {
			return err
		}
	}
	if oranames.InRecycleBin(s.NewName) {
		return nil
	}
	if err := f.followParent(ctx, s, t); err != nil {
		return err
	}
	switch {
	case s.Effect == ddl.Restore && t != nil:
		return f.restore(ctx, t, s)
	case t != nil && s.ObjectType != "TABLE":
		if !s.verdict.Pass && s.ObjectType != "INDEX" && s.ObjectType != "TRIGGER" {
			return nil
		}
		return f.emit(ctx, t, s.scn, s.event(event.Altered, t.def.Clone()), nil)
	case t != nil && s.Effect == ddl.Create:
		return f.createAgain(ctx, t, s)
	case t != nil:
		return f.change(ctx, t, s)
	case s.creates() && f.Tables.Match(s.Name):
		f.uncaptured.forget(s.Name)
		return f.create(ctx, s)
	case s.arrival().Table != "" && f.Tables.Match(s.arrival()) && !f.uncaptured.special[s.Name]:
		f.uncaptured.forget(s.Name)
		return f.arrive(ctx, s)
	case s.Special != "":
		f.passOverSpecial(s.Name, SpecialTable(s.Special))
	case s.creates() && oranames.IsAuxiliary(s.Name):
		f.logPassedOver(s.Name)
	case oranames.IsAuxiliary(s.arrival()):
		f.logPassedOver(s.arrival())
	case s.unreadable != nil && !s.verdict.Pass:
		f.Log.Warn("could not read a statement; it names no captured table", "scn", s.scn, "object", s.Name, "error", s.unreadable)
	}
	if f.Scanner == nil {
		f.uncaptured.follow(s)
	}
	if err := f.followHolder(ctx, s); err != nil {
		return err
	}
	// A target that ran TRUNCATE CLUSTER besides its tables' own events could lose their later rows.
	superseded := reaches && s.Reach == ddl.TruncatesCluster
	if s.verdict.Pass && !s.log.Recursive && !superseded {
		other := s.event(event.Other, nil)
		other.Name.Table = "DDL"
		f.stamp(other, s.scn)
	}
	return nil
}

func (s statement) addsLogging() bool {
	words := sqltoken.Names(s.Text)
	return words["ADD"] && words["SUPPLEMENTAL"]
}

var replacesSegments = regexp.MustCompile(`(?i)\b(SPLIT|MERGE|COALESCE|MODIFY)\b`)

// mayLackRows reports whether untraced segments could be t's. Object ids rise, so those are younger than t.
func (s statement) mayLackRows(t *schema.Table) bool {
	storage := t.Storage
	younger := func(id int64) bool { return len(storage.Objects) == 0 || id > storage.Objects[0] }
	return (storage.Partitioned || storage.IndexOrganized) && slices.ContainsFunc(s.log.Untraced, younger)
}

// restsOnValues reports whether a target can follow a change of definition only if its rows are the source's.
func restsOnValues(before, after *schema.Table) bool {
	diff := schema.Compare(before, after)
	return diff.KeyChanged || slices.ContainsFunc(diff.Changed, func(c schema.ColumnChange) bool {
		return c.Before.Type != c.After.Type || c.After.NotNull && !c.Before.NotNull
	})
}

// mayHaveLostRows reports whether the statement drops segments of t that could
// be among the untraced ones.
func (s statement) mayHaveLostRows(t *schema.Table) (bool, error) {
	switch {
	case !s.mayLackRows(t):
		return false, nil
	case s.Effect == ddl.Drop: // in the recycle bin, its segments can still be traced
		exists, err := s.refine(t.Clone())
		return !exists, err
	}
	return s.Effect == ddl.Reorganize && replacesSegments.MatchString(s.Text), nil
}

func (f *feed) create(ctx context.Context, s statement) error {
	after, problem := s.apply(nil)
	if problem != nil {
		found, err := s.describe()
		switch {
		case err != nil:
			return err
		case found == nil:
			after, problem = &schema.Table{Name: s.Name}, curable{problem, true}
		case f.Scanner != nil && !found.Empty: // its logging is yet to be checked
			after, problem = found.Table, curable{errHasRows, true}
		case found.Empty:
			after, problem = found.Table, nil
		default:
			after, problem = found.Table, errHasRows
		}
	}
	if s.log.Object != 0 && len(after.Storage.Objects) == 0 {
		after.Storage.Objects = []int64{s.log.Object}
	}
	if _, err := s.complete(nil, after); err != nil {
		return err
	}
	d := s.event(event.Created, after)
	d.Empty = problem == nil
	if err := f.emit(ctx, nil, s.scn, d, problem); err != nil {
		return err
	}
	if d.Empty {
		f.noteEmpty(f.tables.byID[d.TableID])
	}
	return nil
}

// createAgain deals with the CREATE TABLE of a table that we have already,
// as when a replay's schema script and its file both define it.
func (f *feed) createAgain(ctx context.Context, t *table, s statement) error {
	after, problem := s.apply(nil)
	if problem == nil && schema.Compare(t.def, after).Empty() {
		return nil
	}
	problem = cmp.Or(problem, errors.New("it is created with another definition than the one that it already has; "+
		"a schema script must describe the tables as they were before the first row"))
	return f.emit(ctx, t, s.scn, s.event(event.Stopped, t.def.Clone()), problem)
}

func (f *feed) change(ctx context.Context, t *table, s statement) error {
	var problem error
	if lost, err := s.mayHaveLostRows(t.def); err != nil {
		return err
	} else if lost {
		problem = errUntraced
	}
	if s.Effect == ddl.Drop {
		f.noteDropped(t)
		return f.emit(ctx, t, s.scn, s.event(event.Dropped, nil), problem)
	}

	kind, removed := event.Altered, s.Removes(t.def)
	after, unclear := s.apply(t.def)
	if unclear != nil && !mayTouchRows.MatchString(s.Text) {
		found, err := s.describe()
		if err != nil {
			return err
		}
		after = identify(t.def, found)
	}
	switch {
	case after == nil:
		kind, after, problem = event.Stopped, t.def.Clone(), curable{unclear, true}
		after.Name = cmp.Or(s.NewName, after.Name)
	case s.Effect == ddl.UnloggedRows && removed != nil && t.shape.Index(removed.Column) >= 0:
	case s.Effect == ddl.UnloggedRows:
		removed = nil
		kind, problem = event.Stopped, errUnlogged
		if s.Other().Table == "" {
			problem = errRemoved
		}
	case s.Effect == ddl.Truncate:
		kind, after = event.Truncated, emptied(after)
	}
	doubt, err := s.complete(t.def, after)
	if err != nil {
		return err
	}
	keyDoubt := f.dropPresumedKey(t, s)
	problem = cmp.Or(problem, doubt, keyDoubt)
	if problem == nil && f.Scanner != nil && s.mayLackRows(t.def) && restsOnValues(t.def, after) {
		problem = errUntracedBefore
	}
	d := s.event(kind, after)
	d.Removed = removed
	before := t.def
	if err := f.emit(ctx, t, s.scn, d, problem); err != nil {
		return err
	}
	if kind != event.Truncated {
		f.notePadding(t, s, before)
		return nil
	}
	return f.truncated(ctx, t, s.scn)
}

// emptied returns a table's definition once it has no rows.
func emptied(t *schema.Table) *schema.Table { return drift.Truncated(t).After }

// truncated follows a truncation's event, with Debezium's "t" event if that is wanted.
func (f *feed) truncated(ctx context.Context, t *table, scn SCN) error {
	f.noteEmpty(t)
	if !f.EmitTruncate || t.encoding == nil {
		return nil
	}
	if err := f.compile(ctx, t); err != nil {
		return err
	}
	return f.encode(t, scn, false, schema.RowChange{Op: event.Truncate})
}

// restore follows FLASHBACK TABLE … TO BEFORE DROP.
func (f *feed) restore(ctx context.Context, t *table, s statement) error {
	after := t.def.Clone()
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
	var problem error
	if objects := t.def.Storage.Objects; s.log.Object != 0 && len(objects) > 0 && objects[0] != s.log.Object && f.Scanner != nil {
		problem = ErrReplaced
	}
	return f.emit(ctx, t, s.scn, s.event(event.Restored, after), problem)
}

// arrive deals with a table that was not captured, and takes a captured name.
func (f *feed) arrive(ctx context.Context, s statement) error {
	after := &schema.Table{Name: s.arrival()}
	if s.log.Object != 0 {
		after.Storage.Objects = []int64{s.log.Object}
	}
	return f.emit(ctx, nil, s.scn, s.event(event.Stopped, after),
		curable{errors.New("it took a captured name when it may already have had rows"), true})
}

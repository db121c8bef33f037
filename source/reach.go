package source

import (
	"context"
	"errors"
	"fmt"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/oracle/ddl"
	"github.com/redoline/redoline/schema"
)

// This file follows a statement to the captured tables whose rows it removes
// without naming them. What is proved is published as it happened. What is in
// doubt is re-synced, unless the database shows that the table was spared.

func errMayBeReached(s statement) error {
	return curable{error: fmt.Errorf("%s %s %s may have removed its rows without logging them", s.Operation, s.ObjectType, s.Name)}
}

// reached returns the tables, other than its own, whose rows a statement may change.
// It goes by the definitions from before the statement.
func (f *feed) reached(s statement) ([]descendant, error) {
	switch s.Reach {
	case ddl.TruncatesChildren:
		return f.family(f.cascadingKeys).descendants(s.Name, nil), nil
	case ddl.TruncatesCluster:
		return f.inCluster(s)
	case ddl.EmptiesPartitions, ddl.ExchangesPartitions, ddl.ReplacesPartitions:
		return f.sharingPartitions(s)
	}
	return nil, nil
}

// keysAt returns a table's foreign keys, and whether those are all that it had at the statement in hand.
func (f *feed) keysAt(def *schema.Table, keep func(schema.ForeignKey) bool) (keys []schema.ForeignKey, complete bool) {
	if t := f.tables.byID[def.ID]; t != nil && f.isOlder(t) {
		return nil, false
	}
	for _, key := range def.Storage.Details.ForeignKeys {
		if keep(key) {
			keys = append(keys, key)
		}
	}
	return keys, def.Storage.Details.Complete
}

func (f *feed) cascadingKeys(def *schema.Table) ([]schema.ForeignKey, bool) {
	return f.keysAt(def, func(key schema.ForeignKey) bool { return key.Cascades && (!key.Disabled || key.Doubtful) })
}

func (f *feed) allKeys(def *schema.Table) ([]schema.ForeignKey, bool) {
	return f.keysAt(def, func(schema.ForeignKey) bool { return true })
}

// isOlder reports whether the transaction in hand is older than a table's first definition.
func (f *feed) isOlder(t *table) bool {
	return f.Scanner != nil && !f.rehearses() && f.tx.SCN <= t.since
}

// place returns a table's details, with what the catalog can add of its cluster and its partitions.
func (s statement) place(def *schema.Table) (schema.Details, error) {
	if def.Storage.Details.Placed || len(def.Storage.Objects) == 0 {
		return def.Storage.Details, nil
	}
	probe := def.Clone()
	_, err := s.refine(probe)
	return probe.Storage.Details, err
}

func (f *feed) inCluster(s statement) (members []descendant, err error) {
	for _, t := range f.tables.inOrder() {
		if !t.streams() || t.def.Storage.Partitioned || t.def.Storage.IndexOrganized {
			continue
		}
		details, err := s.place(t.def)
		if err != nil {
			return nil, err
		}
		if !details.Placed || details.Cluster == s.Name {
			members = append(members, descendant{def: t.def, certain: details.Placed})
		}
	}
	return members, nil
}

// sharingPartitions returns the tables that are partitioned by reference to the statement's.
func (f *feed) sharingPartitions(s statement) (sharing []descendant, err error) {
	if s.Reach == ddl.ReplacesPartitions && len(s.log.Untraced) == 0 {
		return nil, nil
	}
	partitioningKeys := func(def *schema.Table) ([]schema.ForeignKey, bool) {
		if !def.Storage.Partitioned || def.Storage.Ranges != nil || err != nil {
			return nil, true
		}
		var details schema.Details
		details, err = s.place(def)
		if details.Placed && !details.ByReference {
			return nil, true
		}
		keys, _ := f.keysAt(def, func(key schema.ForeignKey) bool { return key.Partitions })
		return keys, len(keys) > 0
	}
	family := f.family(partitioningKeys)
	var removed *schema.Span
	if parent := family.tables[s.Name]; parent != nil {
		removed = s.Removes(parent)
	}
	sharing = family.descendants(s.Name, removed)
	if s.Reach == ddl.ExchangesPartitions {
		sharing = append(sharing, f.family(f.allKeys).descendants(s.Other(), nil)...)
	}
	return sharing, err
}

// reach publishes what a statement has done to the tables that it has reached.
func (f *feed) reach(ctx context.Context, s statement, reached []descendant) error {
	done := map[*table]bool{f.tables.byName[s.Other()]: true}
	if s.ObjectType == "TABLE" {
		done[f.tables.byName[s.Name]] = true
	}
	for _, d := range reached {
		t := f.tables.byID[d.def.ID]
		if t == nil || done[t] || !t.streams() {
			continue
		}
		done[t] = true
		if err := f.reachTable(ctx, f.judgedFor(s, t), t, d); err != nil {
			return err
		}
	}
	return nil
}

// judgedFor returns a statement as it bears on a table that it does not name. No target runs it for that table.
func (f *feed) judgedFor(s statement, t *table) statement {
	s.verdict = f.Rules.Judge(s.Statement, s.log.Name.Owner, t.def)
	s.depends = nil
	return s
}

func (f *feed) reachTable(ctx context.Context, s statement, t *table, d descendant) error {
	resync := func(problem error) error {
		return f.emit(ctx, t, s.scn, s.event(event.Stopped, t.def.Clone()), problem)
	}
	if s.Reach == ddl.ReplacesPartitions {
		if lost, err := s.mayHaveLostRows(t.def); err != nil || !lost {
			return err
		}
		return resync(errUntraced)
	}
	// Foreign keys can go without a statement that we see, so even a certain truncation is checked.
	if (!d.certain || s.Reach == ddl.TruncatesChildren) && f.wasSpared(ctx, s, t) {
		return nil
	}
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case f.isOlder(t):
		return f.stop(ctx, t.def, s.scn, errOlder)
	case !d.certain:
		return resync(errMayBeReached(s))
	case s.Effect == ddl.Truncate:
		if err := f.emit(ctx, t, s.scn, s.event(event.Truncated, emptied(t.def)), nil); err != nil {
			return err
		}
		return f.truncated(ctx, t, s.scn)
	case s.Reach == ddl.ExchangesPartitions:
		return resync(errUnlogged)
	case d.removed == nil || t.shape.Index(d.removed.Column) < 0:
		return resync(errRemoved)
	}
	removal := s.event(event.Altered, t.def.Clone())
	removal.Removed = d.removed
	return f.emit(ctx, t, s.scn, removal, nil)
}

// wasSpared reports whether the database proves that a statement has left a table's rows alone.
// Oracle does not read a table as of an SCN from before it has lost rows in such a way, unless
// the table has a flashback archive. So the table must also have a row once the statement is done.
func (f *feed) wasSpared(ctx context.Context, s statement, t *table) bool {
	if f.Scanner == nil || f.rehearses() {
		return false
	}
	narrow := *t.shape
	narrow.Columns = narrow.Columns[:min(1, len(narrow.Columns))]
	errFound := errors.New("there is a row")
	hasRow := func(scn SCN) (found bool) {
		_ = persist(ctx, func() error { // without an answer, nothing is proved
			err := f.Scanner.Scan(ctx, &narrow, scn, Range{}, func(schema.Row) error { return errFound })
			found = errors.Is(err, errFound)
			if found {
				return nil
			}
			return err
		})
		return found
	}
	before := min(f.scnOr(s.scn), f.tx.SCN) - 1
	return hasRow(before) && hasRow(f.tx.SCN)
}

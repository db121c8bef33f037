package interpret

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/oracle/ddl"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
)

// This file follows a statement to the captured tables whose rows it removes
// without naming them. What is proved is published as it happened. What is in
// doubt is re-synced, unless the database shows that the table was spared.

func errMayBeReached(s statement) error {
	return source.Unclear(fmt.Errorf("%s %s %s may have removed its rows without logging them", s.Operation, s.ObjectType, s.Name))
}

// reached returns the tables, other than its own, whose rows a statement may change.
// It goes by the definitions from before the statement.
func (r relatives) reached(s statement) ([]descendant, error) {
	switch s.Reach {
	case ddl.TruncatesChildren:
		return r.family(r.cascadingKeys).descendants(s.Name, nil), nil
	case ddl.TruncatesCluster:
		return r.inCluster(s)
	case ddl.EmptiesPartitions, ddl.ExchangesPartitions, ddl.ReplacesPartitions:
		return r.sharingPartitions(s)
	}
	return nil, nil
}

// keysAt returns a table's foreign keys, and whether those are all that it had at the statement in hand.
func (r relatives) keysAt(def *schema.Table, keep func(schema.ForeignKey) bool) (keys []schema.ForeignKey, complete bool) {
	if r.tables.isOlder(r.tables.ByID(def.ID)) {
		return nil, false
	}
	for _, key := range def.Storage.Details.ForeignKeys {
		if keep(key) {
			keys = append(keys, key)
		}
	}
	return keys, def.Storage.Details.Complete
}

func (r relatives) cascadingKeys(def *schema.Table) ([]schema.ForeignKey, bool) {
	return r.keysAt(def, func(key schema.ForeignKey) bool { return key.Cascades && (!key.Disabled || key.Doubtful) })
}

func (r relatives) allKeys(def *schema.Table) ([]schema.ForeignKey, bool) {
	return r.keysAt(def, func(schema.ForeignKey) bool { return true })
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

func (r relatives) inCluster(s statement) (members []descendant, err error) {
	for _, t := range r.tables.All() {
		if !t.Streams || t.Def.Storage.Partitioned || t.Def.Storage.IndexOrganized {
			continue
		}
		details, err := s.place(t.Def)
		if err != nil {
			return nil, err
		}
		if !details.Placed || details.Cluster == s.Name {
			members = append(members, descendant{def: t.Def, certain: details.Placed})
		}
	}
	return members, nil
}

// sharingPartitions returns the tables that are partitioned by reference to the statement's.
func (r relatives) sharingPartitions(s statement) (sharing []descendant, err error) {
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
		keys, _ := r.keysAt(def, func(key schema.ForeignKey) bool { return key.Partitions })
		return keys, len(keys) > 0
	}
	family := r.family(partitioningKeys)
	var removed *schema.Span
	if parent := family.tables[s.Name]; parent != nil {
		removed = s.Removes(parent)
	}
	sharing = family.descendants(s.Name, removed)
	if s.Reach == ddl.ExchangesPartitions {
		sharing = append(sharing, r.family(r.allKeys).descendants(s.Other(), nil)...)
	}
	return sharing, err
}

// reach publishes what a statement has done to the tables that it has reached.
func reach(ctx context.Context, tables *captured, s statement, reached []descendant) error {
	done := map[int64]bool{idOf(tables.ByName(s.Other())): true}
	if s.ObjectType == "TABLE" {
		done[idOf(tables.ByName(s.Name))] = true
	}
	for _, d := range reached {
		t := tables.ByID(d.def.ID)
		if t == nil || done[d.def.ID] || !t.Streams {
			continue
		}
		done[d.def.ID] = true
		if err := reachTable(ctx, tables, tables.judgeFor(s, t), t, d); err != nil {
			return err
		}
	}
	return nil
}

func reachTable(ctx context.Context, tables *captured, s statement, t *source.TableState, d descendant) error {
	resync := func(problem error) error {
		return tables.publishProblem(ctx, s, t, problem)
	}
	if s.Reach == ddl.ReplacesPartitions {
		if lost, err := s.mayHaveLostRows(t.Def); err != nil || !lost {
			return err
		}
		return resync(errUntraced)
	}
	// Foreign keys can go without a statement that we see, so even a certain truncation is checked.
	if (!d.certain || s.Reach == ddl.TruncatesChildren) && wasSpared(ctx, tables, s, t) {
		return nil
	}
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case tables.isOlder(t):
		return tables.Stop(ctx, t.Def, s.scn, source.ErrOlder)
	case !d.certain:
		return resync(errMayBeReached(s))
	case s.Effect == ddl.Truncate:
		return tables.publish(ctx, s.alteration(t, event.Truncated, emptied(t.Def)))
	case s.Reach == ddl.ExchangesPartitions:
		return resync(errUnlogged)
	case !canRemove(t, d.removed):
		return resync(source.ErrRemoved)
	}
	removal := s.alteration(t, event.Altered, t.Def.Clone())
	removal.Removed = d.removed
	return tables.publish(ctx, removal)
}

// wasSpared reports whether the database proves that a statement has left a table's rows alone.
// Oracle does not read a table as of an SCN from before it has lost rows in such a way, unless
// the table has a flashback archive. So the table must also have a row once the statement is done.
func wasSpared(ctx context.Context, tables *captured, s statement, t *source.TableState) bool {
	if tables.Scanner == nil {
		return false
	}
	narrow := *t.Shape
	narrow.Columns = narrow.Columns[:min(1, len(narrow.Columns))]
	errFound := errors.New("there is a row")
	hasRow := func(scn source.SCN) (found bool) {
		_ = tables.Retry(ctx, func() error { // without an answer, nothing is proved
			err := tables.Scanner.Scan(ctx, &narrow, scn, source.Range{}, func(schema.Row) error { return errFound })
			found = errors.Is(err, errFound)
			if found {
				return nil
			}
			return err
		})
		return found
	}
	commit := tables.Moment().Commit
	before := min(cmp.Or(s.scn, commit), commit) - 1
	return hasRow(before) && hasRow(commit)
}

package postgres

import (
	"context"
	"fmt"
	"slices"

	"github.com/redoline/redoline/internal/retry"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/internal/drift"
)

// isNew reports whether the stream provably has every row that a table has ever had.
func (s *stream) isNew(t *table, c *catalog) bool {
	published := c.allTables && !s.at.Skipped && !slices.ContainsFunc(t.placedBy, s.windowTo(c).holds)
	return published && s.at.Tables != nil && t.oid > s.at.Newest && t.File == t.oid && t.problem == nil
}

// introduce begins the capture of a table, under a definition that it has or has had.
func (s *stream) introduce(def *schema.Table, now *table, c *catalog) error {
	switch {
	case s.isNew(now, c):
		return s.pass(source.Change{Drift: drift.Created(def)})
	case s.settled != nil && now.problem == nil:
		return s.pass(source.Change{Drift: drift.Appeared(def)})
	}
	found := now.found()
	found.Table = def
	return s.pass(source.Change{Found: found}) // the settings say whether it gets a snapshot
}

// meet begins the capture of a table at its first change. If its columns cannot be told, it leaves that to a survey.
func (s *stream) meet(ctx context.Context, r *relation) error {
	if r.isDropped() && !s.wasOrdinary(r) {
		return nil
	}
	now, numbers, proven := r.match(unseenTable(r.RelationID), stamp{File: r.RelationID})
	if now.problem != nil || numbers == nil {
		return nil //nolint:nilerr // the survey reports it
	}
	if err := s.vacate(ctx, r.name(), r.RelationID); err != nil {
		return err
	}
	s.abandon()
	s.at.restamp(now.oid, func(first *stamp) { *first = s.firstStamp(now, numbers, r.catalog) })
	def := r.definition(numbers, now.def, s.spanOf(now, r.catalog))
	if r.isDropped() { // so no snapshot can be had
		return s.pass(source.Change{Drift: drift.Created(def)})
	}
	if !proven {
		s.at.rereadLater(now.oid, unprovenColumns)
	}
	return s.introduce(def, now, r.catalog)
}

// wasOrdinary reports whether a relation that the catalog lacks is surely a table to capture.
// The stream also has a sink's own tables, and under publish_via_partition_root a partitioned one.
func (s *stream) wasOrdinary(r *relation) bool {
	p := r.catalog.publication
	return !isSinkTable(r.name()) && p.whole && !s.windowTo(r.catalog).holds(p.changedBy)
}

// unseenTable returns the definition of a table of which nothing is known. It may be anyone's partition.
func unseenTable(oid uint32) *schema.Table {
	details := schema.Details{Ancestors: []schema.Ancestor{{}}}
	return &schema.Table{Storage: schema.Storage{Objects: []int64{int64(oid)}, Details: details}}
}

// firstStamp returns the stamp of a table as of its first change, when it had the columns of some numbers.
func (s *stream) firstStamp(now *table, numbers []int, c *catalog) stamp {
	first := now.stamp
	first.Width = slices.Max(numbers)
	first.Late = !s.isNew(now, c)
	if !now.bornWithKey || !precedes(now.keyedBy, s.xid) { // the key may be younger than that change
		first.Key, first.KeyFile = 0, 0
	}
	return first
}

// vacate takes a name from any other table that has it, as that must have been dropped or renamed.
func (s *stream) vacate(ctx context.Context, name schema.Name, taker uint32) error {
	holder := s.captured.Named(name)
	if holder == nil || oidOf(holder) == taker {
		return nil
	}
	var c *catalog
	err := retry.Do(ctx, s.log, reading, func() (err error) {
		c, err = s.db.readPresent(ctx, []uint32{oidOf(holder)}, anyTable, s.last)
		return err
	})
	if err != nil {
		return err
	}
	now := c.tables[oidOf(holder)]
	if now == nil {
		return s.drop(holder)
	}
	to := now.def.Name
	if s.captured.Named(to) != nil { // as when two tables swap names
		to = schema.Name{Owner: name.Owner, Table: fmt.Sprint("redoline_renamed_", now.oid)}
	}
	return s.rename(holder, to)
}

func (s *stream) rename(t *schema.Table, to schema.Name) error {
	renamed := t.Clone()
	renamed.Name = to
	return s.alter(drift.Altered(t, renamed, drift.BySlot))
}

func (s *stream) drop(t *schema.Table) error {
	if r := s.relations[oidOf(t)]; r != nil {
		r.bound = false
	}
	return s.alter(drift.Dropped(t))
}

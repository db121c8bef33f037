package sqltarget

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"slices"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink"
)

// A Guard is a dialect that can tell whether a table would store just what it is given.
type Guard interface {
	// Guard returns a sink.Unfit if a trigger, a cascade or a collation could change
	// or merge the table's rows. deletes is false if none are about to be deleted.
	// It is called in each transaction, so that it finds what was added since the last.
	Guard(ctx context.Context, conn *sql.Conn, table *schema.Table, deletes bool) error
}

// A ListGuard is a Guard that can look at many tables in the round trips of one.
type ListGuard interface {
	// GuardAll is Guard for several tables, which may all have rows deleted. Its error need not say which is at fault.
	GuardAll(ctx context.Context, conn *sql.Conn, tables []*schema.Table) error
}

// Unfit returns a sink.Unfit.
func Unfit(format string, args ...any) error {
	return sink.Unfit{Refusal: &sink.Refusal{Reason: fmt.Sprintf(format, args...)}}
}

// WouldFire returns the sink.Unfit of a quoted table that has a trigger or the like.
func WouldFire(table, trigger, remedy string) error {
	return Unfit("table %s has %s, which could change replicated rows; %s, "+
		"or add triggers=fire to the options of REDOLINE_SINK if that is wanted",
		table, trigger, remedy)
}

// WouldMerge returns the sink.Unfit of a quoted table whose quoted column compares by a collation or the like.
func WouldMerge(table, column, collation, remedy string) error {
	return Unfit("table %s finds rows by its column %s under %s, which takes different values for equal; %s",
		table, column, collation, remedy)
}

// guard asks the dialect about each table of some batches, before any is written.
func (d *Database) guard(ctx context.Context, conn *sql.Conn, batches []sink.Batch) error {
	g := d.Dialect.Traits().ListGuard
	if g == nil {
		return d.guardEach(ctx, conn, batches)
	}
	tables, _ := TablesOf(batches)
	err := g.GuardAll(ctx, conn, tables)
	if err == nil || len(tables) == 1 {
		return Blame(d.Dialect, 0, err)
	}
	// The error may have ended the transaction, so the Write fails even if each table passes now.
	return cmp.Or(d.guardEach(ctx, conn, batches), d.refusal(err))
}

// TablesOf returns the tables of some batches, and the place of each one's first batch.
func TablesOf(batches []sink.Batch) (tables []*schema.Table, firsts []int) {
	seen := map[int64]bool{}
	for i, b := range batches {
		if !seen[b.Table.ID] {
			tables, firsts = append(tables, b.Table), append(firsts, i)
		}
		seen[b.Table.ID] = true
	}
	return tables, firsts
}

func (d *Database) guardEach(ctx context.Context, conn *sql.Conn, batches []sink.Batch) error {
	g := d.Dialect.Traits().Guard
	if g == nil {
		return nil
	}
	type use struct {
		table   int64
		deletes bool
	}
	passed := map[use]bool{}
	for i, b := range batches {
		deletes := slices.ContainsFunc(b.Changes, func(c schema.RowChange) bool { return c.Op == schema.Delete })
		if passed[use{b.Table.ID, true}] || passed[use{b.Table.ID, deletes}] {
			continue
		}
		if err := g.Guard(ctx, conn, b.Table, deletes); err != nil {
			return Blame(d.Dialect, i, err)
		}
		passed[use{b.Table.ID, deletes}] = true
	}
	return nil
}

// guard asks the dialect about a table whose rows a change is to write.
func (p planner) guard(table *schema.Table, deletes bool) error {
	g := p.Traits().Guard
	if g == nil {
		return nil
	}
	return p.catalog.Inspect(func(ctx context.Context, conn *sql.Conn) error { return g.Guard(ctx, conn, table, deletes) })
}

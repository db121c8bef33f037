package postgres

import (
	"context"
	"database/sql"

	"github.com/redoline/redoline/sink"
	"github.com/redoline/redoline/sink/internal/sqltarget"
)

// Admit implements sqltarget.Pipeliner. Each of its checks fails in the server, so the rows
// can follow in the same round trip: a stale task locks none, and no trigger fires unasked.
func (d *dialect) Admit(ctx context.Context, conn *sql.Conn, owner string, batches []sink.Batch, moves []sink.Move) error {
	for _, statement := range d.begin {
		d.pipeline.add(step{statement: statement})
	}
	d.pinned = false
	d.pinPlans(true)
	d.hold(owner, batches)
	d.move(owner, moves)

	tables, firsts := sqltarget.TablesOf(batches)
	d.guard(tables, func(i int, err error) error { return sqltarget.Blame(d, firsts[i], err) })
	d.pinPlans(!d.firesTriggers)

	rowsFollow := len(batches) > 0 && !batches[0].Rekeys
	for _, first := range firsts {
		if d.cachedWriter(batches[first]) == nil {
			d.inspect(batches[first], func(err error) error { return sqltarget.Blame(d, first, err) })
			rowsFollow = false
		}
	}
	if rowsFollow {
		return nil
	}
	return d.pipeline.send(ctx, conn)
}

// A pinned plan is made once for its statement, as planning takes longer than a few changes do.
// It must stay right however the table grows, so it reads no table whole. See lookUp.
const (
	pinPlans   = `SELECT set_config('plan_cache_mode', 'force_generic_plan', true), set_config('enable_seqscan', 'off', true)`
	unpinPlans = `SELECT set_config('plan_cache_mode', NULL, true), set_config('enable_seqscan', NULL, true)`
)

// pinPlans says how the statements that follow are planned, and those of any triggers that they fire.
func (d *dialect) pinPlans(pinned bool) {
	switch {
	case pinned == d.pinned:
	case pinned:
		d.pipeline.add(step{statement: pinPlans})
	default:
		d.pipeline.add(step{statement: unpinPlans})
	}
	d.pinned = pinned
}

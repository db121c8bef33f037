package sink

import (
	"context"
	"reflect"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/sink/internal/phase"
)

// A reporter tells the control topic of the tables' states.
//
// Status goes by the last report on a table, and any task may change a table's
// state. So a task reports each change that it stores. Its report may then land
// after that of a later change, so it reads the state once more, and corrects itself.
type reporter struct {
	control  controlWriter
	progress *progress
	// pausesAll is set if any table's pause holds up the others.
	pausesAll bool

	// last holds each table's last report on the topic at the start, or else this task's last.
	last map[int64]event.Report
	// unconfirmed holds the tables reported on since the last confirm.
	unconfirmed []*phase.Table
}

func newReporter(control controlWriter, progress *progress, pausesAll bool) *reporter {
	return &reporter{control: control, progress: progress, pausesAll: pausesAll, last: map[int64]event.Report{}}
}

// take notes a report that is on the topic at the start.
func (r *reporter) take(id int64, report event.Report) {
	t := r.progress.tables.Get(id)
	r.last[t.ID] = report
}

// stored reports the state that this task has just given a table. before is the report of its previous one.
func (r *reporter) stored(ctx context.Context, t *phase.Table, before event.Report) error {
	if !reflect.DeepEqual(before, t.Report()) { // another task may have reported since this one last did
		return r.send(ctx, t)
	}
	return r.sendIfNew(ctx, t)
}

// sendIfNew reports a table's state, unless that is what this task knows the topic to have.
func (r *reporter) sendIfNew(ctx context.Context, t *phase.Table) error {
	if reflect.DeepEqual(r.reportOf(t), r.last[t.ID]) {
		return nil
	}
	return r.send(ctx, t)
}

func (r *reporter) reportOf(t *phase.Table) event.Report {
	report := t.Report()
	report.HoldsSink = r.pausesAll && t.Phase() == phase.Paused
	return report
}

func (r *reporter) send(ctx context.Context, t *phase.Table) error {
	report := r.reportOf(t)
	if err := r.control.report(ctx, event.Control{TableID: t.ID, Table: t.Name(), Report: &report}); err != nil {
		return err
	}
	r.last[t.ID] = report
	r.unconfirmed = append(r.unconfirmed, t)
	return nil
}

// confirm reports again on the tables that another task has changed since this one's report was made.
func (r *reporter) confirm(ctx context.Context) error {
	if len(r.unconfirmed) == 0 {
		return nil
	}
	if err := r.progress.reload(ctx); err != nil {
		return err
	}
	for range len(r.unconfirmed) { // those that are added meanwhile need another reload
		if err := r.sendIfNew(ctx, r.unconfirmed[0]); err != nil {
			return err
		}
		r.unconfirmed = r.unconfirmed[1:]
	}
	return nil
}

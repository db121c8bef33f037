package sink

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/sink/internal/phase"
)

// busyWait is how long a table whose rows are locked is left alone.
const busyWait = 10 * time.Second

// A rowApplier is what both modes of consistency need for a table's rows: its batcher, and the way on from a refusal.
type rowApplier struct {
	applier     *applier
	projections *projections
	suspects    *suspects
}

// batcher returns one for a table's present state.
func (a *rowApplier) batcher(t *phase.Table) (batcher, error) {
	b, err := a.projections.batcher(t)
	b.witness = a.suspects.witness(t)
	return b, err
}

// refuse deals with a record that cannot be stored, and reports whether the caller is to go on without it.
// Otherwise the table has paused, or passes its rows over from now on.
func (a *rowApplier) refuse(ctx context.Context, t *phase.Table, r *kgo.Record, cause error) (skip bool, err error) {
	in := phase.RowRefused{Record: r, Refusal: refusalOf(cause), Fault: faultOf(cause)}
	if p := a.projections.cached(t); p != nil {
		in.Reader = p
	}
	var input phase.Input = in
	if in.MissesRow() {
		input = phase.RowMissing{RowRefused: in}
		if err := a.reportMissingRow(ctx, t, r); err != nil {
			return false, err
		}
	}
	last, err := a.applier.decide(ctx, t, input)
	_, skip = last.(phase.SkipRow)
	return skip, err
}

// reportMissingRow makes a table suspect, if the row that a record was refused for should have been there.
// Under repair every such record counts, since it is passed over though nobody chose so.
func (a *rowApplier) reportMissingRow(ctx context.Context, t *phase.Table, r *kgo.Record) error {
	b, err := a.batcher(t)
	if err != nil || b.projection == nil {
		return err
	}
	row, _, err := b.decode(r)
	if err != nil {
		return err
	}
	if !t.UnderRepair() && !b.isSureOfRow(&row) {
		return nil
	}
	var e Evidence
	e.Count(row.Op, ExpectsRow, 1, 0)
	return b.witness(ctx, e, row.Source.CommitSCN)
}

// blame is refuse for a record that names no table to which it could belong. The table whose topic it is on answers for it.
func (a *rowApplier) blame(ctx context.Context, tables *phase.Tables, r *kgo.Record, problem error) (skip bool, err error) {
	t := tables.UserOf(r.Topic)
	if t == nil {
		return false, nil
	}
	return a.refuse(ctx, t, r, unreadable{&Refusal{Reason: problem.Error()}})
}

func faultOf(cause error) phase.Fault {
	if _, ok := errors.AsType[Unfit](cause); ok {
		return phase.UnfitTable
	}
	if _, ok := errors.AsType[unreadable](cause); ok {
		return phase.BadRecord
	}
	if _, ok := errors.AsType[misfit](cause); ok {
		return phase.Misfit
	}
	return phase.BadRow
}

func errMisplaced(h event.Header) error {
	return fmt.Errorf("the record names version %d of table %d, which does not belong there", h.Version, h.Table)
}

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
	last, err := a.applier.decide(ctx, t, in)
	_, skip = last.(phase.SkipRow)
	return skip, err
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

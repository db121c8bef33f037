package kafka

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/redoline/redoline/sink"
)

// As returns a target that keeps only states. A copy has one sink, so the owner is no sink's.
func (t *target) As(owner string) sink.Target { return states{t.planner, t, owner} }

type states struct {
	planner
	copy  *target
	owner string
}

func (s states) Load(ctx context.Context) (sink.Progress, error) {
	if err := s.copy.ledger.catchUp(ctx, 0); err != nil {
		return sink.Progress{}, reword(err)
	}
	return sink.Progress{Tables: slices.Collect(maps.Values(s.copy.ledger.others[s.owner]))}, nil
}

func (s states) Alter(ctx context.Context, _ sink.Change, next sink.TableState) error {
	t := s.copy
	fits := func() bool { return t.ledger.others[s.owner][next.ID].Revision+1 == next.Revision }
	return t.transact(ctx, fits, func(context.Context) (*transaction, error) {
		tx := t.begin()
		tx.entries = append(tx.entries, stateEntryOf(s.owner, next))
		return tx, nil
	})
}

func (states) Write(context.Context, []sink.Batch, []sink.Move) error { return errors.ErrUnsupported }

func (states) Close() error { return nil }

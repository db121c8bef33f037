package sink

import (
	"context"
	"log/slog"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/filter"
)

// An Outcome is what a sink would do at a DDL event.
type Outcome struct {
	// Verdict is that of the sink's rules. It is zero for an event without a statement.
	Verdict filter.Verdict
	// Pause is set if the table would pause.
	Pause *event.Pause
	// Plan is what would be run, after that pause if there is one.
	Plan []string
	// Replicated says whether the sink would write the table's rows afterwards.
	Replicated bool
}

// Rehearse applies DDL events to a model as a new sink would,
// without Kafka. It ends each pause as if an
// operator had chosen to follow, or where that fails had done it by hand.
func Rehearse(ctx context.Context, c Config, model Model, events []*event.DDL) ([]Outcome, error) {
	if err := checkPassThru(c, model); err != nil {
		return nil, err
	}
	outcomes := make([]Outcome, len(events))
	var o *Outcome
	c.Log, c.OnDDL = slog.New(slog.DiscardHandler), func(_ *event.DDL, plan []string) { o.Plan = plan }
	k := newTask(c, modelTarget{model})
	for _, e := range events {
		if e.Kind == event.Defined { // a sink reads those of the source's start at once
			k.noteHidden(e)
		}
	}
	for i, e := range events {
		k.noteHidden(e)
		t := k.table(e.TableID)
		o, t.pending = &outcomes[i], []*pending{{DDL: e}}
		o.Verdict = k.view(e, t.state, decision{}).verdict
		var err error
		for err == nil && t.Version < e.Version && t.Pause == nil { // DDLERROR may have it tried again
			err = k.alter(ctx, t, t.state, decision{})
		}
		o.Pause = t.Pause
		for _, action := range []event.Action{event.ActionFollow, event.ActionDone, event.ActionIgnore} {
			if err == nil && t.Pause != nil {
				err = k.answer(ctx, t, request{Request: event.Request{Action: action, Pause: t.Pause.ID}})
			}
		}
		if err != nil {
			return nil, err
		}
		t.Pause, o.Replicated = nil, t.Target != nil && !t.Detached
	}
	return outcomes, nil
}

// A modelTarget has a task's changes go to a model. It keeps no progress and no rows.
type modelTarget struct{ Model }

func (modelTarget) Load(context.Context) (Progress, error)       { return Progress{}, nil }
func (modelTarget) Write(context.Context, []Batch, []Move) error { return nil }
func (modelTarget) Close() error                                 { return nil }

func (m modelTarget) Alter(_ context.Context, c Change, _ TableState) error { return m.Assume(c) }

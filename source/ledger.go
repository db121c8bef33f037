package source

import (
	"context"
	"slices"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/schema"
)

// A ledger is the feed as an Interpreter sees it.
type ledger struct{ f *feed }

func (t *table) state() *TableState {
	if t == nil {
		return nil
	}
	return &TableState{
		Def: t.def, Shape: t.shape, Keyed: t.readers, Topic: t.topic, Since: t.since,
		Streams: t.streams(), Stopped: t.stopped != "", Dropped: t.dropped, Snapshot: t.snapshot,
	}
}

func (l ledger) ByID(id int64) *TableState { return l.f.tables.byID[id].state() }

func (l ledger) ByObject(id int64) *TableState { return l.f.tables.byObject[id].state() }

func (l ledger) ByName(name schema.Name) *TableState { return l.f.tables.byName[name].state() }

func (l ledger) LastDropped(name schema.Name) *TableState {
	return l.f.tables.lastDropped(name).state()
}

func (l ledger) All() []*TableState {
	var all []*TableState
	for _, t := range l.f.tables.inOrder() {
		all = append(all, t.state())
	}
	return all
}

func (l ledger) Unsettled(name schema.Name) bool { return l.f.unsettled[name] != nil }

func (l ledger) Moment() Moment {
	return Moment{Commit: l.f.tx.SCN, Horizon: SCN(l.f.mark.Horizon), Rules: l.f.Rules, Tables: l.f.Tables}
}

func (l ledger) Apply(ctx context.Context, a Alteration) (*event.DDL, error) {
	return l.f.apply(ctx, a)
}

func (l ledger) Stop(ctx context.Context, def *schema.Table, scn SCN, problem error) error {
	return l.f.stop(ctx, def, scn, problem)
}

func (l ledger) SetConstraints(id int64, constraints []schema.Constraint) {
	t := l.f.tables.byID[id]
	t.def = t.def.Clone()
	t.def.Storage.Constraints = constraints
	t.readers = t.readers.Clone()
	t.readers.Storage.Constraints = constraints
}

func (l ledger) Report(scn SCN, text string, v filter.Verdict) { l.f.report(scn, text, v) }

// report tells of the rules' decision on a statement.
func (f *feed) report(scn SCN, text string, v filter.Verdict) {
	if f.Rules.Reports() {
		f.Log.Info("DDL is "+v.String(), "scn", scn, "statement", text)
	}
	if f.onVerdict != nil {
		f.onVerdict(scn, v)
	}
}

// apply publishes a change of structure, whichever reader it comes from.
func (f *feed) apply(ctx context.Context, a Alteration) (*event.DDL, error) {
	d := a.event()
	if a.Kind == event.Other {
		d.Name.Table = "DDL"
		f.stamp(d, a.SCN)
		return d, nil
	}
	t := f.tables.byID[a.Table]
	if a.AddsLogging && t.stopped != "" && t.snapshot == nil && f.Scanner != nil {
		t.snapshot = &event.Snapshot{Empties: true, Reason: "it has been given supplemental logging"}
	}
	if err := f.emit(ctx, t, a.SCN, d, a.Problem); err != nil {
		return nil, err
	}
	if a.Kind == event.Truncated {
		return d, f.emitTruncate(ctx, t, a.SCN)
	}
	return d, nil
}

func (a Alteration) event() *event.DDL {
	d := &event.DDL{Kind: a.Kind, After: a.After, Removed: a.Removed, Empty: a.Empty, Snapshot: a.Snapshot}
	if s := a.Statement; s != nil {
		d.Statement = s.Verdict.Text
		d.Operation = s.Operation
		d.ObjectType = s.ObjectType
		d.Object = s.Object
		d.CurrentSchema = s.CurrentSchema
		d.Excluded = !s.Verdict.Pass
		d.Replicated = s.Verdict.Replicated
		d.Depends = slices.Clone(s.Depends)
	}
	return d
}

// emitTruncate follows a truncation's event with Debezium's "t" event, if that is wanted.
func (f *feed) emitTruncate(ctx context.Context, t *table, scn SCN) error {
	if !f.EmitTruncate || !t.streams() {
		return nil
	}
	if err := f.compile(ctx, t); err != nil {
		return err
	}
	return f.encode(t, scn, false, schema.RowChange{Op: event.Truncate})
}

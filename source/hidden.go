package source

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/schema"
)

// A table that may hold what the rules hide in another is stopped until a rule
// names it. It then comes back by itself, with a snapshot.

var (
	errDecided        = errors.New("the rules have decided on it")
	errUnlikeSiblings = curable{coded{event.CauseUndecided, "it lacks a column that is hidden in its parent's other partitions"}, true}
)

// published returns the columns whose values have been let out, or nil if no row has been.
func (t *table) published() *schema.Table {
	if t.topic == "" {
		return nil
	}
	return t.shape
}

// decide binds a table's next definition, which it completes from its siblings.
// The Binding lacks the columns that wait for a decision.
func (f *feed) decide(t *table, def *schema.Table, scn int64) (*filter.Binding, error) {
	siblings := f.tables.siblingsOf(def)
	for _, sibling := range siblings {
		learnFromSibling(def, sibling.def)
	}
	b, misfit := f.Rules.Bind(def)
	if f.tables.hidden.Note(b, scn) {
		f.withholdDefined(def.ID)
	}
	undecided := f.tables.hidden.Withhold(b, t.published(), scn)
	switch {
	case misfit != nil:
		return b, misfit
	case undecided != nil:
		return b, awaitDecision(undecided)
	case t.published() != nil:
		return b, nil
	}
	for _, sibling := range siblings {
		switch err := b.WithholdRenamed(sibling.def); {
		case err != nil && t.def == nil && f.Scanner != nil:
			return b, errUnlikeSiblings // the reader may yet tell of the rename
		case err != nil:
			return b, awaitDecision(err)
		}
	}
	return b, nil
}

func awaitDecision(cause error) error {
	return coded{event.CauseUndecided, cause.Error() + ", and restart the source"}
}

// withholdDefined judges again the tables that were defined just before one, as what
// is hidden in that was not known then. Their events have not left yet, so it amends them.
func (f *feed) withholdDefined(next int64) {
	for _, it := range slices.Backward(f.chunk.items) {
		d := it.ddl
		if d == nil {
			return
		}
		t := f.tables.byID[d.TableID]
		if d.Kind != event.Defined || d.TableID == next || d.Encoding == nil || t.def.Version != d.Version {
			continue
		}
		b, _ := f.Rules.Bind(t.def) // it streams, so the rule fits
		if err := f.tables.hidden.Withhold(b, nil, d.SCN); err != nil {
			d.After, d.Whole = b.Table, withoutHiddenValues(t.def, b)
			d.Encoding, d.Snapshot, t.topic = nil, nil, ""
			d.Stopped = f.stopMessage(d.Name, SCN(d.SCN), awaitDecision(err))
			d.StopCause = event.CauseUndecided
			f.Log.Error(d.Stopped)
			f.tables.record(d)
		}
	}
}

// withoutHiddenValues returns a definition without the defaults of the columns that
// the rules have no use for. A default is the value of every row that was given no other.
func withoutHiddenValues(def *schema.Table, b *filter.Binding) *schema.Table {
	def = def.Clone()
	for i := range def.Columns {
		c := &def.Columns[i]
		if b.Table.Index(c.ID) < 0 {
			c.Default = ""
		}
		if !b.Needs(i) && c.Initial.State == schema.Known {
			c.Initial = schema.Value{State: schema.Unknown}
		}
	}
	return def
}

// planRelease has a table described anew and copied, if it waits and nothing will end that but a
// look at the catalog. verdict is what the rules now have against it.
func (f *feed) planRelease(t *table, d *event.DDL, verdict error) {
	switch {
	case f.Scanner == nil:
	case errors.Is(verdict, errUnlikeSiblings):
		d.Snapshot = snapshotFor(verdict, false)
	case verdict == nil && d.StopCause == event.CauseUndecided && t.wanted && d.Snapshot == nil && t.snapshot == nil:
		d.Snapshot = snapshotFor(errDecided, true)
	}
}

// beforeAll is less than any SCN.
const beforeAll = -1

// noteHidden takes in what the rules hide in the tables of the history, dropped ones too.
func (f *feed) noteHidden() {
	if !f.Rules.Hides() {
		return
	}
	for _, id := range slices.Sorted(maps.Keys(f.tables.byID)) {
		t := f.tables.byID[id]
		for _, def := range slices.Compact([]*schema.Table{t.first, t.def}) {
			b, _ := f.Rules.Bind(def) // even a rule that does not fit says what it hides
			f.tables.hidden.Note(b, beforeAll)
		}
	}
}

// reconsider follows, at the start, what the rules have decided on a table that waits.
func (f *feed) reconsider(ctx context.Context, t *table) error {
	scn := SCN(f.mark.SCN)
	if !t.wanted && t.published() == nil {
		return f.emit(ctx, t, scn, &event.DDL{Kind: event.Dropped}, nil)
	}
	if _, err := f.decide(t, t.def.Clone(), f.mark.SCN); err != nil || !t.wanted || f.Scanner == nil {
		return nil //nolint:nilerr // it goes on waiting
	}
	return f.emit(ctx, t, scn, &event.DDL{Kind: event.Stopped, After: t.def.Clone()}, nil)
}

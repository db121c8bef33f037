package phase

import (
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/filter"
)

// Tables holds all of a sink's tables, since a decision on one may depend on the names and columns of others.
type Tables struct {
	// Stream is the id of the topics, once it is known.
	Stream string

	byID map[int64]*Table
	// paused holds the ids of those tables, and due those of the others that have pending events.
	paused, due map[int64]bool
	// pending holds the events that may not have taken effect, in order.
	pending []*Event

	version, changes int64

	rules filter.Rules
	// hidden is what those hide in the tables.
	hidden filter.Hidden
}

// NewTables returns those of a sink with some rules, before it has read anything.
func NewTables(rules filter.Rules) *Tables {
	return &Tables{byID: map[int64]*Table{}, paused: map[int64]bool{}, due: map[int64]bool{}, rules: rules}
}

// Get returns a table, which it adds if the id is new.
func (ts *Tables) Get(id int64) *Table {
	if ts.byID[id] == nil {
		ts.byID[id] = &Table{ID: id}
	}
	return ts.byID[id]
}

// Lookup returns a table, or nil.
func (ts *Tables) Lookup(id int64) *Table { return ts.byID[id] }

// All visits the tables in any order.
func (ts *Tables) All() iter.Seq[*Table] { return maps.Values(ts.byID) }

// Find returns the newest table that meets a condition, or nil.
func (ts *Tables) Find(condition func(*Table) bool) *Table {
	var newest *Table
	for _, t := range ts.byID {
		if condition(t) && (newest == nil || t.ID > newest.ID) {
			newest = t
		}
	}
	return newest
}

// UserOf returns the table whose rows come next on a topic, or nil.
func (ts *Tables) UserOf(topic string) *Table {
	var oldest *Table
	for _, t := range ts.byID {
		if t.Uses(topic) && (oldest == nil || t.ID < oldest.ID) {
			oldest = t
		}
	}
	return oldest
}

// AnyPaused reports whether a table is Paused.
func (ts *Tables) AnyPaused() bool { return len(ts.paused) > 0 }

// AnyDue reports whether a table that is not Paused has a pending event.
func (ts *Tables) AnyDue() bool { return len(ts.due) > 0 }

// Version returns that of the last event that has been added.
func (ts *Tables) Version() int64 { return ts.version }

// Changes counts the states that have been Set.
func (ts *Tables) Changes() int64 { return ts.changes }

// Add takes the next event of the DDL topic, and returns its table.
func (ts *Tables) Add(e *Event) *Table {
	ts.NoteHidden(e.DDL)
	ts.version = e.Version
	t := ts.Get(e.TableID)
	if e.Version <= t.Version() {
		t.Current = e.DDL
		return t
	}
	t.Pending = append(t.Pending, e)
	ts.pending = append(ts.pending, e)
	ts.index(t)
	return t
}

// NoteHidden takes in what the rules hide in an event's table. Add does so too.
func (ts *Tables) NoteHidden(e *event.DDL) {
	if e.After != nil && ts.rules.Hides() {
		binding, _ := ts.rules.In(e.Container).Bind(e.After) // even a rule that does not fit says what it hides
		ts.hidden.Note(binding, e.SCN)
	}
}

// Pending returns the events of all tables that have not taken effect, in order. The result is good until the next call.
func (ts *Tables) Pending() []*Event {
	ts.pending = slices.DeleteFunc(ts.pending, func(e *Event) bool { return e.Version <= ts.byID[e.TableID].Version() })
	return ts.pending
}

// Set gives a table a state that has been stored, and moves it past the events that this covers.
func (ts *Tables) Set(id, revision int64, s State) {
	t := ts.Get(id)
	t.Revision = revision
	t.State = s
	for len(t.Pending) > 0 && t.Pending[0].Version <= s.Version() {
		t.Current = t.Pending[0].DDL
		t.Pending = t.Pending[1:]
		t.Retries = 0
		t.BusyUntil = time.Time{}
	}

	ts.changes++
	ts.index(t)
}

// index brings the sets of ids up to date with a table.
func (ts *Tables) index(t *Table) {
	delete(ts.paused, t.ID)
	delete(ts.due, t.ID)
	switch {
	case t.Phase() == Paused:
		ts.paused[t.ID] = true
	case len(t.Pending) > 0:
		ts.due[t.ID] = true
	}
}

// Abandon forgets a table's pending events, and a pause at them, as if they had not been added.
func (ts *Tables) Abandon(t *Table) {
	ts.pending = slices.DeleteFunc(ts.pending, func(e *Event) bool { return e.TableID == t.ID })
	t.Pending = nil
	t.stored.Pause = nil
	ts.index(t)
}

// NoteVerified takes in the tables that verify has proved equal.
func (ts *Tables) NoteVerified(v *event.Verification) {
	for _, id := range v.Equal {
		t := ts.Get(id)
		if v.Began.After(t.Verified) {
			t.Verified = v.Began
		}
	}
}

package phase

import (
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/schema"
)

// An Event is a DDL event with its record, which DDLERROR may send to the dead-letter topic.
type Event struct {
	*event.DDL
	Record *kgo.Record
}

// A Table is a source's table: its stored state, and what has been read and tried since.
type Table struct {
	ID int64
	// Revision counts the stored states from 1.
	Revision int64
	State

	// Current is the event of the state's Version, once it has been read.
	Current *event.DDL
	// Pending holds the later events, oldest first.
	Pending []*Event

	// Retries counts how often the next event has been refused.
	Retries int
	// BusyUntil spares the other tables the wait for this one's locks.
	BusyUntil time.Time
	// Verified is when the last verify began that found the table equal.
	Verified time.Time

	// spelled is the last answer of nameInTarget, which is asked of every table for each new one.
	spelled struct {
		of   *schema.Table
		name string
	}
}

// nameInTarget spells the name of the state's Target, which must be set.
func (t *Table) nameInTarget(spell func(schema.Name) string) string {
	if t.spelled.of != t.stored.Target {
		t.spelled.of = t.stored.Target
		t.spelled.name = spell(t.stored.Target.Name)
	}
	return t.spelled.name
}

// Name returns the source's name of the table.
func (t *Table) Name() schema.Name {
	switch {
	case t.Current != nil:
		return t.Current.Name
	case len(t.Pending) > 0:
		return t.Pending[0].Name
	}
	return schema.Name{}
}

// last returns the table's last event that has been read, or nil.
func (t *Table) last() *event.DDL {
	if len(t.Pending) > 0 {
		return t.Pending[len(t.Pending)-1].DDL
	}
	return t.Current
}

// Writable reports whether the rows of the table's Version can be dealt with now.
func (t *Table) Writable(now time.Time) bool {
	return t.Phase() != Paused && t.Current != nil && t.Current.Version == t.Version() && now.After(t.BusyUntil)
}

// Expects reports whether an event of that version is waiting to take effect.
func (t *Table) Expects(version int64) bool {
	return slices.ContainsFunc(t.Pending, func(e *Event) bool { return e.Version == version })
}

// Uses reports whether a topic may hold rows of the table that are yet to be applied.
func (t *Table) Uses(topic string) bool {
	return hasTopic(t.Current, topic) || slices.ContainsFunc(t.Pending, func(e *Event) bool { return hasTopic(e.DDL, topic) })
}

func hasTopic(e *event.DDL, topic string) bool {
	return e != nil && e.Encoding != nil && e.Encoding.Topic == topic
}

// Needs reports whether the table uses a topic, and has not been left out of the sink.
func (t *Table) Needs(topic string) bool {
	return t.Uses(topic) && !t.stored.Detached && !t.stored.Unmapped
}

// Unproven reports whether the source may have missed some of the table's changes.
func (t *Table) Unproven() bool { return t.Current.After.Storage.Details.Unproven }

// UnderRepair reports whether verify has ended a pause at a missing row, and has yet to prove the table equal.
func (t *Table) UnderRepair() bool { return t.stored.Repairing.After(t.Verified) }

// backfills reports whether the source can take a snapshot of the table.
func (t *Table) backfills() bool {
	e := t.last()
	return e != nil && e.Backfills && e.After != nil
}

// Postpone leaves the table alone until its next event is to be tried again.
func (t *Table) Postpone(until time.Time) {
	t.Retries++
	t.BusyUntil = until
}

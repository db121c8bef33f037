// Package schemahistory folds DDL events into what they say of each table.
//
// Tables keeps only the present, so its size does not grow with the number of
// events. A Log keeps the past too. The zero value of either is empty, neither
// is safe for concurrent use, and callers must not modify what they return.
//
// The statements on other objects count as one table, whose id is 0.
package schemahistory

import (
	"cmp"
	"slices"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/schema"
)

// Tables is where the events so far have left each table.
type Tables struct {
	// ids holds the tables in the order of their first events.
	ids  []int64
	byID map[int64]*table
	// byName holds the table that has each name now, and byTopic the last to use each topic.
	byName  map[schema.Name]int64
	byTopic map[string]int64
	version int64
}

type table struct {
	last  *event.DDL
	names []schema.Name
	topic string
}

// Add takes the next event, and returns its table's previous one, or nil.
func (h *Tables) Add(e *event.DDL) (previous *event.DDL) {
	if h.byID == nil {
		h.byID = map[int64]*table{}
		h.byName = map[schema.Name]int64{}
		h.byTopic = map[string]int64{}
	}
	t := h.byID[e.TableID]
	if t == nil {
		t = &table{}
		h.byID[e.TableID] = t
		h.ids = append(h.ids, e.TableID)
	}
	previous = t.last
	t.last = e
	h.version = e.Version

	if previous == nil || previous.Name != e.Name {
		t.names = append(t.names, e.Name)
	}
	if previous != nil && h.byName[previous.Name] == e.TableID {
		delete(h.byName, previous.Name)
	}
	if e.After != nil {
		h.byName[e.Name] = e.TableID
	}
	if e.Encoding != nil {
		t.topic = e.Encoding.Topic
		h.byTopic[t.topic] = e.TableID
	}
	return previous
}

// Version returns that of the last event, or 0.
func (h *Tables) Version() int64 { return h.version }

// Last returns a table's last event, or nil.
func (h *Tables) Last(id int64) *event.DDL {
	if t := h.byID[id]; t != nil {
		return t.last
	}
	return nil
}

// Latest returns each table's last event, oldest table first. Dropped tables are included.
func (h *Tables) Latest() []*event.DDL {
	latest := make([]*event.DDL, len(h.ids))
	for i, id := range h.ids {
		latest[i] = h.byID[id].last
	}
	return latest
}

// Named returns the last event of the table that has a name now, or nil.
func (h *Tables) Named(name schema.Name) *event.DDL {
	if id, ok := h.byName[name]; ok {
		return h.Last(id)
	}
	return nil
}

// Names returns those that a table has had, oldest first.
func (h *Tables) Names(id int64) []schema.Name {
	if t := h.byID[id]; t != nil {
		return slices.Clip(t.names)
	}
	return nil
}

// Topic returns the last that a table has had, even if it is stopped or dropped now.
func (h *Tables) Topic(id int64) string {
	if t := h.byID[id]; t != nil {
		return t.topic
	}
	return ""
}

// Topics returns every topic that has been given rows, with the id of the last table to use it.
func (h *Tables) Topics() map[string]int64 { return h.byTopic }

// A Log is Tables that also keeps every event.
type Log struct {
	Tables
	events  []*event.DDL
	byTable map[int64][]*event.DDL
}

// Fold returns the Log of some events, which must be oldest first.
func Fold(events []*event.DDL) *Log {
	l := &Log{}
	for _, e := range events {
		l.Add(e)
	}
	return l
}

// Add takes the next event, and returns its table's previous one, or nil.
func (l *Log) Add(e *event.DDL) (previous *event.DDL) {
	if l.byTable == nil {
		l.byTable = map[int64][]*event.DDL{}
	}
	l.events = append(l.events, e)
	l.byTable[e.TableID] = append(l.byTable[e.TableID], e)
	return l.Tables.Add(e)
}

// Events returns them all, oldest first.
func (l *Log) Events() []*event.DDL { return slices.Clip(l.events) }

// Of returns a table's events, oldest first.
func (l *Log) Of(id int64) []*event.DDL { return slices.Clip(l.byTable[id]) }

// At returns the event of a version, or nil.
func (l *Log) At(version int64) *event.DDL {
	i, found := slices.BinarySearchFunc(l.events, version, func(e *event.DDL, version int64) int {
		return cmp.Compare(e.Version, version)
	})
	if !found {
		return nil
	}
	return l.events[i]
}

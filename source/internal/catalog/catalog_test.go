package catalog

import (
	"slices"
	"testing"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/schema"
)

// A history records events in a catalog.
type history struct {
	*Catalog
	version int64
}

func name(table string) schema.Name { return schema.Name{Owner: "S", Table: table} }

// add records an event that leaves a table with a name and an object, and returns the table.
func (h *history) add(kind event.Kind, id int64, table string, object int64) *Table {
	h.version++
	e := &event.DDL{Kind: kind, TableID: id, Version: h.version, Name: name(table)}
	if kind != event.Dropped {
		e.After = &schema.Table{ID: id, Version: h.version, Name: e.Name}
		e.After.Storage.Objects = []int64{object}
	}
	switch kind {
	case event.Dropped:
	case event.Stopped:
		e.Stopped = "it is stopped"
	case event.Snapshotting:
		e.Snapshot = &event.Snapshot{ID: h.version}
		fallthrough
	default:
		e.Encoding = &event.Encoding{Topic: "p.S." + table}
	}
	h.Record(e)
	return h.ByID(id)
}

func newHistory() *history { return &history{Catalog: New(filter.Rules{})} }

func TestTablesKeepTheirOrderThroughRenamesDropsAndRestores(t *testing.T) {
	h := newHistory()
	a, b := h.add(event.Created, 1, "A", 10), h.add(event.Created, 2, "B", 20)
	h.add(event.Altered, 1, "C", 10)
	h.add(event.Altered, 2, "A", 20)
	if h.ByName(name("A")) != b || h.ByName(name("B")) != nil || !slices.Equal(h.Existing(), []*Table{a, b}) {
		t.Error("the renames have mixed the tables up")
	}
	h.add(event.Dropped, 1, "C", 0)
	if h.ByName(name("C")) != nil || h.LastDropped(name("C")) != a || h.ByObject(10) != a || !slices.Equal(h.Existing(), []*Table{b}) {
		t.Error("a dropped table must be found by its object and as dropped, and in no other way")
	}
	h.add(event.Restored, 1, "C", 10)
	if !slices.Equal(h.Existing(), []*Table{a, b}) {
		t.Error("a restored table has lost its place")
	}
}

func TestAStoppedTableDoesNotTakeBackItsObject(t *testing.T) {
	h := newHistory()
	table, interim := h.add(event.Created, 1, "T", 10), h.add(event.Created, 2, "INTERIM", 20)
	h.add(event.Snapshotting, 1, "T", 20)
	h.add(event.Stopped, 2, "INTERIM", 20)
	if h.ByObject(20) != table || h.ByObject(10) != nil || !h.HasLostObject(interim) || h.HasLostObject(table) {
		t.Error("after an online redefinition, the interim table's object must be the table's")
	}
}

func TestTheLayoutChangesOnlyWhenRowsThatWereReadAreOfNoUse(t *testing.T) {
	h := newHistory()
	table := h.add(event.Created, 1, "T", 10)
	for _, tt := range []struct {
		kind    event.Kind
		changes bool
	}{{event.Altered, false}, {event.Truncated, true}, {event.Snapshotting, true}} {
		h.add(tt.kind, 1, "T", 10)
		if got := table.Layout == h.version; got != tt.changes {
			t.Errorf("%s changes the layout: %v, want %v", tt.kind, got, tt.changes)
		}
	}
}

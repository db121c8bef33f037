package catalog

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/internal/schemahistory"
	"github.com/redoline/redoline/schema"
)

// A story is a history under construction.
type story struct {
	events []*event.DDL
	tables schemahistory.Tables
	defs   map[int64]*schema.Table
}

// tell adds an event that leaves a table as it is, but for what change does.
func (s *story) tell(id int64, kind event.Kind, change func(*event.DDL)) {
	version := int64(len(s.events) + 1)
	e := &event.DDL{TableID: id, Version: version, SCN: version, Kind: kind, ObjectType: "TABLE", Before: s.defs[id]}
	if e.Before == nil {
		e.After = &schema.Table{ID: id, Name: name(fmt.Sprint("T", id)), Columns: []schema.Column{{ID: 1, Name: "ID"}}}
		e.After.Storage.Objects = []int64{id}
		e.After.Storage.Details.Complete = true
	} else {
		e.After = e.Before.Clone()
		e.Stopped = s.tables.Last(id).Stopped
	}
	e.After.Version = version
	if change != nil {
		change(e)
	}
	e.Name = e.After.Name
	if s.defs == nil {
		s.defs = map[int64]*schema.Table{}
	}
	s.defs[id] = e.After
	switch {
	case kind == event.Dropped:
		e.After = nil
	case e.Stopped == "":
		e.Encoding = &event.Encoding{Topic: "p." + e.Name.String()}
	}
	s.events = append(s.events, e)
	s.tables.Add(e)
}

func toggleColumn(e *event.DDL) {
	if len(e.After.Columns) > 1 {
		e.After.Columns = e.After.Columns[:1]
	} else {
		e.After.Columns = append(e.After.Columns, schema.Column{ID: int(e.Version) + 1, Name: fmt.Sprint("X", e.Version)})
	}
}

func (s *story) tellAtRandom(random *rand.Rand) {
	id := 1 + random.Int64N(4)
	last := s.tables.Last(id)
	switch n := random.IntN(60); {
	case last == nil:
		s.tell(id, []event.Kind{event.Defined, event.Created}[n%2], nil)
	case last.After == nil:
		s.tell(id, event.Restored, nil)
	case n == 0:
		s.tell(id, event.Dropped, nil)
	case n == 1:
		s.tell(id, event.Altered, func(e *event.DDL) { e.After.Name = name(fmt.Sprint("T", random.IntN(6))) })
	case n == 2:
		s.tell(id, event.Stopped, func(e *event.DDL) { e.Stopped = "it is stopped" })
	case n == 3:
		s.tell(id, event.Altered, func(e *event.DDL) { e.After.Storage.Objects = []int64{random.Int64N(6)} })
	case n == 4:
		s.tell(id, event.Altered, func(e *event.DDL) {
			e.After.Storage.Details.Ancestors = []schema.Ancestor{{Object: 10 + random.Int64N(2)}}
		})
	case n < 10:
		s.tell(id, event.Snapshotting, func(e *event.DDL) {
			e.Stopped, e.SCN = "", random.Int64N(1000)
			e.Snapshot = &event.Snapshot{ID: e.Version, Removal: n == 9}
		})
	case n < 14:
		s.tell(id, event.Truncated, nil)
	case n < 28:
		s.tell(id, event.Altered, toggleColumn)
	default:
		s.tell(id, event.Altered, nil)
	}
}

func thinned(history []*event.DDL) (kept []*event.DDL, omitsColumns bool) {
	versions, omitsColumns := Superseded(history)
	return slices.DeleteFunc(slices.Clone(history), func(e *event.DDL) bool { return versions[e.Version] }), omitsColumns
}

func folded(history []*event.DDL) (*Catalog, schemahistory.Tables) {
	c := New(filter.Rules{})
	var tables schemahistory.Tables
	for _, e := range history {
		c.Record(e)
		tables.Add(e)
	}
	return c, tables
}

func TestWhatIsNotSupersededGivesTheSameCatalog(t *testing.T) {
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 0))
		var s story
		var kept []*event.DDL
		for range 12 { // each image is made from the last
			from := len(s.events)
			for range 60 {
				s.tellAtRandom(random)
			}
			kept, _ = thinned(append(kept, s.events[from:]...))
			gotCatalog, gotTables := folded(kept)
			wantCatalog, wantTables := folded(s.events)
			if !reflect.DeepEqual(gotCatalog, wantCatalog) || !reflect.DeepEqual(gotTables, wantTables) {
				t.Fatalf("seed %d: the catalogs differ after %d events", seed, len(s.events))
			}
		}
		if len(kept) > len(s.events)*3/4 {
			t.Fatalf("seed %d: %d of %d events are kept", seed, len(kept), len(s.events))
		}
	}
}

func TestWhichEventsAreSuperseded(t *testing.T) {
	onIndex := func(statement string) func(*event.DDL) {
		return func(e *event.DDL) { e.ObjectType, e.Object, e.Statement = "INDEX", name("I"), statement }
	}
	asFirstReleased := func(statement string) func(*event.DDL) {
		return func(e *event.DDL) { e.After.Storage.Details.Complete, e.Statement = false, statement }
	}
	const events, few = 1000, 20
	for _, tt := range []struct {
		name         string
		kind         event.Kind
		change       func(*event.DDL)
		least, most  int
		omitsColumns bool
	}{
		{"truncates", event.Truncated, nil, 2, few, false},
		{"columns come and go", event.Altered, toggleColumn, keptReshapes, keptReshapes + few, true},
		{"an index is rebuilt", event.Altered, onIndex("ALTER INDEX i REBUILD"), 2, few, false},
		{"an index is renamed", event.Altered, onIndex("alter index i rename to j"), events, events, false},
		{"the first release's truncates", event.Truncated, asFirstReleased("TRUNCATE TABLE t"), 2, few, false},
		{"the first release's keys", event.Altered, asFirstReleased("ALTER TABLE t ADD UNIQUE (id)"), events, events, false},
	} {
		var s story
		s.tell(1, event.Created, nil)
		for range events - 1 {
			s.tell(1, tt.kind, tt.change)
		}
		kept, omitsColumns := thinned(s.events)
		if len(kept) < tt.least || len(kept) > tt.most || omitsColumns != tt.omitsColumns {
			t.Errorf("%s: %d are kept, want %d to %d; omitsColumns = %t", tt.name, len(kept), tt.least, tt.most, omitsColumns)
		}
	}
}

func TestAnEventIsKeptNotFarBeforeEachVersion(t *testing.T) {
	var s story
	var kept []*event.DDL
	for range 1000 {
		s.tell(1, event.Truncated, nil)
		kept, _ = thinned(append(kept, s.events[len(s.events)-1]))
	}
	for behind := int64(1); behind < 1000; behind++ {
		near := func(e *event.DDL) bool { return 1000-e.Version >= behind && 1000-e.Version <= 4*behind }
		if !slices.ContainsFunc(kept, near) {
			t.Fatalf("a sink that is %d behind would read more than four times that", behind)
		}
	}
}

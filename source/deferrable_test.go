package source

import (
	"slices"
	"testing"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/schema"
)

// asReleased leaves of a history what the first release stored.
func asReleased(history []*event.DDL) []*event.DDL {
	for _, d := range history {
		if d.After == nil {
			continue
		}
		d.After.Storage.Details = schema.Details{}
		for i := range d.After.Storage.Constraints {
			d.After.Storage.Constraints[i].Deferrable = false
		}
	}
	return history
}

func TestAStoredKeyIsKnownToBeDeferrableBeforeAnyRow(t *testing.T) {
	const (
		deferred  = "create table t (id int constraint pk primary key deferrable, v int)"
		immediate = "create table t (id int constraint pk primary key, v int)"
		addKey    = ";alter table t drop primary key; alter table t add primary key (id)"
	)
	tests := []struct {
		name, history string
		// found is set if the table was defined without its first statement.
		found      bool
		preview    string
		deferrable bool
	}{
		{name: "created so", history: deferred + ";alter table t add w int; truncate table t", deferrable: true},
		{name: "created otherwise", history: immediate + ";alter table t add w int"},
		{name: "made so later", history: immediate + addKey + " initially deferred", deferrable: true},
		{name: "no longer so", history: deferred + addKey},
		{name: "found, and so in the preview", history: deferred, found: true, preview: deferred, deferrable: true},
		{name: "found, and otherwise in the preview", history: immediate, found: true, preview: immediate},
		{name: "found, and renamed since the script", history: immediate + ";rename t to u", found: true, preview: immediate},
		{name: "found, and not in the preview", history: deferred, found: true, deferrable: true},
		{name: "found, and its key is gone", history: deferred, found: true, preview: "create table t (id int, v int)", deferrable: true},
		{name: "found, and its key is another", history: deferred, found: true,
			preview: "create table t (id int constraint other primary key, v int)", deferrable: true},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			history := asReleased(withoutCatalog(t, sql(tt.history)))
			if tt.found {
				history[0].Kind = event.Defined
				history[0].Statement = ""
			}
			var preview []Found
			if tt.preview != "" {
				preview = []Found{{Table: withoutCatalog(t, sql(tt.preview))[0].After}}
			}

			tables := newBench(t, nil, history).catalog()
			tables.Preview(preview)
			now := tables.Named(history[len(history)-1].Name)
			if now.KeyMayCollide() != tt.deferrable {
				t.Errorf("the keys are %+v", now.Storage.Constraints)
			}
			if rewound := newPast(history, []int64{now.ID}).tables[now.ID].at(100, now); rewound.KeyMayCollide() != tt.deferrable {
				t.Errorf("in a rewind, the keys are %+v", rewound.Storage.Constraints)
			}
		})
	}
}

func TestAKeyThatTheBacklogReplacesMayHaveBeenDeferrable(t *testing.T) {
	const (
		create  = "create table t (id int constraint pk primary key, v varchar2(9) constraint other unique)"
		replace = "alter table t drop primary key; alter table t add constraint pk primary key (id)"
	)
	arrival := script{func(tables Catalog, yield func(Change, error) bool) { yield(insert(tables, "T", "1", "a"), nil) }}
	visit := script{func(tables Catalog, yield func(Change, error) bool) {
		c := insert(tables, "T", "1", "a")
		yield(c, nil)
		c.Row = schema.RowChange{Op: schema.Delete, Before: schema.Row{schema.Text("1"), schema.Text("a")}}
		yield(c, nil)
	}}
	tests := []struct {
		name string
		// Each is read by another task.
		backlog  []script
		resynced bool
	}{
		{"after a row came and went", []script{slices.Concat(visit, sql(replace))}, true},
		{"after a restart too", []script{visit, sql(replace)}, true},
		{"after a row came", []script{slices.Concat(arrival, sql(replace))}, false},
		{"before a row came and went", []script{slices.Concat(sql(replace), visit, sql(replace))}, false},
		{"another key", []script{slices.Concat(visit, sql("alter table t drop constraint other"))}, false},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			history := asReleased(withoutCatalog(t, sql(create)))
			history[0].Kind = event.Defined
			history[0].Statement = ""
			history[0].SCN = 0
			catalog := []Found{{Table: history[0].After.Clone()}}
			checkpoint := event.Checkpoint{Version: 1}
			var events []*event.DDL
			for _, s := range tt.backlog {
				b := resumeBench(t, emptyDatabase{}, history, checkpoint)
				b.started = true
				b.catalog().Preview(catalog)
				b.read(s)
				checkpoint = b.flushed
				events = append(events, b.Events...)
			}
			if got := slices.ContainsFunc(events, (*event.DDL).BeginsSnapshot); got != tt.resynced {
				t.Errorf("re-synced is %v, want %v", got, tt.resynced)
			}
		})
	}
}

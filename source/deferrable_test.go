package source

import (
	"log/slog"
	"testing"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/schema/ddl"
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
		{name: "found, and its key is another", history: deferred, found: true, preview: "create table t (id int constraint other primary key, v int)", deferrable: true},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			history := asReleased(withoutCatalog(t, nil, sql(tt.history)))
			if tt.found {
				history[0].Kind = event.Defined
				history[0].Statement = ""
			}
			var preview []Found
			if tt.preview != "" {
				s, _ := ddl.Parse(tt.preview, "S")
				table, err := s.Apply(nil)
				if err != nil {
					t.Fatal(err)
				}
				preview = []Found{{Table: table}}
			}

			tables := readersCatalog{newFeed(Config{Log: slog.New(slog.DiscardHandler)}, nil, nil, event.Checkpoint{}, history)}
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

package encode

import (
	"slices"
	"strings"
	"testing"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/schema"
)

func TestTheEventsOfAChange(t *testing.T) {
	one, two := schema.Text("1"), schema.Text("2")
	unknown, null := schema.Value{State: schema.Unknown}, schema.Value{State: schema.Null}
	update := func(before, after schema.Row) schema.RowChange {
		return schema.RowChange{Op: schema.Update, Before: before, After: after}
	}
	tests := []struct {
		name        string
		change      schema.RowChange
		hasSnapshot bool
		want        []schema.Op
		problem     string
	}{
		{name: "an update may lack a value", change: update(schema.Row{one, one}, schema.Row{one, unknown}),
			want: []schema.Op{schema.Update}},
		{name: "a delete", change: schema.RowChange{Op: schema.Delete, Before: schema.Row{one, one}},
			want: []schema.Op{schema.Delete, event.Tombstone}},
		{name: "a new key", change: update(schema.Row{one, one}, schema.Row{two, one}),
			want: []schema.Op{schema.Delete, event.Tombstone, schema.Insert}},
		{name: "a new key without a value", change: update(schema.Row{one, unknown}, schema.Row{two, unknown}),
			problem: "lacks its value of V; log it all"},
		{name: "the same during a snapshot", change: update(schema.Row{one, unknown}, schema.Row{two, unknown}), hasSnapshot: true,
			want: []schema.Op{schema.Delete, event.Tombstone, schema.Insert}},
		{name: "no key", change: update(schema.Row{unknown, one}, schema.Row{one, two}),
			problem: "lacks its key column K; log it all"},
		{name: "NULL in a key", change: schema.RowChange{Op: schema.Insert, After: schema.Row{null, one}},
			problem: "NULL in K"},
	}
	table := &schema.Table{Key: []int{1}, Columns: []schema.Column{{ID: 1, Name: "K"}, {ID: 2, Name: "V"}}}
	for _, tt := range tests {
		s := splitter{table: table, hasSnapshot: tt.hasSnapshot, logAllColumns: func(schema.Name) string { return "log it all" }}
		steps, err := s.split(nil, tt.change)
		var got []schema.Op
		for _, step := range steps {
			got = append(got, step.Op)
		}
		if !slices.Equal(got, tt.want) || (err != nil) != (tt.problem != "") || err != nil && !strings.Contains(err.Error(), tt.problem) {
			t.Errorf("%s: got %v and the problem %v, want %v and %q", tt.name, got, err, tt.want, tt.problem)
		}
	}
}

package oradb

import (
	"testing"

	"github.com/redoline/redoline/schema"
)

func TestWhichLoggingSuffices(t *testing.T) {
	primary := schema.Constraint{Primary: true, Columns: []int{1}}
	none, key, all := logged{}, logged{primaryKey: true}, logged{all: true}
	tests := []struct {
		name            string
		database, table logged
		constraint      schema.Constraint
		key             []int
		want            bool
	}{
		{"none", none, none, primary, []int{1}, false},
		{"all columns of the table", none, all, schema.Constraint{}, nil, true},
		{"all columns everywhere", all, none, schema.Constraint{}, nil, true},
		{"the table's primary key", none, key, primary, []int{1}, true},
		{"primary keys everywhere", key, none, primary, []int{1}, true},
		{"no key", key, key, schema.Constraint{}, nil, false},
		{"a unique key", none, key, schema.Constraint{Columns: []int{1}}, []int{1}, false},
		{"KEYCOLS beside the primary key", none, key, primary, []int{2}, false},
		{"a disabled primary key", none, key, schema.Constraint{Primary: true, Columns: []int{1}, Disabled: true}, []int{1}, false},
	}
	for _, tt := range tests {
		table := &schema.Table{Name: schema.Name{Owner: "APP", Table: "T"}, Key: tt.key, Columns: []schema.Column{{ID: 1}, {ID: 2}}}
		table.Storage.Constraints = []schema.Constraint{tt.constraint}
		problem := Logging{everywhere: tt.database, tables: map[schema.Name]logged{table.Name: tt.table}}.Problem(table)
		if (problem == nil) != tt.want {
			t.Errorf("%s: the problem is %v, want sufficient = %v", tt.name, problem, tt.want)
		}
	}
}

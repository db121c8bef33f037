package interpret

import (
	"slices"
	"strings"
	"testing"

	"github.com/redoline/redoline/internal/kafka"
	"github.com/redoline/redoline/internal/oracle/ddl"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
)

func TestAReplayStopsATableWhosePaddingStaysUnknown(t *testing.T) {
	const columns = "create table t (id int primary key, v char(4 char))"
	row := func(text string) script {
		return script{func(tables source.Catalog, yield func(source.Change, error) bool) {
			yield(insert(tables, "T", "1", text), nil)
		}}
	}
	defined := script{func(_ source.Catalog, yield func(source.Change, error) bool) {
		s, _ := ddl.Parse(columns, "S")
		table, err := s.Apply((*schema.Table)(nil))
		yield(source.Change{Found: &source.Found{Table: table}}, err)
	}}
	created := sql(columns)
	filled := slices.Concat(created, row("Zoë "))
	widen := sql("alter table t modify v char(6)")
	add := sql("alter table t add w char(6) default 'Zoë'")
	tests := []struct {
		name string
		// The second part is added to the file after a first run.
		first, second script
		stopped       bool
	}{
		{"multi-byte text", nil, slices.Concat(filled, widen, row("Zoe   ")), true},
		{"from an earlier run", filled, widen, true},
		{"rows from before the file", defined, widen, true},
		{"a multi-byte default", filled, add, true},
		{"the blanks stay in a VARCHAR2", filled, slices.Concat(widen, sql("alter table t modify v varchar2(9 char)"), row("Zoë")), true},
		{"single-byte text", slices.Concat(created, row("Zoe ")), widen, false},
		{"a default without rows", created, add, false},
		{"a later value in bytes", filled, slices.Concat(widen, row("Zoë  ")), false},
		{"a later value in characters", filled, slices.Concat(widen, row("Zoë   ")), false},
		{"a unit", filled, sql("alter table t modify v char(6 char)"), false},
		{"a later unit", filled, slices.Concat(widen, sql("alter table t modify v char(8 char)")), false},
		{"emptied before", defined, slices.Concat(sql("truncate table t"), widen), false},
		{"emptied later", filled, slices.Concat(widen, sql("truncate table t")), false},
		{"dropped later", filled, slices.Concat(widen, sql("alter table t drop column v")), false},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			t.Parallel()
			c := newConfig(t)
			for _, file := range []script{tt.first, slices.Concat(tt.first, tt.second)} {
				if err := source.Run(t.Context(), c, file); err != nil {
					t.Fatal(err)
				}
			}
			history, err := kafka.At(c.Brokers).History(t.Context(), c.Prefix)
			if err != nil {
				t.Fatal(err)
			}
			stopped := history[len(history)-1].Stopped
			if tt.stopped && !strings.Contains(stopped, "add BYTE or CHAR") || !tt.stopped && stopped != "" {
				t.Errorf("the table's stop says %q", stopped)
			}
		})
	}
}

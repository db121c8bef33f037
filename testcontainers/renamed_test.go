package testcontainers

import (
	"fmt"
	"slices"
	"testing"

	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/ops/replica"
	"github.com/redoline/redoline/schema"
)

func TestAHiddenColumnThatTakesAListedNameReachesNoTarget(t *testing.T) {
	t.Parallel()
	tests := []struct {
		name       string
		side       filter.Side
		rule, kept string
	}{
		{"a source's COLS", filter.Source, "TABLE app.*, COLS (id, keep);", "keep0"},
		{"a sink's COLMAP", filter.Sink, "MAP app.t, TARGET app.t, COLMAP (id = id, keep = keep);", "keep"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			s := newVerifyScene(t, "sqlite")
			s.setRules(tt.side, tt.rule)
			s.sql("create table t (id number(9) primary key, keep varchar2(9), other varchar2(9))",
				"insert into t (id, keep, other) values (1, 'a', 'hush')")
			stop := s.start(t, s.db)
			s.awaitSynced()
			s.sql("alter table t rename column keep to keep0", "insert into t (id, keep0, other) values (2, 'b', 'hush')")
			s.settle()
			stop()
			s.sql("alter table t rename column other to keep", "insert into t (id, keep0, keep) values (3, 'c', 'hush')")
			s.start(t, s.db)
			s.wantUndisturbed()

			columns, rows, err := replica.Read(t.Context(), s.Target, &schema.Table{Name: schema.Name{Owner: "APP", Table: "T"}})
			s.must(nil, err)
			var want []schema.Row
			for i, value := range []string{"a", "b", "c"} {
				want = append(want, schema.Row{schema.Text(fmt.Sprint(i + 1)), schema.Text(value)})
			}
			if !slices.Equal(columns, []string{"id", tt.kept}) || fmt.Sprint(rows) != fmt.Sprint(want) {
				t.Errorf("the target has the columns %v and the rows %v, want id, %s and %v", columns, rows, tt.kept, want)
			}
		})
	}
}

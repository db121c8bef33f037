package sqlite_test

import (
	"slices"
	"testing"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink"
	"github.com/redoline/redoline/sink/internal/targettest"
)

func TestTheModelPlansWhatTheTargetDoes(t *testing.T) {
	table := targettest.Open(t, create(t), open)
	driver, url, err := sink.Lookup("sqlite:")
	table.Must(err)
	model, err := driver.Model(url)
	table.Must(err)
	follow := func(c sink.Change) {
		t.Helper()
		want, err := table.Target.Plan(t.Context(), c)
		table.Must(err)
		got, err := model.Plan(t.Context(), c)
		if err != nil || len(got) == 0 || !slices.Equal(got, want) {
			t.Fatalf("the model plans %q, %v; want %q", got, err, want)
		}
		table.Must(table.Alter(c))
		table.Must(model.Assume(c))
	}
	follow(table.Change("create table t (id number(9) primary key, day date)"))
	follow(table.Change("alter table t add v varchar2(9) default 'a'"))
	follow(table.Change("alter table t rename column v to w"))
	day := table.Def.Columns[1].ID
	follow(sink.Change{Before: table.Def, After: table.Def, Remove: &schema.Span{Column: day, Below: "2026-01-01T00:00:00"}})
}

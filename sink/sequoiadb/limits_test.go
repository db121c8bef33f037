package sequoiadb

import (
	"errors"
	"strings"
	"testing"

	"github.com/redoline/redoline/internal/oracle/ddl"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink"
	"github.com/redoline/redoline/testcontainers"
)

func define(t *testing.T, before *schema.Table, text string) *schema.Table {
	statement, err := ddl.Parse(text, "APP")
	if err == nil {
		before, err = statement.Apply(before)
	}
	if err != nil {
		t.Fatal(err)
	}
	return before
}

func wantRefusal(t *testing.T, err error, part string) {
	t.Helper()
	if r, ok := errors.AsType[*sink.Refusal](err); !ok || !strings.Contains(r.Reason, part) {
		t.Errorf("got the error %v, want a refusal with %q", err, part)
	}
}

// TestLimits has what MariaDB would take, and SequoiaDB would not.
func TestLimits(t *testing.T) {
	target, err := with("engine=InnoDB")(t.Context(), testcontainers.MariaDB(t), "test")
	if err != nil {
		t.Fatal(err)
	}
	defer target.Close()
	for _, name := range []string{`"A.B"`, `"$A"`, `"_id"`} {
		_, err := target.Plan(t.Context(), sink.Change{After: define(t, nil, "create table t (id number(9) primary key, "+name+" date)")})
		wantRefusal(t, err, "SequoiaDB allows no name")
	}

	table := define(t, nil, "create table t (id number(9) primary key, a clob, b clob)")
	write := func(a string) error {
		row := schema.RowChange{Op: schema.Insert, After: schema.Row{schema.Text("1"), schema.Text(a), schema.Text(a)}}
		return target.Write(t.Context(), []sink.Batch{{Table: table, Revision: 1, Changes: []schema.RowChange{row}}}, nil)
	}
	if err := errors.Join(target.Alter(t.Context(), sink.Change{After: table}, sink.TableState{Revision: 1}), write("a")); err != nil {
		t.Fatal(err)
	}
	wantRefusal(t, write(strings.Repeat("x", maxRecord/2+1)), "a record can have 16777216")
	_, err = target.Plan(t.Context(), sink.Change{Before: table, After: define(t, table, "alter table t drop primary key")})
	wantRefusal(t, err, "spreads the rows")
}

func TestAServerWithoutTheEngineIsRefused(t *testing.T) {
	_, err := with("")(t.Context(), testcontainers.MariaDB(t), "test")
	if err == nil || !strings.Contains(err.Error(), "has no engine SequoiaDB") {
		t.Errorf("got the error %v", err)
	}
}

package sqlite_test

import (
	"context"
	"path/filepath"
	"strings"
	"testing"

	"github.com/redoline/redoline/ops/replica"
	"github.com/redoline/redoline/sink"
	"github.com/redoline/redoline/sink/internal/targettest"
	"github.com/redoline/redoline/sink/sinktest"
	"github.com/redoline/redoline/sink/sqlite"
)

func create(t testing.TB) string { return "sqlite:" + filepath.Join(t.TempDir(), "a b?#%.db") }

func open(ctx context.Context, address, owner string) (sink.Target, error) {
	return sqlite.Open(ctx, strings.TrimPrefix(address, "sqlite:"), owner)
}

func TestSuite(t *testing.T) {
	sinktest.Run(t, sinktest.Harness{Create: create, Open: open, Read: replica.Read, ByHand: replica.Exec})
}

func filled(t *testing.T) *targettest.Table {
	table := targettest.Open(t, create(t), open)
	table.Must(table.Follow("create table t (id number(9) primary key, v varchar2(10), w varchar2(10))"))
	table.Must(table.Insert("1", "a", "x"))
	return table
}

func TestRebuildKeepsWhatOthersHaveAttached(t *testing.T) {
	for _, statements := range [][]string{
		{"alter table t modify id number"},
		{"alter table t modify id number", "alter table t rename column v to u"},
		{"alter table t modify id number", "alter table t rename to s"},
	} {
		t.Run(statements[len(statements)-1], func(t *testing.T) {
			table := filled(t)
			table = table.Through(table.Address+"?triggers=fire", open)
			table.ByHand("CREATE UNIQUE INDEX theirs ON app_t (v)", "CREATE VIEW seen AS SELECT w FROM app_t", "CREATE TABLE log (w)",
				"CREATE TRIGGER logging AFTER INSERT ON app_t BEGIN INSERT INTO log VALUES (new.w); END")
			table.Must(table.Follow(statements...))
			table.Must(table.Insert("2.5", "b", "y"))
			table.Refused(table.Insert("3", "b", "z"), "UNIQUE")
			table.Want("SELECT group_concat(w) FROM seen", "x,y")
			table.Want("SELECT group_concat(w) FROM log", "y")
		})
	}
}

func TestRebuildDoesNotLoseAnIndexWithItsColumn(t *testing.T) {
	table := filled(t)
	table.ByHand("CREATE INDEX theirs ON app_t (v)")
	table.Refused(table.Follow("alter table t modify id number", "alter table t drop column v"), "no such column")
	table.Want("SELECT v FROM app_t INDEXED BY theirs WHERE v = 'a'", "a")
}

func TestIntegersStayIntegers(t *testing.T) {
	table := targettest.Open(t, create(t), open)
	table.Must(table.Follow("create table t (n number)"))
	table.Must(table.Insert("7"))
	table.Must(table.Insert("0.1"))
	table.Want("SELECT group_concat(typeof(n)) FROM (SELECT n FROM app_t ORDER BY n)", "integer,text")
}

package postgres_test

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/redoline/redoline/ops/replica"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink/internal/targettest"
	"github.com/redoline/redoline/sink/postgres"
	"github.com/redoline/redoline/sink/sinktest"
	"github.com/redoline/redoline/testcontainers"
)

func TestMain(m *testing.M) { os.Exit(testcontainers.Main(m)) }

func TestSuite(t *testing.T) {
	sinktest.Run(t, sinktest.Harness{
		Create: testcontainers.Postgres, Open: postgres.Open, Read: replica.Read, ByHand: replica.Exec,
		Refuses: func(_ schema.Type, text string) bool { return strings.Contains(text, "\x00") },
	})
}

// Few of the suite's batches are large enough for a plan of their own, or for COPY.
func TestSuiteWithLargeBatches(t *testing.T) {
	postgres.TakeAllForLarge(t)
	TestSuite(t)
}

func TestAHugeBatchTakesSeveralStatements(t *testing.T) {
	postgres.LimitStatements(t, 1000)
	table := filled(t, "")
	table.ByHand("ALTER TABLE app.t ADD sent timestamptz DEFAULT statement_timestamp()", "TRUNCATE app.t")
	table.Must(write(table, table.Inserts(numbered(200, "b")...)))
	table.Want("SELECT count(*) || ' ' || (count(DISTINCT sent) > 1) FROM app.t", "200 true")
}

func TestTheWidestTableWithoutAKey(t *testing.T) {
	insert := func(width int) (*targettest.Table, error) {
		table := targettest.Open(t, testcontainers.Postgres(t), postgres.Open)
		columns, values := make([]string, width), make([]string, width)
		for i := range columns {
			columns[i], values[i] = fmt.Sprintf("c%d number(4)", i), fmt.Sprint(i)
		}
		table.Must(table.Follow("create table t (" + strings.Join(columns, ", ") + ")"))
		return table, table.Insert(values...)
	}
	for range 2 {
		table, err := insert(784)
		table.Must(err)
		table.Want("SELECT c783::text FROM app.t", "783")
		postgres.TakeAllForLarge(t)
	}
	table, err := insert(785)
	table.Refused(err, "KEYCOLS")
}

func filled(t *testing.T, options string) *targettest.Table {
	table := targettest.Open(t, testcontainers.Postgres(t)+options, postgres.Open)
	table.Must(table.Follow("create table t (id number(9) primary key, v varchar2(10))"))
	table.Must(table.Insert("1", "a"))
	return table
}

func TestNULIsRefusedWithItsColumn(t *testing.T) {
	table := filled(t, "")
	table.Refused(table.Insert("2", "a\x00"), `"v" has a NUL`)
	c := table.Change("alter table t add w varchar2(10)")
	c.After.Columns[2].Initial = schema.Text("a\x00")
	table.Refused(table.Alter(c), `"w" has a NUL`)
}

func TestDependentViewRefusesTheWholeChange(t *testing.T) {
	table := filled(t, "")
	table.ByHand("CREATE VIEW seen AS SELECT v FROM app.t")
	c := table.Change("alter table t rename column id to n", "alter table t drop column v")
	if r := table.Refused(table.Alter(c), "view seen"); r.Busy || r.Code != "2BP01" {
		t.Errorf("got %#v, want code 2BP01 and not Busy", r)
	}
	table.Want("SELECT id || v FROM app.t", "1a")
	table.ByHand("DROP VIEW seen")
	table.Must(table.Alter(c))
	table.Want("SELECT to_json(t)::text FROM app.t", `{"n":1}`)
}

func TestLockedTableIsBusy(t *testing.T) {
	table := filled(t, "&lock_timeout=50ms")
	release := table.Hold("SELECT * FROM app.t")
	if r := table.Refused(table.Follow("alter table t add w date"), "lock timeout"); !r.Busy {
		t.Errorf("got %#v, want Busy", r)
	}
	release()
	table.Must(table.Follow("alter table t add w date"))
}

func TestDeferredConstraintIsARefusal(t *testing.T) {
	table := filled(t, "")
	table = table.Through(table.Address+"&triggers=fire", postgres.Open) // a trigger checks it
	table.ByHand("ALTER TABLE app.t ADD UNIQUE (v) DEFERRABLE INITIALLY DEFERRED")
	table.Refused(table.Insert("2", "a"), "duplicate key")
}

func TestErrorsHideThePassword(t *testing.T) {
	_, err := postgres.Open(t.Context(), "postgres://u:se#cret@127.0.0.1:x/d", "test")
	if !errors.Is(err, postgres.ErrURL) || strings.Contains(err.Error(), "cret") {
		t.Errorf("got %v, want ErrURL alone", err)
	}
}

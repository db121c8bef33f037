package postgres_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink"
	"github.com/redoline/redoline/sink/internal/targettest"
	"github.com/redoline/redoline/sink/postgres"
	"github.com/redoline/redoline/testcontainers"
)

const idAndValue = "id number(9) primary key, v varchar2(10)"

func write(table *targettest.Table, batches ...sink.Batch) error {
	return table.Target.Write(table.Context(), batches, nil)
}

// numbered returns n rows with the keys from 0 on, and one value.
func numbered(n int, value string) (rows [][]string) {
	for i := range n {
		rows = append(rows, []string{fmt.Sprint(i), value})
	}
	return rows
}

func TestAWriteTakesTwoRoundTrips(t *testing.T) {
	const tables = 10 // more might not fit one packet
	for name, address := range map[string]func(*testing.T) string{
		"direct": func(t *testing.T) string { return testcontainers.Postgres(t) },
		"pooled": func(t *testing.T) string {
			return testcontainers.PgBouncer(t, testcontainers.Postgres(t), "transaction")
		},
	} {
		t.Run(name, func(t *testing.T) {
			if got := targettest.RoundTrips(t, address(t), postgres.Open, tables); got != 2 {
				t.Errorf("a write to %d tables takes %d round trips, want 2", tables, got)
			}
		})
	}
}

// A rollback does not undo nextval, so the sequence shows whether the server has begun on the rows.
func TestTheServerStopsAtAFailedCheck(t *testing.T) {
	table := filled(t, "")
	table.ByHand("CREATE SEQUENCE begun", "ALTER TABLE app.t ADD CHECK (nextval('begun') > 0) NOT VALID")
	batch := table.Inserts([]string{"2", "b"})
	stale := batch
	stale.Revision++
	for name, err := range map[string]error{
		"offset":   table.Target.Write(t.Context(), []sink.Batch{batch}, []sink.Move{{From: 1, To: 2}}),
		"revision": write(table, batch, stale),
	} {
		if !errors.Is(err, sink.ErrFenced) {
			t.Errorf("a wrong %s gives %v, want ErrFenced", name, err)
		}
	}
	table.ByHand(stamp, stamped, "ALTER TABLE app.t ENABLE ALWAYS TRIGGER stamped")
	table.Unfit(write(table, batch), `"stamped"`)
	table.Want("SELECT is_called FROM begun", "false")

	table.ByHand("DROP TRIGGER stamped ON app.t")
	table.Must(write(table, batch))
	table.Want("SELECT is_called FROM begun", "true")
}

func TestARefusalNamesItsBatch(t *testing.T) {
	for _, tt := range []struct{ byHand, words string }{
		{"ALTER TABLE app.t2 ADD CHECK (v <> 'b')", "check constraint"},
		{"ALTER TABLE app.t2 DROP v", `column "v"`},
		{"ALTER TABLE app.t2 DROP CONSTRAINT t2_pkey", "ON CONFLICT"},
		{"CREATE TABLE app.heir () INHERITS (app.t2)", "child table"},
		{"DROP TABLE app.t2", "restore it"},
	} {
		t.Run(tt.words, func(t *testing.T) {
			first := targettest.Open(t, testcontainers.Postgres(t), postgres.Open)
			tables := first.Siblings(4, idAndValue)
			store := func(value string) (batches []sink.Batch) {
				for _, table := range tables {
					batches = append(batches, table.Inserts([]string{"1", value}))
				}
				return batches
			}
			first.Must(write(first, store("a")...))
			first.ByHand(tt.byHand)
			for range 2 { // the second time, the table is looked at anew
				if r := first.Refused(write(first, store("b")...), tt.words); r.Batch != 2 {
					t.Errorf("the refusal names batch %d, want 2", r.Batch)
				}
			}
			first.Must(write(first, store("c")[3]))
			first.Want("SELECT t0.v || t3.v FROM app.t0, app.t3", "ac")
		})
	}
}

func TestALockedTableIsBusyBeforeItsFirstRow(t *testing.T) {
	table := targettest.Open(t, testcontainers.Postgres(t)+"&lock_timeout=50ms", postgres.Open)
	table.Must(table.Follow("create table t (" + idAndValue + ")"))
	release := table.Hold("LOCK TABLE app.t")
	if r := table.Refused(table.Insert("1", "a"), "lock timeout"); !r.Busy {
		t.Errorf("got %#v, want Busy", r)
	}
	release()
	table.Must(table.Insert("1", "a"))
}

func TestASessionKeepsFewStatements(t *testing.T) {
	postgres.LimitPrepared(t, 5)
	first := targettest.Open(t, testcontainers.Postgres(t), postgres.Open)
	tables := first.Siblings(30, idAndValue)
	for _, value := range []string{"a", "b"} {
		for _, table := range tables {
			first.Must(table.Insert("1", value))
		}
	}
	first.Want("SELECT t0.v || t29.v FROM app.t0, app.t29", "bb")
	first.Must(first.Target.Traits().Exec(t.Context(),
		`DO $$ BEGIN ASSERT (SELECT count(*) BETWEEN 1 AND 6 FROM pg_prepared_statements WHERE statement ~ 'WITH staged'); END $$`))
}

func TestNewRowsAreCopiedUnlessOneIsThere(t *testing.T) {
	const copied = "SELECT count(*) FILTER (WHERE way ~ '^COPY') || ' of ' || count(*) FILTER (WHERE v = 'b') FROM app.t"
	for _, tt := range []struct {
		name, options, byHand, want string
		evidence                    sink.Evidence
	}{
		{name: "an empty table", byHand: "TRUNCATE app.t", want: "1999 of 2000"},
		{name: "a row is there", byHand: "UPDATE app.t SET id = 1500", want: "0 of 2000", evidence: sink.Evidence{Inserts: 1}},
		{name: "triggers are wanted", options: "&triggers=fire", byHand: "TRUNCATE app.t", want: "0 of 2000"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			table := filled(t, "")
			table = table.Through(table.Address+tt.options, postgres.Open)
			table.ByHand("ALTER TABLE app.t ADD way text DEFAULT current_query()", tt.byHand)
			batch := table.Inserts(numbered(2000, "b")...)
			for range batch.Changes {
				batch.Expects = append(batch.Expects, sink.ExpectsNoRow)
			}
			var told []sink.Evidence
			batch.Witness = func(_ context.Context, e sink.Evidence) error {
				told = append(told, e)
				return nil
			}
			table.Must(table.Target.Write(t.Context(), []sink.Batch{batch}, []sink.Move{{To: 1}}))
			table.Want(copied, tt.want)
			if len(told) != 1 || told[0] != tt.evidence {
				t.Errorf("the witness was told %v, want %v once", told, tt.evidence)
			}
		})
	}
}

func TestNothingIsCopiedIntoATableThatHasLostItsKey(t *testing.T) {
	table := filled(t, "")
	table.ByHand("ALTER TABLE app.t DROP CONSTRAINT t_pkey")
	table.Refused(write(table, table.Inserts(numbered(2000, "b")...)), "ON CONFLICT")
	table.Want(everyRow, "1a")
}

func TestDeletesDoNotScanATableWithAnIndex(t *testing.T) {
	const grow = "INSERT INTO app.t SELECT generate_series(10, 50000), 'a'"
	for _, tt := range []struct {
		name, columns string
		deletes       int
		byHand        string
	}{
		{"a key, and a plan from when it was small", idAndValue, 3, grow},
		{"no key, few", "id number(9), v varchar2(10)", 3, grow + "; CREATE INDEX ON app.t (id); ANALYZE app.t"},
		{"no key, many", "id number(9), v varchar2(10)", 120, grow + "; CREATE INDEX ON app.t (id); ANALYZE app.t"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			table := targettest.Open(t, testcontainers.Postgres(t), postgres.Open)
			table.Must(table.Follow("create table t (" + tt.columns + ")"))
			table.ByHand("ALTER TABLE app.t SET (autovacuum_enabled = false)", "INSERT INTO app.t VALUES (1, 'a')", "ANALYZE app.t")
			table.Must(table.Delete("1", "a"))
			exec := table.Target.Traits().Exec
			const flush = "SELECT pg_stat_force_next_flush()"
			table.Must(exec(t.Context(), tt.byHand+"; "+flush))
			table.ByHand("SELECT pg_stat_reset()")

			batch := table.Inserts(numbered(10+tt.deletes, "a")[10:]...)
			for i, c := range batch.Changes {
				batch.Changes[i] = schema.RowChange{Op: schema.Delete, Before: c.After}
			}
			table.Must(write(table, batch))
			table.Must(exec(t.Context(), flush))
			table.Want("SELECT n_tup_del || ' deleted, ' || (seq_tup_read + idx_tup_fetch) / 1000 || ' thousand read' "+
				"FROM pg_stat_user_tables WHERE relname = 't'", fmt.Sprint(tt.deletes, " deleted, 0 thousand read"))
		})
	}
}

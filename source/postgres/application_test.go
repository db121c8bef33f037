package postgres_test

import (
	"context"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/redoline/redoline/internal/report"
	"github.com/redoline/redoline/ops/replica"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
)

// openTransaction runs statements, and returns what commits them.
func (r *rig) openTransaction(statements string) (commit func()) {
	r.Helper()
	conn, err := pgx.Connect(r.Context(), r.from)
	r.Must(err)
	r.Cleanup(func() { _ = conn.Close(context.Background()) })
	r.Must(conn.PgConn().Exec(r.Context(), "BEGIN; "+statements).Close())
	return func() { r.Must(conn.PgConn().Exec(r.Context(), "COMMIT").Close()) }
}

// execSoon is exec for statements that might hang.
func (r *rig) execSoon(lines string) {
	r.Helper()
	ctx, cancel := context.WithTimeout(r.Context(), 30*time.Second)
	defer cancel()
	r.Must(replica.Exec(ctx, r.from+"&default_query_exec_mode=simple_protocol", strings.Split(lines, "\n")...))
}

func TestASnapshotWaitsForAWriterThatIsNotStreamed(t *testing.T) {
	t.Parallel()
	const late = "CREATE TABLE late (id int PRIMARY KEY); INSERT INTO late VALUES (1), (2); CREATE PUBLICATION redoline FOR "
	tests := []struct{ name, publication, narrow, publish string }{
		{"a table is added", "TABLE t", "SET TABLE t", "ADD TABLE late"},
		{"its schema is added", "TABLE t", "SET TABLE t", "ADD TABLES IN SCHEMA public"},
		{"deletes are published again", "ALL TABLES", "SET (publish = 'insert')", "SET (publish = 'insert, update, delete, truncate')"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, "CREATE TABLE t (id int PRIMARY KEY); "+late+tt.publication)
			r.Start()
			r.AwaitThrough()
			r.Stop()
			r.exec("ALTER PUBLICATION redoline " + tt.narrow)
			commit := r.openTransaction("INSERT INTO late VALUES (3); DELETE FROM late WHERE id = 1")
			r.exec("ALTER PUBLICATION redoline " + tt.publish)
			r.Start()
			r.AwaitStatus("it waits for transaction")
			r.execSoon("INSERT INTO late VALUES (4)")
			commit()
			r.awaitEqual()
		})
	}
}

func TestAReadingGivesWayToTheApplication(t *testing.T) {
	t.Parallel()
	r := newRig(t, twoTables)
	_, scanner, tables := r.open()
	defer scanner.Close()
	for _, statement := range []string{"ALTER TABLE t SET (fillfactor = 50)", "CREATE INDEX CONCURRENTLY ON k (a)"} {
		found, _, err := scanner.Describe(t.Context(), tables)
		r.Must(err)
		pinned, err := scanner.(source.Pinner).Pin(t.Context())
		r.Must(err)
		for _, s := range []source.Scanner{pinned, scanner} {
			var once sync.Once
			_ = s.Scan(t.Context(), found[0].Table, 0, source.Range{}, func(schema.Row) error { // it may have had all rows by then
				once.Do(func() { r.execSoon(statement) })
				return nil
			})
			once.Do(func() { t.Error("no row was read") })
		}
		pinned.Close()
	}
}

func TestCommitsDoNotHangWhereAnyStandbyWillDo(t *testing.T) {
	t.Parallel()
	r, _ := newRigOn(t, twoTables+"; CREATE TABLE big (id int PRIMARY KEY, v text); INSERT INTO big SELECT 1, "+large)
	r.Start()
	r.awaitEqual()
	r.exec("ALTER SYSTEM SET synchronous_standby_names = '*'\nSELECT pg_reload_conf(), pg_sleep(0.3)")
	r.execSoon(`INSERT INTO t VALUES (3)
		ALTER TABLE t DROP a, ADD c int; UPDATE t SET c = id
		CREATE TABLE made (id int PRIMARY KEY); INSERT INTO made VALUES (1)
		UPDATE big SET id = 2
		ALTER TABLE k RENAME b TO c
		INSERT INTO k VALUES (9)`)
	r.awaitEqual()

	const rank = "SELECT (flush_lsn IS NULL)::text FROM pg_stat_replication " +
		"WHERE pid = (SELECT active_pid FROM pg_replication_slots WHERE slot_name = $1)"
	for r.Value(r.from, rank, r.slot) != "true" { // the server picks no standby without that place
		r.Must(t.Context().Err())
	}
	reader, scanner, _ := r.open()
	defer scanner.Close()
	var found report.Report
	reader.Check(t.Context(), &found)
	r.WantText(found.String(), "list the standbys by name")
}

func TestTheDatabasesTimeoutsEndNoReading(t *testing.T) {
	r := newRigOn18(t, twoTables) // transaction_timeout came in version 17
	r.exec(`DO $$ DECLARE n text; BEGIN FOR n IN SELECT name FROM pg_settings ` +
		`WHERE name IN ('transaction_timeout', 'idle_session_timeout', ` +
		`'idle_in_transaction_session_timeout', 'statement_timeout', 'lock_timeout') LOOP ` +
		`EXECUTE format('ALTER DATABASE %I SET %s = 500', current_database(), n); END LOOP; END $$`)
	_, scanner, tables := r.open()
	defer scanner.Close()
	found, _, err := scanner.Describe(t.Context(), tables)
	r.Must(err)
	var sleeper sync.WaitGroup
	defer sleeper.Wait()
	commit := r.openTransaction("SELECT set_config(name, '0', false) FROM pg_settings WHERE name LIKE '%transaction%timeout'; " +
		"INSERT INTO t VALUES (3)")
	sleeper.Go(func() { time.Sleep(800 * time.Millisecond); commit() })
	pinned, err := scanner.(source.Pinner).Pin(t.Context())
	r.Must(err)
	defer pinned.Close()
	time.Sleep(800 * time.Millisecond)
	r.Must(pinned.Scan(t.Context(), found[1].Table, 0, source.Range{}, func(schema.Row) error { return nil }))
	_, err = scanner.Now(t.Context())
	r.Must(err)
}

package postgres_test

import (
	"errors"
	"testing"
	"time"

	"github.com/redoline/redoline/ops/replica"
	"github.com/redoline/redoline/ops/verify"
)

func TestARepairMendsRowsThatChangesCannotDoWithout(t *testing.T) {
	tables := []string{"toasted", "keyless", "deferred"}
	r := newRig(t, `CREATE TABLE toasted (id int PRIMARY KEY, n int, big text); ALTER TABLE toasted ALTER big SET STORAGE EXTERNAL
		CREATE TABLE keyless (id int, n int); ALTER TABLE keyless REPLICA IDENTITY FULL
		CREATE TABLE deferred (id int PRIMARY KEY DEFERRABLE, n int); ALTER TABLE deferred REPLICA IDENTITY FULL
		INSERT INTO toasted SELECT i, 0, repeat('x', 6000) FROM generate_series(1, 5) i
		INSERT INTO keyless VALUES (3, 0), (4, 0); INSERT INTO deferred TABLE keyless`)
	r.Start()
	r.AwaitThrough()
	r.Await(func() error { // awaitEqual would miss the deferrable key in the target
		if report := r.verify(false); len(report.Tables) != len(tables) || report.Has(verify.NotCompared) {
			return errors.New(report.String())
		}
		return nil
	})
	for _, table := range tables {
		r.Must(replica.Exec(r.Context(), r.To, "DELETE FROM "+table+" WHERE id = 4"))
		r.exec("UPDATE " + table + " SET n = 77 WHERE id = 4")
	}
	r.wantVerified(r.verify(true))
	for _, table := range tables {
		query := "SELECT string_agg(md5(t::text), ' ' ORDER BY id) FROM " + table + " t"
		if got, want := r.Value(r.To, query), r.Value(r.from, query); got != want {
			t.Errorf("%s has the rows %s, want %s", table, got, want)
		}
	}
}

func TestVerifyDoesNotWaitForAnIdleCheckpoint(t *testing.T) {
	r := newRig(t, "CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)")
	r.Start()
	r.awaitEqual()
	r.Stop()
	r.IdleCheckpoint = time.Hour
	r.Start()
	r.wantVerified(r.verify(false))
}

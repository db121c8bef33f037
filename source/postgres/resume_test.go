package postgres_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/internal/kafka"
	"github.com/redoline/redoline/ops/control"
	"github.com/redoline/redoline/ops/replica"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/testcontainers"
)

// newRigOn is newRig for a source that has a server to itself.
func newRigOn(t *testing.T, setUp string) (*rig, *testcontainers.Restartable) {
	server, url := testcontainers.RestartablePostgres(t)
	r := newRig(t, "SELECT")
	r.from = url + "/postgres?sslmode=disable"
	r.exec(setUp + "; CREATE PUBLICATION redoline FOR ALL TABLES")
	return r, server
}

// wantStop wants a start to fail with a message and the remedy, and then applies that.
func (r *rig) wantStop(message string) {
	r.Helper()
	ctx, cancel := context.WithTimeout(r.Context(), 20*time.Second) // which only ends a test that has gone wrong
	defer cancel()
	r.WantText(fmt.Sprint(r.Run(ctx)), message, "run redoline bookmark set latest")
}

func (r *rig) skipToLatest() {
	r.Helper()
	_, err := control.SendOrder(r.Context(), r.Ops, control.Order{Action: event.ActionSkip})
	r.Must(err)
}

// catchUp runs the source until the target is equal.
func (r *rig) catchUp() {
	r.Helper()
	r.Start()
	r.awaitEqual()
	r.Stop()
}

const (
	backUp  = "rm -rf copy; cp -a data copy"
	restore = "rm -rf data; mv copy data"
	// promote has the server recover, and then go on with a new timeline as a promoted standby does.
	promote = `touch data/recovery.signal; echo "restore_command = 'false'" >> data/postgresql.auto.conf`
	// longLog takes the end of the log past any position so far.
	longLog = "SELECT pg_logical_emit_message(false, 'filler', repeat('x', 2000000))"
)

// insertEach returns a transaction for each id.
func insertEach(first, count int) (lines string) {
	for id := first; id < first+count; id++ {
		lines += fmt.Sprintf("INSERT INTO t VALUES (%d, 0)\n", id)
	}
	return lines + "SELECT"
}

// TestARestoreIsNoticed has the cases follow each other on one server, as each ends with an equal target.
func TestARestoreIsNoticed(t *testing.T) {
	t.Parallel()
	const otherLog = "is not the one that was read"
	tests := []struct{ name, lost, back, since, message string }{
		{"a copy whose log has grown", insertEach(100, 10), restore, insertEach(200, 40) + "\n" + longLog, otherLog},
		{"a copy with no change since", insertEach(300, 1), restore, longLog, otherLog},
		{"a copy that has lost only DDL", "ALTER TABLE t ALTER a TYPE int USING a + 1", restore, longLog, otherLog},
		{"a copy whose log is shorter", insertEach(400, 1) + "\n" + longLog, restore, "DELETE FROM t WHERE id = 1", "as after a restore"},
		{"a standby that was behind", insertEach(500, 10), restore + "; " + promote,
			insertEach(600, 40) + "\n" + longLog, "left timeline 1"},
	}
	r, server := newRigOn(t, twoTables)
	r.catchUp()
	for _, tt := range tests {
		t.Log(tt.name)
		r.Must(server.WhilePostgresIsDown(backUp))
		r.exec(tt.lost)
		r.catchUp()
		r.Must(server.WhilePostgresIsDown(tt.back))
		r.exec(tt.since)
		r.wantStop(tt.message)
		r.wantStop(tt.message) // the first try has not spoilt the evidence
		r.skipToLatest()
		r.catchUp()
	}
}

// The new slot lies between the last commit that was read and the position, where the old one has been too.
func TestASlotThatIsMadeAnewInACopyIsNoticed(t *testing.T) {
	t.Parallel()
	r, server := newRigOn(t, twoTables)
	r.catchUp()
	r.Must(server.WhilePostgresIsDown(backUp))
	r.exec(insertEach(100, 1))
	r.Start()
	r.awaitEqual()
	r.Await(func() error {
		const far = 1 << 20
		var at struct {
			Last struct{ LSN uint64 }
			Slot struct{ Confirmed uint64 }
		}
		c, err := kafka.At(r.Servers.Brokers).LastCheckpoint(r.Context(), "p")
		r.Must(err)
		r.Must(json.Unmarshal(c.Position, &at))
		if at.Slot.Confirmed > at.Last.LSN+far {
			return nil
		}
		if r.Value(r.from, `SELECT (pg_current_wal_lsn() - '0/0' < $1)::text`, at.Last.LSN+far) == "true" {
			r.exec(longLog + ", pg_current_xact_id()") // a commit that is flushed, and not sent
		}
		return errors.New("the slot is not far past the last commit")
	})
	r.Stop()

	r.Must(server.WhilePostgresIsDown(restore))
	r.exec("SELECT pg_drop_replication_slot('" + r.slot + "'), pg_logical_emit_message(true, 'filler', repeat('x', 500000))")
	r.exec("SELECT pg_create_logical_replication_slot('" + r.slot + "', 'pgoutput')\n" + longLog)
	r.wantStop("cannot be read")
	r.skipToLatest()
	r.catchUp()
}

func TestAFailoverThatLostNothingGoesOn(t *testing.T) {
	t.Parallel()
	r, server := newRigOn(t, twoTables)
	r.Start()
	r.awaitEqual()
	events := len(r.History())
	for i, script := range []string{"true", promote, promote} {
		r.exec("INSERT INTO k VALUES (7)")
		r.Must(server.WhilePostgresIsDown(script))
		r.exec(insertEach(10*(i+1), 2))
		r.awaitEqual()
	}
	r.Stop()
	r.exec("INSERT INTO k VALUES (8)")
	r.Must(server.WhilePostgresIsDown(promote))
	r.catchUp()
	if _, work := r.Told(events); work != "nothing" {
		t.Errorf("that took a %s", work)
	}
}

// A firstRelease reader is given its position with only the fields that the first release stored.
type firstRelease struct{ source.Reader }

func (f firstRelease) Read(ctx context.Context, from json.RawMessage, tables source.Catalog, publish func(source.Transaction) error) error {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(from, &fields); err != nil {
		return err
	}
	for _, name := range strings.Fields("timeline last floor publication") {
		delete(fields, name)
	}
	from, err := json.Marshal(fields)
	if err != nil {
		return err
	}
	return f.Reader.Read(ctx, from, tables, publish)
}

func TestAPositionWithoutATimelineGoesOn(t *testing.T) {
	t.Parallel()
	r := newRig(t, twoTables)
	r.Start()
	r.awaitEqual()
	r.exec("INSERT INTO k VALUES (7)")
	r.awaitEqual()
	r.Stop()
	events := len(r.History())
	r.exec("INSERT INTO k VALUES (8)")
	r.Open = func() (source.Reader, source.Scanner, filter.Tables) {
		reader, scanner, tables := r.open()
		return firstRelease{reader}, scanner, tables
	}
	r.catchUp()
	if _, work := r.Told(events); work != "nothing" {
		t.Errorf("that took a %s", work)
	}
}

func TestChangesMadeWithoutThePublicationAreMadeUpFor(t *testing.T) {
	t.Parallel()
	const away, back = "ALTER PUBLICATION redoline RENAME TO other", "ALTER PUBLICATION other RENAME TO redoline"
	r := newRig(t, twoTables)
	r.catchUp()
	for _, harm := range []string{
		away + "\nINSERT INTO t VALUES (3); CREATE TABLE made AS SELECT 1 a\n" + back,
		"DROP PUBLICATION redoline\nUPDATE t SET a = 0\nCREATE PUBLICATION redoline FOR ALL TABLES",
		"INSERT INTO k VALUES (4); " + away + "; INSERT INTO k VALUES (5); " + back + "; INSERT INTO k VALUES (6)",
	} {
		r.exec(harm)
		r.catchUp()
	}
	r.Start()
	r.awaitEqual()
	r.exec(away + "\nINSERT INTO t VALUES (7)\nSELECT pg_sleep(0.3)\n" + back)
	r.awaitEqual()
}

func TestASlotThatExistsIsReadFrom(t *testing.T) {
	t.Parallel()
	const rows = "CREATE TABLE t (id int PRIMARY KEY, a int); CREATE TABLE altered (id int PRIMARY KEY); " +
		"INSERT INTO t VALUES (1, 1), (2, 2)"
	r, _ := newRigOn(t, rows) // the slots of other tests would make every table look altered
	r.Must(replica.Exec(t.Context(), r.To,
		"CREATE TABLE public.t (id int PRIMARY KEY, a int)", "INSERT INTO public.t VALUES (1, 1), (2, 2)"))
	r.exec("SELECT pg_create_logical_replication_slot('" + r.slot + "', 'pgoutput')")
	r.exec(`INSERT INTO t VALUES (3, 3); DELETE FROM t WHERE id = 1; INSERT INTO altered VALUES (1), (2)
		ALTER TABLE altered SET UNLOGGED; DELETE FROM altered WHERE id = 1; ALTER TABLE altered SET LOGGED`)
	r.SkipSnapshot = true
	r.catchUp()
	for _, e := range r.History() {
		if e.Name.Table == "t" && e.Snapshot != nil {
			t.Errorf("t has had a snapshot: %s", e.Snapshot.Reason)
		}
	}
}

func TestASlotThatCannotBeReadIsRefusedAndKept(t *testing.T) {
	t.Parallel()
	r, _ := newRigOn(t, twoTables)
	wantRefusal := func(message string) {
		t.Helper()
		r.WantText(fmt.Sprint(r.Run(t.Context())), message)
		r.exec("SELECT pg_drop_replication_slot('" + r.slot + "')") // which fails if it is gone
	}
	const loseSlots = `ALTER SYSTEM SET max_slot_wal_keep_size = 0
		SELECT pg_reload_conf(), pg_sleep(0.2)
		SELECT pg_logical_emit_message(true, 'filler', ''), pg_switch_wal()
		SELECT pg_logical_emit_message(true, 'filler', ''), pg_switch_wal()
		CHECKPOINT
		ALTER SYSTEM RESET max_slot_wal_keep_size
		SELECT pg_reload_conf()`
	r.exec("SELECT pg_create_logical_replication_slot('" + r.slot + "', 'pgoutput', false, true)")
	wantRefusal("two-phase")
	r.exec("SELECT pg_create_logical_replication_slot('" + r.slot + "', 'pgoutput')\n" + loseSlots)
	wantRefusal("run SELECT pg_drop_replication_slot")

	r.catchUp()
	r.exec("DELETE FROM t WHERE id = 1\n" + loseSlots)
	r.wantStop("max_slot_wal_keep_size")
	r.skipToLatest()
	r.catchUp()
}

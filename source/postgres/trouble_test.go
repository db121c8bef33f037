package postgres_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/kafka"
	"github.com/redoline/redoline/internal/report"
	"github.com/redoline/redoline/ops/control"
	"github.com/redoline/redoline/ops/replica"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
)

func TestOneTableStopsAndComesBack(t *testing.T) {
	tests := []struct{ name, harm, message, remedy string }{
		{"out of the publication", "ALTER PUBLICATION redoline DROP TABLE t\nDELETE FROM t WHERE id = 1",
			`ALTER PUBLICATION "redoline" ADD TABLE "public"."t"`, "ALTER PUBLICATION redoline ADD TABLE t"},
		{"a filter", "ALTER PUBLICATION redoline SET TABLE k, t WHERE (id > 1)",
			"use COLS or WHERE in the rules", "ALTER PUBLICATION redoline SET TABLE k, t"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			r := newRig(t, twoTables+"; CREATE PUBLICATION redoline FOR TABLE t, k")
			r.Start()
			r.awaitEqual()
			r.exec(tt.harm + "\nINSERT INTO k VALUES (7)")
			r.AwaitStatus(tt.message)
			r.Await(func() error {
				if r.Value(r.To, "SELECT count(*)::text FROM k") != "4" {
					return errors.New("the other table does not go on")
				}
				return nil
			})
			r.exec(tt.remedy)
			_, err := control.SendOrder(t.Context(), r.Ops, control.Order{Action: event.ActionSnapshot, Tables: []string{"public.t"}})
			r.Must(err)
			r.awaitEqual()
		})
	}
}

func TestATimeOutOfThePublicationIsMadeUpFor(t *testing.T) {
	r := newRig(t, twoTables+"; CREATE TABLE later AS SELECT 1 a; CREATE PUBLICATION redoline FOR TABLE t, k")
	r.Start()
	r.AwaitStatus("not in the publication redoline, and so not replicated: public.later")
	r.exec("ALTER PUBLICATION redoline ADD TABLE later")
	r.awaitEqual()
	r.Stop()
	r.exec("ALTER PUBLICATION redoline DROP TABLE t\nDELETE FROM t WHERE id = 1\nALTER PUBLICATION redoline ADD TABLE t")
	r.Start()
	r.awaitEqual()
}

func TestAGapStopsTheSource(t *testing.T) {
	for message, harm := range map[string]string{
		"is gone":                    "SELECT pg_drop_replication_slot('%s')",
		"another reader has used it": "SELECT pg_replication_slot_advance('%s', pg_current_wal_lsn())",
	} {
		t.Run(message, func(t *testing.T) {
			r := newRig(t, twoTables)
			r.Start()
			r.awaitEqual()
			r.Stop()
			r.cut()
			r.exec("DELETE FROM t WHERE id = 1\n" + fmt.Sprintf(harm, r.slot))
			r.WantText(fmt.Sprint(r.Run(t.Context())), message, "run redoline bookmark set latest")
			_, err := control.SendOrder(t.Context(), r.Ops, control.Order{Action: event.ActionSkip})
			r.Must(err)
			r.Start()
			r.awaitEqual()
		})
	}
}

// cut ends the session that reads the slot, if there is one.
func (r *rig) cut() {
	r.exec("SELECT pg_terminate_backend(active_pid, 1000) FROM pg_replication_slots WHERE slot_name = '" + r.slot + "'")
}

// TestAHugeTransactionOutlastsItsReaders has no key, so that a row that is repeated shows.
func TestAHugeTransactionOutlastsItsReaders(t *testing.T) {
	r := newRig(t, twoTables)
	r.Start()
	r.awaitEqual()
	r.Stop()
	const fill = "INSERT INTO k SELECT i, repeat('x', 1500) FROM generate_series(1, 10000) i; "
	r.exec(fill + "ALTER TABLE k RENAME b TO c; " + fill + "ALTER TABLE k ADD d int DEFAULT 4; " + fill)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	r.onChange = func(c source.Change) {
		switch c.Step {
		case 1000:
			r.cut()
		case 15000:
			cancel()
		}
	}
	_ = r.Run(ctx)
	c, err := kafka.At(r.Servers.Brokers).LastCheckpoint(t.Context(), "p")
	if err != nil || c.Partial == nil || c.Partial.Changes[0] < 10000 {
		t.Fatalf("the source has not ended after the rename and within the transaction: %+v, %v", c, err)
	}
	r.onChange = func(source.Change) {}
	r.Start()
	r.awaitEqual()
}

// noTables is the source.Catalog of a task that captures nothing.
type noTables struct{}

func (noTables) Named(schema.Name) *schema.Table { return nil }
func (noTables) Object(int64) *schema.Table      { return nil }

func (noTables) Tables() iter.Seq[*schema.Table] { return slices.Values([]*schema.Table{}) }

func (noTables) Stopped(*schema.Table) bool { return false }

func (noTables) Preview([]source.Found) {}

func TestTheSlotFollowsWhatKafkaHasStored(t *testing.T) {
	r := newRig(t, twoTables)
	reader, scanner, _ := r.open()
	defer scanner.Close()
	ctx, cancel := context.WithCancel(t.Context())
	passed := make(chan source.Transaction)
	var running sync.WaitGroup
	defer running.Wait()
	defer cancel()
	running.Go(func() {
		_ = reader.Read(ctx, nil, noTables{}, func(tx source.Transaction) error {
			if tx.Changes != nil {
				for range tx.Changes { //nolint:revive // drawing them is all
				}
			}
			select {
			case passed <- tx:
			case <-ctx.Done():
			}
			return ctx.Err()
		})
	})
	first := <-passed
	var commits []source.Transaction
	for r.exec("UPDATE t SET a = 1\nUPDATE t SET a = 2"); len(commits) < 2; {
		if tx := <-passed; tx.ID != "" {
			commits = append(commits, tx)
		}
	}
	for range 5 { // the reader has had its turns to confirm
		<-passed
	}
	const confirmed = "SELECT confirmed_flush_lsn::text FROM pg_replication_slots WHERE slot_name = $1"
	if r.Value(r.from, "SELECT (("+confirmed+")::pg_lsn - '0/0' <= $2)::text", r.slot, int64(first.SCN)+1) != "true" {
		t.Fatal("the slot has moved, though nothing is stored")
	}
	commits[0].Stored()
	position, err := json.Marshal(commits[0].Position)
	r.Must(err)
	var want struct{ Next json.Number }
	r.Must(json.Unmarshal(position, &want))
	r.Await(func() error {
		<-passed
		if r.Value(r.from, "SELECT (("+confirmed+")::pg_lsn - '0/0')::text", r.slot) != want.Next.String() {
			return errors.New("the slot is not at the stored position")
		}
		return nil
	})
}

func TestCheckPrintsWhatADBAMustRun(t *testing.T) {
	r := newRig(t, twoTables+"; CREATE TABLE log (a int, b int GENERATED ALWAYS AS (a) STORED) -- and no PUBLICATION")
	superuser := r.from
	r.exec("CREATE ROLE " + r.slot + " LOGIN PASSWORD 'hunter2'")
	r.exec("DO $$ BEGIN EXECUTE (SELECT 'REVOKE ALL ON FUNCTION ' || string_agg(oid::regprocedure::text, ', ') || ' FROM PUBLIC' " +
		"FROM pg_proc WHERE proname = 'pg_logical_emit_message'); END $$")
	r.from = "postgres://" + r.slot + ":hunter2@" + superuser[strings.Index(superuser, "@")+1:]
	for _, want := range [][]string{
		{"REPLICATION;", "GRANT EXECUTE", `CREATE PUBLICATION "redoline" FOR TABLE "public"."t", "public"."k", "public"."log"`,
			`"log" REPLICA IDENTITY FULL`, "generated columns are not replicated: b"},
		{`GRANT SELECT ON "public"."t"`},
		{" 0 failed."},
	} {
		reader, scanner, _ := r.open()
		var found report.Report
		reader.Check(t.Context(), &found)
		scanner.Close()
		r.WantText(found.String(), want...)
		r.Must(replica.Exec(t.Context(), superuser, found.Script()))
	}
	r.Must(replica.Exec(t.Context(), superuser, "ALTER TABLE log DROP b"))
	r.Start()
	r.awaitEqual()
}

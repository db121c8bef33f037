package snowflake

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redoline/redoline/internal/oracle/ddl"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink"
	"github.com/redoline/redoline/sink/snowflake/snowflaketest"
)

// A scene is one task with the table APP.T.
type scene struct {
	*testing.T
	*target
	table    *schema.Table
	revision int64
}

func newScene(t *testing.T, address string) *scene {
	s := &scene{T: t, target: open(t, address, "test")}
	must(t, s.alter("create table t (id number(9) primary key, v number(5,2), doc clob)"))
	return s
}

func (s *scene) change(statements ...string) sink.Change {
	c := sink.Change{Before: s.table, After: s.table}
	for _, text := range statements {
		statement, err := ddl.Parse(text, "APP")
		must(s.T, err)
		c.After, err = statement.Apply(c.After)
		must(s.T, err)
	}
	return c
}

func (s *scene) alter(statements ...string) error {
	c := s.change(statements...)
	err := s.Alter(s.Context(), c, sink.TableState{Revision: s.revision + 1})
	if err == nil {
		s.table, s.revision = c.After, s.revision+1
	}
	return err
}

// write stores each change as a batch: "+1,2,a" is an insert, "-1,?,?" a delete and "=1,2,?" an update.
func (s *scene) write(changes ...string) error {
	var batches []sink.Batch
	for _, text := range changes {
		var row schema.Row
		for field := range strings.SplitSeq(text[1:], ",") {
			row = append(row, schema.Text(field))
			if field == "?" {
				row[len(row)-1] = schema.Value{State: schema.Unknown}
			}
		}
		c := map[byte]schema.RowChange{
			'+': {Op: schema.Insert, After: row},
			'-': {Op: schema.Delete, Before: row},
			'=': {Op: schema.Update, Before: row, After: row},
		}[text[0]]
		batches = append(batches, sink.Batch{Table: s.table, Revision: s.revision, Changes: []schema.RowChange{c}})
	}
	return s.Write(s.Context(), batches, nil)
}

func (s *scene) want(query string, want ...string) {
	s.Helper()
	got, err := column[string](s.Context(), s.steps.DB, query)
	slices.Sort(got)
	if err != nil || !slices.Equal(got, want) {
		s.Fatalf("%s gives %q and the error %v, want %q", query, got, err, want)
	}
}

const everyRow = `SELECT "ID" || ',' || "V" || ',' || "DOC" FROM "APP"."T"`

func TestTheDriverNeitherProbesNorLoadsALibrary(t *testing.T) {
	server := snowflaketest.New(t)
	open(t, server.Address, "test")
	for name, want := range map[string]string{"PLATFORM": "[disabled]", "CORE_LOAD_ERROR": "disabled", "CORE_VERSION": "<nil>"} {
		if got, _ := server.Environment.Load(name); !strings.Contains(fmt.Sprint(got), want) {
			t.Errorf("the driver's %s is %v, want %s", name, got, want)
		}
	}
}

func TestRowsWaitForTheSchedule(t *testing.T) {
	s := newScene(t, snowflaketest.New(t).Address+"&merge=CRON_TZ=Asia/Kolkata+0+6+*+*+*")
	if at := s.due.UTC(); at.Hour() != 0 || at.Minute() != 30 {
		t.Errorf("the merge is due at %v", at)
	}
	must(t, s.write("+1,1,a", "+2,2,b", "=1,3,?", "-2,?,?", "=1,?,c"))
	for early, want := range [][]string{nil, {"1,3.00,c"}} {
		s.now = func() time.Time { return s.due.Add(time.Duration(early - 1)) }
		must(t, s.Flush(t.Context(), false))
		s.want(everyRow, want...)
	}
	must(t, s.write("-1,?,?"))
	if err := s.write("=1,4,?"); !errors.As(err, new(*sink.Refusal)) {
		t.Errorf("a change to a row whose delete waits gave the error %v", err)
	}
	must(t, s.alter("alter table t add w date"))
	s.want(everyRow)
	s.want(`SELECT table_name FROM information_schema.tables WHERE table_name LIKE 'JOURNAL%'`)
}

func TestSoftDeletesKeepTheLastValues(t *testing.T) {
	s := newScene(t, snowflaketest.New(t).Address+"&soft_deletes=true")
	must(t, errors.Join(s.write("+1,1,a", "+2,2,b"), s.Flush(t.Context(), true)))
	must(t, errors.Join(s.write("=1,5,?", "-1,?,?", "-2,?,?", "+3,3,c", "-3,?,?", "-4,?,?"), s.Flush(t.Context(), true)))
	must(t, errors.Join(s.write("+2,6,again"), s.Flush(t.Context(), true)))
	s.want(everyRow+` WHERE "_REDOLINE_DELETED"`, "1,5.00,a", "3,3.00,c")
	s.want(everyRow+` WHERE NOT "_REDOLINE_DELETED"`, "2,6.00,again")
}

func TestAMergeThatFailsLosesNothing(t *testing.T) {
	s := newScene(t, snowflaketest.New(t).Address)
	must(t, s.write("+1,1,a"))
	must(t, s.steps.Exec(t.Context(), `ALTER TABLE "APP"."T" RENAME COLUMN "V" TO "X"`))
	for _, err := range []error{s.Flush(t.Context(), true), s.write("+2,2,b"), s.alter("alter table t add w date")} {
		if err == nil {
			t.Fatal("the table lacks a column, and there is no error")
		}
	}
	must(t, s.steps.Exec(t.Context(), `ALTER TABLE "APP"."T" RENAME COLUMN "X" TO "V"`))
	must(t, s.Flush(t.Context(), true))
	s.want(everyRow, "1,1.00,a")
}

// TestARetypeOutlivesItsTask has a task lose its connection after each statement in turn that writes.
func TestARetypeOutlivesItsTask(t *testing.T) {
	t.Parallel()
	server, left := snowflaketest.New(t), make(chan int, 1)
	server.After = func(statement string) error {
		n := <-left
		if n > 0 && (statement == "COMMIT" || strings.HasPrefix(statement, "ALTER")) {
			n--
		}
		left <- n
		if n == 0 {
			return errors.New("the connection is lost")
		}
		return nil
	}
	left <- -1
	s, heir := newScene(t, server.Address), open(t, server.Address, "test")
	for writes, lost := 1, true; lost; writes++ {
		must(t, s.write("+1,1.5,a", "+2,100,b"))
		c := s.change("alter table t modify v number", "alter table t modify id number(12,1)")
		next := sink.TableState{Revision: s.revision + 1}
		<-left
		left <- writes
		lost = s.Alter(t.Context(), c, next) != nil
		<-left
		left <- -1
		must(t, heir.steps.Exec(t.Context(), "UPDATE "+leasesTable+" SET expires = 0"))
		if err := heir.Alter(t.Context(), c, next); !errors.Is(err, sink.ErrFenced) {
			must(t, err)
		}
		s.want(everyRow, "1.0,1.5,a", "2.0,100,b")
		must(t, heir.Alter(t.Context(), sink.Change{Before: c.After}, sink.TableState{Revision: next.Revision + 1}))
		s.table, s.revision = nil, next.Revision+1
		must(t, s.alter("create table t (id number(9) primary key, v number(5,2), doc clob)"))
	}
}

func TestATaskWhoseLeaseHasRunOutIsFenced(t *testing.T) {
	server := snowflaketest.New(t)
	s, other := newScene(t, server.Address), open(t, server.Address, "test")
	server.After = func(statement string) error {
		if strings.Contains(statement, `ADD COLUMN "A"`) {
			return other.steps.Exec(t.Context(), "DELETE FROM "+leasesTable)
		}
		return nil
	}
	if err := s.alter("alter table t add (a date, b date)"); !errors.Is(err, sink.ErrFenced) {
		t.Fatalf("got the error %v", err)
	}
	const added = `SELECT column_name FROM information_schema.columns WHERE table_name = 'T' AND data_type = 'TIMESTAMP_NTZ'`
	s.want(added, "A")
	_, err := other.Load(t.Context())
	must(t, err)
	s.want(added, "A", "B")
}

func TestAFrozenTaskSendsNoStepOnceAnotherHasTakenOver(t *testing.T) {
	server := snowflaketest.New(t)
	s, heir := newScene(t, server.Address), open(t, server.Address, "test")
	c := s.change("alter table t add (a date)")
	var renewals, late atomic.Int32
	var frozen, thawed atomic.Bool
	server.After = func(statement string) error {
		if thawed.Load() && strings.HasPrefix(statement, "ALTER") {
			late.Add(1)
		}
		if strings.HasPrefix(statement, "UPDATE "+leasesTable) {
			renewals.Add(1)
		}
		precedesStep := statement == "COMMIT" && renewals.Swap(0) == 2
		if !precedesStep || frozen.Swap(true) {
			return nil
		}
		// It freezes here, while its heir ends the change and makes the next.
		defer thawed.Store(true)
		if err := heir.steps.Exec(t.Context(), "UPDATE "+leasesTable+" SET expires = 0"); err != nil {
			return err
		}
		if _, err := heir.Load(t.Context()); err != nil {
			return err
		}
		return heir.Alter(t.Context(), sink.Change{Before: c.After, After: c.Before}, sink.TableState{Revision: s.revision + 2})
	}
	if err := s.Alter(t.Context(), c, sink.TableState{Revision: s.revision + 1}); err == nil || late.Load() > 0 {
		t.Errorf("the frozen task got the error %v, and ran %d late steps", err, late.Load())
	}
}

func TestBadAddresses(t *testing.T) {
	const good = "snowflake://u@a/d?private_key_file=k"
	for address, want := range map[string]string{
		"snowflake://u@a/d":                           "not of the form",
		"snowflake://u:secret@a/d?private_key_file=k": "by key pair",
		good + "&merge=5":                             "such as 5m",
		good + "&merge=CRON_TZ=UTC":                   "cron schedule",
		good + "&merge=0+0+30+2+*":                    "never comes",
		good + "&soft_deletes=maybe":                  "true or false",
		good + "&endpoint=http://example.com":         "https://host",
		good + "&schema=s":                            "no option",
	} {
		if _, err := newModel(address); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s gave the error %v, want %q", address, err, want)
		}
	}
}

package testcontainers

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/ops/control"
	"github.com/redoline/redoline/ops/verify"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/oracle/orasim"
)

// An unsteadyScanner cannot reach its database for a number of calls.
type unsteadyScanner struct {
	source.Scanner
	failures *atomic.Int32
}

func (u unsteadyScanner) Now(ctx context.Context) (source.SCN, error) {
	if u.failures.Add(-1) >= 0 {
		return 0, errors.New("connection refused")
	}
	return u.Scanner.Now(ctx)
}

// repeat runs verify --every 6h until stop is called, which returns each table and result that it has reported.
func (s *verifyScene) repeat(repair bool) (stop func() string) {
	c, closeBoth := s.verifyConfig(repair)
	c.Sink.Log = slog.New(slog.DiscardHandler)
	ctx, cancel := context.WithCancel(s.Context())
	var reported []string
	var running sync.WaitGroup
	running.Go(func() {
		defer closeBoth()
		err := verify.Repeat(ctx, c, verify.Schedule{Every: 6 * time.Hour, BusyPercent: 25}, func(r *verify.Report) error {
			for _, t := range r.Tables {
				reported = append(reported, t.Name.Table+" "+string(t.Result))
			}
			return nil
		})
		if !errors.Is(err, context.Canceled) {
			s.Errorf("verify ended with %v", err)
		}
	})
	stop = func() string {
		cancel()
		running.Wait()
		return fmt.Sprint(reported)
	}
	s.Cleanup(func() { stop() })
	return stop
}

// awaitVerdicts waits until status says that of each table.
func (s *verifyScene) awaitVerdicts(want string) {
	s.Helper()
	simAwait(s.T, func() error {
		status, err := s.ops.Status(s.Context())
		if err != nil {
			return err
		}
		var got []string
		for _, t := range status.Tables {
			if t.Suspect != nil {
				got = append(got, t.Name.Table+" suspect")
			} else if !t.Verified.IsZero() {
				got = append(got, t.Name.Table+" verified")
			}
		}
		if fmt.Sprint(got) != want {
			return fmt.Errorf("got %v, want %s", got, want)
		}
		return nil
	})
}

func TestARepeatedVerifyGoesByStoredResultsAndRidesOutAnOutage(t *testing.T) {
	t.Parallel()
	s := newVerifyScene(t, "sqlite")
	for _, name := range []string{"APP.RIGHT", "APP.WRONG"} {
		s.create(name, orasim.AllColumns)
		s.fill(name, 2)
	}
	s.start(t, s.db)
	s.settle()
	s.spoil("DELETE FROM app.wrong WHERE id = 1")
	s.must(s.tryVerify(false))
	s.awaitVerdicts("[RIGHT verified WRONG suspect]")

	var failures atomic.Int32
	s.adjust = func(c *verify.Config) { c.Scanner = unsteadyScanner{c.Scanner, &failures} }
	stop := s.repeat(false)
	s.sql("create table x (id number primary key)")
	s.awaitVerdicts("[RIGHT verified WRONG suspect X verified]")
	failures.Store(10)
	s.sql("create table y (id number primary key)")
	s.awaitVerdicts("[RIGHT verified WRONG suspect X verified Y verified]")
	if got := stop(); got != "[X equal Y equal]" {
		t.Errorf("it reported %s, want only the new tables", got)
	}

	s.repeat(true)
	s.awaitVerdicts("[RIGHT verified WRONG verified X verified Y verified]")
	s.awaitCopy()
}

func TestAReSyncClearsASuspectTable(t *testing.T) {
	t.Parallel()
	s := newVerifyScene(t, "sqlite")
	s.create("APP.T", orasim.AllColumns)
	s.fill("APP.T", 2)
	s.start(t, s.db)
	s.awaitCopy()
	s.spoil("INSERT INTO app.t VALUES (3, 'by hand')")
	simAwait(t, func() error {
		if report, err := s.tryVerify(false); err != nil || !report.Has(verify.Differs) {
			return fmt.Errorf("got %v, %w", report, err)
		}
		return nil
	})
	s.awaitVerdicts("[T suspect]")
	order := control.Order{Action: event.ActionSnapshot, Tables: []string{"T"}, ThisSink: true, By: "test"}
	s.must(control.SendOrder(t.Context(), s.ops, order))
	s.awaitVerdicts("[]")
	s.awaitCopy()
}

// loseRows has the target lose rows, and the source then change them in ways that cannot be stored without those.
func (s *verifyScene) loseRows() {
	s.sql("create table keyless (id number, v varchar2(9))", "create table partial (id number primary key, v varchar2(9), w number)")
	s.must(s.db.SetLogging("APP.PARTIAL", orasim.PrimaryKey))
	s.fill("APP.KEYLESS", 3)
	s.fill("APP.PARTIAL", 3)
	s.start(s.T, s.db)
	s.settle()
	s.awaitVerdicts("[KEYLESS verified PARTIAL verified]")
	s.spoil("DELETE FROM app.keyless WHERE id = 1", "DELETE FROM app.partial WHERE id = 1", "DELETE FROM app.partial WHERE id = 2")
	for _, table := range []string{"APP.KEYLESS", "APP.PARTIAL"} {
		for i, id := range []string{"1", "2", "1"} {
			s.commit(func(tx *orasim.Tx) error {
				_, err := tx.Update(table, orasim.Values{"V": fmt.Sprint("new", i)}, orasim.Values{"ID": id})
				return err
			})
		}
	}
}

func TestARepeatedVerifyMendsATableThatIsPausedAtAMissingRow(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"sqlite", "postgres", "mysql", "oracle"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			s := newVerifyScene(t, kind)
			s.loseRows()
			s.awaitStatus("APP.KEYLESS is paused", "APP.PARTIAL is paused")
			s.awaitVerdicts("[KEYLESS suspect PARTIAL suspect]")
			s.verify(false, "APP.KEYLESS not compared: it is paused: …", "APP.PARTIAL not compared: it is paused: …")

			stop := s.repeat(true)
			s.awaitVerdicts("[KEYLESS verified PARTIAL verified]")
			stop()
			s.verify(false, "APP.KEYLESS equal at SCN #: 3 rows", "APP.PARTIAL equal at SCN #: 3 rows")
		})
	}
}

func TestOneRepairMendsATableThatIsPausedAtAMissingRow(t *testing.T) {
	t.Parallel()
	s := newVerifyScene(t, "sqlite")
	s.loseRows()
	s.awaitStatus("APP.KEYLESS is paused", "APP.PARTIAL is paused")
	s.verify(true,
		"APP.KEYLESS differed, and a backfill was ordered, as it has no key", ` missing ID="1" V="new2"`,
		"APP.KEYLESS equal at SCN #: 3 rows",
		"APP.PARTIAL differed, and the source has published these rows again", ` missing ID="1"`, ` missing ID="2"`,
		"APP.PARTIAL equal at SCN #: 3 rows")
}

package testcontainers

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/source/oracle/orasim"
)

func TestATransactionOpenAtTheFirstStartArrivesWhole(t *testing.T) {
	t.Parallel()
	s := newSimScene(t)
	tx := s.db.Begin()
	s.must(nil, tx.Insert("APP.T", orasim.Values{"ID": "1"}))
	for range 5 {
		s.db.SwitchLog()
	}
	s.start(t, s.db)
	s.awaitStatus("APP.T")
	s.must(nil, errors.Join(tx.Insert("APP.T", orasim.Values{"ID": "2"}), tx.Commit()))
	s.awaitCopy()
}

func TestFilledTargetsCanBeAdopted(t *testing.T) {
	t.Parallel()
	s := newSimScene(t)
	s.insert("APP.T", 1)
	s.byHand(`CREATE TABLE app_t (id PRIMARY KEY, v TEXT); INSERT INTO app_t VALUES (1, 'x')`)
	s.SkipSnapshot = true
	s.start(t, s.db)
	s.awaitStatus("APP.T      streaming")
	s.insert("APP.T", 2)
	s.awaitCopy()
	if n := s.count("T", event.Read); n > 0 {
		t.Errorf("a snapshot read %d rows", n)
	}
}

func TestWhatCannotBeCarriedStopsOneTable(t *testing.T) {
	t.Parallel()
	tests := []struct {
		name  string
		cause func(*simScene)
		want  string
	}{
		{"an UNSUPPORTED row", func(s *simScene) {
			s.commit(func(tx *orasim.Tx) error { return tx.Unsupported("APP.T") })
		}, "UNSUPPORTED"},
		{"an update without its key", func(s *simScene) {
			s.must(s.db.SetLogging("APP.T", orasim.Minimal))
			s.commit(func(tx *orasim.Tx) error { _, err := tx.Update("APP.T", orasim.Values{"V": "y"}, nil); return err })
		}, "lacks its key column ID; run ALTER TABLE APP.T ADD SUPPLEMENTAL LOG DATA (ALL) COLUMNS"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			s := newSimScene(t)
			s.Tables = "APP.T, APP.OTHER"
			s.start(t, s.db)
			s.awaitStatus("APP.T")
			s.insert("APP.T", 1)
			tt.cause(s)
			s.insert("APP.OTHER", 1)
			s.awaitStatus(tt.want)
			s.awaitCopy("OTHER")
		})
	}
}

func TestTheSourceEndsRatherThanSkipRedo(t *testing.T) {
	t.Parallel()
	loseLog := func(stillListed bool) func(*simScene) {
		return func(s *simScene) {
			s.db.SwitchLog()
			s.insert("APP.T", 1)
			lost := s.db.SwitchLog()
			for range 4 {
				s.db.SwitchLog()
			}
			s.insert("APP.T", 2)
			s.must(nil, s.db.DeleteArchivedLog(lost, stillListed))
		}
	}
	tests := []struct {
		name  string
		cause func(*simScene)
		want  string
	}{
		{"a log in the middle is gone", loseLog(false), "redo log 2 of thread 1 is missing"},
		{"it is gone, but still listed", loseLog(true), "redo log 2 of thread 1 is missing"},
		{"another incarnation", func(s *simScene) { s.db.ResetLogs() }, "the checkpoint belongs to DBID"},
		{"another database", func(s *simScene) { s.db.ChangeDBID() }, "the checkpoint belongs to DBID"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			t.Parallel()
			s := newSimScene(t)
			stop := s.start(t, s.db)
			s.awaitCopy()
			stop()
			tt.cause(s)
			ctx, cancel := context.WithTimeout(t.Context(), simPatience)
			defer cancel()
			if err := s.run(ctx, s.db, simLog(t)); err == nil || !strings.Contains(err.Error(), tt.want) {
				t.Errorf("the pipeline ended with %v, want %q", err, tt.want)
			}
		})
	}
}

func TestAStandbyTakesOver(t *testing.T) {
	t.Parallel()
	s := newSimScene(t)
	stopFirst := s.start(t, s.db)
	s.awaitCopy()
	s.start(t, s.db)
	for id := range 20 {
		s.insert("APP.T", id)
	}
	s.awaitCopy()
	stopFirst()
	for id := range 20 {
		s.insert("APP.OTHER", id)
	}
	s.awaitCopy()
	s.checkSequence()
}

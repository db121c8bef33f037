package testcontainers

import (
	"testing"

	"github.com/redoline/redoline/internal/kafka"
	"github.com/redoline/redoline/ops/pipeline"
	"github.com/redoline/redoline/source/oracle/orasim"
)

func (s *simScene) loadDirectly(id string) *orasim.Tx {
	tx := s.db.Begin()
	s.must(nil, tx.DirectLoad("APP.T", orasim.Values{"ID": id, "V": "loaded"}))
	return tx
}

func (s *simScene) snapshotsBegun() map[string]int {
	history, err := kafka.At(s.ops.Brokers).History(s.Context(), s.Prefix)
	s.must(nil, err)
	begun := map[string]int{}
	for _, d := range history {
		if d.BeginsSnapshot() {
			begun[d.Name.Table]++
		}
	}
	return begun
}

func TestRowsOfANoLoggingLoadAreReadFromTheTable(t *testing.T) {
	t.Parallel()
	s := newSimScene(t)
	s.must(nil, s.db.ShowNoLogging("APP.T"))
	s.must(nil, s.db.Exec("APP", "create tablespace aside"))
	s.must(nil, s.db.Exec("APP", "alter table other move tablespace aside"))
	s.tune = func(p *pipeline.Pipeline) { p.Source.DriftCheck = 1 }
	s.start(t, s.db)
	s.awaitSynced()

	load := s.loadDirectly("1")
	for id := range 5 { // the source looks again and again, while the load has not committed
		s.insert("APP.OTHER", id)
		s.awaitSynced()
	}
	s.must(nil, load.Commit())
	s.awaitCopy()
	s.awaitSynced()
	if begun := s.snapshotsBegun(); len(begun) != 1 || begun["T"] != 1 {
		t.Errorf("the snapshots were %v, want one of T", begun)
	}
}

func TestANoLoggingLoadIsFoundAtAStartThoughTheTableIsLoggedAgain(t *testing.T) {
	t.Parallel()
	s := newSimScene(t)
	stop := s.start(t, s.db)
	s.awaitSynced()
	stop()

	s.must(nil, s.db.Exec("APP", "alter table t nologging"))
	s.must(nil, s.loadDirectly("1").Commit())
	s.must(nil, s.db.Exec("APP", "alter table t logging"))
	s.start(t, s.db)
	s.awaitCopy()
}

// SQL*Loader's UNRECOVERABLE leaves the table's own setting alone.
func TestAnUnrecoverableLoadIntoALoggedTableIsFound(t *testing.T) {
	t.Parallel()
	s := newSimScene(t)
	s.must(nil, s.db.ShowNoLogging("APP.OTHER")) // which would explain the load
	stop := s.start(t, s.db)
	s.awaitSynced()
	stop()

	s.must(nil, s.loadDirectly("1").Commit())
	s.start(t, s.db)
	s.awaitCopy()
}

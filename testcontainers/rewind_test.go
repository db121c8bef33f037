package testcontainers

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/ops/control"
	"github.com/redoline/redoline/ops/pipeline"
	"github.com/redoline/redoline/ops/replica"
	"github.com/redoline/redoline/ops/status"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/oracle/logminer"
	"github.com/redoline/redoline/source/oracle/orasim"
)

// update changes a row of APP.T.
func (s *simScene) update(id string, set orasim.Values) {
	s.Helper()
	s.commit(func(tx *orasim.Tx) error { _, err := tx.Update("APP.T", set, orasim.Values{"ID": id}); return err })
}

// snapshots returns the tables of which one has begun.
func (s *simScene) snapshots() (names string) {
	for _, e := range s.history() {
		if e.BeginsSnapshot() {
			names += " " + e.Name.Table
		}
	}
	return strings.TrimSpace(names)
}

func TestARewindCrossesDDLAndRepeatsNone(t *testing.T) {
	t.Parallel()
	s := newSimScene(t)
	defer s.checkNoEvidence(s.ops.Brokers)
	s.start(t, s.db)
	s.awaitSynced()
	from := s.db.SCN()
	s.insert("APP.T", 1) // of an earlier table of that name
	s.must(s.db.DropTable("APP.T", true))
	s.create("APP.T", orasim.AllColumns)
	s.insert("APP.T", 2) // from before the TRUNCATE
	s.must(s.db.Truncate("APP.T"))
	s.insert("APP.T", 3)
	s.insert("APP.T", 4)
	s.update("3", orasim.Values{"V": "y"})
	s.must(s.db.AddColumn("APP.T", orasim.Column{Name: "W", Type: orasim.AnyNumber, Default: "5"}))
	s.must(s.db.RenameColumn("APP.T", "V", "TEXT"))
	s.update("4", orasim.Values{"W": "6"})
	s.insert("APP.OTHER", 1)
	s.awaitSynced()
	s.awaitCopy()
	events := len(s.history())

	s.byHand("DELETE FROM app_t")
	if r := s.order(control.Order{Action: event.ActionRewind, SCN: from, Tables: []string{"T"}}); !r.Answered || r.Refused != "" {
		t.Fatalf("the source answered %+v", r)
	}
	s.awaitSynced()
	s.awaitCopy()
	if n, other := s.count("T", schema.Insert), s.count("OTHER", schema.Insert); n != 4+2 || other != 1 || len(s.history()) != events {
		t.Errorf("T has %d inserts and OTHER %d, and there are %d DDL events; want 6, 1 and %d", n, other, len(s.history()), events)
	}
}

// The last DDL makes LogMiner give the old rows' columns by position.
func TestARewindAfterARedefinitionReadsTheNewLayout(t *testing.T) {
	t.Parallel()
	s := newSimScene(t)
	defer s.checkNoEvidence(s.ops.Brokers)
	s.Tables = "APP.T"
	s.must(s.db.AddColumn("APP.T", orasim.Column{Name: "W", Type: orasim.Varchar2(4000)}))
	s.start(t, s.db)
	s.awaitSynced()
	s.must(s.db.Redefine("APP.T", orasim.Redefinition{Interim: "INTERIM", Spec: orasim.Spec{
		Columns: []orasim.Column{
			{Name: "ID", Type: orasim.AnyNumber}, {Name: "W", Type: orasim.Varchar2(4000)}, {Name: "V", Type: orasim.Varchar2(4000)},
		},
		Keys: []orasim.Key{{Columns: []string{"ID"}}}, Logging: orasim.AllColumns,
	}}))
	s.insert("APP.T", 9) // which shows the new object
	s.awaitSynced()
	from := s.db.SCN()
	s.insert("APP.T", 1)
	s.update("1", orasim.Values{"V": "v", "W": "w"})
	s.awaitSynced()
	s.must(s.db.AddColumn("APP.T", orasim.Column{Name: "X", Type: orasim.AnyNumber}))
	s.awaitSynced()
	snapshots := s.snapshots()

	s.order(control.Order{Action: event.ActionRewind, SCN: from, All: true})
	s.awaitSynced()
	table := slices.DeleteFunc(s.tables(), func(t orasim.Table) bool { return t.Name != "T" })
	simAwait(t, func() error { return replica.CompareInAnyOrder(t.Context(), s.Target, table) })
	if n := s.count("T", schema.Insert); n != 2 || s.snapshots() != snapshots {
		t.Errorf("T has %d inserts, and snapshots of %q; want 2 and %q", n, s.snapshots(), snapshots)
	}
}

func TestARewindReadsOnlyNewTablesByDefault(t *testing.T) {
	t.Parallel()
	s := newSimScene(t)
	defer s.checkNoEvidence(s.ops.Brokers)
	s.Tables, s.SkipSnapshot = "APP.OTHER", true
	stop := s.start(t, s.db)
	s.awaitSynced()
	s.fill("APP.T", 3)
	s.fill("APP.OTHER", 3)
	s.awaitSynced()
	stop()

	s.Tables = "APP.*"
	s.order(control.Order{Action: event.ActionRewind, New: true})
	s.insert("APP.T", 4)
	s.start(t, s.db)
	s.awaitSynced()
	s.awaitCopy()
	if n, other := s.count("T", schema.Insert), s.count("OTHER", schema.Insert); n != 4 || other != 3 || s.snapshots() != "" {
		t.Errorf("T has %d inserts and OTHER %d, with snapshots of %q; want 4, 3 and none", n, other, s.snapshots())
	}
}

func TestWhatCannotBeReadAgainIsResynced(t *testing.T) {
	t.Parallel()
	s := newSimScene(t)
	defer s.checkNoEvidence(s.ops.Brokers)
	stop := s.start(t, s.db)
	s.awaitSynced()
	from := s.db.SCN()
	s.fill("APP.T", 3)
	s.fill("APP.OTHER", 3)
	s.must(s.db.DropKey("APP.T", orasim.Key{Columns: []string{"ID"}}))
	s.awaitSynced()
	_, err := control.SendOrder(t.Context(), s.ops, control.Order{Action: event.ActionRewind, Tables: []string{"T"}})
	if !errors.Is(err, status.ErrRequest) || !strings.Contains(err.Error(), "snapshot") {
		t.Errorf("rewinding a table without a key: %v", err)
	}
	if r := s.order(control.Order{Action: event.ActionRewind, SCN: 1, All: true}); r.Refused == "" {
		t.Error("a rewind to before the oldest log was not refused")
	}
	s.order(control.Order{Action: event.ActionRewind, SCN: from, All: true})
	s.awaitSynced()
	if got := s.snapshots(); got != "T" {
		t.Errorf("after a rewind there are snapshots of %q, want T", got)
	}

	stop()
	s.order(control.Order{Action: event.ActionRewind, SCN: from, Tables: []string{"OTHER"}})
	s.order(control.Order{Action: event.ActionCancel})
	s.start(t, s.db)
	s.awaitSynced()
	s.awaitCopy()
	if got := s.snapshots(); got != "T OTHER" {
		t.Errorf("after a cancelled one there are snapshots of %q, want T OTHER", got)
	}
}

func TestACutOverAtAnSCN(t *testing.T) {
	t.Parallel()
	s := newSimScene(t)
	defer s.checkNoEvidence(s.ops.Brokers)
	s.insert("APP.T", 1)
	s.insert("APP.OTHER", 1)
	s.byHand(`CREATE TABLE app_t (id PRIMARY KEY, v TEXT); INSERT INTO app_t VALUES (1, 'x');
		CREATE TABLE app_other (id PRIMARY KEY, v TEXT); INSERT INTO app_other VALUES (1, 'x')`)
	straddling := s.db.Begin()
	s.must(nil, straddling.Insert("APP.T", orasim.Values{"ID": "2"}))
	cut := source.SCN(s.db.SCN())
	s.must(nil, straddling.Commit())
	s.insert("APP.OTHER", 2)
	s.must(s.db.Truncate("APP.OTHER"))
	s.insert("APP.OTHER", 3)
	s.create("APP.LATER", orasim.AllColumns)
	s.insert("APP.LATER", 1)

	s.SkipSnapshot, s.tune = true, func(p *pipeline.Pipeline) { p.Reader.(*logminer.Live).Start = cut }
	s.start(t, s.db)
	s.awaitSynced()
	s.awaitCopy()
	if n := s.count("T", schema.Insert); n != 1 || s.snapshots() != "OTHER" {
		t.Errorf("T has %d inserts, with snapshots of %q; want 1, and OTHER for its DDL", n, s.snapshots())
	}
}

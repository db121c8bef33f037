package upgrade

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/redoline/redoline/source/oracle/orasim"
)

const (
	deferredColumns  = "id NUMBER(9), note VARCHAR2(9), PRIMARY KEY (id) DEFERRABLE INITIALLY DEFERRED"
	immediateColumns = "id NUMBER(9) PRIMARY KEY, note VARCHAR2(9)"
)

// startSeats starts a release on the tables SEATS and OUTBOX.
func startSeats(t *testing.T, with programs, seatsColumns string) (*pipeline, *oracleDatabase) {
	db := newOracle(t, orasim.Options{})
	p := newEmbeddedPipeline(t, with, db, sqliteTarget(t))
	must(t, db.createTable("SEATS", seatsColumns))
	must(t, db.createTable("OUTBOX", immediateColumns))
	p.start()
	p.settle()
	return p, db
}

func insertNote(t *testing.T, tx *orasim.Tx, table, note string) {
	must(t, tx.Insert(owner+"."+table, orasim.Values{"ID": "1", "NOTE": note}))
}

func fillSeats(t *testing.T, db *oracleDatabase) {
	tx := db.Begin()
	insertNote(t, tx, "SEATS", "stays")
	must(t, tx.Commit())
}

// visit has a row come and go in each table. In SEATS, another holds its key meanwhile.
func visit(t *testing.T, db *oracleDatabase) {
	tx := db.Begin()
	tx.DeferKeys()
	for _, table := range []string{"SEATS", "OUTBOX"} {
		insertNote(t, tx, table, "leaves")
		_, err := tx.Delete(owner+"."+table, orasim.Values{"NOTE": "leaves"})
		must(t, err)
	}
	must(t, tx.Commit())
}

// checkVisit wants the visit published for the immediate key only.
func (p *pipeline) checkVisit() {
	p.t.Helper()
	for table, want := range map[string][]string{"SEATS": {"c"}, "OUTBOX": {"c", "d"}} {
		records, err := p.readTopics(owner + "." + table)
		must(p.t, err)
		must(p.t, p.checkSnapshots(records))
		var got []string
		for _, r := range records {
			if r.ddl == nil {
				got = append(got, r.Op)
			}
		}
		if !slices.Equal(got, want) {
			p.t.Errorf("%s has the changes %v, want %v", table, got, want)
		}
	}
	must(p.t, p.shop.db.compare(p.t.Context(), p.targets[0]))
}

func TestLogMinerKnowsADeferrableKeyInTheBacklog(t *testing.T) {
	forEachRelease(t, func(t *testing.T, with programs) {
		p, db := startSeats(t, with, deferredColumns)
		fillSeats(t, db)
		p.settle()

		p.stopRelease((*process).stop)
		visit(t, db)
		p.startSource()
		p.settle()
		p.checkVisit()
	})
}

func TestAReplayKnowsADeferrableKey(t *testing.T) {
	forEachRelease(t, func(t *testing.T, with programs) {
		r := newReplay(t, with)
		must(t, r.db.createTable("SEATS", deferredColumns))
		must(t, r.db.createTable("OUTBOX", immediateColumns))
		r.visitAcrossTheUpgrade()
	})
}

func TestAReplayKnowsADeferrableKeyOfItsScript(t *testing.T) {
	forEachRelease(t, func(t *testing.T, with programs) {
		r := newReplay(t, with)
		must(t, r.db.createTable("SEATS", deferredColumns))
		must(t, r.db.createTable("OUTBOX", immediateColumns))
		script := filepath.Join(t.TempDir(), "schema.sql")
		text := "CREATE TABLE app.seats (" + deferredColumns + ");\nCREATE TABLE app.outbox (" + immediateColumns + ");\n"
		must(t, os.WriteFile(script, []byte(text), 0o600))
		r.settings["REPLAY_SCHEMA"] = script
		r.visitAcrossTheUpgrade()
	})
}

func (r replay) visitAcrossTheUpgrade() {
	fillSeats(r.t, r.db)
	r.runToEnd(0)
	r.program = r.present
	visit(r.t, r.db)
	r.runToEnd(0)
	r.openDataFolder()
	r.checkVisit()
}

func TestLogMinerResyncsATableWhoseDeferrableKeyWasReplacedInTheBacklog(t *testing.T) {
	forEachRelease(t, func(t *testing.T, with programs) {
		p, db := startSeats(t, with, "id NUMBER(9), note VARCHAR2(9), CONSTRAINT pk PRIMARY KEY (id) DEFERRABLE INITIALLY DEFERRED")
		fillSeats(t, db)
		p.settle()

		p.stopRelease((*process).stop)
		visit(t, db)
		p.shop.exec("ALTER TABLE seats DROP CONSTRAINT pk")
		p.shop.exec("ALTER TABLE seats ADD CONSTRAINT pk PRIMARY KEY (id)")
		p.startSource()
		p.checkResyncOfSeats()
	})
}

func (p *pipeline) checkResyncOfSeats() {
	p.t.Helper()
	p.settle()
	p.settle() // the re-sync begins only after the backlog
	must(p.t, p.shop.db.compare(p.t.Context(), p.targets[0]))
	others, err := p.readTopics(owner + ".OUTBOX")
	must(p.t, err)
	p.expected.resynced = []string{"SEATS"}
	must(p.t, p.checkSnapshots(others))
}

// The release published the row that stays first. It now waits until the visitor has left its key.
func TestLogMinerResyncsATableThatTheReleaseCutInAnotherOrder(t *testing.T) {
	forEachRelease(t, func(t *testing.T, with programs) {
		p, db := startSeats(t, with, "filler VARCHAR2(4000), "+deferredColumns)

		tx := db.Begin()
		tx.DeferKeys()
		insertNote(t, tx, "SEATS", "stays")
		for i := range wideRows {
			must(t, tx.Insert(owner+".SEATS", orasim.Values{"ID": strconv.Itoa(i + 2), "FILLER": wide["FILLER"]}))
		}
		insertNote(t, tx, "SEATS", "leaves")
		_, err := tx.Delete(owner+".SEATS", orasim.Values{"NOTE": "leaves"})
		must(t, err)
		insertNote(t, tx, "OUTBOX", stall)
		must(t, tx.Commit())
		p.awaitPartialCheckpoint()

		p.stopRelease((*process).stop)
		p.startSource()
		p.checkResyncOfSeats()
	})
}

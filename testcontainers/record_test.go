package testcontainers

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/internal/embedded"
	"github.com/redoline/redoline/internal/kafka"
	"github.com/redoline/redoline/ops/pipeline"
	"github.com/redoline/redoline/ops/replica"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/oracle/logminer"
	"github.com/redoline/redoline/source/oracle/orasim"
	"github.com/redoline/redoline/source/oracle/recording"
	"github.com/redoline/redoline/source/oracle/sqlscript"
)

func recordOK(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func recordFrom(t *testing.T, db *orasim.DB, pdb string, r *logminer.Recording, files recording.Files) (*logminer.Replay, error) {
	tables, err := filter.ParseTables("APP.*")
	recordOK(t, err)
	r.Rules = r.Rules.With(tables)
	live := &logminer.Live{Connector: db, PDB: pdb, Tables: tables, SpillDir: t.TempDir(), MemoryBytes: 64 << 10, Log: simLog(t)}
	return files.Save(t.Context(), live, r)
}

// replayInto records a range of the run, replays it into a target, and compares that with the model.
func (r *simRun) replayInto(target string, rec *logminer.Recording, want []orasim.Table) {
	r.Helper()
	replay, err := recordFrom(r.T, r.db, r.PDB, rec, recording.At(filepath.Join(r.TempDir(), "redo.csv")))
	recordOK(r.T, err)
	stops, err := recording.Rehearse(r.Context(), source.Config{Prefix: "p", Tables: replay.Tables}, *replay)
	if err != nil || stops != nil {
		r.Fatalf("a rehearsal gives error %v, and stops %q", err, stops)
	}
	replay.Log = simLog(r.T)
	setup := simSetup{Dir: r.TempDir(), Target: target, Tables: r.Tables, Prefix: "again", SkipSnapshot: true}
	setup.tune = func(p *pipeline.Pipeline) { p.Reader, p.Source.Scanner = replay, nil }
	recordOK(r.T, setup.run(r.Context(), nil, replay.Log))
	recordOK(r.T, replica.Compare(r.Context(), target, want))
}

func (r *simRun) hurry(steps int) {
	r.Helper()
	for range steps {
		recordOK(r.T, r.load.Step())
	}
}

func recordedRun(t *testing.T, seed int64) *simRun {
	o := orasim.Options{Seed: seed, Threads: 1 + int(seed+1)/2%2}
	return newSimRunOf(t, o, "sqlite")
}

func TestARecordingOfAWholeWorkloadReplaysToTheModel(t *testing.T) {
	t.Parallel()
	for _, seed := range simSeeds(t, 1) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			r := recordedRun(t, seed)
			r.hurry(600)
			to, want := source.SCN(r.db.SCN()), r.tables()
			r.hurry(200) // so the range ends in open transactions, and is mined after later DDL
			r.replayInto(r.Target, &logminer.Recording{From: logminer.Earliest, To: to}, want)
		})
	}
}

func TestARecordingTakesATargetOnFromWhereAPipelineLeftIt(t *testing.T) {
	t.Parallel()
	for _, seed := range simSeeds(t, 1) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			r := recordedRun(t, seed)
			stop := r.start(t, r.db)
			r.awaitEqual()
			r.hurry(400)
			rec := &logminer.Recording{From: source.SCN(r.db.SCN())} // with transactions open
			simAwait(t, func() error { return replica.Compare(t.Context(), r.Target, r.tables()) })
			servers, err := embedded.Open(t.Context(), embedded.Options{Dir: r.Dir, Broker: true})
			recordOK(t, err)
			defer servers.Close()
			cluster := kafka.At(servers.Brokers)
			simAwait(t, func() (err error) {
				rec.Checkpoint, err = cluster.LastCheckpoint(t.Context(), r.Prefix)
				if err == nil && rec.Checkpoint.Through < int64(rec.From) {
					err = fmt.Errorf("the source is at SCN %d", rec.Checkpoint.Through)
				}
				return err
			})
			rec.History, err = cluster.History(t.Context(), r.Prefix)
			recordOK(t, err)
			stop()

			target, err := replica.Open(r.Target)
			recordOK(t, err)
			_, err = target.Exec(`DROP TABLE _redoline_tables; DROP TABLE _redoline_offsets`)
			recordOK(t, err)
			recordOK(t, target.Close())
			r.hurry(400)
			r.replayInto(r.Target, rec, r.tables())
		})
	}
}

// A studio is a database with the tables APP.T and OTHER.T, and a folder for recordings.
type studio struct {
	*testing.T
	db    *orasim.DB
	files recording.Files
}

func newStudio(t *testing.T, o orasim.Options) *studio {
	s := &studio{t, orasim.New(o), recording.At(filepath.Join(t.TempDir(), "redo.csv"))}
	for _, name := range []string{"APP.T", "OTHER.T"} {
		_, err := s.db.CreateTable(name, orasim.Spec{
			Columns: []orasim.Column{{Name: "ID", Type: orasim.Integer}, {Name: "V", Type: orasim.Varchar2(20)}},
			Keys:    []orasim.Key{{Columns: []string{"ID"}}},
		})
		recordOK(t, err)
	}
	return s
}

// exec returns the SCN after the statements.
func (s *studio) exec(statements ...string) source.SCN {
	s.Helper()
	for _, text := range statements {
		recordOK(s.T, s.db.Exec("APP", text))
	}
	return source.SCN(s.db.SCN())
}

func (s *studio) read(path string) string {
	text, err := os.ReadFile(path)
	recordOK(s.T, err)
	return string(text)
}

func (s *studio) refuses(r *logminer.Recording, parts ...string) {
	s.Helper()
	before, _ := os.ReadDir(filepath.Dir(s.files.CSV))
	_, err := recordFrom(s.T, s.db, "", r, s.files)
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			s.Errorf("got error %v, want one with %q", err, part)
		}
	}
	if after, _ := os.ReadDir(filepath.Dir(s.files.CSV)); len(after) != len(before) {
		s.Errorf("a refusal has left the files %v", after)
	}
}

func TestARecordingHoldsJustTheRangeOfTheCapturedTables(t *testing.T) {
	t.Parallel()
	s := newStudio(t, orasim.Options{})
	from := s.exec(`INSERT INTO t (id, v) VALUES (1, 'too early')`)
	to := s.exec(`INSERT INTO t (id, v) VALUES (2, 'wanted')`, `INSERT INTO other.t (id, v) VALUES (3, 'foreign')`,
		`ALTER TABLE other.t ADD foreign_too DATE`, `CREATE USER scott IDENTIFIED BY hunter2`)
	s.exec(`INSERT INTO t (id, v) VALUES (4, 'too late')`)
	rules, _, err := filter.Parse(filter.Source, "rules", "DDL INCLUDE MAPPED INCLUDE OTHER")
	recordOK(t, err)
	_, err = recordFrom(t, s.db, "", &logminer.Recording{From: from, To: to, Rules: rules}, s.files)
	recordOK(t, err)

	csv := s.read(s.files.CSV)
	for part, want := range map[string]bool{"wanted": true, "IDENTIFIED BY ***": true, "hunter2": false, "too ": false, "foreign": false} {
		if strings.Contains(csv, part) != want {
			t.Errorf("has %q = %v, in\n%s", part, !want, csv)
		}
	}
	for _, path := range []string{s.files.CSV, s.files.Schema} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("%s is %v, error %v", path, info, err)
		}
	}
	s.refuses(&logminer.Recording{From: to}, "exists, and is never overwritten")
	if s.read(s.files.CSV) != csv {
		t.Error("a second recording has changed the first")
	}
}

func TestARecordingIsRefusedRatherThanWrong(t *testing.T) {
	t.Parallel()
	s := newStudio(t, orasim.Options{})
	from := s.exec()
	to := s.exec(`INSERT INTO t (id, v) VALUES (1, 'a')`)
	altered := s.exec(`ALTER TABLE t DROP COLUMN v`)
	s.refuses(&logminer.Recording{From: from, To: to}, "DDL has changed them since: APP.T (ALTER at SCN", "--schema")
	s.refuses(&logminer.Recording{From: altered, To: altered + 1e9}, "the database is at SCN")

	lost := s.db.SwitchLog()
	for range 5 {
		s.exec(`DELETE FROM t`, `INSERT INTO t (id) VALUES (1)`)
		s.db.SwitchLog()
	}
	recordOK(t, s.db.DeleteArchivedLog(lost+1, true))
	s.refuses(&logminer.Recording{From: altered}, fmt.Sprintf("redo log %d of thread 1 is missing", lost+1))

	rec := &logminer.Recording{}
	if _, err := recordFrom(t, s.db, "", rec, s.files); err != nil || rec.Transactions != 2 {
		t.Errorf("by default it saved %d transactions, with error %v; want the 2 of the last two logs", rec.Transactions, err)
	}
}

func TestARecordingNeedsNoDatabaseToBeRead(t *testing.T) {
	t.Parallel()
	s := newStudio(t, orasim.Options{Charset: "WE8MSWIN1252"})
	from := s.exec()
	s.exec(`INSERT INTO t (id, v) VALUES (1, 'café €')`, `ALTER TABLE t ADD w DATE`, `INSERT INTO t (id, v) VALUES (2, '"NOTE"')`,
		`ALTER TABLE t RENAME COLUMN v TO note`, `ALTER TABLE t RENAME TO u`)
	script := filepath.Join(t.TempDir(), "before.sql")
	recordOK(t, os.WriteFile(script, []byte(`CREATE TABLE t (id INTEGER PRIMARY KEY, v VARCHAR2(20 CHAR));`), 0o600))
	tables, err := sqlscript.Tables(script, "APP")
	recordOK(t, err)
	r := &simRun{T: t, simSetup: simSetup{Tables: "APP.*"}, db: s.db}
	r.replayInto(simTarget(t, "sqlite"), &logminer.Recording{From: from, Tables: tables}, r.tables())
}

package selftest

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/internal/oracle"
	"github.com/redoline/redoline/internal/retry"
	"github.com/redoline/redoline/source/oracle/orasim"
)

// patience only ends a test that has gone wrong.
const patience = 2 * time.Minute

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v, want one with %q", err, part)
		}
	}
}

// A stage is a simulated container database, whose user SCRATCH writes in its own empty schema.
type stage struct {
	*testing.T
	db     *orasim.DB
	oracle *Oracle
	config Config
}

func newStage(t *testing.T) *stage {
	t.Parallel()
	s := &stage{T: t, db: orasim.New(orasim.Options{Seed: 1, CDB: true})}
	s.exec("CREATE USER scratch IDENTIFIED BY secret")
	s.oracle = &Oracle{Source: s.db, PDB: orasim.FirstPDB, User: orasim.SessionUser, Writer: s.db.Login("SCRATCH"), Schema: "scratch"}
	s.config = Config{Database: s.oracle, Patience: patience, Output: t.TempDir(), Out: t.Output()}
	return s
}

func (s *stage) exec(statements ...string) {
	s.Helper()
	for _, statement := range statements {
		must(s.T, s.db.Exec("SYSTEM", statement))
	}
}

func (s *stage) withhold(rights ...string) { s.db.Prepare(orasim.Setup{Withheld: rights}) }

func (s *stage) run(only ...string) ([]Result, error) {
	s.config.Only = only
	return Run(s.Context(), s.config)
}

// wantNothingLeft looks at the schema and its recycle bin.
func (s *stage) wantNothingLeft() {
	s.Helper()
	session, err := oracle.Open(s.Context(), s.db, orasim.FirstPDB)
	must(s.T, err)
	defer session.Close()
	for _, view := range []string{"DBA_OBJECTS", "DBA_RECYCLEBIN"} {
		if left, err := session.All("SELECT OBJECT_NAME FROM " + view + " WHERE OWNER = 'SCRATCH'"); err != nil || len(left) > 0 {
			s.Errorf("%s has %v; error %v", view, left, err)
		}
	}
}

func TestWhatIsNotReadyIsRefusedAndLeftAlone(t *testing.T) {
	const inPDB = "ALTER SESSION SET CONTAINER = \"PDB1\";\n"
	tests := []struct {
		name    string
		prepare func(*stage)
		want    string
	}{
		{"a table", func(s *stage) { s.exec("CREATE TABLE scratch.mine (id NUMBER)") },
			"not empty, and has been left alone: it holds TABLE MINE"},
		{"a dropped table", func(s *stage) { s.exec("CREATE TABLE scratch.mine (id NUMBER)", "DROP TABLE scratch.mine") },
			"the dropped table MINE"},
		{"another run's table", func(s *stage) { s.exec("CREATE TABLE scratch.rl_abcdef_01_t (id NUMBER)") }, "RL_ABCDEF_01_T"},
		{"Oracle's own schema", func(s *stage) { s.oracle.Schema = "SYS" }, "SYS is Oracle's own"},
		{"no such schema", func(s *stage) { s.oracle.Schema = "other" }, inPDB + "CREATE USER OTHER IDENTIFIED BY"},
		{"a wildcard", func(s *stage) { s.oracle.Schema = "*" }, "must be a letter"},
		{"another container", func(s *stage) { s.oracle.Writer = s.db.PDB(orasim.SecondPDB).Login("SCRATCH") },
			"leads to another database"},
		{"an owner that may not create", func(s *stage) { s.withhold("CREATE TABLE", "CREATE ANY TABLE") },
			inPDB + "GRANT CREATE TABLE TO SCRATCH;"},
		{"a source that may not mine", func(s *stage) { s.withhold("LOGMINING") }, "GRANT LOGMINING TO REDOLINE CONTAINER = ALL;"},
		{"a source that may not write", func(s *stage) {
			s.oracle.Writer = nil
			s.withhold("CREATE ANY TABLE", "INSERT ANY TABLE")
		}, inPDB + `GRANT CREATE ANY TABLE, INSERT ANY TABLE TO "REDOLINE";`},
		{"a pipeline's schema", func(s *stage) { s.config.Captured, _ = filter.ParseTables("*.*") }, "a running pipeline would replicate"},
		{"a pipeline's outbound server", func(s *stage) {
			s.db.CreateOutbound("OUT", "APP", "SCRATCH")
			s.oracle.XStream = &XStream{Server: "OUT"}
		}, "OUT does not send the schema SCRATCH alone"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			s := newStage(t)
			tt.prepare(s)
			before := s.db.DDL()
			results, err := s.run()
			wantError(t, err, tt.want)
			if !errors.Is(err, ErrRefused) || len(results) > 0 || !slices.Equal(s.db.DDL(), before) {
				t.Errorf("error %v, results %v, and the DDL %q", err, results, s.db.DDL()[len(before):])
			}
		})
	}
}

func TestAnUnknownScenarioIsRefusedWithTheKnownOnes(t *testing.T) {
	_, err := newStage(t).run("savepoint")
	wantError(t, err, `no scenario "savepoint"`, "savepoints")
}

func TestWhatCannotBePlayedIsSkippedAndProvesNothing(t *testing.T) {
	s := newStage(t)
	s.db.Prepare(orasim.Setup{
		Banner:   "Oracle Database 12c Enterprise Edition Release 12.1.0.2.0 - 64bit Production",
		Withheld: []string{"ALTER SYSTEM", "CREATE CLUSTER"},
	})
	reasons := map[string]string{
		"json": "Oracle 21 or later", "vector": "Oracle 23 or later", "log-switches": "GRANT ALTER SYSTEM",
		"truncate-cluster": "GRANT CREATE CLUSTER", "partitions": "a licence of its own",
	}
	results, err := s.run("json", "vector", "log-switches", "truncate-cluster", "partitions")
	wantError(t, err, "nothing is proved")
	for _, r := range results {
		if r.Outcome != Skipped || !strings.Contains(r.Detail, reasons[r.Scenario]) {
			t.Errorf("got %v, want it skipped for %q", r, reasons[r.Scenario])
		}
	}
	if len(results) != len(reasons) {
		t.Errorf("got %d results, want %d", len(results), len(reasons))
	}
	s.wantNothingLeft()
}

func TestPartitionsArePlayedWhereTheyAreInUse(t *testing.T) {
	s := newStage(t)
	s.db.Prepare(orasim.Setup{Banner: "Oracle Database 19c Enterprise Edition Release 19.0.0.0.0 - Production"})
	s.exec("CREATE TABLE app.sales (id NUMBER) " + byRange)
	_, err := s.run("partitions")
	must(t, err)
}

func TestTheSourcesLoginMayWriteToo(t *testing.T) {
	s := newStage(t)
	s.oracle.Writer = nil
	_, err := s.run("rename", "drop-table")
	must(t, err)
	s.wantNothingLeft()
}

func TestAnInterruptedRunLeavesNothing(t *testing.T) {
	s := newStage(t)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	go func() {
		defer interrupt()
		for hasRows := false; !hasRows && retry.Sleep(ctx, time.Millisecond) == nil; {
			hasRows = slices.ContainsFunc(s.db.Tables(), func(t orasim.Table) bool { return len(t.Rows) > 1 })
		}
	}()
	s.config.Only = []string{"interleaved-sessions", "restart"} // each has transactions open by then
	results, err := Run(ctx, s.config)
	wantError(t, err, "interrupted")
	if saved, _ := os.ReadDir(s.config.Output); count(results, Failed) > 0 || len(saved) > 0 {
		t.Errorf("an interruption counts as a failure: %v, %v", results, saved)
	}
	s.wantNothingLeft()
}

// onWrite calls a function at each write.
type onWrite func()

func (f onWrite) Write(p []byte) (int, error) {
	f()
	return len(p), nil
}

func TestASourceThatDoesNotKeepUpEndsTheRunEarly(t *testing.T) {
	s := newStage(t)
	s.config.Patience = time.Second
	s.config.Out = onWrite(func() { s.db.SetStandby(true) }) // the first line comes after the checks
	results, err := s.run("changes", "savepoints", "restart")
	wantError(t, err, "2 scenarios failed")
	if len(results) != 3 || !strings.Contains(results[0].Detail, "has not caught up") || results[2].Outcome != Skipped {
		t.Errorf("got %v", results)
	}
	s.wantNothingLeft()
}

func TestARecordingKeepsOnlyItsScenariosRows(t *testing.T) {
	table := func(text string) (rows [][]string) {
		for line := range strings.Lines(text) {
			rows = append(rows, strings.Split(strings.TrimSpace(line), "|"))
		}
		return rows
	}
	got := ownRows(table(`XID|USERNAME|OPERATION_CODE|SEG_OWNER|TABLE_NAME|SQL_REDO
		a|ALICE|5|S|RL_1_T|CREATE TABLE RL_1_t
		a|ALICE|7|||commit
		b|ALICE|5|S|RL_1_T|GRANT SELECT ON RL_1_t TO BOB
		b|ALICE|7|||commit
		c|BOB|5|S|SALARIES_IX|DROP INDEX salaries_ix
		c|BOB|7|||commit
		d|BOB|3|TARGET|REDOLINE$OFFSETS|update
		d|BOB|7|||commit
		e|ALICE|1|HR|RL_1_T|insert
		e|ALICE|1|S|RL_1_T|insert
		e|ALICE|7|||commit`), "S", "RL_1_")
	want := table(`XID|USERNAME|OPERATION_CODE|SEG_OWNER|TABLE_NAME|SQL_REDO
		a|S|5|S|RL_1_T|CREATE TABLE RL_1_t
		a|S|7|||commit
		e|S|1|S|RL_1_T|insert
		e|S|7|||commit`)
	if !slices.EqualFunc(got, want, slices.Equal) {
		t.Errorf("got %q\nwant %q", got, want)
	}
}

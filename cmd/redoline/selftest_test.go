package main

import (
	"context"
	"database/sql/driver"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/redoline/redoline/ops/replica"
	"github.com/redoline/redoline/ops/selftest"
	"github.com/redoline/redoline/source/oracle/orasim"
)

// simulatedSelftest runs the command on a container database, with a schema SCRATCH beside one that is in use.
func simulatedSelftest(t *testing.T, db *orasim.DB, source driver.Connector, args ...string) (string, error) {
	t.Helper()
	for _, statement := range []string{
		"CREATE USER scratch IDENTIFIED BY secret", "CREATE USER c##miner IDENTIFIED BY secret",
		"CREATE TABLE app.salaries (amount NUMBER, SUPPLEMENTAL LOG DATA (ALL) COLUMNS)", "INSERT INTO app.salaries (amount) VALUES (1)",
	} {
		if err := db.Exec("SYSTEM", statement); err != nil {
			t.Fatal(err)
		}
	}
	simulator := func(p selftest.Place) (selftest.Database, error) {
		return &selftest.Oracle{Source: source, PDB: orasim.FirstPDB, User: "C##MINER", Writer: db.Login("SCRATCH"), Schema: p.Schema}, nil
	}
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	t.Setenv("REDOLINE_TABLES", "APP.*")

	var out strings.Builder
	c := selftestCommand(simulator)
	c.SilenceUsage = true
	c.SetOut(io.MultiWriter(&out, t.Output()))
	c.SetArgs(append([]string{"--schema", "scratch", "--timeout", "2m"}, args...))
	err := c.ExecuteContext(t.Context())
	if left, _ := os.ReadDir(temporary); len(left) > 0 {
		t.Errorf("it has left the temporary files %v", left)
	}
	if tables := db.Tables(); len(tables) != 1 || tables[0].Name != "SALARIES" {
		t.Errorf("it has left the tables %v", tables)
	}
	return out.String(), err
}

func TestSelftestPassesOnTheSimulator(t *testing.T) {
	faults := orasim.AllFaults()
	// The scenarios' own sessions do not try again.
	faults.DropsAtConnect, faults.DropsAtQuery, faults.DropsInFetch = false, false, false
	db := orasim.New(orasim.Options{Seed: 1, CDB: true})
	db.Prepare(orasim.Setup{Withheld: []string{"SELECT ANY TABLE", "FLASHBACK ANY TABLE"}})
	db.SetFaults(faults)
	out, err := simulatedSelftest(t, db, db.PDB(orasim.Root).Login("C##MINER"), "--output", t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	var skipped []string
	for _, m := range regexp.MustCompile(`(?m)^skipped +(\S+)`).FindAllStringSubmatch(out, -1) {
		skipped = append(skipped, m[1])
	}
	if want := []string{"time-zone-regions"}; !slices.Equal(skipped, want) {
		t.Errorf("it has skipped %v, want %v", skipped, want)
	}
	if !slices.ContainsFunc(db.DDL(), regexp.MustCompile(`^GRANT SELECT, FLASHBACK ON RL_\w+ TO "C##MINER"$`).MatchString) {
		t.Error("it has not let the source read its tables")
	}
}

func TestAPlantedFaultFailsTheSelftestWithAFileThatReproducesIt(t *testing.T) {
	db := orasim.New(orasim.Options{Seed: 1, CDB: true})
	db.Prepare(orasim.Setup{Withheld: []string{"SELECT ANY TABLE"}})
	faulty := tampered{db.PDB(orasim.Root).Login("C##MINER"), func(redo string) string {
		if strings.Contains(redo, "'one of many'") { // another schema is busy meanwhile
			for _, statement := range []string{
				"INSERT INTO app.salaries (amount) VALUES (987654321)",
				"COMMENT ON TABLE app.salaries IS 'secret'",
			} {
				if err := db.Exec("PAYROLL", statement); err != nil {
					t.Error(err)
				}
			}
		}
		return strings.NewReplacer("'back again'", "'misread'", "'twins'", "garbled").Replace(redo)
	}}
	output := t.TempDir()
	out, err := simulatedSelftest(t, db, faulty, "--only", "changes,keyless-table,savepoints", "--output", output)
	if err == nil || err.Error() != "2 scenarios failed" {
		t.Fatalf("got error %v", err)
	}
	for _, want := range []string{
		`failed +changes .*row with id "4", note is "misread", and should be "back again"`,
		`failed +keyless-table .* stopped at SCN`,
		`passed +savepoints`,
		`A replay of changes.csv reproduces the failure`, `A replay of keyless-table.csv reproduces the failure`,
	} {
		if !regexp.MustCompile(want).MatchString(out) {
			t.Errorf("the output lacks %s", want)
		}
	}

	if len(db.Tables()[0].Rows) == 1 {
		t.Error("the other schema has not been changed meanwhile")
	}
	files, _ := filepath.Glob(output + "/*/*")
	if len(files) != 9 {
		t.Fatalf("got the files %v, want four for each failure, and the summary", files)
	}
	for _, file := range files {
		if private := regexp.MustCompile(`(?i)MINER"|C##|PAYROLL|SALARIES|987654321`).FindString(readPage(t, file)); private != "" {
			t.Errorf("%s shows %s", file, private)
		}
	}
	dir := filepath.Dir(files[0])
	if summary := readPage(t, dir+"/report.txt"); !strings.Contains(summary, "Release 23.0.0.0.0") {
		t.Errorf("the summary lacks the database's version:\n%s", summary)
	}

	shell := exec.CommandContext(t.Context(), "sh", "-c", regexp.MustCompile(`REDOLINE_SOURCE=replay:changes.*`).FindString(out))
	shell.Dir = dir
	shell.Env = []string{"PATH=" + os.Getenv("PATH"), "GORACE=atexit_sleep_ms=0"}
	if said, err := shell.CombinedOutput(); err != nil {
		t.Fatalf("the printed command: %v: %s", err, said)
	}
	copied, err := replica.Open("sqlite:" + dir + "/changes.csv.db")
	if err != nil {
		t.Fatal(err)
	}
	defer copied.Close()
	var note string
	table := "scratch_" + regexp.MustCompile(`rl_\w+_t`).FindString(out)
	if err := copied.QueryRow("SELECT note FROM " + table + " WHERE id = 4").Scan(&note); err != nil || note != "misread" {
		t.Errorf("the replay gives %q, %v; want the planted fault", note, err)
	}
}

// A tampered database has its redo edited on the way out.
type tampered struct {
	driver.Connector
	edit func(redo string) string
}

func (d tampered) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := d.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return tamperedConn{conn, conn.(driver.ExecerContext), d.edit}, nil
}

type tamperedConn struct {
	driver.Conn
	driver.ExecerContext
	edit func(string) string
}

func (c tamperedConn) QueryContext(ctx context.Context, text string, args []driver.NamedValue) (driver.Rows, error) {
	rows, err := c.Conn.(driver.QueryerContext).QueryContext(ctx, text, args)
	if err != nil || !strings.Contains(text, "V$LOGMNR_CONTENTS") {
		return rows, err
	}
	return tamperedRows{rows, c.edit}, nil
}

type tamperedRows struct {
	driver.Rows
	edit func(string) string
}

func (r tamperedRows) Next(values []driver.Value) error {
	err := r.Rows.Next(values)
	for i, value := range values {
		if text, ok := value.(string); ok && err == nil {
			values[i] = r.edit(text)
		}
	}
	return err
}

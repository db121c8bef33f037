package main

import (
	"database/sql/driver"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	ora "github.com/redoline/redoline/internal/oracle"
	"github.com/redoline/redoline/ops/replica"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/oracle"
	"github.com/redoline/redoline/source/oracle/orasim"
)

func TestTheCommandThatRecordPrintsReplaysItsFiles(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	db := orasim.New(orasim.Options{})
	source.Register(oracle.LogMiner(func(string) (driver.Connector, string, error) { return db, "", nil }))
	defer source.Register(oracle.LogMiner(ora.Connector))
	must(db.Exec("APP", "CREATE TABLE t (id NUMBER PRIMARY KEY)"))
	from := db.SCN()
	must(db.Exec("APP", "INSERT INTO t (id) VALUES (7)"))

	t.Setenv("REDOLINE_SOURCE", "oracle://miner:secret@simulator/FREE")
	t.Setenv("REDOLINE_TABLES", "APP.*")
	t.Setenv("REDOLINE_DATA_DIR", t.TempDir())
	path := t.TempDir() + "/it's here.csv"
	out := printed(t, recordCommand(), "--from", fmt.Sprint(from), "-o", path)
	t.Log(out)
	lines := strings.Split(strings.TrimSpace(out), "\n")
	shell := exec.CommandContext(t.Context(), "sh", "-c", lines[len(lines)-1])
	shell.Env = []string{"PATH=" + os.Getenv("PATH"), "GORACE=atexit_sleep_ms=0"}
	if said, err := shell.CombinedOutput(); err != nil || !strings.Contains(out, "holds real data") {
		t.Fatalf("error %v: %s", err, said)
	}
	must(replica.Compare(t.Context(), "sqlite:"+path+".db", db.Tables()))
}

func TestRecordSavesHiddenColumnsOnlyIfAsked(t *testing.T) {
	db := orasim.New(orasim.Options{})
	source.Register(oracle.LogMiner(func(string) (driver.Connector, string, error) { return db, "", nil }))
	defer source.Register(oracle.LogMiner(ora.Connector))
	created := db.Exec("APP", "CREATE TABLE t (id NUMBER PRIMARY KEY, pin NUMBER)")
	from := db.SCN()
	inserted := db.Exec("APP", "INSERT INTO t (id, pin) VALUES (7, 4111)")
	rules, path := t.TempDir()+"/source.prm", t.TempDir()+"/redo.csv"
	if err := errors.Join(created, inserted, os.WriteFile(rules, []byte("TABLE app.t, COLSEXCEPT (pin);"), 0o600)); err != nil {
		t.Fatal(err)
	}
	t.Setenv("REDOLINE_SOURCE", "oracle://miner:secret@simulator/FREE")
	t.Setenv("REDOLINE_SOURCE_RULES", rules)
	t.Setenv("REDOLINE_DATA_DIR", t.TempDir())

	args := []string{"--from", fmt.Sprint(from), "-o", path}
	c := recordCommand()
	c.SetArgs(args)
	if err := c.ExecuteContext(t.Context()); err == nil || !strings.Contains(err.Error(), "--include-hidden") {
		t.Fatalf("got the error %v, want a refusal", err)
	}
	printed(t, recordCommand(), append(args, "--include-hidden")...) // which a file of the first try would fail
	if csv, err := os.ReadFile(path); err != nil || !strings.Contains(string(csv), "4111") {
		t.Errorf("the recording is %q, with the error %v", csv, err)
	}
}

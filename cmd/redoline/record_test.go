package main

import (
	"database/sql/driver"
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

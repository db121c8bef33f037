package main

import (
	"log/slog"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/ops/replica"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/oracle/logminer"
	"github.com/redoline/redoline/source/oracle/orasim"
	"github.com/redoline/redoline/source/oracle/recording"
)

func TestTheCommandThatRecordPrintsReplaysItsFiles(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	db, path := orasim.New(orasim.Options{}), t.TempDir()+"/it's here.csv"
	must(db.Exec("APP", "CREATE TABLE t (id NUMBER PRIMARY KEY)"))
	r := &logminer.Recording{From: source.SCN(db.SCN())}
	must(db.Exec("APP", "INSERT INTO t (id) VALUES (7)"))
	s := &settings{Tables: "APP.*"}
	tables, err := filter.ParseTables(s.Tables)
	must(err)
	replay, err := recording.At(path).Save(t.Context(), &logminer.Live{Connector: db, Tables: tables, Log: slog.New(slog.DiscardHandler)}, r)
	must(err)

	var out strings.Builder
	s.announceRecording(&out, r, replay)
	t.Log(out.String())
	lines := strings.Split(strings.TrimSpace(out.String()), "\n")
	shell := exec.CommandContext(t.Context(), "sh", "-c", lines[len(lines)-1])
	shell.Env = []string{"PATH=" + os.Getenv("PATH"), "GORACE=atexit_sleep_ms=0"}
	if said, err := shell.CombinedOutput(); err != nil || !strings.Contains(out.String(), "holds real data") {
		t.Fatalf("error %v: %s", err, said)
	}
	must(replica.Compare(t.Context(), "sqlite:"+path+".db", db.Tables()))
}

package testcontainers

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/redoline/redoline/ops/replica"
)

// TestPgbenchThroughDDLAndKills runs the binary's two tasks on Apache Kafka, between two PostgreSQL servers.
func TestPgbenchThroughDDLAndKills(t *testing.T) {
	t.Parallel() // it mostly waits for the killed tasks to leave their groups
	from := Postgres(t)
	_, server := RestartablePostgres(t)
	to := server + "/postgres?sslmode=disable"
	pgbench := func(args ...string) *exec.Cmd {
		return exec.CommandContext(t.Context(), filepath.Join(need(t, postgresFolder), "pgbench"), append(args, from)...)
	}
	if out, err := pgbench("--initialize", "--quiet").CombinedOutput(); err != nil {
		t.Fatalf("pgbench: %v\n%s", err, out)
	}
	recordOK(t, replica.Exec(t.Context(), from, "CREATE PUBLICATION redoline FOR ALL TABLES"))

	c := kafkaCLI(t).with(cli{"SOURCE": from, "TABLES": "public.*", "SINK": to, "INSTANCE_ID": "only", "LOG_LEVEL": "warn"})
	c["SINK_NAME"] = c["PREFIX"]
	tasks := map[string]*exec.Cmd{}
	spawn := func(name string) {
		tasks[name] = c.command(context.WithoutCancel(t.Context()), t, name)
		tasks[name].Stderr = t.Output()
		recordOK(t, tasks[name].Start())
	}
	kill := func(name string) {
		_, _ = tasks[name].Process.Kill(), tasks[name].Wait()
		if tasks[name].ProcessState.Exited() {
			t.Errorf("the %s ended before it was killed", name)
		}
	}
	for _, name := range []string{"source", "sink"} {
		spawn(name)
		t.Cleanup(func() { kill(name) })
	}
	history := func(url string) (rows int, err error) {
		db, err := replica.Open(url)
		if err == nil {
			defer db.Close()
			err = db.QueryRow("SELECT count(*) FROM pgbench_history").Scan(&rows)
		}
		return rows, err
	}
	awaitProgress := func() {
		goal, err := history(from)
		recordOK(t, err)
		simAwait(t, func() error {
			if rows, err := history(to); err != nil || rows <= goal {
				return errors.Join(err, fmt.Errorf("the target has %d of more than %d transactions", rows, goal))
			}
			return nil
		})
	}

	load := pgbench("--no-vacuum", "--client=3", "--rate=150", "--time=3600")
	load.Stderr = t.Output()
	recordOK(t, load.Start())
	for _, step := range []struct{ statement, victim string }{
		{"ALTER TABLE pgbench_accounts ADD note varchar(5) NOT NULL DEFAULT 'none'", "sink"},
		{"ALTER TABLE pgbench_history ADD at timestamptz DEFAULT now()", "source"},
		{"ALTER TABLE pgbench_accounts RENAME note TO remark", ""},
		{"ALTER TABLE pgbench_history RENAME filler TO rest", "sink"},
		{"ALTER TABLE pgbench_tellers ALTER tbalance TYPE bigint", "source"},
		{"ALTER TABLE pgbench_accounts ALTER remark TYPE text", ""},
		{"ALTER TABLE pgbench_branches ALTER filler TYPE uuid USING md5(bid::text)::uuid", "sink"},
		{"ALTER TABLE pgbench_accounts DROP filler", ""},
		{"ALTER TABLE pgbench_history DROP rest", ""},
	} {
		awaitProgress()
		recordOK(t, replica.Exec(t.Context(), from, step.statement))
		if step.victim != "" {
			kill(step.victim)
			spawn(step.victim)
		}
	}
	awaitProgress()
	if out := c.run(t, 0, "verify", "pgbench_accounts", "pgbench_history"); !strings.Contains(out, "equal") {
		t.Errorf("verify says, under load:\n%s", out)
	}
	_, _ = load.Process.Kill(), load.Wait()
	if load.ProcessState.Exited() {
		t.Error("pgbench has ended by itself")
	}
	simAwait(t, func() error { return replica.ComparePostgres(t.Context(), from, to) })
	rows, _ := history(to)
	t.Logf("%d transactions", rows)
}

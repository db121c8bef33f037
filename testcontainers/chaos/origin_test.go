package chaos

import (
	"context"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/redoline/redoline/ops/replica"
	"github.com/redoline/redoline/testcontainers/pgload"
)

// A second pipeline, under this prefix, reads a real database: from origin into mirror, which is its sink's name too.
const (
	originPrefix = "pg"
	origin       = "origin"
	mirror       = "mirror"
)

// startOrigin starts its tasks. They reach PostgreSQL at front.
func (r *run) startOrigin(t *testing.T, seed int64, programs, front string, env ...string) {
	// Like the bank's journal, this one has no key, and no DDL causes its re-sync.
	err := replica.Exec(t.Context(), r.targets[origin], "CREATE TABLE journal (n int)", "CREATE PUBLICATION redoline FOR ALL TABLES")
	if err != nil {
		t.Fatal(err)
	}
	r.originLoad = &pgload.Load{DB: r.readers[origin].DB, Random: rand.New(rand.NewPCG(uint64(seed), 2))}
	relayed := func(name string) string { return strings.Replace(r.targets[name], r.postgres.Address, front, 1) }
	env = append(env, "REDOLINE_PREFIX="+originPrefix, "REDOLINE_PARTITIONS=2",
		"REDOLINE_SOURCE="+relayed(origin), "REDOLINE_TABLES=public.*",
		"REDOLINE_SINK="+relayed(mirror), "REDOLINE_SINK_NAME="+mirror, "REDOLINE_ON_DROP_TABLE=drop")
	program := filepath.Join(programs, "redoline")
	for i := range 2 {
		r.originSources = append(r.originSources, r.newPod(fmt.Sprint("origin-", i), true, []string{program, "source"}, env...))
	}
	r.sinks[mirror] = []*pod{r.newPod("mirror-0", true, []string{program, "sink"}, append(env, "REDOLINE_INSTANCE_ID=mirror-0")...)}
}

// workOrigin keeps that database busy. A step fails while the server is down.
func (r *run) workOrigin() {
	for r.sleep(200 * time.Millisecond) {
		r.working.Lock()
		if r.originLoad.Step(r.ctx) == nil {
			_, _ = r.originLoad.DB.ExecContext(r.ctx, "INSERT INTO journal SELECT coalesce(max(n), 0) + 1 FROM journal")
		}
		r.working.Unlock()
	}
}

// awaitMirror waits until the mirror equals the origin. The workload must be stopped.
func (r *run) awaitMirror() {
	r.await("the mirror to equal the origin", 500*time.Millisecond, func(ctx context.Context) error {
		var rows, distinct int
		err := r.readers[mirror].QueryRowContext(ctx, "SELECT count(*), count(DISTINCT n) FROM journal").Scan(&rows, &distinct)
		if err == nil && rows != distinct {
			return broken("the mirror has %d rows for %d entries of the journal", rows, distinct)
		}
		return replica.ComparePostgres(ctx, r.targets[origin], r.targets[mirror])
	})
}

// Package sourcetest runs a source under test into PostgreSQL, through the embedded broker.
package sourcetest

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/internal/embedded"
	"github.com/redoline/redoline/internal/kafka"
	"github.com/redoline/redoline/ops/status"
	"github.com/redoline/redoline/ops/tail"
	"github.com/redoline/redoline/sink"
	"github.com/redoline/redoline/sink/postgres"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/testcontainers"
)

// A Rig is a pipeline whose sink always runs.
type Rig struct {
	*testing.T
	// To is the target's URL.
	To      string
	Servers *embedded.Servers
	Ops     status.Pipeline
	Log     *slog.Logger

	// Open makes the source's parts for each start.
	Open      func() (source.Reader, source.Scanner, filter.Tables)
	Rules     filter.Rules
	ChunkRows int
	// SkipSnapshot is REDOLINE_SNAPSHOT=never.
	SkipSnapshot bool
	// IdleCheckpoint is the source's, and short unless it is set.
	IdleCheckpoint time.Duration
	// Stop ends the source.
	Stop func()
}

// New starts the servers and the sink. The caller sets Open.
func New(t *testing.T) *Rig {
	r := &Rig{T: t, To: testcontainers.Postgres(t), Log: slog.New(slog.NewTextHandler(t.Output(), nil))}
	var err error
	r.Servers, err = embedded.Open(t.Context(), embedded.Options{Dir: t.TempDir(), Broker: true, Registry: true})
	r.Must(err)
	t.Cleanup(func() { _ = r.Servers.Close() })
	r.Ops = status.Pipeline{Brokers: r.Servers.Brokers, Prefix: "p", Sink: "sink"}

	to, err := postgres.Open(t.Context(), r.To, "test")
	r.Must(err)
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	running.Go(func() {
		defer to.Close()
		if err := sink.Run(t.Context(), r.SinkConfig(), to); t.Context().Err() == nil {
			t.Errorf("the sink has ended: %v", err)
		}
	})
	return r
}

// Run runs the source until it fails or the context ends.
func (r *Rig) Run(ctx context.Context) error {
	reader, scanner, tables := r.Open()
	return source.Run(ctx, source.Config{
		Brokers: r.Servers.Brokers, RegistryURL: r.Servers.RegistryURL, Prefix: "p", Partitions: 2,
		Tables: tables, Rules: r.Rules, Log: r.Log, SkipSnapshot: r.SkipSnapshot,
		Scanner: scanner, Snapshots: source.SnapshotLimits{ChunkRows: cmp.Or(r.ChunkRows, 40), Dir: r.TempDir()},
		IdleCheckpoint: cmp.Or(r.IdleCheckpoint, 50*time.Millisecond),
	}, reader)
}

// SinkConfig is that of the sink.
func (r *Rig) SinkConfig() sink.Config {
	return sink.Config{Brokers: r.Servers.Brokers, Prefix: "p", Name: "sink", Policy: sink.Policy{DropTable: sink.Drop}, Log: r.Log}
}

// Must ends the test at an error.
func (r *Rig) Must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// Start runs the source until Stop is called.
func (r *Rig) Start() {
	ctx, cancel := context.WithCancel(r.Context())
	done := make(chan struct{})
	go func() {
		defer close(done)
		if err := r.Run(ctx); ctx.Err() == nil {
			r.Errorf("the source has ended: %v", err)
		}
	}()
	r.Stop = func() { cancel(); <-done }
	r.Cleanup(r.Stop)
}

// Await repeats a check until it passes.
func (r *Rig) Await(check func() error) {
	r.Helper()
	for began := time.Now(); ; time.Sleep(30 * time.Millisecond) {
		err := check()
		if err == nil {
			return
		} else if r.Failed() || time.Since(began) > time.Minute { // which only ends a test that has gone wrong
			status, _ := r.Ops.Status(r.Context())
			r.Fatalf("%v\n%v", err, status)
		}
	}
}

// Value returns the result of a query in a PostgreSQL database.
func (r *Rig) Value(url, query string, args ...any) (text string) {
	r.Helper()
	conn, err := pgx.Connect(r.Context(), url)
	r.Must(err)
	defer conn.Close(r.Context())
	r.Must(conn.QueryRow(r.Context(), query, args...).Scan(&text))
	return text
}

// AwaitThrough waits until the source has published all commits so far, and has no snapshot to take.
func (r *Rig) AwaitThrough() {
	r.Helper()
	_, scanner, _ := r.Open()
	defer scanner.Close()
	now, err := scanner.Now(r.Context())
	r.Must(err)
	r.Await(func() error {
		c, err := kafka.At(r.Servers.Brokers).LastCheckpoint(r.Context(), "p")
		if err != nil || c == nil || c.Through < int64(now) {
			return errors.Join(err, errors.New("the source is behind"))
		}
		last := map[int64]*event.DDL{}
		for _, e := range r.History() {
			last[e.TableID] = e
		}
		for _, e := range last {
			if e.Snapshot != nil && e.After != nil {
				return fmt.Errorf("%s is syncing", e.Name)
			}
		}
		return nil
	})
}

// AwaitStatus waits until redoline status has a text.
func (r *Rig) AwaitStatus(part string) {
	r.Helper()
	r.Await(func() error {
		status, err := r.Ops.Status(r.Context())
		if err == nil && !strings.Contains(status.String(), part) {
			err = fmt.Errorf("the status lacks %q", part)
		}
		return err
	})
}

// History returns the DDL topic.
func (r *Rig) History() []*event.DDL {
	r.Helper()
	history, err := kafka.At(r.Servers.Brokers).History(r.Context(), "p")
	r.Must(err)
	return history
}

// Told returns the statements of the events after the first few, and the most that any asks of the targets.
func (r *Rig) Told(after int) (statements, work string) {
	works := []string{"nothing", "reread", "resync"}
	most := 0
	for _, e := range r.History()[after:] {
		shorten := strings.NewReplacer(`"`, "", "public.", "", "APP.", "", event.InferredMark, "; ")
		statements += shorten.Replace(strings.ReplaceAll(e.Statement, `"`, ""))
		if e.BeginsSnapshot() {
			most = max(most, slices.Index(works, map[bool]string{false: "reread", true: "resync"}[e.Snapshot.Empties]))
		}
	}
	return statements, works[most]
}

// Tail returns every event as JSON.
func (r *Rig) Tail() string {
	var lines bytes.Buffer
	r.Must(tail.Write(r.Context(), r.Ops, &lines, tail.Options{}))
	return lines.String()
}

// WantText fails the test unless a text has each part.
func (r *Rig) WantText(text string, parts ...string) {
	r.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			r.Errorf("want %q in\n%.3000s", part, text)
		}
	}
}

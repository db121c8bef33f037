// Package demo runs the whole pipeline on a simulated shop: the live LogMiner
// reader, an embedded broker and registry, and a SQLite target.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/internal/embedded"
	"github.com/redoline/redoline/internal/retry"
	"github.com/redoline/redoline/ops/pipeline"
	"github.com/redoline/redoline/ops/replica"
	"github.com/redoline/redoline/ops/status"
	"github.com/redoline/redoline/sink"
	"github.com/redoline/redoline/sink/sqlite"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/oracle/flashback"
	"github.com/redoline/redoline/source/oracle/logminer"
	"github.com/redoline/redoline/source/oracle/orasim"
)

const (
	prefix   = "redoline"
	sinkName = "sink"
	// snapshotPace is slow enough to watch, in rows a second.
	snapshotPace = 200
	// patience is how long the target may take to catch up, on a very slow machine.
	patience = time.Minute
)

// A stage is the pipeline of one demo, while it runs.
type stage struct {
	dir, file string
	shop      *shop
	pipeline  status.Pipeline
	log       *slog.Logger
}

// Run plays the demo in a new folder under dataDir. It fails unless the target ends equal to the source.
func Run(ctx context.Context, dataDir string, out io.Writer) error {
	var ended stage
	err := perform(ctx, dataDir, out, sink.Policy{DropTable: sink.Drop}, func(ctx context.Context, s stage) error {
		if err := s.shop.run(ctx); err != nil {
			return err
		}
		ended = s
		return until(ctx, "the target differs from the source", func() error {
			return replica.Compare(ctx, "sqlite:"+s.file, s.shop.db.Tables())
		})
	})
	if err != nil {
		return err
	}
	s := ended.shop
	fmt.Fprintf(out, "\n%d transactions committed and %d rolled back. Source and target, compared value by value:\n\n",
		s.committed, s.rolledBack)
	for _, t := range s.db.Tables() {
		fmt.Fprintf(out, "  %-18s %5d rows, %d columns   equal\n", t.Owner+"."+t.Name, len(t.Rows), len(t.Columns))
	}
	fmt.Fprintf(out, "\nLook at the result:\n\n  sqlite3 %s 'SELECT * FROM shop_orders LIMIT 10'\n"+
		"  REDOLINE_DATA_DIR=%s redoline tail SHOP.CUSTOMERS\n  REDOLINE_DATA_DIR=%[2]s redoline status\n", ended.file, ended.dir)
	return nil
}

// perform runs a pipeline in a new folder under dataDir, and calls play once the capture has begun.
func perform(ctx context.Context, dataDir string, out io.Writer, policy sink.Policy, play func(context.Context, stage) error) (err error) {
	if err := os.MkdirAll(dataDir, 0o700); err != nil {
		return err
	}
	dir, err := os.MkdirTemp(dataDir, "demo-")
	if err != nil {
		return err
	}
	file := filepath.Join(dir, "shop.db")
	log := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelError}))
	servers, err := embedded.Open(ctx, embedded.Options{Dir: dir, Broker: true, Registry: true, Log: log})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, servers.Close()) }()
	target, err := sqlite.Open(ctx, file, prefix+"/"+sinkName)
	if err != nil {
		return err
	}
	defer target.Close()

	fmt.Fprint(out, "The source is SIMULATED: no Oracle server runs here. All that reads it is the real thing:\n"+
		"LogMiner reader → Avro on an embedded Kafka → sink → SQLite.\n\n"+
		"A shop takes orders while its tables change shape.\n")
	s := newShop(newDatabase())
	tables, _ := filter.ParseTables("SHOP.*")
	p := pipeline.Pipeline{
		Source: source.Config{
			Brokers: servers.Brokers, RegistryURL: servers.RegistryURL, Prefix: prefix, Partitions: 4, Tables: tables, Log: log,
			Scanner:   flashback.New(s.db, ""),
			Snapshots: source.SnapshotLimits{Sessions: 1, ChunkRows: 50, RowsPerSecond: snapshotPace, Dir: dir},
		},
		Reader: &logminer.Live{Connector: s.db, Tables: tables, Poll: 50 * time.Millisecond, Log: log},
		Sink: sink.Config{
			Brokers: servers.Brokers, Prefix: prefix, Name: sinkName, Policy: policy, Log: log,
			OnDDL: func(e *event.DDL, statements []string) { showDDL(out, e, statements) },
		},
		Target: target,
	}

	running, stop := context.WithCancel(ctx)
	defer stop()
	group, running := errgroup.WithContext(running)
	group.Go(func() error { return p.Run(running) })
	watched := status.Pipeline{Brokers: servers.Brokers, Prefix: prefix, Sink: sinkName}
	on := stage{dir: dir, file: file, shop: s, pipeline: watched, log: log}
	err = on.await(running, "the source did not start", func(s *status.Status) bool { return !s.Checkpointed.IsZero() })
	if err == nil {
		err = play(running, on)
	}
	stop()
	if failed := group.Wait(); !errors.Is(failed, context.Canceled) {
		return failed
	}
	return err
}

// newDatabase returns one that has been archiving its redo for days.
func newDatabase() *orasim.DB {
	ago := 72 * time.Hour
	db := orasim.New(orasim.Options{Seed: 1, Now: func() time.Time { return time.Now().Add(-ago) }})
	ago = 0
	db.SwitchLog()
	return db
}

// until waits for check to succeed.
func until(ctx context.Context, otherwise string, check func() error) error {
	for began := time.Now(); ; {
		err := check()
		if err == nil {
			return nil
		}
		if time.Since(began) > patience {
			return fmt.Errorf("%s: %w", otherwise, err)
		}
		if err := retry.Sleep(ctx, 100*time.Millisecond); err != nil {
			return err
		}
	}
}

func (s stage) await(ctx context.Context, otherwise string, ready func(*status.Status) bool) error {
	return until(ctx, otherwise, func() error {
		status, err := s.pipeline.Status(ctx)
		if err == nil && !ready(status) {
			err = errors.New(status.String())
		}
		return err
	})
}

func showDDL(out io.Writer, e *event.DDL, statements []string) {
	if e.Statement == "" { // a snapshot
		return
	}
	oneLine := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	if len(statements) == 0 {
		statements = []string{"(nothing to do: the column's type there holds the new values too)"}
	}
	fmt.Fprintf(out, "\n  Oracle  %s\n", oneLine(e.Statement))
	for i, statement := range statements {
		label := "SQLite"
		if i > 0 {
			label = ""
		}
		fmt.Fprintf(out, "  %-6s  %s\n", label, oneLine(statement))
	}
}

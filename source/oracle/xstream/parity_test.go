package xstream

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/embedded"
	"github.com/redoline/redoline/ops/control"
	"github.com/redoline/redoline/ops/pipeline"
	"github.com/redoline/redoline/ops/replica"
	"github.com/redoline/redoline/ops/status"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink"
	"github.com/redoline/redoline/sink/sqlite"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/oracle/flashback"
	"github.com/redoline/redoline/source/oracle/logminer"
	"github.com/redoline/redoline/source/oracle/orasim"
)

// eachSeed runs a test on a few workloads, or on the range FIRST-LAST in REDOLINE_TEST_SEEDS.
func eachSeed(t *testing.T, few int64, faults orasim.Faults, test func(*world, *orasim.Load)) {
	first, last := int64(1), few
	if text := os.Getenv("REDOLINE_TEST_SEEDS"); text != "" {
		_, err := fmt.Sscanf(text, "%d-%d", &first, &last)
		check(t, err)
	}
	for seed := first; seed <= last; seed++ {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			w := newWorld(t, orasim.Options{
				Seed: seed, CDB: seed%2 == 1, Faults: faults, HostOffset: 2 * time.Hour, DBOffset: -5 * time.Hour,
			})
			load, err := orasim.Workload(w.db, seed)
			check(t, err)
			test(w, load)
		})
	}
}

func (w *world) steps(load *orasim.Load, n int) {
	w.Helper()
	for range n {
		check(w.T, load.Step())
	}
}

// joinLOBs folds an update of large values alone into the change before it, if
// that is on the same row. Neither log always shows where such a statement ends.
func joinLOBs(changes []source.Change) (joined []source.Change) {
	continues := func(last, c source.Change) bool {
		if c.Row.Op != schema.Update || last.Table != c.Table || last.Row.After == nil {
			return false
		}
		for i, v := range c.Row.Before {
			if !c.Table.Columns[i].Type.IsLarge() && (v != c.Row.After[i] || v.State != schema.Unknown && v != last.Row.After[i]) {
				return false
			}
		}
		return true
	}
	for _, c := range changes {
		if n := len(joined); n > 0 && continues(joined[n-1], c) {
			joined[n-1].Row.After.Overlay(c.Row.After)
			joined[n-1].Fetch = append(joined[n-1].Fetch, c.Fetch...)
		} else {
			joined = append(joined, c)
		}
	}
	return joined
}

func TestLogMinerAndXStreamGiveTheSameRowsAndDDL(t *testing.T) {
	faults := orasim.AllFaults()
	faults.MissingDefaults = false // it strikes each reader by dice of its own
	eachSeed(t, 2, faults, func(w *world, load *orasim.Load) {
		miner := &logminer.Live{Connector: w.db, PDB: w.pdb, Tables: w.tables, Poll: idleTimeout, SpillDir: w.TempDir(), Log: w.log}
		w.commit(func(tx *orasim.Tx) error { return tx.Insert("APP.MARKS", orasim.Values{"ID": "0"}) }) // so that both find it filled
		clients := []*client{newClient(w.T, w, miner), newClient(w.T, w, w.reader(0))}
		var read [2]history
		for round := range 4 {
			for i, c := range clients {
				read[i] = append(read[i], c.read()...)
			}
			if round < 3 {
				w.steps(load, 300)
			}
		}

		// LogMiner cannot tell whose rows a purged partition held, and says so when their table goes.
		lost := map[int64]bool{}
		mined := clients[0].finish().Events
		for i, e := range mined {
			if e.After == nil && strings.Contains(e.Stopped, "rows of unknown segments") {
				lost[e.TableID] = true
				mined[i].Stopped = ""
			}
		}
		minedEvents, minedTransactions := eventLines(w.T, mined), transactionLines(read[0], lost)
		if len(minedTransactions) < 50 || len(minedEvents) < 20 {
			w.Errorf("the workload gave just %d transactions and %d events", len(minedTransactions), len(minedEvents))
		}
		checkSameLines(w.T, minedEvents, eventLines(w.T, clients[1].finish().Events))
		checkSameLines(w.T, minedTransactions, transactionLines(read[1], lost))
	})
}

func eventLines(t *testing.T, events []*event.DDL) (lines []string) {
	for _, e := range events {
		line := []any{e.Kind, e.TableID, e.Version, e.Name, e.Statement, e.Stopped, e.Empty}
		if e.After != nil {
			line = append(line, e.After.Columns, e.After.Key)
		}
		text, err := json.Marshal(line)
		check(t, err)
		lines = append(lines, string(text))
	}
	return lines
}

// transactionLines leaves out the changes of the tables whose ids are in lost.
func transactionLines(h history, lost map[int64]bool) (lines []string) {
	isLost := func(c source.Change) bool { return c.Table != nil && lost[c.Table.ID] }
	for _, tx := range h {
		tx.changes = joinLOBs(slices.DeleteFunc(tx.changes, isLost))
		if tx.String() != "" {
			lines = append(lines, fmt.Sprintf("%015d %s %v", tx.SCN, tx.Database, tx))
		}
	}
	slices.Sort(lines) // LogMiner goes by the order of the log, and XStream by SCN
	return lines
}

// checkSameLines fails at the first difference, and shows the text around it.
func checkSameLines(t *testing.T, mined, streamed []string) {
	t.Helper()
	mined, streamed = append(mined, "the end"), append(streamed, "the end")
	for i := range mined {
		a, b := mined[i], streamed[i]
		if a == b {
			continue
		}
		at := 0
		for at < min(len(a), len(b)) && a[at] == b[at] {
			at++
		}
		at = max(0, at-200)
		t.Fatalf("number %d, from byte %d:\nLogMiner: %.400q\nXStream:  %.400q", i, at, a[at:], b[at:])
	}
}

func TestATargetEndsEqualToTheModelAcrossRestarts(t *testing.T) {
	eachSeed(t, 1, orasim.AllFaults(), func(w *world, load *orasim.Load) {
		ctx, path := w.Context(), filepath.Join(w.TempDir(), "out.db")
		servers, err := embedded.Open(ctx, embedded.Options{Dir: w.TempDir(), Broker: true, Registry: true, Log: w.log})
		check(w.T, err)
		defer servers.Close()
		target, err := sqlite.Open(ctx, path, "test")
		check(w.T, err)
		defer target.Close()
		p := pipeline.Pipeline{
			Source: source.Config{
				Brokers: servers.Brokers, RegistryURL: servers.RegistryURL, Prefix: "p", Partitions: 2, Tables: w.tables, Log: w.log,
				Snapshots: source.SnapshotLimits{Sessions: 2, ChunkRows: 20, Dir: w.TempDir()}, IdleCheckpoint: 200 * time.Millisecond,
			},
			Sink:   sink.Config{Brokers: servers.Brokers, Prefix: "p", Name: "p", Policy: sink.Policy{DropTable: sink.Wait}, Log: w.log},
			Reader: w.reader(0), Target: target,
		}
		running := func(work func()) {
			ctx, cancel := context.WithCancel(ctx)
			done := make(chan error)
			p.Source.Scanner = flashback.New(w.db, w.pdb) // the task closes it
			go func() { done <- p.Run(ctx) }()
			defer func() {
				cancel()
				if err := <-done; !errors.Is(err, context.Canceled) {
					w.Errorf("the pipeline ended: %v", err)
				}
			}()
			work()
		}
		await := func(holds func() error) {
			for began := time.Now(); holds() != nil; time.Sleep(100 * time.Millisecond) {
				if time.Since(began) > patience {
					check(w.T, holds())
				}
			}
		}
		equal := func() error {
			tables := slices.DeleteFunc(w.db.Tables(), func(t orasim.Table) bool { return t.Owner != "APP" })
			return replica.CompareInAnyOrder(ctx, "sqlite:"+path, tables)
		}

		load.AllowFetches()
		load.AllowUnlogged(orasim.GeneratedDefaults, orasim.PartitionDDL, orasim.Copies, orasim.Arrivals, orasim.LateLogging,
			orasim.Cascades, orasim.Holders, orasim.UnsaidDetails, orasim.SpecialTables)
		w.server.AllowFetches()
		w.steps(load, 100) // for a snapshot to bring
		check(w.T, load.Finish())
		running(func() { await(equal) })
		begun := w.db.SCN()
		for range 2 {
			w.steps(load, 200) // these are read after later DDL
			running(func() {
				before := lcrID(w.server.Processed())
				w.steps(load, 100)
				await(func() error {
					if lcrID(w.server.Processed()).after(before) {
						return nil
					}
					return errors.New("the watermark stands still")
				})
				w.steps(load, 100)
			})
		}
		running(func() {
			check(w.T, load.Finish())
			await(equal)

			// Rows bear the names of their time, which renames have since given to other tables.
			operator := status.Pipeline{Brokers: servers.Brokers, Prefix: "p", Sink: "p"}
			_, err := control.SendOrder(ctx, operator, control.Order{Action: event.ActionRewind, All: true, SCN: begun})
			check(w.T, err)
			w.insert(1)
			await(equal)
			if log := w.logged.String(); !strings.Contains(log, "the rewind is done") || strings.Contains(log, "one names column") {
				w.Error("the rewind did not end, or took rows for another table's")
			}
		})
	})
}

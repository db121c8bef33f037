package bench

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/oracle/logminer"
	"github.com/redoline/redoline/source/oracle/orasim"
)

// A redoLoad comes from sessions that overlap. At 2,000 rows a second, a log is full in under 10 seconds.
type redoLoad struct {
	perSecond      int
	sessions, rows int // of each transaction
	faults         orasim.Faults
}

// BenchmarkRedoScanned counts the redo that LogMiner goes through for each byte written, on
// the simulator, while the reader keeps up with two logs of 1 GB. "mined" is the redo from each
// pass's STARTSCN on. "read" is what it would be if Oracle read each log from its beginning to get there.
func BenchmarkRedoScanned(b *testing.B) {
	strands := orasim.Faults{PrivateStrands: true, InterleavedStrands: true, LowCommits: true}
	run := func(name string, load redoLoad) {
		b.Run(name, func(b *testing.B) { benchmarkRedoScanned(b, load) })
	}
	run("8-sessions", redoLoad{perSecond: 2000, sessions: 8, rows: 10, faults: strands})
	run("50-sessions", redoLoad{perSecond: 2000, sessions: 50, rows: 4, faults: strands})
	run("slow", redoLoad{perSecond: 250, sessions: 8, rows: 10, faults: strands})
}

func benchmarkRedoScanned(b *testing.B, load redoLoad) {
	const logBytes, logRecords = 1 << 30, 20_000
	db := orasim.New(orasim.Options{RecordPadding: logBytes / logRecords, SilentWhenIdle: true, Faults: load.faults})
	must(b, db.Exec("APP", "CREATE TABLE t (id NUMBER(9) PRIMARY KEY, v VARCHAR2(20))"))
	must(b, db.Exec("APP", "ALTER TABLE t ADD SUPPLEMENTAL LOG DATA (ALL) COLUMNS"))
	tables, err := filter.ParseTables("APP.*")
	must(b, err)

	ctx, stop := context.WithTimeout(b.Context(), 10*time.Minute) // which only ends a run that has gone wrong
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	var watch commitWatch
	running.Go(func() {
		reader := &logminer.Live{Connector: db, Tables: tables, SpillDir: b.TempDir(), Log: quiet}
		if err := reader.Read(ctx, nil, &watch, watch.publish); !errors.Is(ctx.Err(), context.Canceled) {
			b.Error(err)
		}
	})
	catchUp := func() {
		for scn := db.SCN(); watch.through.Load() < scn && !b.Failed(); {
			time.Sleep(10 * time.Millisecond)
		}
	}
	catchUp()
	inserted := load.write(b, db, &watch, 2*logBytes)
	db.SwitchLog() // so that the whole pass at the log's end counts
	catchUp()
	stop()
	running.Wait()

	if len(watch.delays) != inserted {
		b.Fatalf("read %d rows, want %d", len(watch.delays), inserted)
	}
	slices.Sort(watch.delays)
	traffic := db.Traffic()
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(traffic.Mined)/float64(traffic.Written), "mined/written")
	b.ReportMetric(float64(traffic.Read)/float64(traffic.Written), "read/written")
	b.ReportMetric(watch.delays[inserted/2].Seconds()*1000, "p50-ms")
	b.ReportMetric(watch.delays[inserted*99/100].Seconds()*1000, "p99-ms")
}

// write goes on until there are so many bytes of redo, and returns the number of rows that it has committed.
func (load redoLoad) write(b *testing.B, db *orasim.DB, watch *commitWatch, bytes int64) (committed int) {
	type session struct {
		tx  *orasim.Tx
		ids []string
	}
	sessions := make([]session, load.sessions)
	began := time.Now()
	for id := 0; db.Traffic().Written < bytes && !b.Failed(); id++ {
		time.Sleep(time.Until(began.Add(time.Duration(id) * time.Second / time.Duration(load.perSecond))))
		number := id % load.sessions
		s := &sessions[number]
		if s.tx == nil {
			s.tx = db.Begin()
		}
		s.ids = append(s.ids, strconv.Itoa(id))
		must(b, s.tx.Insert("APP.T", orasim.Values{"ID": strconv.Itoa(id), "V": "value"}))
		if (id/load.sessions+number)%load.rows != 0 { // the sessions commit at different times
			continue
		}
		for _, id := range s.ids {
			watch.committed.Store(id, time.Now())
		}
		must(b, s.tx.Commit())
		committed += len(s.ids)
		*s = session{}
	}
	return committed
}

// A commitWatch is a reader's catalog, and times the rows that it passes on.
type commitWatch struct {
	oneTable
	through   atomic.Int64
	committed sync.Map // the time of each row's commit, by its ID
	delays    []time.Duration
}

func (w *commitWatch) Object(int64) *schema.Table { return w.table }

func (w *commitWatch) publish(tx source.Transaction) error {
	w.through.Store(max(w.through.Load(), int64(tx.Through)))
	if tx.Changes == nil {
		return nil
	}
	for c, err := range tx.Changes {
		if err != nil || c.Problem != nil {
			return errors.Join(err, c.Problem)
		}
		if c.Found != nil {
			w.table = c.Found.Table
		} else if c.DDL == nil {
			at, _ := w.committed.Load(c.Row.After[0].Text)
			w.delays = append(w.delays, time.Since(at.(time.Time)))
		}
	}
	return nil
}

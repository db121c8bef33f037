package bench

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/internal/embedded"
	"github.com/redoline/redoline/internal/kafka"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/oracle/flashback"
	"github.com/redoline/redoline/source/oracle/logminer"
	"github.com/redoline/redoline/source/oracle/orasim"
)

// A link is the way to the simulator. Each statement, and each further thousand
// rows that the driver would fetch, is a round trip of a millisecond.
type link struct {
	driver.Connector
	mu    sync.Mutex
	trips map[string]int
}

func (l *link) trip(statement string) {
	time.Sleep(time.Millisecond)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.trips[statement]++
}

// count returns the trips of the statements that have a text in them.
func (l *link) count(part string) (n float64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for statement, trips := range l.trips {
		if strings.Contains(statement, part) {
			n += float64(trips)
		}
	}
	return n
}

func (l *link) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := l.Connector.Connect(ctx)
	return linked{conn, l}, err
}

type linked struct {
	driver.Conn
	*link
}

func (c linked) ExecContext(ctx context.Context, statement string, args []driver.NamedValue) (driver.Result, error) {
	c.trip(statement)
	return c.Conn.(driver.ExecerContext).ExecContext(ctx, statement, args)
}

func (c linked) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	c.trip(query)
	rows, err := c.Conn.(driver.QueryerContext).QueryContext(ctx, query, args)
	return &fetched{Rows: rows, link: c.link}, err
}

type fetched struct {
	driver.Rows
	*link
	n int
}

const fetch = "(fetch)"

func (f *fetched) Next(row []driver.Value) error {
	f.n++
	if f.n%1000 == 0 {
		f.trip(fetch)
	}
	return f.Rows.Next(row)
}

// BenchmarkRoundTrips counts what a source asks of the simulator: for a snapshot, and then while it keeps up with a trickle of commits.
func BenchmarkRoundTrips(b *testing.B) {
	const chunks, chunkRows, windows = 100, 100, 500
	db := orasim.New(orasim.Options{})
	must(b, db.Exec("APP", "CREATE TABLE t (id NUMBER(9) PRIMARY KEY, v VARCHAR2(20))"))
	must(b, db.Exec("APP", "ALTER TABLE t ADD SUPPLEMENTAL LOG DATA (ALL) COLUMNS"))
	id := 0
	insert := func() {
		id++
		tx := db.Begin()
		must(b, tx.Insert("APP.T", orasim.Values{"ID": fmt.Sprint(id), "V": "value"}))
		must(b, tx.Commit())
	}
	for range chunks * chunkRows {
		insert()
	}
	servers, err := embedded.Open(b.Context(), embedded.Options{Dir: b.TempDir(), Broker: true, Registry: true, Log: quiet})
	must(b, err)
	defer servers.Close()
	tables, err := filter.ParseTables("APP.*")
	must(b, err)
	mining, scanning := &link{Connector: db, trips: map[string]int{}}, &link{Connector: db, trips: map[string]int{}}
	ctx, stop := context.WithTimeout(b.Context(), time.Minute) // which only ends a run that has gone wrong
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	running.Go(func() {
		err := source.Run(ctx, source.Config{
			Brokers: servers.Brokers, RegistryURL: servers.RegistryURL, Prefix: "p", Partitions: 1, Tables: tables, Log: quiet,
			Scanner: flashback.New(scanning, ""), Snapshots: source.SnapshotLimits{ChunkRows: chunkRows, Dir: b.TempDir()},
		}, &logminer.Live{Connector: mining, Tables: tables, Poll: 10 * time.Millisecond, Log: quiet})
		if !errors.Is(ctx.Err(), context.Canceled) {
			b.Error(err)
		}
	})

	for synced := false; !synced && !b.Failed(); time.Sleep(100 * time.Millisecond) {
		history, _ := kafka.At(servers.Brokers).History(ctx, "p") // there is no topic at first
		synced = len(history) > 1 && history[len(history)-1].Snapshot == nil
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(scanning.count("")/chunks, "trips/chunk")

	before, started := mining.count(""), mining.count("START_LOGMNR")
	for mining.count("START_LOGMNR") < started+windows && !b.Failed() {
		insert()
		time.Sleep(2 * time.Millisecond)
	}
	b.ReportMetric((mining.count("")-before)/(mining.count("START_LOGMNR")-started), "trips/window")
}

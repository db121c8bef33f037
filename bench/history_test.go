package bench

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/ops/status"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/oracle/interpret"
	"github.com/redoline/redoline/testcontainers"
)

// BenchmarkHistory compares a start of each task, and status, after 100,000 DDL events on 20 tables with the same after
// 1,000, on Apache Kafka. A start lasts until the task has found nothing to do, and no database adds a fixed time to it.
// The no-image figures are those of topics as the first release leaves them.
func BenchmarkHistory(b *testing.B) {
	f := figures{}
	short, long := newLongLived(b, 1000), newLongLived(b, 100_000)
	compare := func(name string, work func(*longLived)) {
		soonWall, soonCPU := timeInProcess(b, func() { work(short) })
		lateWall, lateCPU := timeInProcess(b, func() { work(long) })
		f.add(name+"-s", lateWall)
		f.add(name+"-x", lateWall/soonWall)
		f.add(name+"-x-cpu", lateCPU/soonCPU)
	}
	short.startSink()
	long.startSink()
	compare("no-image-sink", (*longLived).startSink)
	compare("no-image-status", (*longLived).status)
	compare("no-image-source", (*longLived).startSource) // which saves one
	for range 2*rounds - 1 {
		compare("source", (*longLived).startSource)
		compare("sink", (*longLived).startSink)
		compare("status", (*longLived).status)
	}
	f.report(b)
	deleteTopics(b, short.pipeline.Prefix)
	deleteTopics(b, long.pipeline.Prefix)
}

// timeInProcess returns the seconds that some work takes, and those of CPU that this process uses meanwhile.
func timeInProcess(b *testing.B, work func()) (wall, cpu float64) {
	used := func() time.Duration {
		var usage syscall.Rusage
		must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	runtime.GC()
	began, before := time.Now(), used()
	work()
	return time.Since(began).Seconds(), (used() - before).Seconds()
}

// A longLived is a pipeline with a history.
type longLived struct {
	b        *testing.B
	pipeline status.Pipeline
	registry string
	target   *progressOnly
	version  int64
}

// newLongLived has a source publish one round of upkeep, and adds copies of those events until there are so many.
func newLongLived(b *testing.B, events int64) *longLived {
	prefix := newPrefix()
	l := &longLived{
		b: b, pipeline: status.Pipeline{Brokers: testcontainers.Kafka(b), Prefix: prefix, Sink: string(prefix)},
		registry: registry(b), target: &progressOnly{states: map[int64]sink.TableState{}},
	}
	l.startSource()
	cluster := l.pipeline.Cluster()
	history, err := cluster.History(b.Context(), prefix)
	must(b, err)
	checkpoint, err := cluster.LastCheckpoint(b.Context(), prefix)
	must(b, err)

	var records []*kgo.Record
	for round := history[upkeptTables:]; checkpoint.Version < events; {
		for _, e := range round {
			checkpoint.Version++
			checkpoint.Sequence++
			e.Version, e.After.Version, e.Sequence = checkpoint.Version, checkpoint.Version, checkpoint.Sequence
			record, err := e.Record(prefix, 1)
			must(b, err)
			records = append(records, record)
		}
	}
	last, err := checkpoint.Record(prefix)
	must(b, err)
	client, err := cluster.Client()
	must(b, err)
	defer client.Close()
	must(b, client.ProduceSync(b.Context(), append(records, last)...).FirstErr())
	l.version = checkpoint.Version
	return l
}

func (l *longLived) startSource() {
	p := l.pipeline
	config := source.Config{Brokers: p.Brokers, RegistryURL: l.registry, Prefix: p.Prefix, Partitions: 1, Log: quiet}
	must(l.b, source.Run(l.b.Context(), config, upkeep{}))
}

func (l *longLived) startSink() {
	now := make(chan struct{})
	close(now)
	p := l.pipeline
	must(l.b, sink.Run(l.b.Context(), sink.Config{Brokers: p.Brokers, Prefix: p.Prefix, Name: p.Sink, Finish: now, Log: quiet}, l.target))
	if l.target.changes != l.version {
		l.b.Fatalf("the sink has made %d changes, want %d", l.target.changes, l.version)
	}
}

func (l *longLived) status() {
	current, err := l.pipeline.Status(l.b.Context())
	must(l.b, err)
	hasLast := slices.ContainsFunc(current.Tables, func(t status.Table) bool { return t.Version == l.version })
	if !hasLast || len(current.Tables) != upkeptTables || !current.Healthy() {
		l.b.Fatalf("the status is\n%s", current)
	}
}

const upkeptTables = 20

// An upkeep is a source.Reader that creates some tables, and runs statements that leave them as they were.
type upkeep struct{}

func (upkeep) Dialect() source.Dialect { return interpret.Dialect() }

func (upkeep) Read(_ context.Context, position json.RawMessage, _ source.Catalog, publish func(source.Transaction) error) error {
	if position != nil {
		return publish(source.Transaction{Position: position})
	}
	statements := []string{
		"CREATE TABLE %s " + ordersColumns,
		"TRUNCATE TABLE %s", "CREATE INDEX %s_I ON %[1]s (CITY)", "ALTER TABLE %s NOLOGGING", "TRUNCATE TABLE %s",
		"ALTER TABLE %s ADD (EXTRA NUMBER(9))", "ALTER INDEX %s_I REBUILD", "TRUNCATE TABLE %s",
		"ALTER TABLE %s DROP COLUMN EXTRA", "DROP INDEX %s_I", "ALTER TABLE %s LOGGING",
	}
	for n := range len(statements) * upkeptTables {
		text := fmt.Sprintf(statements[n/upkeptTables], fmt.Sprint("T", n%upkeptTables))
		change := source.Change{SCN: source.SCN(n + 1), DDL: &source.DDL{Text: text, Name: schema.Name{Owner: "SHOP"}}}
		changes := func(yield func(source.Change, error) bool) { yield(change, nil) }
		if err := publish(source.Transaction{ID: fmt.Sprint(n), SCN: change.SCN, Position: n + 1, Changes: changes}); err != nil {
			return err
		}
	}
	return nil
}

// A progressOnly is a sink.Target for one task, that keeps the tables' states in memory and takes no rows.
type progressOnly struct {
	states  map[int64]sink.TableState
	changes int64
}

func (*progressOnly) Traits() sink.Traits                                 { return sink.Traits{} }
func (*progressOnly) Plan(context.Context, sink.Change) ([]string, error) { return nil, nil }
func (*progressOnly) Close() error                                        { return nil }
func (*progressOnly) Name(n schema.Name) string                           { return n.String() }

func (t *progressOnly) Load(context.Context) (sink.Progress, error) {
	return sink.Progress{Tables: slices.Collect(maps.Values(t.states)), Offsets: map[sink.Partition]int64{}}, nil
}

func (*progressOnly) Write(context.Context, []sink.Batch, []sink.Move) error {
	return sink.Refuse("this target takes no rows")
}

func (t *progressOnly) Alter(_ context.Context, _ sink.Change, next sink.TableState) error {
	t.states[next.ID] = next
	t.changes++
	return nil
}

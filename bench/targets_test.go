package bench

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink"
	"github.com/redoline/redoline/testcontainers"
)

// bulkChanges is the size of a direct way's transactions.
const bulkChanges = 50_000

// A backlog is mixed changes to the tables SHOP.T0, SHOP.T1 and so on, which wait on Kafka.
type backlog struct {
	config  sink.Config
	tables  int
	changes []change
}

func newBacklog(b *testing.B, tables, changes int) backlog {
	l := backlog{tables: tables, changes: mixed(changes)}
	var script strings.Builder
	for t := range tables {
		fmt.Fprintf(&script, "CREATE TABLE SHOP.T%d %s\n", t, ordersColumns)
	}
	l.config = publish(b, replayOf(b, script.String(), func(f *redoFile) {
		for _, c := range l.changes {
			f.change(fmt.Sprint("T", l.tableOf(c)), c)
		}
	}))
	return l
}

func (l backlog) tableOf(c change) int { return scatter(c.id(), l.tables) }

// A tableChanges is what one transaction leaves of its changes to a table.
type tableChanges struct {
	table   int
	stored  []order
	deleted []int64
}

// folded returns the transactions of a direct way, with one change for each key.
func (l backlog) folded() (transactions [][]tableChanges) {
	for some := range slices.Chunk(l.changes, bulkChanges) {
		last := map[int64]int{}
		for i, c := range some {
			last[c.id()] = i
		}
		tables := make([]tableChanges, l.tables)
		for i, c := range some {
			t := &tables[l.tableOf(c)]
			t.table = l.tableOf(c)
			switch {
			case last[c.id()] != i:
			case c.op == schema.Delete:
				t.deleted = append(t.deleted, c.id())
			default:
				t.stored = append(t.stored, c.after)
			}
		}
		transactions = append(transactions, tables)
	}
	return transactions
}

// A rowClock times a sink from its first row to its last, without its DDL.
type rowClock struct {
	sink.Target
	*rowTimes
}

// rowTimes are shared by the connections of a task.
type rowTimes struct {
	mu        sync.Mutex
	began     time.Time
	ddl, took time.Duration
}

func (c *rowClock) Traits() sink.Traits {
	traits := c.Target.Traits()
	if reopen := traits.Reopen; reopen != nil {
		traits.Reopen = func(ctx context.Context) (sink.Target, error) {
			other, err := reopen(ctx)
			return laneClock{other, c.rowTimes}, err
		}
	}
	if flush := traits.Flush; flush != nil {
		traits.Flush = func(ctx context.Context, all bool) error {
			defer c.stop()
			return flush(ctx, all)
		}
	}
	return traits
}

func (t *rowTimes) start() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.began.IsZero() {
		t.began, t.ddl = time.Now(), 0
	}
}

func (t *rowTimes) stop() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.took = time.Since(t.began) - t.ddl
}

func (t *rowTimes) leaveOut(began time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.ddl += time.Since(began)
}

// A laneClock times the rows on another connection. The DDL there may run beside rows, and so is not left out.
type laneClock struct {
	sink.Target
	*rowTimes
}

func (c laneClock) Write(ctx context.Context, batches []sink.Batch, moves []sink.Move) error {
	if len(batches) > 0 {
		c.start()
		defer c.stop()
	}
	return c.Target.Write(ctx, batches, moves)
}

func (c *rowClock) Write(ctx context.Context, batches []sink.Batch, moves []sink.Move) error {
	return laneClock(*c).Write(ctx, batches, moves)
}

func (c *rowClock) Plan(ctx context.Context, change sink.Change) ([]string, error) {
	defer c.leaveOut(time.Now())
	return c.Target.Plan(ctx, change)
}

func (c *rowClock) Alter(ctx context.Context, change sink.Change, next sink.TableState) error {
	defer c.leaveOut(time.Now())
	return c.Target.Alter(ctx, change, next)
}

// applyTo has a sink task of a new name catch up in the target of a URL, and returns the time of its rows.
func (l backlog) applyTo(b *testing.B, url string) time.Duration {
	driver, url, err := sink.Lookup(url)
	must(b, err)
	target, err := driver.Open(b.Context(), url, "bench")
	must(b, err)
	defer target.Close()
	clock, config := &rowClock{target, &rowTimes{}}, l.config
	config.Name = string(newPrefix())
	must(b, sink.Run(b.Context(), config, clock))
	return clock.took
}

// A bulkRound applies a backlog to an empty target through a sink, and then by the target's own bulk path. It checks that both agree.
type bulkRound func(*testing.B, backlog) (bySink, direct time.Duration)

// besideBulkPath reports a sink's rate as a part of the bulk path's, with one table and with many.
func besideBulkPath(b *testing.B, round bulkRound) {
	changes := sized(200_000)
	testcontainers.Kafka(b) // skip now, if at all
	for _, tables := range []int{1, sized(300)} {
		b.Run(fmt.Sprint("tables=", tables), func(b *testing.B) {
			l, f := newBacklog(b, tables, changes), figures{}
			defer deleteTopics(b, l.config.Prefix)
			for range rounds {
				bySink, direct := round(b, l)
				f.add("changes/s", float64(changes)/bySink.Seconds())
				f.add("direct-changes/s", float64(changes)/direct.Seconds())
				f.add("x-direct", direct.Seconds()/bySink.Seconds())
			}
			f.report(b)
		})
	}
}

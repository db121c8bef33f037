package bench

import (
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/redoline/redoline/testcontainers"
)

// Each round has a burst for the cost of a change, and then a steady load for the latency.
const (
	burstChanges  = 200_000
	steadyChanges = 75_000
	// A transaction of this many changes every tick makes 5,000 a second.
	transactionChanges, tick = 50, 10 * time.Millisecond
)

// A contender is a running pipeline between two databases.
type contender struct {
	from, to database
	// processes begins with the one that reads the source.
	processes []*process
}

// BenchmarkBesideDebezium takes the same changes from PostgreSQL through Apache Kafka into PostgreSQL, by one pipeline and then the other.
func BenchmarkBesideDebezium(b *testing.B) {
	testcontainers.Debezium(b)
	binary, all, f := build(b), writes(mixed((1+rounds)*(burstChanges+steadyChanges))), figures{}
	for _, name := range []string{"debezium", "redoline"} {
		c, prefix, stop := contender{from: newDatabase(b), to: newDatabase(b)}, newPrefix(), func() {}
		c.from.run(b, createOrders+"; CREATE PUBLICATION redoline FOR TABLE shop.orders; "+
			"INSERT INTO shop.orders VALUES (-1, 0, 0, 0, 0, 0, '', '', '', '', now(), now())")
		if name == "debezium" {
			c.processes, stop = []*process{startDebezium(b, c.from, string(prefix))}, upsertFromDebezium(b, string(prefix), c.to)
		} else {
			env := settings("SOURCE", c.from.url, "TABLES", "shop.*", "SINK", c.to.url, "KAFKA_BROKERS", testcontainers.Kafka(b)[0],
				"REGISTRY_URL", registry(b), "PREFIX", string(prefix), "SINK_NAME", string(prefix))
			c.processes = []*process{start(b, env, binary, "source"), start(b, env, binary, "sink")}
		}
		c.awaitEqual(b)
		for round, changes := range slices.Collect(slices.Chunk(all, burstChanges+steadyChanges)) {
			cpu, p99 := c.burst(b, changes[:burstChanges]), c.steady(b, changes[burstChanges:])
			if round > 0 { // the first warms up
				f.add(name+"-changes/cpu-s", burstChanges/cpu)
				f.add(name+"-p99-ms", p99.Seconds()*1000)
			}
		}
		var peak float64
		for _, p := range c.processes {
			peak += p.peakMiB()
			p.stop()
		}
		f.add(name+"-MiB", peak)
		stop()
		c.from.run(b, "DROP TABLE shop.orders")
		c.to.run(b, "DROP TABLE shop.orders; CHECKPOINT")
		deleteTopics(b, prefix)
	}
	for _, unit := range []string{"changes/cpu-s", "p99-ms", "MiB"} {
		f.add("x-"+unit, f.median("redoline-"+unit)/f.median("debezium-"+unit))
	}
	f.report(b)
}

func (c contender) awaitEqual(b *testing.B) {
	for want, began := c.from.digest(b, "shop.orders"), time.Now(); ; time.Sleep(time.Second) {
		var exists bool
		must(b, c.to.QueryRow(b.Context(), "SELECT to_regclass('shop.orders') IS NOT NULL").Scan(&exists))
		if exists && c.to.digest(b, "shop.orders") == want {
			return
		} else if b.Failed() || time.Since(began) > 3*time.Minute {
			b.Fatalf("the target has not become equal to the source\n%s", c.processes[0].output())
		}
	}
}

// burst returns the CPU seconds that the source's connector spends on some changes.
func (c contender) burst(b *testing.B, changes []write) float64 {
	before := c.processes[0].cpu()
	for some := range slices.Chunk(changes, transactionChanges) {
		must(b, batchedUpserts(b.Context(), c.from.Conn, some))
	}
	c.awaitEqual(b)
	return c.processes[0].cpu() - before
}

// steady returns the 99th percentile of the time from a commit until a row of it can be read in the target.
func (c contender) steady(b *testing.B, changes []write) time.Duration {
	deleted := map[any]bool{}
	for _, w := range changes {
		deleted[w[0]] = len(w) == 1
	}
	var committed sync.Map
	var writer sync.WaitGroup
	count, began := len(changes)/transactionChanges, time.Now()
	writer.Go(func() {
		for i := range count {
			time.Sleep(time.Until(began.Add(time.Duration(i) * tick)))
			some := changes[i*transactionChanges:][:transactionChanges]
			if err := batchedUpserts(b.Context(), c.from.Conn, some); err != nil {
				b.Error(err)
				return
			}
			inserts := some[:5] // as mixed makes them
			committed.Store(inserts[slices.IndexFunc(inserts, func(w write) bool { return !deleted[w[0]] })][0], time.Now())
		}
		if took := time.Since(began); took > time.Duration(count)*tick*11/10 {
			b.Errorf("the load took %v, so this machine cannot keep its rate", took)
		}
	})
	var waits []time.Duration
	for ; len(waits) < count && !b.Failed(); time.Sleep(5 * time.Millisecond) {
		var ids []int64
		for id := range committed.Range {
			ids = append(ids, id.(int64))
		}
		rows, _ := c.to.Query(b.Context(), "SELECT id FROM shop.orders WHERE id = ANY ($1)", ids)
		arrived, err := pgx.CollectRows(rows, pgx.RowTo[int64])
		must(b, err)
		for _, id := range arrived {
			at, _ := committed.LoadAndDelete(id)
			waits = append(waits, time.Since(at.(time.Time)))
		}
	}
	writer.Wait()
	c.awaitEqual(b)
	slices.Sort(waits)
	return waits[len(waits)*99/100]
}

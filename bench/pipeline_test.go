package bench

import (
	"slices"
	"testing"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/testcontainers"
)

// A shop is a source database with a workload's tables.
type shop struct {
	database
	workload
}

// newShop fills the tables with about that many rows.
func newShop(b *testing.B, w workload, rows int) shop {
	s := shop{newSource(b), w}
	s.run(b, w.createTables()+"; CREATE PUBLICATION redoline FOR TABLES IN SCHEMA shop")
	must(b, copyAndUpsertTables(b.Context(), s.Conn, w.firstRows(rows)))
	s.run(b, "DISCARD TEMP")
	return s
}

func (s shop) digest(b *testing.B) string { return s.contents(b, s.workload) }

// commit writes transactions as fast as the disk allows.
func (s shop) commit(b *testing.B, transactions [][]tableWrite) {
	for _, transaction := range transactions {
		must(b, upsertInBatches(b.Context(), s.Conn, transaction))
	}
}

// commitInBulk writes the same changes in far fewer transactions, to save time.
func (s shop) commitInBulk(b *testing.B, transactions [][]tableWrite) {
	s.commit(b, slices.Collect(slices.Chunk(slices.Concat(transactions...), 500)))
}

// A pipeline runs from a shop through Apache Kafka into a distant database.
type pipeline struct {
	from shop
	to   distantDatabase
	// processes begins with the one that reads the source.
	processes []*process
}

// A contender starts a pipeline, which ends with the benchmark.
type contender func(b *testing.B, from shop, to distantDatabase) pipeline

// awaitEqual returns once the target equals the source.
func (p pipeline) awaitEqual(b *testing.B) {
	b.Helper()
	p.to.awaitCalm(b)
	p.to.awaitContents(b, p.from.workload, p.from.digest(b), p.processes...)
}

func (p pipeline) sourceCPU() float64 { return p.processes[0].cpu() }

func (p pipeline) stop() {
	for _, process := range p.processes {
		process.stop()
	}
}

// startRedoline starts a source task and a sink task, with the default settings.
func startRedoline(b *testing.B, from shop, to distantDatabase) pipeline {
	prefix := newTopics(b)
	return pipeline{from, to, []*process{startSourceTask(b, prefix, from), startSinkTask(b, prefix, string(prefix), to)}}
}

func startSourceTask(b *testing.B, prefix event.Prefix, from shop) *process {
	env := settings("SOURCE", from.url, "TABLES", "shop.*",
		"KAFKA_BROKERS", testcontainers.Kafka(b)[0], "REGISTRY_URL", registry(b), "PREFIX", string(prefix))
	return start(b, env, build(b), "source")
}

func startSinkTask(b *testing.B, prefix event.Prefix, name string, to distantDatabase) *process {
	env := settings("SINK", to.far.url, "SINK_NAME", name, "KAFKA_BROKERS", testcontainers.Kafka(b)[0], "PREFIX", string(prefix))
	return start(b, env, build(b), "sink")
}

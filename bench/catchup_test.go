package bench

import (
	"fmt"
	"slices"
	"testing"
	"time"
)

// BenchmarkCatchUp sets a sink task that has fallen behind beside a direct COPY and
// upsert of the same changes. Both find their tables made. The task's time includes its start.
func BenchmarkCatchUp(b *testing.B) {
	const backlog, directTransaction = 400_000, 50_000
	forEachWorkload(b, func(b *testing.B, w workload) {
		from, prefix, f := newShop(b, w, 0), newTopics(b), figures{}
		source := startSourceTask(b, prefix, from)
		var targets []distantDatabase
		startSink := func(i int) *process { return startSinkTask(b, prefix, fmt.Sprint(prefix, "-", i), targets[i]) }

		// Each round has a sink of its own. One more stays up, and shows when all is on Kafka.
		var sinks []*process
		for i := range rounds + 1 {
			targets = append(targets, newDistantDatabase(b))
			sinks = append(sinks, startSink(i))
		}
		for i, want := 0, from.digest(b); i < rounds; i++ {
			targets[i].awaitContents(b, w, want, source, sinks[i])
			sinks[i].stop()
		}
		transactions := w.transactions(sized(backlog))
		from.commitInBulk(b, transactions)
		changes, want := slices.Concat(transactions...), from.digest(b)
		targets[rounds].awaitContents(b, w, want, source, sinks[rounds])
		source.stop()
		sinks[rounds].stop()
		from.dropShop(b)
		targets[rounds].dropShop(b)

		for i, to := range targets[:rounds] {
			began, sink := time.Now(), startSink(i)
			to.awaitContents(b, w, want, sink)
			took := to.lastCommit(b, w).Sub(began).Seconds()
			f.add("changes/cpu-s", float64(len(changes))/sink.cpu())
			f.add("MiB", sink.peakMiB())
			sink.stop()
			to.dropShop(b)

			direct := writeDirectly(b, w, slices.Collect(slices.Chunk(changes, directTransaction)), want)
			f.add("changes/s", float64(len(changes))/took)
			f.add("direct-changes/s", float64(len(changes))/direct)
			f.add("x-direct", direct/took)
		}
		f.report(b)
	})
}

// writeDirectly returns the seconds that a COPY and upsert of some transactions takes.
func writeDirectly(b *testing.B, w workload, transactions [][]tableWrite, want string) float64 {
	to := newDistantDatabase(b)
	to.run(b, w.createTables())
	far := connect(b, to.far.url)
	must(b, copyAndUpsertTables(b.Context(), far.Conn, w.firstRows(0)))
	took := secondsOf(func() {
		for _, transaction := range transactions {
			must(b, copyAndUpsertTables(b.Context(), far.Conn, transaction))
		}
	})
	if got := to.contents(b, w); got != want {
		b.Fatalf("the direct way has left %s, want %s", got, want)
	}
	to.dropShop(b)
	return took
}

package bench

import (
	"slices"
	"testing"
	"time"
)

const (
	// steadyRate is in changes a second.
	steadyRate = 2000

	warmUpChanges = 200_000
	steadyChanges = 4 * steadyRate // in each round
	burstChanges  = 100_000
)

// BenchmarkStreaming takes each workload from PostgreSQL through Apache Kafka into
// a distant PostgreSQL, by one pipeline and then the other. A ratio is reported
// only if its other side has run too.
func BenchmarkStreaming(b *testing.B) {
	var oneTable figures
	forEachWorkload(b, func(b *testing.B, w workload) {
		var debezium figures
		b.Run("debezium", func(b *testing.B) {
			debezium = stream(b, w, startDebezium)
			debezium.report(b)
		})
		b.Run("redoline", func(b *testing.B) {
			f := stream(b, w, startRedoline)
			for _, unit := range []string{"p99-ms", "changes/cpu-s", "steady-changes/cpu-s", "MiB"} {
				f.compare(unit, "debezium", debezium)
			}
			f.compare("p99-ms", "one-table", oneTable)
			if len(w.tables) == 1 {
				oneTable = f
			}
			f.report(b)
		})
	})
}

// stream warms a pipeline up. It then gives it a steady load for the latency, and a burst for the cost of a change.
func stream(b *testing.B, w workload, start contender) figures {
	f, left := figures{}, script(w.transactions(sized(warmUpChanges+(1+rounds)*steadyChanges+burstChanges)))
	p := start(b, newShop(b, w, 0), newDistantDatabase(b))
	p.awaitEqual(b)
	p.from.commitInBulk(b, left.next(sized(warmUpChanges)))
	p.awaitEqual(b)
	p.to.run(b, "VACUUM ANALYZE") // or it comes by itself in some rounds
	p.from.run(b, "VACUUM ANALYZE")
	p.steady(b, left.next(sized(steadyChanges)), figures{})
	for range rounds {
		p.steady(b, left.next(sized(steadyChanges)), f)
	}
	p.burst(b, left, f)

	var peak float64
	for _, process := range p.processes {
		peak += process.peakMiB()
	}
	f.add("MiB", peak)
	return f
}

// A script is the transactions that have yet to be committed.
type script [][]tableWrite

// next takes whole transactions, until they have that many changes.
func (s *script) next(changes int) (transactions [][]tableWrite) {
	for changes > 0 && len(*s) > 0 {
		transaction := (*s)[0]
		*s = (*s)[1:]
		transactions = append(transactions, transaction)
		changes -= len(transaction)
	}
	return transactions
}

func changesIn(transactions [][]tableWrite) (n float64) {
	for _, transaction := range transactions {
		n += float64(len(transaction))
	}
	return n
}

// burst adds what the source's connector spends on transactions that come as fast as they can.
func (p pipeline) burst(b *testing.B, transactions [][]tableWrite, f figures) {
	changes, before := changesIn(transactions), p.sourceCPU()
	f.add("burst-changes/s", changes/secondsOf(func() { p.from.commit(b, transactions) }))
	p.awaitEqual(b)
	f.add("changes/cpu-s", changes/(p.sourceCPU()-before))
}

// steady adds the time from a row's commit in the source to its commit in the target, at steadyRate.
func (p pipeline) steady(b *testing.B, transactions [][]tableWrite, f figures) {
	began, cpuBefore, tripsBefore := time.Now(), p.sourceCPU(), p.to.far.roundTrips.Load()
	changes := 0
	for _, transaction := range transactions {
		time.Sleep(time.Until(began.Add(time.Duration(changes) * time.Second / steadyRate)))
		must(b, upsertInBatches(b.Context(), p.from.Conn, transaction))
		changes += len(transaction)
	}
	seconds := time.Since(began).Seconds()
	f.add("steady-changes/s", float64(changes)/seconds) // less than steadyRate on a machine that is too busy
	f.add("steady-changes/cpu-s", float64(changes)/max(p.sourceCPU()-cpuBefore, cpuTick))
	f.add("round-trips/s", float64(p.to.far.roundTrips.Load()-tripsBefore)/seconds)
	p.awaitEqual(b)

	delays := p.delaysSince(b, began)
	f.add("p50-ms", 1000*delays[len(delays)/2].Seconds())
	f.add("p99-ms", 1000*delays[len(delays)*99/100].Seconds())
}

// delaysSince returns how long each row's last change took, from the shortest to the longest.
func (p pipeline) delaysSince(b *testing.B, since time.Time) (delays []time.Duration) {
	applied := p.to.commitsSince(b, p.from.workload, since)
	for key, committed := range p.from.commitsSince(b, p.from.workload, since) {
		if applied[key].Before(committed) {
			b.Fatalf("the row %s was committed at %v, but applied at %v", key, committed, applied[key])
		}
		delays = append(delays, applied[key].Sub(committed))
	}
	slices.Sort(delays)
	return delays
}

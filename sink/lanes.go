package sink

import (
	"context"
	"errors"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/sink/internal/phase"
)

// A backlog is written in lanes, side by side. Each has its own partitions and its own connection, so to the
// target they are like so many tasks. A lane only writes: at an error it stops, and the task's writer takes over.

const (
	maxLanes = 4
	// minLaneRecords is the fewest that are worth a transaction of their own.
	minLaneRecords = 2000
	// laneRest is how long there are no lanes after one has failed. It may have been in another's way.
	laneRest = 10 * time.Second
)

type lanes struct {
	progress *progress
	sideline *sideline
	// rows holds an applier for each lane, as a projection serves only one goroutine.
	rows     [maxLanes]*rowApplier
	maxBytes int
	failed   time.Time
}

func newLanes(c Config, parts modeParts) *lanes {
	l := &lanes{progress: parts.progress, sideline: parts.applier.sideline, maxBytes: c.budget().write() / 2}
	for i := range l.rows {
		rows := *parts.rows
		rows.projections = newProjections(c, parts.applier.config)
		l.rows[i] = &rows
	}
	return l
}

// write stores what it can of some shares, unless they are too few. It reports whether it has tried.
func (l *lanes) write(ctx context.Context, shares []share) (tried bool) {
	if !l.progress.target.Traits().WritesAbreast || time.Since(l.failed) < laneRest {
		return false
	}
	parts := divide(shares, min(maxLanes, 1+l.sideline.free()))
	if len(parts) < 2 {
		return false
	}
	var works []func(Target) error
	var forks []*progress
	for i, part := range parts {
		fork := l.progress.fork(part)
		w := newWriter(fork, batchersOf(l.rows[i], part), part, l.maxBytes)
		forks = append(forks, fork)
		works = append(works, func(target Target) error {
			fork.target = target
			return w.write(ctx)
		})
	}
	err := l.sideline.connections.callAll(ctx, l.progress.target, works)
	for _, fork := range forks {
		l.progress.join(fork)
	}
	if err != nil && !errors.Is(err, ErrFenced) {
		l.failed = time.Now()
	}
	return true
}

// batchersOf makes those of some shares' tables now, so that a lane does not touch the tables.
func batchersOf(rows *rowApplier, shares []share) func(*phase.Table) (batcher, error) {
	batchers, failures := map[*phase.Table]batcher{}, map[*phase.Table]error{}
	for _, s := range shares {
		if s.table != nil {
			batchers[s.table], failures[s.table] = rows.batcher(s.table)
		}
	}
	return func(t *phase.Table) (batcher, error) { return batchers[t], failures[t] }
}

// divide cuts shares into parts of about one size, between partitions. It returns none if a share is to be alone.
func divide(shares []share, most int) (parts [][]share) {
	total := 0
	for _, s := range shares {
		if s.alone {
			return nil
		}
		total += len(s.records)
	}
	count := min(most, total/minLaneRecords)
	if count < 2 {
		return nil
	}
	byPlace := make([][]share, count)
	passed := 0
	for _, s := range shares {
		taken := make([][]*kgo.Record, count)
		for rest := s.records; len(rest) > 0; {
			n := lengthOfPartition(rest)
			place := (passed + n/2) * count / total // that of the partition's middle
			taken[place] = append(taken[place], rest[:n]...)
			rest = rest[n:]
			passed += n
		}
		for place, records := range taken {
			if records != nil {
				byPlace[place] = append(byPlace[place], share{table: s.table, records: records})
			}
		}
	}
	for _, part := range byPlace {
		if part != nil {
			parts = append(parts, part)
		}
	}
	return parts
}

// lengthOfPartition returns how many of some records are of the first one's partition.
func lengthOfPartition(records []*kgo.Record) int {
	for i, r := range records {
		if partitionOf(r) != partitionOf(records[0]) {
			return i
		}
	}
	return len(records)
}

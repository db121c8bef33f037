package sink

import (
	"iter"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/sink/internal/phase"
)

// A queue holds a partition's records from the target's offset on. They stay
// until that offset has passed them, so a failed write never has to seek.
type queue struct {
	partition Partition
	records   []*kgo.Record
	bytes     int
	// awake is set while it is among those that a turn looks at.
	awake bool
	// throttled is set while the partition is not fetched, and lost if it cannot be.
	throttled, lost bool
	// lossCheckedAt is the tables' count of changes when the loss was last dealt with, or never.
	lossCheckedAt int64
	// committed is the group's offset. After a restore of the target, that is ahead.
	committed int64
}

func (q *queue) discardBefore(offset int64) {
	for len(q.records) > 0 && q.records[0].Offset < offset {
		q.bytes -= len(q.records[0].Value)
		q.records[0] = nil
		q.records = q.records[1:]
	}
}

func partitionOf(r *kgo.Record) Partition { return Partition{Topic: r.Topic, Index: r.Partition} }

// queues holds those of a task's partitions. A turn looks only at those that are awake, so idle and paused tables cost it nothing.
// An empty queue sleeps until it gets records, and a paused table's also until any table's state changes.
type queues struct {
	progress *progress
	// pausesAll is set if any table's pause holds up the others.
	pausesAll bool

	byPartition map[Partition]*queue
	awake       []*queue
	// paused holds those that sleep for a pause, as of the tables' count of changes pausedAt.
	paused   map[Partition]*queue
	pausedAt int64
}

func newQueues(progress *progress, pausesAll bool) *queues {
	return &queues{progress: progress, pausesAll: pausesAll, byPartition: map[Partition]*queue{}, paused: map[Partition]*queue{}}
}

// add gives a partition an empty queue. committed is the group's offset.
func (qs *queues) add(p Partition, committed int64) {
	qs.remove(p)
	qs.byPartition[p] = &queue{partition: p, committed: committed, lossCheckedAt: never}
	qs.progress.moved[p] = true
}

func (qs *queues) remove(p Partition) {
	if q := qs.byPartition[p]; q != nil && q.awake {
		qs.awake = slices.DeleteFunc(qs.awake, func(other *queue) bool { return other == q })
	}
	delete(qs.byPartition, p)
	delete(qs.paused, p)
}

// push adds what has been fetched to a queue.
func (qs *queues) push(q *queue, records []*kgo.Record) {
	q.records = append(q.records, records...)
	for _, r := range records {
		q.bytes += len(r.Value)
	}
	qs.wake(q)
}

func (qs *queues) wake(q *queue) {
	if !q.awake {
		q.awake = true
		qs.awake = append(qs.awake, q)
		delete(qs.paused, q.partition)
	}
}

// queue returns that of a partition, without the records that the target has by now. It is nil if the partition is another task's.
func (qs *queues) queue(p Partition) *queue {
	q := qs.byPartition[p]
	if q != nil {
		q.discardBefore(qs.progress.offset(p))
	}
	return q
}

// active visits each queue for which there may be something to do.
func (qs *queues) active() iter.Seq2[Partition, *queue] {
	return func(yield func(Partition, *queue) bool) {
		if changes := qs.progress.tables.Changes(); changes != qs.pausedAt {
			qs.pausedAt = changes
			for _, q := range qs.paused {
				qs.wake(q)
			}
		}
		for _, q := range qs.awake {
			q.discardBefore(qs.progress.offset(q.partition))
			if !yield(q.partition, q) {
				return
			}
		}
	}
}

// hasRecords reports whether any wait, other than for the end of a pause.
func (qs *queues) hasRecords() bool {
	for _, q := range qs.active() {
		if len(q.records) > 0 {
			return true
		}
	}
	return false
}

// rest puts to sleep the queues for which there is nothing to do.
func (qs *queues) rest() {
	for p, q := range qs.active() {
		switch {
		case len(q.records) == 0:
			q.awake = q.lost
			q.records = nil
		case qs.isPaused(q.records[0]):
			q.awake = false
			qs.paused[p] = q
		}
	}
	qs.awake = slices.DeleteFunc(qs.awake, func(q *queue) bool { return !q.awake })
}

// isPaused reports whether a record waits for the end of a pause.
func (qs *queues) isPaused(r *kgo.Record) bool {
	tables := qs.progress.tables
	if qs.pausesAll || !tables.AnyPaused() {
		return tables.AnyPaused()
	}
	h, _ := event.ReadHeader(r) // a record without one names no table
	t := tables.Lookup(h.Table)
	if t == nil || !t.Uses(r.Topic) {
		t = tables.UserOf(r.Topic)
	}
	return t != nil && t.Phase() == phase.Paused
}

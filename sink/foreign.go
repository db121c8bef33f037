package sink

import (
	"context"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/kafka"
	"github.com/redoline/redoline/sink/internal/phase"
)

// doubtAfter is how long the DDL topic may lag before the checkpoint is asked.
const doubtAfter = 5 * time.Second

// foreignRecords tells a row that is ahead of the DDL topic from a record that the source never wrote.
// That may name a version which never comes, and must not hold up its partition in silence.
type foreignRecords struct {
	cluster  kafka.Cluster
	prefix   event.Prefix
	tables   *phase.Tables
	consumer *consumer

	// checkpoint is a recent one, or nil.
	checkpoint *event.Checkpoint
	// waitingSince is since when a row has been waiting for an event that is not there.
	waitingSince time.Time
}

// awaitsEvent reports whether a record names a version that has not been read, and may yet come.
func (f *foreignRecords) awaitsEvent(r *kgo.Record, h event.Header) bool {
	return h.Version > f.tables.Version() && !f.isForeign(r, h)
}

// isForeign reports whether the source had written past a record before it gave out that record's version.
func (f *foreignRecords) isForeign(r *kgo.Record, h event.Header) bool {
	if f.checkpoint == nil || h.Version <= f.checkpoint.Version {
		return false
	}
	ends := f.checkpoint.Ends[r.Topic]
	return int(r.Partition) < len(ends) && r.Offset < ends[r.Partition]
}

// check reads the checkpoint if a row has long been ahead of the DDL topic.
func (f *foreignRecords) check(ctx context.Context) (err error) {
	switch {
	case f.waitingSince.IsZero() || !f.anyAwaitsEvent():
		f.waitingSince = time.Now()
	case time.Since(f.waitingSince) > doubtAfter:
		f.checkpoint, err = f.cluster.LastCheckpoint(ctx, f.prefix)
		f.waitingSince = time.Now()
	}
	return err
}

func (f *foreignRecords) anyAwaitsEvent() bool {
	for _, q := range f.consumer.active() {
		if len(q.records) == 0 || kafka.IsMarker(q.records[0]) {
			continue
		}
		h, _ := event.ReadHeader(q.records[0]) // an error is blamed elsewhere
		if f.awaitsEvent(q.records[0], h) {
			return true
		}
	}
	return false
}

package sink

import (
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/stages"
)

// An oldestCommit is the earliest time at which the source has committed one of some changes, or zero.
type oldestCommit struct{ at time.Time }

// addRow leaves out the rows of a snapshot or a rewind, whose age is no delay.
func (o *oldestCommit) addRow(row *event.Row) {
	if !row.Source.Snapshot && !row.Again {
		o.add(row.Source.Time)
	}
}

func (o *oldestCommit) add(at time.Time) {
	if !at.IsZero() && (o.at.IsZero() || at.Before(o.at)) {
		o.at = at
	}
}

// observeFetch times the records that one partition has given.
func observeFetch(records []*kgo.Record) {
	if len(records) > 0 {
		stages.SinkPublishToFetch.ObserveSince(records[0].Timestamp)
	}
}

// observeWrite times a write that has just succeeded, unless it has only moved offsets.
func observeWrite(began time.Time, batches []Batch) {
	if len(batches) == 0 {
		return
	}
	var oldest oldestCommit
	for i := range batches {
		oldest.add(batches[i].oldest.at)
	}
	stages.SinkWrite.ObserveSince(began)
	stages.SinkCommitToApplied.ObserveSince(oldest.at)
}

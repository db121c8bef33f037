package kafka

import (
	"context"
	"fmt"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/retry"
)

// LastCheckpoint returns the newest committed checkpoint, or nil if there is none.
func (c Cluster) LastCheckpoint(ctx context.Context, p event.Prefix) (*event.Checkpoint, error) {
	var broken *kgo.Record
	for {
		all, err := c.committed(ctx, p.Checkpoint())
		if err != nil {
			return nil, err
		}
		last, err := c.lastRecord(ctx, all)
		if err != nil || last == nil {
			return nil, err
		}
		if broken != nil && broken.Offset == last.Offset {
			return nil, retry.Permanent(fmt.Errorf("topic %s has lost records from offset %d on, which its last checkpoint builds on; "+
				"restore it, or start afresh under another REDOLINE_PREFIX", last.Topic, event.ImageOf(last)))
		}
		checkpoint, err := c.checkpointAt(ctx, last, all.From)
		if err != nil || checkpoint != nil {
			return checkpoint, err
		}
		broken = last // unless a newer image has let compaction take it meanwhile
	}
}

// lastRecord returns that of a range, or nil.
func (c Cluster) lastRecord(ctx context.Context, all Range) (last *kgo.Record, err error) {
	keep := func(r *kgo.Record) error {
		last = r
		return nil
	}
	// The topic is long, and may end in aborted records: look back in growing steps.
	end := all.End
	for step := int64(16); end > all.From && last == nil; step *= 4 {
		from := max(all.From, end-step)
		if err := c.Read(ctx, keep, Between(all.Topic, from, end)); err != nil {
			return nil, err
		}
		end = from
	}
	return last, nil
}

// checkpointAt returns that of a record, or nil if the topic, which begins at start, lacks a part of it.
func (c Cluster) checkpointAt(ctx context.Context, last *kgo.Record, start int64) (*event.Checkpoint, error) {
	var checkpoints event.CheckpointReader
	add := func(r *kgo.Record) error {
		_, err := checkpoints.Add(r)
		return retry.Permanent(err)
	}
	if err := c.Read(ctx, add, Between(last.Topic, max(start, event.ImageOf(last)), last.Offset)); err != nil {
		return nil, err
	}
	known, err := checkpoints.Add(last)
	if err != nil || !known {
		return nil, retry.Permanent(err)
	}
	checkpoint, err := checkpoints.Checkpoint()
	return checkpoint, retry.Permanent(err)
}

package kafka

import (
	"context"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/retry"
)

// History returns every DDL event that is committed now, oldest first.
func (c Cluster) History(ctx context.Context, p event.Prefix) ([]*event.DDL, error) {
	start, end, err := c.bounds(ctx, p.DDL())
	if err != nil {
		return nil, err
	}
	if start > 0 {
		return nil, retry.Permanent(fmt.Errorf("topic %s has lost its first %d records, and the schema history with them; "+
			"it needs retention.ms=-1. Start afresh under another REDOLINE_PREFIX", p.DDL(), start))
	}
	var history []*event.DDL
	err = c.read(ctx, p.DDL(), start, end, func(r *kgo.Record) error {
		d, err := event.ReadDDL(r)
		history = append(history, d)
		return err
	})
	return history, err
}

// Controls calls visit with every record that is on the control topic now, and its offset.
// It passes over those that it cannot read, with a warning, as the topic keeps them for ever.
func (c Cluster) Controls(ctx context.Context, p event.Prefix, visit func(*event.Control, int64)) error {
	start, end, err := c.bounds(ctx, p.Control())
	if err != nil {
		return err
	}
	var unreadable Unreadable
	err = c.read(ctx, p.Control(), start, end, func(r *kgo.Record) error {
		if control, err := event.ReadControl(r); err == nil {
			visit(control, r.Offset)
		} else {
			unreadable.Add(err)
		}
		return nil
	})
	unreadable.Warn(c.Log)
	return err
}

// LastCheckpoint returns the newest committed checkpoint, or nil if there is none.
func (c Cluster) LastCheckpoint(ctx context.Context, p event.Prefix) (*event.Checkpoint, error) {
	start, end, err := c.bounds(ctx, p.Checkpoint())
	if err != nil {
		return nil, err
	}
	// The topic is long, and may end in aborted records: look back in growing steps.
	for step := int64(16); end > start; end, step = end-step, 4*step {
		var last *kgo.Record
		err := c.read(ctx, p.Checkpoint(), max(start, end-step), end, func(r *kgo.Record) error {
			last = r
			return nil
		})
		if err != nil {
			return nil, err
		}
		if last != nil {
			checkpoint, err := event.ReadCheckpoint(last)
			return checkpoint, retry.Permanent(err)
		}
	}
	return nil, nil
}

// End returns the offset that follows all that is committed on a topic of one partition.
func (c Cluster) End(ctx context.Context, topic string) (int64, error) {
	_, end, err := c.bounds(ctx, topic)
	return end, err
}

// bounds returns the committed range of a topic of one partition. A missing topic is empty.
func (c Cluster) bounds(ctx context.Context, topic string) (start, end int64, err error) {
	client, err := c.Client()
	if err != nil {
		return 0, 0, err
	}
	defer client.Close()
	admin := kadm.NewClient(client)
	var found [2]int64
	for i, list := range [...]func(context.Context, ...string) (kadm.ListedOffsets, error){
		admin.ListStartOffsets, admin.ListCommittedOffsets,
	} {
		offsets, err := list(ctx, topic)
		if err == nil {
			err = offsets.Error()
		}
		if errors.Is(err, kerr.UnknownTopicOrPartition) {
			return 0, 0, nil
		}
		if err != nil {
			return 0, 0, Advise(fmt.Errorf("list the offsets of %s: %w", topic, err))
		}
		found[i] = offsets[topic][0].Offset
	}
	return found[0], found[1], nil
}

// read visits the committed records from start up to end. An error of visit is permanent.
func (c Cluster) read(ctx context.Context, topic string, start, end int64, visit func(*kgo.Record) error) error {
	if start >= end {
		return nil
	}
	client, err := c.Client(kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{topic: {0: kgo.NewOffset().At(start)}}))
	if err != nil {
		return err
	}
	defer client.Close()
	for {
		fetches := client.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			return Advise(fmt.Errorf("read %s: %w", topic, err))
		}
		for r := range fetches.RecordsAll() {
			if r.Offset < end && !IsMarker(r) {
				if err := visit(r); err != nil {
					return retry.Permanent(err)
				}
			}
			if r.Offset >= end-1 {
				return nil
			}
		}
	}
}

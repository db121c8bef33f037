package kafka

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/retry"
)

// An OffsetLister is a method of kadm.Client, such as ListCommittedOffsets.
type OffsetLister func(context.Context, ...string) (kadm.ListedOffsets, error)

// ListOffsets returns an offset of each of some topics that have one partition. That of a missing topic is 0.
func ListOffsets(ctx context.Context, list OffsetLister, topics ...string) (map[string]int64, error) {
	listed, err := list(ctx, topics...)
	if err != nil && !errors.Is(err, kerr.UnknownTopicOrPartition) {
		return nil, Advise(fmt.Errorf("list the offsets of %s: %w", topics[0], err))
	}
	offsets := map[string]int64{}
	for topic, partitions := range listed {
		for _, o := range partitions {
			switch {
			case errors.Is(o.Err, kerr.UnknownTopicOrPartition):
			case o.Err != nil:
				return nil, Advise(fmt.Errorf("list the offsets of %s: %w", topic, o.Err))
			case o.Partition == 0:
				offsets[topic] = o.Offset
			}
		}
	}
	return offsets, nil
}

// End returns the offset that follows all that is committed on a topic of one partition.
func (c Cluster) End(ctx context.Context, topic string) (int64, error) {
	all, err := c.committed(ctx, topic)
	return all.End, err
}

// AwaitEnd returns once a topic of one partition is committed up to an offset.
// Kafka acknowledges a commit before it writes the markers that let readers see it.
func (c Cluster) AwaitEnd(ctx context.Context, topic string, offset int64) error {
	for {
		end, err := c.End(ctx, topic)
		if err != nil || end >= offset {
			return err
		}
		if err := retry.Sleep(ctx, 10*time.Millisecond); err != nil {
			return err
		}
	}
}

// HistoryRange returns all that can be read now of the DDL topic, which must still have its first record.
func (c Cluster) HistoryRange(ctx context.Context, p event.Prefix) (Range, error) {
	all, err := c.committed(ctx, p.DDL())
	if err != nil {
		return Range{}, err
	}
	return all, CheckHistoryStart(p, all.From)
}

// committed returns all that can be read now of a topic of one partition. A missing topic is empty.
func (c Cluster) committed(ctx context.Context, topic string) (Range, error) {
	client, err := c.Client()
	if err != nil {
		return Range{}, err
	}
	defer client.Close()
	admin := kadm.NewClient(client)
	starts, err := ListOffsets(ctx, admin.ListStartOffsets, topic)
	if err != nil {
		return Range{}, err
	}
	if _, exists := starts[topic]; !exists {
		return Range{}, nil
	}
	ends, err := ListOffsets(ctx, admin.ListCommittedOffsets, topic)
	if err != nil {
		return Range{}, err
	}
	return Between(topic, starts[topic], ends[topic]), nil
}

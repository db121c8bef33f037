package sink

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/redoline/redoline/internal/kafka"
)

const (
	// pollWait is how long the task waits for rows before it looks for DDL and requests.
	pollWait = 25 * time.Millisecond
	// maxWaitingBytes is how much of a partition that is held up is read ahead.
	maxWaitingBytes = 256 << 10
)

// A consumer is a task's member of the sink's group. It queues the records of its share of the tables' topics.
type consumer struct {
	// offset returns the target's.
	offset func(Partition) int64
	log    *slog.Logger
	client *kgo.Client
	// topics holds those that are wanted, and says which of them are subscribed to.
	topics map[string]bool

	// mu guards the queues and the target's offsets from the group's callbacks.
	// The task holds it through each turn, so no partition is revoked under a write.
	mu     sync.Mutex
	queues map[Partition]*queue
}

// A queue holds a partition's records from the target's offset on. They stay
// until that offset has passed them, so a failed write never has to seek.
type queue struct {
	records []*kgo.Record
	bytes   int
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

func newConsumer(offset func(Partition) int64, log *slog.Logger) *consumer {
	return &consumer{offset: offset, log: log, topics: map[string]bool{}, queues: map[Partition]*queue{}}
}

// join joins the group. With oneTask, one member gets all the partitions.
// Rebalances wait while a fetch is being queued, so that a queue never has a gap.
func (c *consumer) join(config Config, oneTask bool) (err error) {
	options := append(kafka.Group(config.Name),
		kgo.BlockRebalanceOnPoll(),
		kgo.AdjustFetchOffsetsFn(c.assigned),
		kgo.OnPartitionsRevoked(c.revoked),
		kgo.OnPartitionsLost(c.revoked),
	)
	if config.InstanceID != "" {
		// Only the leader watches for added partitions, and one that comes back under its
		// name starts no rebalance, so it asks for one. From a follower that changes nothing.
		var once sync.Once
		rebalanceOnce := func(_ context.Context, client *kgo.Client, _ map[string][]int32) { once.Do(client.ForceRebalance) }
		options = append(options, kgo.InstanceID(config.InstanceID), kgo.OnPartitionsAssigned(rebalanceOnce))
	}
	if oneTask {
		options = append(options, kgo.Balancers(allToOne{kgo.RangeBalancer()}))
	}
	c.client, err = config.cluster().Client(options...)
	return err
}

// leave commits the offsets, even if ctx has ended, and leaves the group.
func (c *consumer) leave(ctx context.Context) {
	c.commitOffsets(context.WithoutCancel(ctx))
	c.client.CloseAllowingRebalance()
}

// assigned starts each new partition at the target's offset, not the group's.
// That may be stale by now; the first write then finds out.
func (c *consumer) assigned(_ context.Context, starts map[string]map[int32]kgo.Offset) (map[string]map[int32]kgo.Offset, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for topic, partitions := range starts {
		for index, group := range partitions {
			p := Partition{Topic: topic, Index: index}
			c.queues[p] = &queue{committed: max(group.EpochOffset().Offset, 0), lossCheckedAt: never}
			partitions[index] = kgo.NewOffset().At(c.offset(p))
		}
	}
	return starts, nil
}

func (c *consumer) revoked(_ context.Context, client *kgo.Client, revoked map[string][]int32) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for topic, indexes := range revoked {
		for _, index := range indexes {
			delete(c.queues, Partition{Topic: topic, Index: index})
		}
	}
	client.ResumeFetchPartitions(revoked)
}

// want notes that a topic has rows which are still to be read.
func (c *consumer) want(topic string) {
	if _, wanted := c.topics[topic]; !wanted {
		c.topics[topic] = false
	}
}

func (c *consumer) subscribe() {
	var fresh []string
	for topic, subscribed := range c.topics {
		if !subscribed {
			fresh = append(fresh, topic)
			c.topics[topic] = true
		}
	}
	c.client.AddConsumeTopics(fresh...)
}

// poll waits a moment for records, which must then be enqueued.
func (c *consumer) poll(ctx context.Context) kgo.Fetches {
	ctx, cancel := context.WithTimeout(ctx, pollWait)
	defer cancel()
	return c.client.PollFetches(ctx)
}

func (c *consumer) enqueue(fetches kgo.Fetches) (err error) {
	defer c.client.AllowRebalance()
	fetches.EachPartition(func(f kgo.FetchTopicPartition) {
		q := c.queues[Partition{Topic: f.Topic, Index: f.Partition}]
		_, inGroup := errors.AsType[*kgo.ErrGroupSession](f.Err)
		switch {
		case f.Err == nil, errors.Is(f.Err, context.DeadlineExceeded):
		case errors.Is(f.Err, kerr.OffsetOutOfRange) && q != nil:
			q.lost = true
		case inGroup, errors.Is(f.Err, kerr.UnknownTopicOrPartition):
			c.log.Warn("could not fetch rows; trying again", "topic", f.Topic, "error", f.Err)
		default:
			err = fmt.Errorf("read %s, partition %d: %w", f.Topic, f.Partition, f.Err)
		}
		if q == nil {
			return
		}
		q.records = append(q.records, f.Records...)
		for _, r := range f.Records {
			q.bytes += len(r.Value)
		}
	})
	return err
}

// queue returns that of a partition, without the records that the target has by now. It is nil if the partition is another task's.
func (c *consumer) queue(p Partition) *queue {
	q := c.queues[p]
	if q != nil {
		q.discardBefore(c.offset(p))
	}
	return q
}

// all visits the queue of each of this task's partitions.
func (c *consumer) all() iter.Seq2[Partition, *queue] {
	return func(yield func(Partition, *queue) bool) {
		for p := range c.queues {
			if !yield(p, c.queue(p)) {
				return
			}
		}
	}
}

func (c *consumer) hasRecords() bool {
	for _, q := range c.all() {
		if len(q.records) > 0 {
			return true
		}
	}
	return false
}

// throttle stops fetching the partitions that are held up, but for those that are needed, and resumes the others.
func (c *consumer) throttle(needed func(Partition) bool) {
	for p, q := range c.all() {
		full := q.bytes > maxWaitingBytes && !needed(p)
		switch {
		case full == q.throttled:
		case full:
			c.client.PauseFetchPartitions(map[string][]int32{p.Topic: {p.Index}})
		default:
			c.client.ResumeFetchPartitions(map[string][]int32{p.Topic: {p.Index}})
		}
		q.throttled = full
	}
}

// uncommitted returns the target's offsets that the group does not have yet.
func (c *consumer) uncommitted() map[string]map[int32]kgo.EpochOffset {
	c.mu.Lock()
	defer c.mu.Unlock()
	offsets := map[string]map[int32]kgo.EpochOffset{}
	for p, q := range c.queues {
		if offset := c.offset(p); offset != q.committed {
			if offsets[p.Topic] == nil {
				offsets[p.Topic] = map[int32]kgo.EpochOffset{}
			}
			offsets[p.Topic][p.Index] = kgo.EpochOffset{Epoch: -1, Offset: offset}
		}
	}
	return offsets
}

// commitOffsets copies the target's offsets to the group, where lag tools look
// for them. Nothing depends on that, so a failure is left to the next time.
func (c *consumer) commitOffsets(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	offsets := c.uncommitted()
	var stored bool
	done := func(_ *kgo.Client, _ *kmsg.OffsetCommitRequest, response *kmsg.OffsetCommitResponse, err error) {
		stored = err == nil && !slices.ContainsFunc(response.Topics, hasFailedPartition)
	}
	c.client.CommitOffsetsSync(ctx, offsets, done)
	if !stored {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for topic, partitions := range offsets {
		for index, offset := range partitions {
			if q := c.queues[Partition{Topic: topic, Index: index}]; q != nil {
				q.committed = offset.Offset
			}
		}
	}
}

func hasFailedPartition(topic kmsg.OffsetCommitResponseTopic) bool {
	return slices.ContainsFunc(topic.Partitions, func(p kmsg.OffsetCommitResponseTopicPartition) bool { return p.ErrorCode != 0 })
}

package sink

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/internal/kafka"
)

const (
	// pollWait is how long the task waits for rows before it looks for DDL and requests.
	pollWait = 25 * time.Millisecond
	// maxPausedBytes is how much of a paused table's partition is read ahead.
	maxPausedBytes = 256 << 10
)

// A consumer is a task's member of the sink's group. It queues the records of its share of the tables' topics.
type consumer struct {
	log    *slog.Logger
	budget budget
	client *kgo.Client
	// topics holds the partitions of those that are wanted, and fresh those of them that are yet to be subscribed to.
	topics map[string]int
	fresh  []string
	// widened is set if one has gained partitions that the client may not know of.
	widened bool
	// paced is set if the client's intervals grow with joinedWith, the number of topics at its start.
	paced      bool
	joinedWith int
	// lastBusy is when it last got rows or a new topic.
	lastBusy time.Time

	// mu guards the queues and the target's offsets from the group's callbacks and commits.
	// The task holds it through each turn, so no partition is revoked under a write.
	mu sync.Mutex
	*queues
}

func newConsumer(c Config, progress *progress) *consumer {
	mode := c.mode()
	return &consumer{
		log: c.Log, budget: c.budget(), topics: map[string]int{}, paced: !mode.resumesOften, queues: newQueues(progress, mode.pausesAll),
	}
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
	sizer := &fetchSizer{share: c.budget.fetch()}
	options = append(options, sizer.options()...)
	c.joinedWith = len(c.topics)
	if c.paced {
		options = append(options, paceFor(c.joinedWith)...)
	}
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
	sizer.attach(c.client)
	c.fresh = slices.Collect(maps.Keys(c.topics))
	return err
}

// leave leaves the group, and forgets all that has been fetched.
func (c *consumer) leave() {
	c.client.CloseAllowingRebalance()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.queues = newQueues(c.progress, c.pausesAll)
}

// assigned starts each new partition at the target's offset, not the group's.
// That may be stale by now; the first write then finds out.
func (c *consumer) assigned(_ context.Context, starts map[string]map[int32]kgo.Offset) (map[string]map[int32]kgo.Offset, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for topic, partitions := range starts {
		for index, group := range partitions {
			p := Partition{Topic: topic, Index: index}
			c.add(p, max(group.EpochOffset().Offset, 0))
			partitions[index] = kgo.NewOffset().At(c.progress.offset(p))
		}
	}
	return starts, nil
}

func (c *consumer) revoked(_ context.Context, client *kgo.Client, revoked map[string][]int32) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for topic, indexes := range revoked {
		for _, index := range indexes {
			c.remove(Partition{Topic: topic, Index: index})
		}
	}
	client.ResumeFetchPartitions(revoked)
}

// want notes that so many partitions of a topic have rows which are still to be read.
func (c *consumer) want(topic string, partitions int) {
	known, wanted := c.topics[topic]
	if !wanted {
		c.fresh = append(c.fresh, topic)
		c.lastBusy = time.Now()
	}
	c.widened = c.widened || wanted && partitions > known
	c.topics[topic] = max(known, partitions)
}

func (c *consumer) subscribe() {
	c.client.AddConsumeTopics(c.fresh...)
	if c.widened {
		c.client.ForceMetadataRefresh()
	}
	c.fresh = nil
	c.widened = false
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
		q := c.queue(Partition{Topic: f.Topic, Index: f.Partition})
		_, inGroup := errors.AsType[*kgo.ErrGroupSession](f.Err)
		switch {
		case f.Err == nil && len(f.Records) == 0:
			return
		case f.Err == nil, errors.Is(f.Err, context.DeadlineExceeded):
		case errors.Is(f.Err, kerr.OffsetOutOfRange) && q != nil:
			q.lost = true
		case inGroup, errors.Is(f.Err, kerr.UnknownTopicOrPartition):
			c.log.Warn("could not fetch rows; trying again", "topic", f.Topic, "error", f.Err)
		default:
			err = fmt.Errorf("read %s, partition %d: %w", f.Topic, f.Partition, f.Err)
		}
		if q != nil {
			observeFetch(f.Records)
			c.push(q, f.Records)
			c.lastBusy = time.Now()
		}
	})
	return err
}

// settle ends a turn. It stops fetching the partitions that are held up and have their share of memory, unless they are needed.
func (c *consumer) settle(needed func(Partition) bool) {
	pause, resume := map[string][]int32{}, map[string][]int32{}
	var held int
	for _, q := range c.active() {
		held += q.bytes + len(q.records)*recordOverhead
	}
	overBudget := held > c.budget.held()
	for p, q := range c.active() {
		full := len(q.records) > 0 && (overBudget || q.bytes > maxPausedBytes && c.isPaused(q.records[0])) && !needed(p)
		switch {
		case full == q.throttled:
		case full:
			pause[p.Topic] = append(pause[p.Topic], p.Index)
		default:
			resume[p.Topic] = append(resume[p.Topic], p.Index)
		}
		q.throttled = full
	}
	if len(pause) > 0 {
		c.client.PauseFetchPartitions(pause)
	}
	if len(resume) > 0 {
		c.client.ResumeFetchPartitions(resume)
	}
	c.rest()
}

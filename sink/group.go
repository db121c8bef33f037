package sink

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/kafka"
)

// maxWaitingBytes is how much of a partition that is held up is read ahead.
const maxWaitingBytes = 256 << 10

// A queue holds a partition's records from the target's offset on. They stay
// until that offset has passed them, so a failed write never has to seek.
type queue struct {
	records []*kgo.Record
	bytes   int
	// throttled is set while the partition is not fetched, and lost if it cannot be.
	throttled, lost bool
	lostAt          int64
	// committed is the group's offset. After a restore of the target, that is ahead.
	committed int64
}

func (q *queue) discardBefore(offset int64) {
	for len(q.records) > 0 && q.records[0].Offset < offset {
		q.bytes -= len(q.records[0].Value)
		q.records[0], q.records = nil, q.records[1:]
	}
}

// joinGroup returns the client for the tables' topics. Rebalances wait while a
// fetch is being queued, so that a queue never has a gap.
func (k *task) joinGroup() (*kgo.Client, error) {
	options := kafka.Group(k.Name)
	if k.InstanceID != "" {
		// Only the leader watches for added partitions, and one that comes back under its
		// name starts no rebalance, so it asks for one. From a follower that changes nothing.
		var once sync.Once
		options = append(options, kgo.InstanceID(k.InstanceID),
			kgo.OnPartitionsAssigned(func(_ context.Context, client *kgo.Client, _ map[string][]int32) { once.Do(client.ForceRebalance) }))
	}
	if k.Transactional || k.relays {
		options = append(options, kgo.Balancers(allToOne{kgo.RangeBalancer()}))
	}
	return k.cluster().Client(append(options,
		kgo.BlockRebalanceOnPoll(),
		kgo.AdjustFetchOffsetsFn(k.assigned),
		kgo.OnPartitionsRevoked(k.revoked),
		kgo.OnPartitionsLost(k.revoked),
	)...)
}

// assigned starts each new partition at the target's offset, not the group's.
// That may be stale by now; the first write then finds out.
func (k *task) assigned(_ context.Context, starts map[string]map[int32]kgo.Offset) (map[string]map[int32]kgo.Offset, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for topic, partitions := range starts {
		for index, group := range partitions {
			p := Partition{topic, index}
			k.queues[p] = &queue{committed: max(group.EpochOffset().Offset, 0)}
			partitions[index] = kgo.NewOffset().At(k.offsets[p])
		}
	}
	return starts, nil
}

func (k *task) revoked(_ context.Context, client *kgo.Client, revoked map[string][]int32) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for topic, indexes := range revoked {
		for _, index := range indexes {
			delete(k.queues, Partition{topic, index})
		}
	}
	client.ResumeFetchPartitions(revoked)
}

// wantTopic notes that an event's rows are still to be read.
func (k *task) wantTopic(e *event.DDL) {
	if e.Encoding != nil && !k.topics[e.Encoding.Topic] {
		k.topics[e.Encoding.Topic] = false
	}
}

func (k *task) subscribe() {
	var fresh []string
	for topic, subscribed := range k.topics {
		if !subscribed {
			fresh, k.topics[topic] = append(fresh, topic), true
		}
	}
	k.rows.AddConsumeTopics(fresh...)
}

func (k *task) enqueue(fetches kgo.Fetches) (err error) {
	fetches.EachPartition(func(f kgo.FetchTopicPartition) {
		p := Partition{f.Topic, f.Partition}
		q := k.queues[p]
		switch _, inGroup := errors.AsType[*kgo.ErrGroupSession](f.Err); {
		case f.Err == nil, errors.Is(f.Err, context.DeadlineExceeded):
		case errors.Is(f.Err, kerr.OffsetOutOfRange) && q != nil:
			q.lost = true
		case inGroup, errors.Is(f.Err, kerr.UnknownTopicOrPartition):
			k.Log.Warn("could not fetch rows; trying again", "topic", f.Topic, "error", f.Err)
		default:
			err = fmt.Errorf("read %s, partition %d: %w", f.Topic, f.Partition, f.Err)
		}
		if q == nil {
			return
		}
		for _, r := range f.Records {
			q.records, q.bytes = append(q.records, r), q.bytes+len(r.Value)
		}
		q.discardBefore(k.offsets[p])
	})
	return err
}

// throttle stops fetching the partitions that are held up, and resumes the others.
func (k *task) throttle() {
	for p, q := range k.queues {
		if full := q.bytes > maxWaitingBytes && !k.awaited(p); full != q.throttled {
			q.throttled = full
			if full {
				k.rows.PauseFetchPartitions(map[string][]int32{p.Topic: {p.Index}})
			} else {
				k.rows.ResumeFetchPartitions(map[string][]int32{p.Topic: {p.Index}})
			}
		}
	}
}

// uncommitted returns the target's offsets that the group does not have yet.
func (k *task) uncommitted() map[string]map[int32]kgo.EpochOffset {
	k.mu.Lock()
	defer k.mu.Unlock()
	offsets := map[string]map[int32]kgo.EpochOffset{}
	for p, q := range k.queues {
		if offset := k.offsets[p]; offset != q.committed {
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
func (k *task) commitOffsets(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	offsets := k.uncommitted()
	var stored bool
	k.rows.CommitOffsetsSync(ctx, offsets, func(_ *kgo.Client, _ *kmsg.OffsetCommitRequest, response *kmsg.OffsetCommitResponse, err error) {
		stored = err == nil && !slices.ContainsFunc(response.Topics, hasFailedPartition)
	})
	k.mu.Lock()
	defer k.mu.Unlock()
	for topic, partitions := range offsets {
		for index, offset := range partitions {
			if q := k.queues[Partition{topic, index}]; q != nil && stored {
				q.committed = offset.Offset
			}
		}
	}
}

func hasFailedPartition(topic kmsg.OffsetCommitResponseTopic) bool {
	return slices.ContainsFunc(topic.Partitions, func(p kmsg.OffsetCommitResponseTopicPartition) bool { return p.ErrorCode != 0 })
}

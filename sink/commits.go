package sink

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/redoline/redoline/internal/retry"
)

// The target's offsets are copied to the group, where lag tools look for them. Nothing
// depends on that, so no write waits for it, and a failure is left to the next time.
const (
	commitEvery   = time.Second
	commitTimeout = 2 * time.Second
)

// startCommits copies the offsets in the background. stop does so once more, even if ctx has ended.
func (c *consumer) startCommits(ctx context.Context) (stop func()) {
	running, cancel := context.WithCancel(ctx)
	var commits sync.WaitGroup
	commits.Go(func() {
		for retry.Sleep(running, commitEvery) == nil {
			c.commitOffsets(running)
		}
	})
	return func() {
		cancel()
		commits.Wait()
		c.commitOffsets(context.WithoutCancel(ctx))
	}
}

// uncommitted returns the target's offsets that the group does not have yet.
func (c *consumer) uncommitted() map[string]map[int32]kgo.EpochOffset {
	c.mu.Lock()
	defer c.mu.Unlock()
	offsets := map[string]map[int32]kgo.EpochOffset{}
	for p := range c.progress.moved {
		q, offset := c.byPartition[p], c.progress.offset(p)
		if q == nil || q.committed == offset {
			delete(c.progress.moved, p)
			continue
		}
		if offsets[p.Topic] == nil {
			offsets[p.Topic] = map[int32]kgo.EpochOffset{}
		}
		offsets[p.Topic][p.Index] = kgo.EpochOffset{Epoch: -1, Offset: offset}
	}
	return offsets
}

func (c *consumer) commitOffsets(ctx context.Context) {
	offsets := c.uncommitted()
	if len(offsets) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, commitTimeout)
	defer cancel()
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
			if q := c.byPartition[Partition{Topic: topic, Index: index}]; q != nil {
				q.committed = offset.Offset
			}
		}
	}
}

func hasFailedPartition(topic kmsg.OffsetCommitResponseTopic) bool {
	return slices.ContainsFunc(topic.Partitions, func(p kmsg.OffsetCommitResponseTopicPartition) bool { return p.ErrorCode != 0 })
}

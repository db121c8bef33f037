package ops

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/kafka"
)

const (
	// recentCheckpoints is how many a view remembers.
	recentCheckpoints = 8
	// refetch is how often the rows of a sink that works off a backlog are looked at.
	refetch = 10 * time.Second
	// redescribe is how often a topic's retention is.
	redescribe = time.Minute
)

// ages tells when waiting rows were published. It reads as few of them as it
// can: none of a sink that keeps up, and one of each partition that stands still.
type ages struct {
	recent []*event.Checkpoint // oldest first
	// heads holds the first waiting row of each partition that is far behind, by sink.
	heads map[string]map[partition]head

	retention map[string]time.Duration // negative if for ever
	described time.Time
}

type head struct {
	offset int64
	// published is zero if Kafka has deleted the row.
	published, fetched time.Time
}

func (a *ages) remember(c *event.Checkpoint) {
	a.recent = append(a.recent[max(0, len(a.recent)+1-recentCheckpoints):], c)
}

// recently returns the time of the first checkpoint seen to cover an offset, if one was seen that did not.
func (a *ages) recently(p partition, offset int64) (time.Time, bool) {
	i := slices.IndexFunc(a.recent, func(c *event.Checkpoint) bool {
		ends := c.Ends[p.topic]
		return int(p.index) < len(ends) && ends[p.index] > offset
	})
	if i < 1 {
		return time.Time{}, false
	}
	return a.recent[i].Time, true
}

// measure sets how far each table is behind, from the offsets that the sink copies to its group.
func (v *view) measure(ctx context.Context, s *Status, applied kadm.OffsetResponses, users map[string]*Table) error {
	heads, unknown := map[partition]head{}, map[partition]int64{}
	for topic, t := range users {
		for i, end := range v.checkpoint.Ends[topic] {
			p := partition{topic, int32(i)}
			at, _ := applied.Lookup(topic, p.index)
			next := max(at.At, 0)
			t.Published += end
			if next >= end {
				continue
			}
			t.Behind += end - next
			last, known := v.heads[s.Sink][p]
			if published, ok := v.recently(p, next); known && last.offset == next {
				heads[p] = last
			} else if ok {
				heads[p] = head{offset: next, published: published}
			} else if known && time.Since(last.fetched) < refetch {
				heads[p] = last
			} else {
				unknown[p] = next
			}
		}
	}
	if err := v.fetchHeads(ctx, unknown, heads); err != nil {
		return err
	}
	if err := v.describe(ctx, heads); err != nil {
		return err
	}
	if v.heads == nil {
		v.heads = map[string]map[partition]head{}
	}
	v.heads[s.Sink] = heads
	for p, h := range heads {
		users[p.topic].wait(s.Time, h, v.retention[p.topic])
	}
	for _, t := range users {
		if t.State == Waiting && t.Behind == 0 {
			t.State = Streaming
		}
	}
	return nil
}

// wait takes account of a partition's first waiting row.
func (t *Table) wait(now time.Time, h head, retention time.Duration) {
	published, deadline := h.published, h.published.Add(retention)
	if published.IsZero() { // it has outlived the retention
		published, deadline = h.fetched.Add(-max(retention, 0)), h.fetched
	} else if retention < 0 {
		deadline = time.Time{}
	}
	t.LagSeconds = max(t.LagSeconds, math.Round(10*now.Sub(published).Seconds())/10)
	if t.Deadline.IsZero() || !deadline.IsZero() && deadline.Before(t.Deadline) {
		t.Deadline = deadline.UTC()
	}
}

// fetchHeads adds to heads the first row from each of those offsets on.
func (v *view) fetchHeads(ctx context.Context, offsets map[partition]int64, heads map[partition]head) error {
	if len(offsets) == 0 {
		return nil
	}
	starts := map[string]map[int32]kgo.Offset{}
	for p, offset := range offsets {
		if starts[p.topic] == nil {
			starts[p.topic] = map[int32]kgo.Offset{}
		}
		starts[p.topic][p.index] = kgo.NewOffset().At(offset)
	}
	found := func(p partition, published time.Time) {
		heads[p] = head{offsets[p], published, time.Now()}
		delete(offsets, p)
	}
	// A consumer would wait for ever for a topic that has been deleted, or made anew.
	firsts, err := kadm.NewClient(v.client).ListStartOffsets(ctx, slices.Collect(maps.Keys(starts))...)
	if err != nil {
		return fmt.Errorf("list the topics' offsets: %w", err)
	}
	ends, err := kadm.NewClient(v.client).ListEndOffsets(ctx, slices.Collect(maps.Keys(starts))...)
	if err != nil {
		return fmt.Errorf("list the topics' offsets: %w", err)
	}
	for p, offset := range offsets {
		end, _ := ends.Lookup(p.topic, p.index)
		if first, ok := firsts.Lookup(p.topic, p.index); !ok || first.Offset > offset || end.Offset <= offset {
			found(p, time.Time{})
		}
	}
	client, err := v.cluster().Client(kgo.ConsumePartitions(starts), kgo.FetchMaxPartitionBytes(16<<10))
	if err != nil {
		return err
	}
	defer client.Close()
	for len(offsets) > 0 && err == nil {
		fetches, done := client.PollFetches(ctx), map[string][]int32{}
		err = ctx.Err()
		fetches.EachPartition(func(f kgo.FetchTopicPartition) {
			p := partition{f.Topic, f.Partition}
			row := slices.IndexFunc(f.Records, func(r *kgo.Record) bool { return !kafka.IsMarker(r) })
			switch _, wanted := offsets[p]; {
			case !wanted:
			case row >= 0:
				found(p, f.Records[row].Timestamp)
			case errors.Is(f.Err, kerr.OffsetOutOfRange):
				found(p, time.Time{})
			default:
				err = errors.Join(err, f.Err)
				return
			}
			done[p.topic] = append(done[p.topic], p.index)
		})
		client.PauseFetchPartitions(done)
	}
	if err != nil {
		return fmt.Errorf("read the first rows that wait for the sink: %w", err)
	}
	return nil
}

// describe learns the retention of the heads' topics.
func (v *view) describe(ctx context.Context, heads map[partition]head) error {
	if time.Since(v.described) > redescribe {
		v.retention, v.described = map[string]time.Duration{}, time.Now()
	}
	unknown := map[string]bool{}
	for p := range heads {
		if _, ok := v.retention[p.topic]; !ok {
			unknown[p.topic] = true
		}
	}
	if len(unknown) == 0 {
		return nil
	}
	topics, err := kadm.NewClient(v.client).DescribeTopicConfigs(ctx, slices.Collect(maps.Keys(unknown))...)
	if err != nil {
		return fmt.Errorf("describe the tables' topics: %w", err)
	}
	for _, topic := range topics {
		if topic.Err != nil && !errors.Is(topic.Err, kerr.UnknownTopicOrPartition) {
			return fmt.Errorf("describe topic %s: %w", topic.Name, topic.Err)
		}
		v.retention[topic.Name] = -1
		for _, c := range topic.Configs {
			if n, err := strconv.ParseInt(c.MaybeValue(), 10, 64); c.Key == "retention.ms" && err == nil && n < math.MaxInt64/int64(time.Millisecond) {
				v.retention[topic.Name] = time.Duration(n) * time.Millisecond
			}
		}
	}
	return nil
}

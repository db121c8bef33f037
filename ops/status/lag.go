package status

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/kafka"
)

const (
	// recentCheckpoints is how many a lagMeter remembers.
	recentCheckpoints = 8
	// refetchEvery is how often the rows of a sink that works off a backlog are looked at.
	refetchEvery = 10 * time.Second
	// redescribeEvery is how often a topic's retention is looked up.
	redescribeEvery = time.Minute
	// forEver is the retention of a topic that deletes nothing.
	forEver time.Duration = -1
)

// A lagMeter tells when waiting rows were published. It reads as few of them as
// it can: none of a sink that keeps up, and one of each partition that stands still.
type lagMeter struct {
	cluster kafka.Cluster
	recent  []*event.Checkpoint // oldest first
	// heads holds what the last measure found, by sink.
	heads map[string]map[kafka.Partition]head

	retention map[string]time.Duration // negative if for ever
	described time.Time
}

// A head is the first row of a partition that waits for a sink.
type head struct {
	offset int64
	// published is zero if Kafka has deleted the row.
	published, fetched time.Time
}

// A wait is a head, with its topic's retention.
type wait struct {
	head
	topic     string
	retention time.Duration
}

func newLagMeter(cluster kafka.Cluster) *lagMeter {
	return &lagMeter{cluster: cluster, heads: map[string]map[kafka.Partition]head{}}
}

// remember takes each checkpoint that is seen.
func (m *lagMeter) remember(c *event.Checkpoint) {
	m.recent = appendKeeping(m.recent, c, recentCheckpoints)
}

// measure returns a wait for each partition of a sink's backlog, which holds the next offset to apply.
func (m *lagMeter) measure(ctx context.Context, client *kgo.Client, sink string, backlog map[kafka.Partition]int64) ([]wait, error) {
	heads := map[kafka.Partition]head{}
	unknown := map[kafka.Partition]int64{}
	for p, offset := range backlog {
		if h, ok := m.knownHead(sink, p, offset); ok {
			heads[p] = h
		} else {
			unknown[p] = offset
		}
	}
	published, err := m.publishingTimes(ctx, client, unknown)
	if err != nil {
		return nil, err
	}
	for p, offset := range unknown {
		heads[p] = head{offset: offset, published: published[p], fetched: time.Now()}
	}
	if err := m.learnRetention(ctx, client, topicsOf(backlog)); err != nil {
		return nil, err
	}
	m.heads[sink] = heads
	var waits []wait
	for p, h := range heads {
		waits = append(waits, wait{h, p.Topic, m.retention[p.Topic]})
	}
	return waits, nil
}

// knownHead returns the head at an offset, if no row has to be fetched for that.
func (m *lagMeter) knownHead(sink string, p kafka.Partition, offset int64) (head, bool) {
	last, known := m.heads[sink][p]
	if known && last.offset == offset {
		return last, true
	}
	// The row came with the first checkpoint that covers it, if an earlier one was seen that does not.
	covers := func(c *event.Checkpoint) bool { return kafka.Ends(c.Ends).Of(p) > offset }
	if i := slices.IndexFunc(m.recent, covers); i > 0 {
		return head{offset: offset, published: m.recent[i].Time}, true
	}
	return last, known && time.Since(last.fetched) < refetchEvery
}

// publishingTimes returns that of the first row from each offset on. It leaves out a row that Kafka has deleted.
func (m *lagMeter) publishingTimes(
	ctx context.Context, client *kgo.Client, offsets map[kafka.Partition]int64,
) (map[kafka.Partition]time.Time, error) {
	for {
		ranges, err := retainedRanges(ctx, client, offsets)
		if err != nil || len(ranges) == 0 {
			return nil, err
		}
		times, err := m.firstTimes(ctx, ranges)
		if errors.Is(err, kerr.OffsetOutOfRange) { // a row has been deleted just now
			continue
		}
		if err != nil {
			return nil, fmt.Errorf("read the first rows that wait for the sink: %w", err)
		}
		return times, nil
	}
}

// retainedRanges returns the range from each offset that Kafka still has.
// A read of any other would wait for ever if its topic has been deleted, or made anew.
func retainedRanges(ctx context.Context, client *kgo.Client, offsets map[kafka.Partition]int64) ([]kafka.Range, error) {
	if len(offsets) == 0 {
		return nil, nil
	}
	admin, topics := kadm.NewClient(client), topicsOf(offsets)
	starts, err := admin.ListStartOffsets(ctx, topics...)
	if err != nil {
		return nil, fmt.Errorf("list the topics' offsets: %w", err)
	}
	ends, err := admin.ListEndOffsets(ctx, topics...)
	if err != nil {
		return nil, fmt.Errorf("list the topics' offsets: %w", err)
	}
	var ranges []kafka.Range
	for p, offset := range offsets {
		start, exists := starts.Lookup(p.Topic, p.Index)
		end, _ := ends.Lookup(p.Topic, p.Index)
		if exists && start.Offset <= offset && offset < end.Offset {
			ranges = append(ranges, kafka.Range{Partition: p, From: offset, End: end.Offset})
		}
	}
	return ranges, nil
}

// firstTimes returns the timestamp of each range's first record.
func (m *lagMeter) firstTimes(ctx context.Context, ranges []kafka.Range) (map[kafka.Partition]time.Time, error) {
	reader, err := m.cluster.NewReader(kgo.FetchMaxPartitionBytes(16 << 10))
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	reader.Add(ranges...)
	times := map[kafka.Partition]time.Time{}
	err = reader.ReadAll(ctx, func(r *kgo.Record) error {
		p := kafka.PartitionOf(r)
		times[p] = r.Timestamp
		reader.Finish(p)
		return nil
	})
	return times, err
}

// learnRetention looks up that of the topics, unless it has done so lately.
func (m *lagMeter) learnRetention(ctx context.Context, client *kgo.Client, topics []string) error {
	if time.Since(m.described) > redescribeEvery {
		m.retention = map[string]time.Duration{}
		m.described = time.Now()
	}
	unknown := slices.DeleteFunc(topics, func(topic string) bool {
		_, known := m.retention[topic]
		return known
	})
	found, err := kafka.DescribeAll(ctx, client, unknown...)
	if err != nil {
		return err
	}
	for _, name := range unknown {
		m.retention[name] = forEver
		if topic, exists := found[name]; exists {
			m.retention[name] = topic.Retention
		}
	}
	return nil
}

func topicsOf(offsets map[kafka.Partition]int64) []string {
	topics := map[string]bool{}
	for p := range offsets {
		topics[p.Topic] = true
	}
	return slices.Sorted(maps.Keys(topics))
}

// addWait takes account of a partition's first waiting row.
func (t *Table) addWait(now time.Time, w wait) {
	published := w.published
	var deadline time.Time
	switch {
	case published.IsZero(): // it has outlived the retention
		published = w.fetched.Add(-max(w.retention, 0))
		deadline = w.fetched
	case w.retention >= 0:
		deadline = published.Add(w.retention)
	}
	t.LagSeconds = max(t.LagSeconds, toTenths(now.Sub(published).Seconds()))
	if t.Deadline.IsZero() || !deadline.IsZero() && deadline.Before(t.Deadline) {
		t.Deadline = deadline.UTC()
	}
}

func toTenths(x float64) float64 { return math.Round(10*x) / 10 }

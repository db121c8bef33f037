package kafka

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"
)

// Every topic is read by one rule:
//
//  1. A Visitor gets each committed record once, in its partition's order. It
//     gets no aborted record, and no transaction marker.
//  2. A fetch that fails ends the read. The error names the topic, and the read
//     may be tried again. No offset is ever skipped or reset.
//  3. A Visitor's first error ends the read, and is returned as it is.
//
// What a bad record means is settled by its topic: see records.go.

// A Visitor takes one record.
type Visitor func(*kgo.Record) error

// A Partition is one of a topic's. Each of Redoline's own topics has just Index 0.
type Partition struct {
	Topic string
	Index int32
}

// PartitionOf returns the one that holds a record.
func PartitionOf(r *kgo.Record) Partition { return Partition{r.Topic, r.Partition} }

// A Range is a partition's records from the offset From up to, but without, End.
type Range struct {
	Partition
	From, End int64
}

// From returns the endless Range of a topic of one partition.
func From(topic string, offset int64) Range { return Between(topic, offset, math.MaxInt64) }

// Between returns a Range of a topic of one partition.
func Between(topic string, from, end int64) Range {
	return Range{Partition{Topic: topic}, from, end}
}

// Read visits the records of some ranges. With an endless one, it only returns an error.
func (c Cluster) Read(ctx context.Context, visit Visitor, ranges ...Range) error {
	hasRecords := func(r Range) bool { return r.From < r.End }
	if !slices.ContainsFunc(ranges, hasRecords) {
		return nil
	}
	reader, err := c.NewReader()
	if err != nil {
		return err
	}
	defer reader.Close()
	reader.Add(ranges...)
	return reader.ReadAll(ctx, visit)
}

// A Reader reads ranges of partitions, and keeps its place between calls. It
// serves one goroutine. After any error but that of a context, it can only be closed.
type Reader struct {
	client *kgo.Client
	places map[Partition]*place
	// unfinished counts the places that are not finished.
	unfinished int
	// toPause holds the partitions that have been finished since the last poll.
	toPause map[string][]int32
}

// A place is how far a Range has been read.
type place struct {
	next, end int64
	// inTransaction is set while the marker of the last record has not been read.
	inTransaction bool
	finished      bool
}

// NewReader returns a Reader without ranges, which must be closed.
func (c Cluster) NewReader(opts ...kgo.Opt) (*Reader, error) {
	client, err := c.Client(opts...)
	if err != nil {
		return nil, err
	}
	return &Reader{client: client, places: map[Partition]*place{}, toPause: map[string][]int32{}}, nil
}

// Client returns the Reader's own, for any request but a poll.
func (r *Reader) Client() *kgo.Client { return r.client }

// Close ends its connections.
func (r *Reader) Close() { r.client.Close() }

// Add starts to fetch some ranges. It passes over an empty one, and a partition that has been added before.
func (r *Reader) Add(ranges ...Range) {
	starts := map[string]map[int32]kgo.Offset{}
	for _, added := range ranges {
		if added.From >= added.End || r.places[added.Partition] != nil {
			continue
		}
		r.places[added.Partition] = &place{next: added.From, end: added.End}
		r.unfinished++
		if starts[added.Topic] == nil {
			starts[added.Topic] = map[int32]kgo.Offset{}
		}
		starts[added.Topic][added.Index] = kgo.NewOffset().At(added.From)
	}
	if len(starts) > 0 {
		r.client.AddConsumePartitions(starts)
	}
}

// Finish gives up the rest of a partition's range. A Visitor may call it.
func (r *Reader) Finish(p Partition) {
	if r.Finished(p) {
		return
	}
	r.places[p].finished = true
	r.unfinished--
	r.toPause[p.Topic] = append(r.toPause[p.Topic], p.Index)
}

// pauseFinished does so in one call, as each copies all that is paused.
func (r *Reader) pauseFinished() {
	if len(r.toPause) > 0 {
		r.client.PauseFetchPartitions(r.toPause)
		clear(r.toPause)
	}
}

// Finished reports whether nothing is left to read of a partition.
func (r *Reader) Finished(p Partition) bool {
	at := r.places[p]
	return at == nil || at.finished
}

// Done reports whether nothing is left to read of any range.
func (r *Reader) Done() bool { return r.unfinished == 0 }

// Next returns the offset that follows all that has been read of a topic of one partition, markers included.
func (r *Reader) Next(topic string) int64 {
	if at := r.places[Partition{Topic: topic}]; at != nil {
		return at.next
	}
	return 0
}

// ReadAll visits what is left of the ranges.
func (r *Reader) ReadAll(ctx context.Context, visit Visitor) error {
	for !r.Done() {
		if err := r.Poll(ctx, visit); err != nil {
			return err
		}
	}
	return nil
}

// CatchUp polls until a topic of one partition has been read at least up to an
// offset, and to the end of a transaction. Records of other ranges are visited too.
func (r *Reader) CatchUp(ctx context.Context, topic string, end int64, visit Visitor) error {
	at := r.places[Partition{Topic: topic}]
	for at != nil && !at.finished && (at.next < end || at.inTransaction) {
		if err := r.Poll(ctx, visit); err != nil {
			return err
		}
	}
	return nil
}

// Poll waits for some records, and visits them.
func (r *Reader) Poll(ctx context.Context, visit Visitor) error {
	r.pauseFinished()
	return r.take(r.client.PollFetches(ctx), visit)
}

// PollNow visits the records that have arrived, and waits for none.
func (r *Reader) PollNow(visit Visitor) error {
	r.pauseFinished()
	return r.take(r.client.PollFetches(nil), visit) //nolint:staticcheck // nil asks not to wait
}

func (r *Reader) take(fetches kgo.Fetches, visit Visitor) error {
	if failures := fetches.Errors(); len(failures) > 0 {
		return r.fetchError(failures[0])
	}
	for record := range fetches.RecordsAll() {
		p := PartitionOf(record)
		at := r.places[p]
		if at == nil || at.finished {
			continue
		}
		at.next = min(record.Offset+1, at.end)
		at.inTransaction = record.Attrs.IsTransactional() && !IsMarker(record)
		if record.Offset < at.end && !IsMarker(record) {
			if err := visit(record); err != nil {
				return err
			}
		}
		if at.next == at.end {
			r.Finish(p)
		}
	}
	return nil
}

func (r *Reader) fetchError(failure kgo.FetchError) error {
	what := failure.Topic
	if what == "" { // the context has ended, or the client is closed
		what = r.unfinishedTopics()
	}
	return Advise(fmt.Errorf("read %s: %w", what, failure.Err))
}

func (r *Reader) unfinishedTopics() string {
	var topics []string
	for p, at := range r.places {
		if !at.finished {
			topics = append(topics, p.Topic)
		}
	}
	slices.Sort(topics)
	topics = slices.Compact(topics)
	if len(topics) > 2 {
		return fmt.Sprintf("%s and %d more", topics[0], len(topics)-1)
	}
	return strings.Join(topics, " and ")
}

package sink

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/kafka"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink/internal/phase"
)

// The headers that a record gets on the dead-letter topic.
const (
	headerOrigin = "redoline.origin" // topic:partition:offset
	headerError  = "redoline.error"
)

// A DeadLetter is a row on the sink's dead-letter topic that has not been replayed.
type DeadLetter struct {
	Table schema.Name `json:"table"`
	// Row gives its key and SCN, as far as they can be read.
	Row    string `json:"row"`
	Origin string `json:"origin"`
	Error  string `json:"error"`
	// Outcome is set by ReplayDeadLetters.
	Outcome ReplayOutcome `json:"outcome,omitempty"`

	record *kgo.Record // as it was at its origin
	offset int64       // on the dead-letter topic
	header event.Header
	table  *phase.Table
}

// A deadLetterTopic is where a sink sets aside the records that its target has refused.
type deadLetterTopic struct {
	client *kgo.Client
	name   string
}

func newDeadLetterTopic(c Config, client *kgo.Client) deadLetterTopic {
	return deadLetterTopic{client: client, name: c.Prefix.DeadLetters(c.Name)}
}

// partition is the topic's only one. The target keeps its offset too, which a replay moves.
func (d deadLetterTopic) partition() Partition { return Partition{Topic: d.name} }

// add copies a record to the topic. That comes before the target's progress moves past it, so a crash may copy it twice.
func (d deadLetterTopic) add(ctx context.Context, r *kgo.Record, reason string) error {
	headers := append(slices.Clone(r.Headers),
		kgo.RecordHeader{Key: headerOrigin, Value: fmt.Appendf(nil, "%s:%d:%d", r.Topic, r.Partition, r.Offset)},
		kgo.RecordHeader{Key: headerError, Value: fmt.Appendf(nil, "%.160s", reason)},
	)
	_, err := kafka.EnsureTableTopic(ctx, d.client, d.name, 1)
	if err == nil {
		err = d.client.ProduceSync(ctx, &kgo.Record{Topic: d.name, Key: r.Key, Value: r.Value, Headers: headers}).FirstErr()
	}
	if err != nil {
		return fmt.Errorf("write to %s: %w", d.name, err)
	}
	return nil
}

// start returns the offset of the topic's first record. If that cannot be told it is 0, and a read then says what is wrong.
func (d deadLetterTopic) start(ctx context.Context) int64 {
	starts, _ := kafka.ListOffsets(ctx, kadm.NewClient(d.client).ListStartOffsets, d.name)
	return starts[d.name]
}

// readDeadLetter reads a record of the topic. It reports false for what is no row, such as discarded DDL.
func readDeadLetter(r *kgo.Record) (l DeadLetter, ok bool) {
	original := *r
	original.Headers = nil
	for _, h := range r.Headers {
		switch h.Key {
		case headerOrigin:
			l.Origin = string(h.Value)
		case headerError:
			l.Error = string(h.Value)
		default:
			original.Headers = append(original.Headers, h)
		}
	}
	parts := append(strings.Split(l.Origin, ":"), "", "")
	partition, badPartition := strconv.ParseInt(parts[1], 10, 32)
	offset, badOffset := strconv.ParseInt(parts[2], 10, 64)
	header, badHeader := event.ReadHeader(r)
	if cmp.Or(badPartition, badOffset, badHeader) != nil {
		return l, false
	}
	original.Topic = parts[0]
	original.Partition = int32(partition)
	original.Offset = offset
	l.record = &original
	l.offset = r.Offset
	l.header = header
	return l, true
}

package sink

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/kafka"
	"github.com/redoline/redoline/schema"
)

// The headers that a record gets on the dead-letter topic.
const (
	headerOrigin = "redoline.origin" // topic:partition:offset
	headerError  = "redoline.error"
)

// maxLetters is how many are read at a time.
const maxLetters = 10_000

// A Letter is a row on the sink's dead-letter topic that has not been replayed.
type Letter struct {
	Table schema.Name `json:"table"`
	// Row gives its key and SCN, as far as they can be read.
	Row    string `json:"row"`
	Origin string `json:"origin"`
	Error  string `json:"error"`
	// Outcome is set by ReplayLetters.
	Outcome LetterOutcome `json:"outcome,omitempty"`

	record *kgo.Record // as it was at its origin
	offset int64       // on the dead-letter topic
	table  *table
	header event.Header
}

// A LetterOutcome is what a replay has made of a letter.
type LetterOutcome string

// The outcomes.
const (
	Applied  LetterOutcome = "applied"
	Obsolete LetterOutcome = "obsolete" // its table has been emptied, dropped or detached since
	Refused  LetterOutcome = "refused"  // it is on the topic again
	TooOld   LetterOutcome = "too old"  // its table has changed shape since, or Kafka has lost the changes that followed it
)

// Letters returns up to 10,000 of the oldest rows that wait on the dead-letter topic.
func Letters(ctx context.Context, c Config, target Target) ([]Letter, error) {
	k, letters, err := openLetters(ctx, c, target)
	if err == nil {
		k.own.Close()
	}
	return letters, err
}

// ReplayLetters applies those rows. A row is followed by the later changes of
// its key, so that it cannot undo them. No task may be writing the rows' tables:
// they must be paused, or the sink stopped.
func ReplayLetters(ctx context.Context, c Config, target Target) ([]Letter, error) {
	k, letters, err := openLetters(ctx, c, target)
	if err != nil {
		return nil, err
	}
	defer k.own.Close()
	history, err := k.cluster().History(ctx, k.Prefix)
	if err != nil {
		return nil, err
	}
	later, err := k.laterChanges(ctx, letters)
	if err != nil {
		return nil, err
	}
	topic := Partition{k.Prefix.DeadLetters(k.Name), 0}
	for i := range letters {
		l := &letters[i]
		chain, kept := later[chainOf(l.record)]
		chain = slices.DeleteFunc(slices.Clone(chain), func(r *kgo.Record) bool { return r.Offset <= l.record.Offset })
		l.Outcome = l.standing(history)
		if l.Outcome == Applied && !kept && l.record.Key != nil {
			l.Outcome = TooOld
		}
		var batches []Batch
		if l.Outcome == Applied {
			l.table.replaying = true
			batches, err = k.batches(l.table, append([]*kgo.Record{l.record}, chain...))
		}
		past := []Move{{topic, k.offsets[topic], l.offset + 1}}
		if err == nil {
			err = k.target.Write(ctx, batches, past)
		}
		if refusal, ok := errors.AsType[*Refusal](err); ok {
			l.Outcome, l.Error = Refused, refusal.Reason
			if err = k.discard(ctx, l.record, refusal); err == nil {
				err = k.target.Write(ctx, nil, past)
			}
		}
		if err != nil {
			return letters[:i], err
		}
		k.offsets[topic] = l.offset + 1
	}
	return letters, nil
}

// standing says whether a letter can still be applied.
func (l *Letter) standing(history []*event.DDL) LetterOutcome {
	t := l.table
	if t.Target == nil || t.Detached || t.Awaiting != 0 || t.Emptied > l.header.Version {
		return Obsolete
	}
	for _, e := range history {
		switch {
		case e.TableID != t.id || e.Version < l.header.Version || e.Version > t.Version:
		case e.Encoding == nil || t.current.Encoding == nil || e.Encoding.Partitions != t.current.Encoding.Partitions,
			!schema.Compare(e.After, t.current.After).Empty(),
			e.Version > l.header.Version && (e.Removed != nil || e.BeginsSnapshot()):
			return TooOld
		}
	}
	return Applied
}

func openLetters(ctx context.Context, c Config, target Target) (_ *task, letters []Letter, err error) {
	if err := attach(ctx, c, target); err != nil {
		return nil, nil, err
	}
	c.Log, c.Transactional = cmp.Or(c.Log, slog.Default()), false
	k := newTask(c, target)
	if err = k.reload(ctx); err == nil {
		err = k.readOwnTopics(ctx)
	}
	if err != nil {
		return nil, nil, err
	}
	topic, seen := Partition{k.Prefix.DeadLetters(k.Name), 0}, map[string]bool{}
	end, err := k.cluster().End(ctx, topic.Topic)
	if from := k.offsets[topic]; err == nil && end > from {
		starts, _ := kadm.NewClient(k.own).ListStartOffsets(ctx, topic.Topic) // without them, the read says what is wrong
		if start := starts[topic.Topic][0].Offset; start > from {
			k.Log.Warn("dead letters have expired unreplayed; run redoline verify --repair", "letters", start-from)
			from = start
		}
		err = k.read(ctx, topic, from, min(end, from+maxLetters), func(r *kgo.Record) {
			if l, ok := k.readLetter(r); ok && !seen[l.Origin] { // a crash may have copied it twice
				letters, seen[l.Origin] = append(letters, l), true
			} else if len(letters) > 0 {
				letters[len(letters)-1].offset = r.Offset
			}
		})
	}
	if err != nil {
		k.own.Close()
	}
	return k, letters, err
}

// readLetter reports false for what is no row, such as discarded DDL.
func (k *task) readLetter(r *kgo.Record) (l Letter, ok bool) {
	original := *r
	original.Headers = slices.DeleteFunc(slices.Clone(r.Headers), func(h kgo.RecordHeader) bool {
		switch h.Key {
		case headerOrigin:
			l.Origin = string(h.Value)
		case headerError:
			l.Error = string(h.Value)
		}
		return h.Key == headerOrigin || h.Key == headerError
	})
	parts := append(strings.Split(l.Origin, ":"), "", "")
	partition, badPartition := strconv.ParseInt(parts[1], 10, 32)
	offset, badOffset := strconv.ParseInt(parts[2], 10, 64)
	header, err := event.ReadHeader(r)
	t := k.tables[header.Table]
	if cmp.Or(badPartition, badOffset, err) != nil || t == nil {
		return l, false
	}
	original.Topic, original.Partition, original.Offset = parts[0], int32(partition), offset
	l.record, l.offset, l.table, l.header, l.Table = &original, r.Offset, t, header, t.name()
	if t.projection == nil && t.Target != nil && t.current != nil && t.current.Encoding != nil {
		t.projection, _ = k.newProjection(t.current, t.Target) // without one, the row is not described
	}
	l.Row = strings.Trim(t.projection.describe(r), " ()")
	return l, true
}

// A chain names the records of one key.
type chain struct {
	Partition
	key string
}

func chainOf(r *kgo.Record) chain { return chain{Partition{r.Topic, r.Partition}, string(r.Key)} }

// laterChanges returns the applied records of each letter's key, from the first
// letter on. A key is absent if Kafka no longer has them all.
func (k *task) laterChanges(ctx context.Context, letters []Letter) (map[chain][]*kgo.Record, error) {
	later, firsts := map[chain][]*kgo.Record{}, map[Partition]int64{}
	for _, l := range letters {
		if c := chainOf(l.record); l.record.Key != nil {
			if first, ok := firsts[c.Partition]; !ok || l.record.Offset < first {
				firsts[c.Partition] = l.record.Offset
			}
			later[c] = nil
		}
	}
	for p, first := range firsts {
		err := k.read(ctx, p, first, k.offsets[p], func(r *kgo.Record) {
			if records, wanted := later[chainOf(r)]; wanted && !kafka.IsMarker(r) {
				later[chainOf(r)] = append(records, r)
			}
		})
		if errors.Is(err, kerr.OffsetOutOfRange) {
			for c := range later {
				if c.Partition == p {
					delete(later, c)
				}
			}
		} else if err != nil {
			return nil, err
		}
	}
	return later, nil
}

// read visits a partition's records from an offset up to another.
func (k *task) read(ctx context.Context, p Partition, from, end int64, visit func(*kgo.Record)) error {
	if from >= end {
		return nil
	}
	client, err := k.cluster().Client(kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{p.Topic: {p.Index: kgo.NewOffset().At(from)}}))
	if err != nil {
		return err
	}
	defer client.Close()
	for {
		fetches := client.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			return fmt.Errorf("read %s from offset %d: %w", p.Topic, from, err)
		}
		for r := range fetches.RecordsAll() {
			if r.Offset < end {
				visit(r)
			}
			if r.Offset >= end-1 {
				return nil
			}
		}
	}
}

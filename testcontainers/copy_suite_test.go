package testcontainers

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/kafka"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink"
	"github.com/redoline/redoline/sink/sinktest"

	copies "github.com/redoline/redoline/sink/kafka"
)

// TestTheKafkaTargetPassesTheSuite is here, and not beside the target, to share this package's broker.
func TestTheKafkaTargetPassesTheSuite(t *testing.T) {
	t.Parallel() // it mostly waits for transactions
	brokers, registry := Kafka(t), openRegistry(t).String()
	var readers sync.Map
	const (
		noRows = "a log holds no rows to judge a change by; the sink that reads the copy refuses it"
		noHand = "nobody changes a copy by hand"
	)
	sinktest.Run(t, sinktest.Harness{
		Create: func(testing.TB) string {
			prefix := "suite" + rand.Text()[:8]
			readers.Store(prefix, &copyReader{brokers: brokers, prefix: event.Prefix(prefix)})
			return prefix
		},
		Open: func(ctx context.Context, prefix, owner string) (sink.Target, error) {
			config := copies.Config{Brokers: brokers, RegistryURL: registry, Prefix: event.Prefix(prefix), Partitions: 1}
			return copies.Open(ctx, config, owner)
		},
		Read: func(ctx context.Context, prefix string, table *schema.Table) ([]string, []schema.Row, error) {
			reader, _ := readers.Load(prefix)
			return reader.(*copyReader).table(ctx, table.Name)
		},
		Lacks: map[string]string{
			`by hand|was lost`: noHand,
			`^indexes/`:        "a topic has no index",
			`^tables/.*(adopted|name that is in use)`: "a copy has one writer, " +
				"whose task keeps names apart, " +
				"so there is no stranger's table",
			`^columns/a rename does not take a name`:                      noHand,
			`^columns/(refuse |NOT NULL holds)`:                           noRows,
			`^rows/(a NULL that is not allowed|.* lacks its row)`:         noRows,
			`^rows/no key: (no such|too few|.* differ|one of|an insert )`: noRows,
			`^rows/no key: two such rows change`: "the changes of a log follow each other, " +
				"so the second may be to the row of the first",
			`^progress/a refused batch`: noRows +
				", and TestACopyRefusesOneRowAndGoesOn has a row that a copy does refuse",
		},
	})
}

// readTopic visits a topic's committed records, from an offset in each partition up to all that are written.
func readTopic(ctx context.Context, brokers []string, topic string, from int64, visit func(*kgo.Record) error) error {
	client, err := kafka.At(brokers).Client()
	if err != nil {
		return err
	}
	defer client.Close()
	listed, err := kadm.NewClient(client).ListEndOffsets(ctx, topic)
	if err := cmp.Or(err, listed.Error()); err != nil {
		return err
	}
	ends, starts := map[int32]int64{}, map[int32]kgo.Offset{}
	for partition, end := range listed[topic] {
		if end.Offset > from {
			ends[partition], starts[partition] = end.Offset, kgo.NewOffset().At(from)
		}
	}
	client.AddConsumePartitions(map[string]map[int32]kgo.Offset{topic: starts})
	for err == nil && len(ends) > 0 {
		fetches := client.PollFetches(ctx)
		err = fetches.Err()
		for r := range fetches.RecordsAll() {
			if !kafka.IsMarker(r) && err == nil {
				err = visit(r)
			}
			if r.Offset+1 >= ends[r.Partition] {
				delete(ends, r.Partition)
			}
		}
	}
	return err
}

// A copyReader is a consumer that does what docs/events.md says, and so works out what a table holds.
type copyReader struct {
	brokers []string
	prefix  event.Prefix
	events  []*event.DDL
	next    int64
}

func (c *copyReader) table(ctx context.Context, name schema.Name) (columns []string, rows []schema.Row, err error) {
	err = readTopic(ctx, c.brokers, c.prefix.DDL(), c.next, func(r *kgo.Record) error {
		e, err := event.ReadDDL(r)
		c.events, c.next = append(c.events, e), r.Offset+1
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	lives := map[int64][]*event.DDL{}
	for _, e := range c.events {
		lives[e.TableID] = append(lives[e.TableID], e)
	}
	for _, life := range lives {
		if last := life[len(life)-1]; last.Name == name && last.After != nil {
			for _, column := range last.After.Columns {
				columns = append(columns, column.Name)
			}
			rows, err = c.replay(ctx, life)
			return columns, rows, err
		}
	}
	return nil, nil, errors.New("no such table")
}

func (c *copyReader) replay(ctx context.Context, life []*event.DDL) (rows []schema.Row, err error) {
	records, read := map[int64][]*kgo.Record{}, map[string]bool{} // the first by version
	for _, e := range life {
		if topic := e.Encoding.Topic; !read[topic] && err == nil {
			read[topic], err = true, readTopic(ctx, c.brokers, topic, 0, func(r *kgo.Record) error {
				h, err := event.ReadHeader(r)
				records[h.Version] = append(records[h.Version], r)
				return err
			})
		}
	}
	if err != nil {
		return nil, err
	}
	for i, e := range life {
		if i > 0 && len(records[life[i-1].Version]) > 0 {
			last := slices.MaxFunc(records[life[i-1].Version], func(a, b *kgo.Record) int { return int(a.Offset - b.Offset) })
			if e.Topic != last.Topic || e.Offsets[0] != last.Offset+1 {
				return nil, fmt.Errorf("version %d cites %s %v, but the row before it is at %s %d",
					e.Version, e.Topic, e.Offsets, last.Topic, last.Offset)
			}
		}
		rows = followEvent(rows, e)
		codec, err := event.NewCodec(c.prefix, e.After, e.Encoding)
		if err != nil {
			return nil, err
		}
		for _, r := range records[e.Version] {
			row, err := codec.Decode(r)
			if err != nil {
				return nil, err
			}
			rows = followRow(rows, e.After, row.RowChange)
		}
	}
	return rows, nil
}

func spanHolds(s *schema.Span, v schema.Value) bool {
	less := func(a, b string) bool {
		x, numeric := new(big.Rat).SetString(a)
		if y, too := new(big.Rat).SetString(b); numeric && too {
			return x.Cmp(y) < 0
		}
		return a < b
	}
	if v.State == schema.Null {
		return s.Below == ""
	}
	return v.State == schema.Known && (s.From == "" || !less(v.Text, s.From)) && (s.Below == "" || less(v.Text, s.Below))
}

func followEvent(rows []schema.Row, e *event.DDL) (next []schema.Row) {
	for _, row := range rows {
		if s := e.Removed; s != nil && spanHolds(s, row[e.Before.Index(s.Column)]) {
			continue
		}
		var changed schema.Row
		for _, column := range e.After.Columns {
			v := column.Initial
			if i := e.Before.Index(column.ID); i >= 0 {
				v = row[i]
				if v.State == schema.Known {
					v.Text = column.Type.Pad(v.Text)
				}
			}
			changed = append(changed, v)
		}
		if e.Kind != event.Truncated {
			next = append(next, changed)
		}
	}
	return next
}

func followRow(rows []schema.Row, t *schema.Table, c schema.RowChange) []schema.Row {
	image, key := c.Before, t.KeyIndexes()
	if len(key) > 0 && c.After != nil {
		image = c.After
	}
	at := slices.IndexFunc(rows, func(row schema.Row) bool {
		for i, v := range image {
			if v != row[i] && v.State != schema.Unknown && (len(key) == 0 || slices.Contains(key, i)) {
				return false
			}
		}
		return image != nil
	})
	switch {
	case at >= 0 && c.Op == schema.Delete:
		return slices.Delete(rows, at, at+1)
	case at >= 0:
		rows[at].Overlay(c.After)
	case c.After != nil && !slices.Contains(c.After, schema.Value{State: schema.Unknown}):
		return append(rows, c.After)
	}
	return rows
}

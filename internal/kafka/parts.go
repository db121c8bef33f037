package kafka

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/twmb/franz-go/pkg/kgo"
)

// A value that may be too large for a record is written in parts, one after the other. A
// part's key is its number, from 1, so that compaction keeps the newest value whole.
const (
	partBytes = 256 << 10
	// headerLastPart marks the part that completes a value.
	headerLastPart = "redoline.last"
)

// WriteParts adds a value to a topic of one partition, which it creates if that is missing.
func (c Cluster) WriteParts(ctx context.Context, topic Spec, value []byte) error {
	client, err := c.Client(kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerBatchMaxBytes(2*partBytes))
	if err != nil {
		return err
	}
	defer client.Close()
	defer context.AfterFunc(ctx, client.Close)() // a record in flight outlasts its context
	if _, err := ensure(ctx, client, topic); err != nil {
		return err
	}
	var records []*kgo.Record
	for part := range slices.Chunk(value, partBytes) {
		number := strconv.Itoa(len(records) + 1)
		records = append(records, &kgo.Record{Topic: topic.Name, Key: []byte(number), Value: part})
	}
	records[len(records)-1].Headers = []kgo.RecordHeader{{Key: headerLastPart}}
	if err := client.ProduceSync(ctx, records...).FirstErr(); err != nil {
		return Advise(fmt.Errorf("write to %s: %w", topic.Name, err))
	}
	return nil
}

// ReadParts returns the newest value that WriteParts has completed, or nil. Compaction
// or a second writer can spoil it, so it must carry a checksum of its own.
func (c Cluster) ReadParts(ctx context.Context, topic string) ([]byte, error) {
	all, err := c.committed(ctx, topic)
	if err != nil {
		return nil, err
	}
	for end := all.End; end > all.From; {
		last, err := c.RecordAt(ctx, topic, end-1)
		if err != nil || last == nil {
			return nil, err
		}
		number, err := strconv.ParseUint(string(last.Key), 10, 31)
		if err != nil || number == 0 {
			return nil, fmt.Errorf("%s has a foreign record at offset %d", topic, last.Offset)
		}
		first := max(all.From, end-int64(number))
		if slices.ContainsFunc(last.Headers, func(h kgo.RecordHeader) bool { return h.Key == headerLastPart }) {
			return c.joinParts(ctx, first, last)
		}
		end = first
	}
	return nil, nil
}

func (c Cluster) joinParts(ctx context.Context, first int64, last *kgo.Record) ([]byte, error) {
	var parts [][]byte
	collect := func(r *kgo.Record) error {
		parts = append(parts, r.Value)
		return nil
	}
	if err := c.Read(ctx, collect, Between(last.Topic, first, last.Offset)); err != nil {
		return nil, err
	}
	return bytes.Join(append(parts, last.Value), nil), nil
}

// RecordAt returns the record at an offset of a topic of one partition, or nil if there is none. The offset must be before its End.
func (c Cluster) RecordAt(ctx context.Context, topic string, offset int64) (record *kgo.Record, err error) {
	keep := func(r *kgo.Record) error {
		record = r
		return nil
	}
	err = c.Read(ctx, keep, Between(topic, offset, offset+1))
	return record, err
}

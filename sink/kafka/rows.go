package kafka

import (
	"context"
	"errors"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink"
)

// recordOverhead is more than the framing of a record and its batch takes.
const recordOverhead = 1024

func (t *target) Write(ctx context.Context, batches []sink.Batch, moves []sink.Move) error {
	fits := func() bool {
		return !slices.ContainsFunc(moves, func(m sink.Move) bool { return t.ledger.offsets[m.Partition] != m.From }) &&
			!slices.ContainsFunc(batches, func(b sink.Batch) bool { return t.ledger.states[b.Table.ID].Revision != b.Revision })
	}
	return t.transact(ctx, fits, func(ctx context.Context) (*transaction, error) {
		if err := t.renewSchemas(ctx, batches); err != nil {
			return nil, err
		}
		tx := t.begin()
		for i, b := range batches {
			err := t.encode(ctx, tx, b)
			if refusal, ok := errors.AsType[*sink.Refusal](err); ok {
				refusal.Batch = i
			}
			if err != nil {
				return nil, err
			}
		}
		for _, m := range moves {
			tx.entries = append(tx.entries, t.ledger.offsetEntry(m))
		}
		return tx, nil
	})
}

// encode adds a batch's records to a transaction. They are measured here, so that none can fail it.
func (t *target) encode(ctx context.Context, tx *transaction, b sink.Batch) error {
	e := t.ledger.tables.Last(b.Table.ID)
	if e == nil || e.Encoding == nil {
		return sink.Refuse("the copy has no table %s that takes rows", b.Table.Name)
	}
	topic, err := t.topic(ctx, e.Encoding.Topic)
	if err != nil {
		return err
	}
	codec := t.writer.codecs[e.TableID]
	if codec == nil || codec.Table() != e.After {
		codec, err = event.NewCodec(t.config.Prefix, e.After, e.Encoding)
		if err != nil {
			return sink.Refuse("%v", err)
		}
		t.writer.codecs[e.TableID] = codec
	}
	widen, err := widener(b.Table, e.After)
	if err != nil {
		return err
	}

	key := e.After.KeyIndexes()
	for i, c := range b.Changes {
		row := rowOf(widen(c), b.Origins[i])
		if err := checkKey(e.After, key, row.RowChange); err != nil {
			return err
		}
		row.OmitUnloggedBefore(e.After)
		for n, op := range recordOps(c.Op, b.Origins[i], len(key) > 0) {
			row.Op = op
			r, err := codec.Encode(&row, tx.number(b.Origins[i].Sequence+int64(n), b.Origins[i].CommitSCN))
			if err != nil {
				return sink.Refuse("%v", err)
			}
			if err := tx.addRow(r, topic.MaxMessageBytes-recordOverhead); err != nil {
				t.release() // the next writer finds out whether the limit has been raised
				return err
			}
		}
	}
	return nil
}

func rowOf(c schema.RowChange, origin sink.Origin) event.Row {
	row := event.Row{RowChange: c, Source: origin.Source, Published: origin.Published}
	row.Again, row.Unsure, row.Rekey = origin.Again, origin.Unsure, origin.Rekey
	return row
}

// recordOps returns the operation of each record that stands for a change.
func recordOps(op schema.Op, origin sink.Origin, keyed bool) []schema.Op {
	switch {
	case origin.Read:
		return []schema.Op{event.Read}
	case op == schema.Delete && keyed:
		return []schema.Op{op, event.Tombstone}
	}
	return []schema.Op{op}
}

// addRow refuses a record of more than so many bytes.
func (tx *transaction) addRow(r *kgo.Record, maxBytes int) error {
	size := len(r.Key) + len(r.Value)
	for _, h := range r.Headers {
		size += len(h.Key) + len(h.Value)
	}
	if size > maxBytes {
		return sink.Refuse("it takes %d bytes, but a record on the copy's topic %s can take %d at most; "+
			"raise REDOLINE_MAX_RECORD_MB and the topic's max.message.bytes", size, r.Topic, maxBytes)
	}
	tx.rows = append(tx.rows, r)
	tx.bytes += size
	return nil
}

// number returns the sequence number of the next record, given the source's. Only
// PASSTHRU can keep that, since mapping makes records for which the source has none.
func (tx *transaction) number(sequence, scn int64) int64 {
	if !tx.head.Feeder.PassThru || sequence == 0 {
		sequence = tx.head.Sequence + 1
	}
	tx.head.Sequence, tx.head.SCN = max(tx.head.Sequence, sequence), max(tx.head.SCN, scn)
	return sequence
}

func checkKey(t *schema.Table, key []int, c schema.RowChange) error {
	image := c.After
	if image == nil {
		image = c.Before
	}
	for _, i := range key {
		if image != nil && image[i].State != schema.Known {
			return sink.Refuse("it has no value of the key column %s", t.Columns[i].Name)
		}
	}
	return nil
}

// widener returns what takes a change from a batch's columns to those of the
// copy. A column that only the copy has is NULL in a new row, and else unknown, so that readers leave it alone.
func widener(from, to *schema.Table) (func(schema.RowChange) schema.RowChange, error) {
	places, same := make([]int, len(from.Columns)), len(from.Columns) == len(to.Columns)
	for i, column := range from.Columns {
		places[i] = to.Index(column.ID)
		if places[i] < 0 {
			return nil, sink.Refuse("the copy's table %s has no column %s", to.Name, column.Name)
		}
		same = same && places[i] == i
	}
	return func(c schema.RowChange) schema.RowChange {
		for _, image := range [...]*schema.Row{&c.Before, &c.After} {
			if same || *image == nil {
				continue
			}
			wide := make(schema.Row, len(to.Columns))
			for i := 0; i < len(wide) && c.Op != schema.Insert; i++ {
				wide[i].State = schema.Unknown
			}
			for i, v := range *image {
				wide[places[i]] = v
			}
			*image = wide
		}
		return c
	}, nil
}

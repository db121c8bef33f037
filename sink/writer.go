package sink

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"
)

// maxWriteRecords and maxWriteBytes bound one transaction in the target.
const (
	maxWriteRecords = 10_000
	maxWriteBytes   = 32 << 20
)

// A tableWriter stores some records of one table. It has its own copy of their partitions' offsets, and a batcher
// has one of the table's state. So the writers of several tables can work at once, if each has its own Target.
type tableWriter struct {
	target  Target
	offsets map[Partition]int64
	// portions holds the records that are left, those of each transaction together.
	portions [][]*kgo.Record
}

// newTableWriter takes records in which those of a partition stand together, from its offset on.
func newTableWriter(target Target, records []*kgo.Record, offset func(Partition) int64) *tableWriter {
	w := &tableWriter{target: target, offsets: map[Partition]int64{}}
	for _, m := range movesPast(records, nil) {
		w.offsets[m.Partition] = offset(m.Partition)
	}
	for len(records) > 0 {
		n, bytes := 0, 0
		for n < min(len(records), maxWriteRecords) && bytes < maxWriteBytes {
			bytes += len(records[n].Value)
			n++
		}
		w.portions = append(w.portions, records[:n])
		records = records[n:]
	}
	return w
}

func (w *tableWriter) done() bool { return len(w.portions) == 0 }

// next returns the first record that has not been stored.
func (w *tableWriter) next() *kgo.Record { return w.portions[0][0] }

// A decoded is what has been made of a portion.
type decoded struct {
	batches []Batch
	err     error
}

// write stores the records, and decodes each portion while the target is busy with the last. It halves a portion that is
// refused until it has stored all before the record at fault. That is then the next one, unless the Refusal is Busy.
func (w *tableWriter) write(ctx context.Context, b batcher) error {
	decode := func(records []*kgo.Record) *decoded {
		batches, err := b.batches(records)
		return &decoded{batches, err}
	}
	var ahead *decoded
	for !w.done() {
		records, now := w.portions[0], ahead
		if now == nil {
			now = decode(records)
		}
		ahead = nil
		err := now.err
		if err == nil {
			var decoding sync.WaitGroup
			if len(w.portions) > 1 {
				decoding.Go(func() { ahead = decode(w.portions[1]) })
			}
			err = w.store(ctx, now.batches, records)
			decoding.Wait()
		}

		refusal, refused := errors.AsType[*Refusal](err)
		switch {
		case err == nil:
			w.portions = w.portions[1:]
		case !refused || refusal.Busy || len(records) == 1:
			return err
		default:
			half := len(records) / 2
			w.portions = slices.Replace(w.portions, 0, 1, records[:half], records[half:])
			ahead = nil
		}
	}
	return nil
}

// skip goes on without the next record.
func (w *tableWriter) skip(ctx context.Context) error {
	if err := w.store(ctx, nil, w.portions[0][:1]); err != nil {
		return err
	}
	w.portions[0] = w.portions[0][1:]
	if len(w.portions[0]) == 0 {
		w.portions = w.portions[1:]
	}
	return nil
}

// store writes batches, and moves each partition past its records.
func (w *tableWriter) store(ctx context.Context, batches []Batch, records []*kgo.Record) error {
	moves := movesPast(records, w.offsets)
	if err := w.target.Write(ctx, batches, moves); err != nil {
		return err
	}
	for _, m := range moves {
		w.offsets[m.Partition] = m.To
	}
	return nil
}

// movesPast returns the moves from some offsets to those after the records, of which those of a partition stand together.
func movesPast(records []*kgo.Record, from map[Partition]int64) []Move {
	var moves []Move
	for _, r := range records {
		p := partitionOf(r)
		if len(moves) == 0 || moves[len(moves)-1].Partition != p {
			moves = append(moves, Move{Partition: p, From: from[p]})
		}
		moves[len(moves)-1].To = r.Offset + 1
	}
	return moves
}

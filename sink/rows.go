package sink

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/kafka"
)

const (
	// maxWriteRecords and maxWriteBytes bound one transaction in the target.
	maxWriteRecords = 10_000
	maxWriteBytes   = 32 << 20
	// busyWait is how long a table whose rows are locked is left alone.
	busyWait = 10 * time.Second
)

// applyRows writes, table by table, the rows that are not held up.
func (k *task) applyRows(ctx context.Context) error {
	if k.held() {
		return nil
	}
	ready := map[*table][]*kgo.Record{} // under nil, markers that follow no row
	for p, q := range k.queues {
		t, records, err := k.nextRows(p, q)
		switch {
		case err != nil:
			err = k.blame(ctx, q.records[0], err)
		case len(records) > 0:
			ready[t] = append(ready[t], records...)
		}
		if err != nil {
			return err
		}
	}
	for t, records := range ready {
		if err := k.writeAll(ctx, t, records); err != nil {
			return err
		}
	}
	return nil
}

// A portion is the records of one transaction, and what has been made of them.
type portion struct {
	records []*kgo.Record
	batches []Batch
	err     error
}

func (k *task) prepare(t *table, records []*kgo.Record) portion {
	n, bytes := 0, 0
	for ; n < min(len(records), maxWriteRecords) && bytes < maxWriteBytes; n++ {
		bytes += len(records[n].Value)
	}
	batches, err := k.batches(t, records[:n])
	return portion{records[:n], batches, err}
}

// writeAll stores records of one table, and decodes each portion while the target is busy with the last.
func (k *task) writeAll(ctx context.Context, t *table, records []*kgo.Record) error {
	var next portion
	for len(records) > 0 && (t == nil || t.writable()) && !k.held() {
		now := next
		if now.records == nil {
			now = k.prepare(t, records)
		}
		records, next = records[len(now.records):], portion{}
		if now.err == nil {
			var ahead sync.WaitGroup
			if len(records) > 0 {
				ahead.Go(func() { next = k.prepare(t, records) })
			}
			now.err = k.advance(ctx, now.batches, now.records)
			ahead.Wait()
		}
		if now.err != nil {
			next = portion{} // the table's state may change
		}
		if err := k.conclude(ctx, t, now.records, now.err); err != nil {
			return err
		}
	}
	return nil
}

func (t *table) writable() bool {
	return t.Pause == nil && t.current != nil && t.current.Version == t.Version && time.Now().After(t.busyUntil)
}

func errMisplaced(h event.Header) error {
	return fmt.Errorf("the record names version %d of table %d, which does not belong there", h.Version, h.Table)
}

// nextRows returns the records at the head of a queue that belong to one
// table's present version. An error is about the first record.
func (k *task) nextRows(p Partition, q *queue) (*table, []*kgo.Record, error) {
	var t *table
	for i, r := range q.records {
		if kafka.IsMarker(r) {
			continue
		}
		h, err := event.ReadHeader(r)
		if t != nil && h.Table == t.id && h.Version == t.Version && err == nil {
			continue
		}
		if t != nil {
			return t, q.records[:i], nil
		}
		next := k.tables[h.Table]
		switch {
		case err != nil:
		case h.Version > k.version && !k.disowns(r, h), next != nil && (next.expects(h.Version) || !next.writable() && h.Version <= next.Version):
			return nil, q.records[:i], nil
		case next == nil || h.Version != next.Version || next.current.Encoding == nil || next.current.Encoding.Topic != p.Topic:
			err = errMisplaced(h)
		default:
			t = next
			continue
		}
		if i > 0 {
			return nil, q.records[:i], nil
		}
		return nil, nil, err
	}
	return t, q.records, nil
}

func placeOf(r *kgo.Record) string {
	return fmt.Sprintf("%s, partition %d, offset %d", r.Topic, r.Partition, r.Offset)
}

// blame pauses the table whose topic has a problem that no row's header can be blamed for.
func (k *task) blame(ctx context.Context, r *kgo.Record, problem error) error {
	t := k.userOf(r.Topic)
	if t == nil || t.Pause != nil {
		return nil
	}
	return k.refuse(ctx, t, r, unreadable{&Refusal{Reason: problem.Error()}})
}

// conclude deals with the outcome of storing records. If they were refused, it halves
// them until it has stored all before the one at fault, and pauses there.
func (k *task) conclude(ctx context.Context, t *table, records []*kgo.Record, err error) error {
	refusal, refused := errors.AsType[*Refusal](err)
	switch {
	case !refused || t == nil:
		if t != nil {
			t.busyUntil = time.Time{}
		}
		return err
	case refusal.Busy:
		k.Log.Warn("the table is locked in the target; trying again", "table", t.name(), "in", busyWait, "error", err)
		t.busyUntil = time.Now().Add(busyWait)
		return nil
	case len(records) == 1:
		return k.refuse(ctx, t, records[0], err)
	}
	half := len(records) / 2
	if err := k.writeAll(ctx, t, records[:half]); err != nil {
		return err
	}
	return k.writeAll(ctx, t, records[half:])
}

// advance stores the batches, and moves each partition past its records.
func (k *task) advance(ctx context.Context, batches []Batch, records []*kgo.Record) error {
	var moves []Move
	for _, r := range records { // those of a partition stand together
		if p := (Partition{r.Topic, r.Partition}); len(moves) == 0 || moves[len(moves)-1].Partition != p {
			moves = append(moves, Move{Partition: p, From: k.offsets[p]})
		}
		moves[len(moves)-1].To = r.Offset + 1
	}
	return k.move(ctx, batches, moves)
}

func (k *task) move(ctx context.Context, batches []Batch, moves []Move) error {
	if err := k.target.Write(ctx, batches, moves); err != nil {
		return err
	}
	for _, m := range moves {
		k.offsets[m.Partition] = m.To
		if k.queues[m.Partition] != nil {
			k.queues[m.Partition].discardBefore(m.To)
		}
	}
	k.progressed = true
	return nil
}

// passOver goes on without a record.
func (k *task) passOver(ctx context.Context, t *table, r *kgo.Record) error {
	if err := k.noteSkipped(ctx, t, r); err != nil {
		return err
	}
	if k.Transactional {
		k.skipped[placeOf(r)], k.progressed = true, true
		return nil
	}
	return k.advance(ctx, nil, []*kgo.Record{r})
}

// refuse pauses a table at a record, or skips that if an operator has said so.
func (k *task) refuse(ctx context.Context, t *table, r *kgo.Record, cause error) error {
	if unfit, ok := errors.AsType[Unfit](cause); ok {
		return k.pauseUnfit(ctx, t, unfit)
	}
	place := placeOf(r)
	if t.Skip == place {
		k.Log.Warn("skipping a row, as an operator asked", "table", t.name(), "at", place)
		return k.passOver(ctx, t, r)
	}
	if handled, err := k.onRowError(ctx, t, r, cause); handled || err != nil {
		return err
	}
	if t.isAmbiguous(r, cause) && k.mayResync(t) {
		k.Log.Warn("a change finds no row that is surely its own; asking for a re-sync", "table", t.name(), "at", place)
		s := t.state
		k.await(t, &s)
		return k.store(ctx, t, Change{}, s)
	}
	kind := pauseRow
	if _, ok := errors.AsType[misfit](cause); ok {
		kind = pauseMisfit
	}
	return k.pause(ctx, t, t.state, kind, place, event.Pause{
		Reason: fmt.Sprintf("the row%s at %s is refused: %v", t.projection.describe(r), place, cause),
	})
}

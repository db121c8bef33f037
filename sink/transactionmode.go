package sink

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"sort"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/kafka"
	"github.com/redoline/redoline/sink/internal/phase"
)

const (
	// enoughRecords is how many it takes to stop adding the source's transactions to one of the target.
	enoughRecords = maxWriteRecords
	// foldAgainAfter is how long changes stay in their order after the target has refused a folded transaction.
	foldAgainAfter = time.Minute
	// maxTransactionBytes bounds the records before the next consistent point, which are all in memory at once.
	maxTransactionBytes = 512 << 20
)

// transactionMode is the consistency of a Transactional sink. It goes from one consistent point to a later one.
// All rows between them are one transaction of the target, in the source's order unless that is Inert. DDL, which
// the source commits by itself too, ends such a transaction early. Any table's pause holds up all.
type transactionMode struct {
	progress *progress
	consumer *consumer
	applier  *applier
	rows     *rowApplier
	traits   Traits
	log      *slog.Logger

	points *consistentPoints
	// singly is set after a refusal, and skipped holds the places of the records to leave out.
	singly  bool
	skipped map[string]bool
	// foldRefused is when the target last refused a folded transaction.
	foldRefused time.Time
}

func startTransactionMode(c Config, parts modeParts) *transactionMode {
	points := &consistentPoints{prefix: c.Prefix, own: parts.own, progress: parts.progress, consumer: parts.consumer}
	points.follow()
	return &transactionMode{
		progress: parts.progress, consumer: parts.consumer, applier: parts.applier, rows: parts.rows,
		traits: parts.progress.target.Traits(), log: c.Log, points: points, skipped: map[string]bool{},
	}
}

func (m *transactionMode) steps() []step { return []step{m.apply} }

func (m *transactionMode) needs(p Partition) bool {
	if len(m.points.ahead) == 0 || m.progress.tables.AnyPaused() {
		return false
	}
	_, complete := m.points.covered(m.points.ahead[0], p)
	return !complete
}

func (m *transactionMode) waiting() bool { return len(m.points.ahead) > 0 }

func (m *transactionMode) reached(g *goal) bool {
	return m.progress.tables.AnyPaused() || m.points.passed(g.checkpoints)
}

// apply takes the target one step on, by rows or by a DDL event.
func (m *transactionMode) apply(ctx context.Context) error {
	defer m.points.throttle()
	for {
		again, err := m.try(ctx)
		if !again || err != nil {
			return err
		}
	}
}

// try is apply, but may only learn something. It then asks to be called again.
func (m *transactionMode) try(ctx context.Context) (again bool, err error) {
	tables, now := m.progress.tables, time.Now()
	isBusy := func(t *phase.Table) bool { return now.Before(t.BusyUntil) }
	if len(m.points.ahead) == 0 || tables.AnyPaused() || tables.Find(isBusy) != nil {
		return false, nil
	}
	byPartition, reached := m.reach()
	if reached == 0 {
		return false, m.checkSize(ctx)
	}
	point := m.points.ahead[reached-1]
	tx := transaction{point: point, limit: point.sequence}
	var ddl *phase.Event
	if pending := tables.Pending(); len(pending) > 0 && pending[0].Sequence <= point.sequence {
		ddl = pending[0]
		tx.limit = ddl.Sequence
	}
	for _, records := range byPartition {
		if culprit, problem := m.collect(&tx, records, now); problem != nil {
			return m.blame(ctx, culprit, problem)
		}
	}

	switch {
	case len(tx.moves) > 0:
		p := m.points.partition()
		if at := m.progress.offset(p); ddl == nil && point.next > at {
			tx.moves = append(tx.moves, Move{Partition: p, From: at, To: point.next})
		}
		if m.traits.Inert && !m.singly && now.Sub(m.foldRefused) > foldAgainAfter {
			return m.writeFolded(ctx, tx)
		}
		return m.write(ctx, tx)
	case ddl != nil:
		return false, m.applier.apply(ctx, tables.Get(ddl.TableID), phase.NextEvent{})
	}
	m.points.ahead = slices.Delete(m.points.ahead, 0, reached)
	return true, nil
}

// reach returns how many of the points ahead the next transaction can cover, and their records.
func (m *transactionMode) reach() (byPartition [][]*kgo.Record, reached int) {
	// Each point covers all that an earlier one does, so the last that fits can be found by halves.
	reached = sort.Search(len(m.points.ahead), func(i int) bool {
		records, total, complete := m.points.gather(m.points.ahead[i])
		if !complete || i > 0 && (total > enoughRecords || m.singly || bytesOf(records) > m.consumer.budget.write()) {
			return true
		}
		byPartition = records
		return false
	})
	return byPartition, reached
}

func bytesOf(byPartition [][]*kgo.Record) (bytes int) {
	for _, records := range byPartition {
		for _, r := range records {
			bytes += len(r.Value)
		}
	}
	return bytes
}

// A transaction is one of the target, on its way to a point. limit is the sequence at which it ends: the point's, or an earlier event's.
type transaction struct {
	point consistentPoint
	limit int64
	rows  []sequenced
	moves []Move
}

// collect adds a partition's records to a transaction, up to its limit. Or it returns one that does not belong there.
func (m *transactionMode) collect(tx *transaction, records []*kgo.Record, now time.Time) (culprit *kgo.Record, problem error) {
	p := partitionOf(records[0])
	move := Move{Partition: p, From: m.progress.offset(p), To: m.progress.offset(p)}
	for _, r := range records {
		h, err := event.ReadHeader(r)
		if err == nil && h.Sequence > tx.limit && h.Sequence <= tx.point.sequence { // a later one is foreign
			break
		}
		t := m.progress.tables.Lookup(h.Table)
		fits := t != nil && t.Writable(now) && t.Version() == h.Version && t.Current.Encoding != nil
		switch {
		case kafka.IsMarker(r), len(m.skipped) > 0 && m.skipped[phase.PlaceOf(r)]:
		case err == nil && h.Sequence <= tx.limit && fits:
			tx.rows = append(tx.rows, sequenced{h.Sequence, t, r})
		default:
			return r, cmp.Or(err, errMisplaced(h))
		}
		move.To = r.Offset + 1
	}
	if move.To > move.From {
		tx.moves = append(tx.moves, move)
	}
	return nil, nil
}

// writeFolded stores a transaction with one change for each key. If that is refused, it has the changes tried again in their order.
func (m *transactionMode) writeFolded(ctx context.Context, tx transaction) (again bool, err error) {
	batches, err := foldTransaction(tx.rows, m.rows, m.traits.Rekeys)
	if err == nil {
		err = m.progress.write(ctx, batches, tx.moves)
	}
	if _, refused := errors.AsType[*Refusal](err); refused {
		m.foldRefused = time.Now()
		return true, nil
	}
	if err == nil {
		clear(m.skipped)
	}
	return false, err
}

// write stores a transaction. Like changes that follow each other share a batch.
// If that is refused, it has them tried again singly, to name the row.
func (m *transactionMode) write(ctx context.Context, tx transaction) (again bool, err error) {
	ordered := orderedBatches{logs: m.traits.Log, singly: m.singly}
	for row, records := range changesOf(tx.rows, m.traits.Rekeys) {
		b, err := m.rows.batcher(row.table)
		if err == nil {
			b.rekeys = m.traits.Rekeys
			err = ordered.add(b, row, records)
		}
		if err != nil {
			return m.refuse(ctx, row, err)
		}
	}

	err = m.progress.write(ctx, ordered.batches, tx.moves)
	if err == nil {
		m.singly = false
		clear(m.skipped)
		return false, nil
	}
	refusal, refused := errors.AsType[*Refusal](err)
	if !refused || len(ordered.origins) == 0 {
		return false, err
	}
	culprit := ordered.origins[min(refusal.Batch, len(ordered.origins)-1)]
	switch {
	case refusal.Busy:
		m.log.Warn("a table is locked in the target; trying again", "table", culprit.table.Name(), "in", busyWait, "error", err)
		culprit.table.BusyUntil = time.Now().Add(busyWait)
		return false, nil
	case !m.singly:
		m.singly = true
		return true, nil
	}
	return m.refuse(ctx, culprit, err)
}

// refuse deals with the error of a row, if that is a Refusal.
func (m *transactionMode) refuse(ctx context.Context, row sequenced, cause error) (again bool, err error) {
	if _, refused := errors.AsType[*Refusal](cause); !refused {
		return false, cause
	}
	skip, err := m.rows.refuse(ctx, row.table, row.record, cause)
	if skip {
		m.skipped[phase.PlaceOf(row.record)] = true
	}
	return skip, err
}

// blame deals with a record that does not belong where it is.
func (m *transactionMode) blame(ctx context.Context, r *kgo.Record, problem error) (again bool, err error) {
	skip, err := m.rows.blame(ctx, m.progress.tables, r, problem)
	if skip {
		m.skipped[phase.PlaceOf(r)] = true
	}
	return skip, err
}

// checkSize pauses the sink if the records before the next point would not fit in memory.
func (m *transactionMode) checkSize(ctx context.Context) error {
	total, largest := 0, &queue{}
	for p, q := range m.consumer.active() {
		if !m.needs(p) {
			continue
		}
		total += q.bytes
		if q.bytes > largest.bytes {
			largest = q
		}
	}
	if total <= maxTransactionBytes {
		return nil
	}
	r := largest.records[0]
	t := m.progress.tables.UserOf(r.Topic)
	if t == nil {
		return nil
	}
	return m.applier.apply(ctx, t, phase.TooLarge{Record: r, Limit: maxTransactionBytes})
}

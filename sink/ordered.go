package sink

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/schema"
)

// A sequenced is a row's record, with its place among all.
type sequenced struct {
	sequence int64
	table    *table
	record   *kgo.Record
}

// writeCut stores rows in one transaction. Like changes that follow each other
// share a batch. If that is refused, it tries them singly, to name the row.
func (k *task) writeCut(ctx context.Context, rows []sequenced, moves []Move) error {
	slices.SortFunc(rows, func(a, b sequenced) int { return cmp.Compare(a.sequence, b.sequence) })
	cut := orderedBatches{logs: k.logs, singly: k.singly}
	for len(rows) > 0 {
		records := []*kgo.Record{rows[0].record}
		if k.rekeys() && beginsRekey(rows) {
			records = append(records, rows[1].record, rows[2].record)
		}
		row := rows[len(records)-1]
		rows = rows[len(records):]
		some, err := k.batches(row.table, records)
		if _, refused := errors.AsType[*Refusal](err); refused {
			return k.refuse(ctx, row.table, row.record, err)
		} else if err != nil {
			return err
		}
		for _, b := range some {
			cut.add(b, row)
		}
	}

	origins := cut.origins
	err := k.move(ctx, cut.batches, moves)
	refusal, refused := errors.AsType[*Refusal](err)
	if !refused || len(origins) == 0 {
		if err == nil {
			k.singly = false
			clear(k.skipped)
		}
		return err
	}
	culprit := origins[min(refusal.Batch, len(origins)-1)]
	switch {
	case refusal.Busy:
		k.Log.Warn("a table is locked in the target; trying again", "table", culprit.table.name(), "in", busyWait, "error", err)
		culprit.table.busyUntil = time.Now().Add(busyWait)
	case !k.singly:
		k.singly, k.progressed = true, true
	default:
		return k.refuse(ctx, culprit.table, culprit.record, err)
	}
	return nil
}

// beginsRekey reports whether the first rows are all the records of one change of key.
func beginsRekey(rows []sequenced) bool {
	if len(rows) < rekeyRecords || rows[1].record.Value != nil {
		return false
	}
	// A tombstone shows that the last is the delete of another row, as when rows share a deferred key.
	if len(rows) > rekeyRecords && rows[rekeyRecords].record.Value == nil {
		return false
	}
	first, last := rows[0], rows[rekeyRecords-1]
	return first.table == last.table && last.sequence == first.sequence+rekeyRecords-1 &&
		event.IsRekey(first.record) && event.IsRekey(last.record)
}

// orderedBatches gathers changes in their order, with as few batches as that allows.
type orderedBatches struct {
	// logs is set for a Log, and singly gives each change a batch of its own.
	logs, singly bool

	batches []Batch
	// origins has the row of each batch's first change, and keys the keys in the last batch.
	origins []sequenced
	keys    map[string]bool
}

func (o *orderedBatches) add(b Batch, origin sequenced) {
	if o.logs {
		o.addWhole(b, origin)
		return
	}
	for i := range b.Changes {
		one := b
		one.Changes = b.Changes[i : i+1 : i+1]
		one.Expects = []Expectation{b.Expectation(i)}
		o.addWhole(one, origin)
	}
}

func (o *orderedBatches) addWhole(b Batch, origin sequenced) {
	var key string
	if len(b.Table.Key) > 0 && !o.logs {
		key = origin.table.projection.key.ofChange(b.Changes[0])
	}
	if o.fitsLast(b, key) {
		last := &o.batches[len(o.batches)-1]
		last.Changes = append(last.Changes, b.Changes...)
		last.Origins = append(last.Origins, b.Origins...)
		last.Expects = append(last.Expects, b.Expects...)
		last.Witness = b.Witness // it knows of the later commit
	} else {
		o.batches = append(o.batches, b)
		o.origins = append(o.origins, origin)
		o.keys = map[string]bool{}
	}
	o.keys[key] = true
}

// fitsLast reports whether a batch can join the last one. Unless it is for a Log, it has one change, to the row with that key.
func (o *orderedBatches) fitsLast(b Batch, key string) bool {
	if len(o.batches) == 0 || o.singly {
		return false
	}
	last := o.batches[len(o.batches)-1]
	switch op := b.Changes[0].Op; {
	case last.Table != b.Table, last.Sparse != b.Sparse, last.Rekeys != b.Rekeys:
		return false
	case o.logs, b.Rekeys:
		return true
	case last.Changes[0].Op != op, last.Expects[0] != b.Expects[0]:
		return false
	case len(b.Table.Key) == 0:
		return op == schema.Insert
	}
	return !o.keys[key]
}

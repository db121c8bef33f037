package sink

import (
	"cmp"
	"iter"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink/internal/phase"
)

// A sequenced is a row's record, with its place among all.
type sequenced struct {
	sequence int64
	table    *phase.Table
	record   *kgo.Record
}

// sortBySequence puts rows in the source's order.
func sortBySequence(rows []sequenced) {
	slices.SortStableFunc(rows, func(a, b sequenced) int { return cmp.Compare(a.sequence, b.sequence) })
}

// changesOf visits the records of each change in the source's order, with the last row of those.
// A change has one, but with rekeys a change of key has all three.
func changesOf(rows []sequenced, rekeys bool) iter.Seq2[sequenced, []*kgo.Record] {
	return func(yield func(sequenced, []*kgo.Record) bool) {
		sortBySequence(rows)
		for rest := rows; len(rest) > 0; {
			records := []*kgo.Record{rest[0].record}
			if rekeys && beginsRekey(rest) {
				records = append(records, rest[1].record, rest[2].record)
			}
			if !yield(rest[len(records)-1], records) {
				return
			}
			rest = rest[len(records):]
		}
	}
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

// add takes the records of one change, of which origin is the last.
func (o *orderedBatches) add(b batcher, origin sequenced, records []*kgo.Record) error {
	batches, err := b.batches(records)
	if err != nil {
		return err
	}
	for _, batch := range batches {
		if o.logs {
			o.addWhole(batch, "", origin)
		} else {
			o.addEach(batch, b.projection.key, origin)
		}
	}
	return nil
}

func (o *orderedBatches) addEach(b Batch, identifier rowIdentifier, origin sequenced) {
	for i, c := range b.Changes {
		one := b
		one.Changes = b.Changes[i : i+1 : i+1]
		one.Expects = []Expectation{b.Expectation(i)}
		var key string
		if len(b.Table.Key) > 0 {
			key = identifier.ofChange(c)
		}
		o.addWhole(one, key, origin)
	}
}

func (o *orderedBatches) addWhole(b Batch, key string, origin sequenced) {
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

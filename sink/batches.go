package sink

import (
	"context"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/kafka"
	"github.com/redoline/redoline/schema"
)

// rekeyRecords is how many records stand for a change of key: a delete, its tombstone and an insert.
const rekeyRecords = 3

// batches decodes and folds a table's records. t is nil if they are all markers.
// A Transactional sink passes one record at a time, or those of one change of key.
func (k *task) batches(t *table, records []*kgo.Record) (_ []Batch, err error) {
	if t == nil || t.Target == nil || t.Detached || t.Awaiting != 0 {
		return nil, nil
	}
	if t.projection == nil {
		t.projection, err = k.newProjection(t.current, t.Target)
		if err != nil {
			return nil, err
		}
	}
	if k.logs {
		return k.entries(t, records)
	}
	p, known := t.projection, t.deviationsNow()
	f := newFolder(p.table, t.revision, p.hasOthers, len(records))
	sparse := t.Filling
	var scn int64
	for i := 0; i < len(records); i++ {
		row, taken, err := k.decode(t, records[i])
		if err != nil {
			return nil, err
		} else if !taken {
			continue
		}
		sparse = sparse || row.Again
		scn = max(scn, row.Source.CommitSCN)
		if row.Op == event.Read {
			row.Op = schema.Insert
		}
		asLogged := !row.Again && !row.Unsure
		rekeys := asLogged && k.rekeys()
		if rekeys && i == 0 && len(records) == rekeyRecords {
			i += rekeyRecords - 1
			insert, _, err := k.decode(t, records[i])
			if err != nil {
				return nil, err
			}
			row.Op, row.After = schema.Update, insert.After
		}
		c, kept, err := p.apply(row.RowChange)
		if err != nil {
			return nil, err
		} else if !kept {
			continue
		}

		expected := func(c schema.RowChange) Expectation {
			if !asLogged || !t.isComplete() {
				return ExpectsNothing
			}
			return known.expectation(c, p.key)
		}
		if rekeys && p.key.moves(c) {
			f.addRekey(c, expected(c))
		} else {
			p.split(c, func(c schema.RowChange) { f.add(c, expected(c)) })
		}
	}

	batches := f.finish()
	for i := range batches {
		contradictions := f.contradictions
		f.contradictions = Evidence{} // they are counted once
		batches[i].Sparse = sparse && len(p.table.Key) > 0
		batches[i].Witness = func(ctx context.Context, e Evidence) error {
			e.Add(contradictions)
			return k.suspect(ctx, t, e, scn)
		}
	}
	return batches, nil
}

// isComplete reports whether the target should have all the rows that the table's next changes are for.
func (t *table) isComplete() bool {
	return !t.Filling && !t.replaying && !t.current.After.Storage.Details.Unproven
}

// rekeys reports whether a change of key goes to the target as one update.
func (k *task) rekeys() bool {
	return k.traits.Rekeys && k.Transactional
}

// decode reads a record, and reports whether it is a change that belongs in the target.
func (k *task) decode(t *table, r *kgo.Record) (row event.Row, taken bool, err error) {
	if kafka.IsMarker(r) {
		return row, false, nil
	}
	row, err = t.projection.decode(r)
	if err != nil {
		return row, false, unreadable{&Refusal{Reason: err.Error()}}
	}
	switch row.Op {
	case event.Tombstone:
		return row, false, nil
	case event.Truncate:
		return row, k.relays && t.Emptied == t.Version, nil
	}
	return row, k.passesThru() || t.takes(&row), nil
}

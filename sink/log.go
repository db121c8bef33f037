package sink

import (
	"cmp"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/schema"
)

// A Log is a target that keeps changes, and not rows. It gets every change that
// the rules leave, unfolded, so what Batch says of independence does not hold:
// it must store a batch's changes in their order, and match them against nothing.
//
// A batch is in the source's order. From one Write to the next that order holds
// for each key, and for all rows only in a Transactional sink. A change of key
// is a delete and an insert.
type Log interface {
	Target
	// Log only marks the type.
	Log()
}

// An Origin says where and when the source made a change.
type Origin struct {
	event.Source
	// Sequence is the change's place among all rows and DDL of the prefix. A
	// delete and an insert share one where KEYCOLS has made them of an update.
	Sequence int64
	// Published is when the source task wrote it.
	Published time.Time
	// Read is set on an insert that is a row of a snapshot. Snapshot is set on
	// those too, and on the changes that complete the snapshot of a table without a key.
	Read bool
	// Again is set if the change may have come before: a rewind, a repair or a replay of dead letters repeats it.
	Again bool
	// Unsure and Rekey are as in event.Row, for the readers of a Relay.
	Unsure, Rekey bool
}

// inSequence returns a table's records in the source's order.
func inSequence(records []*kgo.Record) []sequenced {
	rows := make([]sequenced, len(records))
	for i, r := range records {
		h, _ := event.ReadHeader(r) // only a marker has none by now
		rows[i] = sequenced{sequence: h.Sequence, record: r}
	}
	slices.SortStableFunc(rows, func(a, b sequenced) int { return cmp.Compare(a.sequence, b.sequence) })
	return rows
}

// entries decodes a table's records for a Log, into one batch or none.
func (k *task) entries(t *table, records []*kgo.Record) ([]Batch, error) {
	p, known := t.projection, t.deviationsNow()
	b := Batch{Table: p.table, Revision: t.revision, Sparse: t.Filling}
	for _, s := range inSequence(records) {
		row, taken, err := k.decode(t, s.record)
		if err != nil {
			return nil, err
		} else if !taken {
			continue
		} else if k.relays && t.replaying && row.Source.Snapshot { // which the copy's readers would pass over by now
			return nil, &Refusal{Reason: "it belongs to a snapshot, which a copy cannot take up again; run redoline snapshot"}
		}
		origin := Origin{
			Source: row.Source, Sequence: s.sequence, Published: row.Published,
			Read: row.Op == event.Read, Again: row.Again || t.replaying, Rekey: row.Rekey,
		}
		b.Sparse = b.Sparse || row.Again
		if origin.Read {
			row.Op = schema.Insert
		}
		c, kept := row.RowChange, true
		if row.Op != event.Truncate {
			c, kept, err = p.apply(c)
			if err != nil {
				return nil, err
			}
		}
		if !kept {
			continue
		}
		origin.Rekey = origin.Rekey || p.key.moves(c)
		p.split(c, func(c schema.RowChange) {
			origin.Unsure = row.Unsure || k.relays && len(p.table.Key) > 0 && known.expectation(c, p.key) == ExpectsNothing
			b.Changes = append(b.Changes, c)
			b.Origins = append(b.Origins, origin)
		})
	}
	b.Sparse = b.Sparse && len(p.table.Key) > 0
	if len(b.Changes) == 0 {
		return nil, nil
	}
	return []Batch{b}, nil
}

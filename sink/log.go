package sink

import (
	"cmp"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/schema"
)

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

package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/schema"
)

// A repair publishes some rows of a table again, each current at its place in
// the stream as a snapshot's is, and a delete for each key that has no row. Its
// order is answered only with the last of them, so a restart begins it anew.
type repair struct {
	order
	table *table
	// keys are those that are left. The round's one chunk has a row, or nil, for each of the first.
	keys  [][]string
	round *round
	// failures counts the rounds that came to nothing.
	failures int
}

func (f *feed) beginRepair(o order) error {
	if len(o.Tables) != 1 || len(o.Keys) == 0 || len(o.Keys) > event.MaxRepairKeys {
		return refusal{fmt.Errorf("a repair takes one table, and from 1 to %d keys", event.MaxRepairKeys)}
	}
	m := &repair{order: o, table: f.tables.byID[o.Tables[0]], keys: o.Keys}
	err := m.check()
	if err == nil && f.mark.Rewind != nil {
		err = errors.New("a rewind is under way")
	}
	for i := 0; i < len(o.Keys) && err == nil; i++ {
		err = checkKey(m.table.readers, o.Keys[i])
	}
	if err != nil {
		return refusal{err}
	}
	f.copier.repair = m
	return nil
}

func (m *repair) check() error {
	switch t := m.table; {
	case t == nil || !t.streams():
		return errors.New("the table is dropped or stopped")
	case t.layout > m.Version:
		return errors.New("the table has been altered since it was compared")
	case len(t.shape.Key) == 0:
		return errors.New("the table has no key")
	}
	return nil
}

// checkKey keeps from the topic a key that the table cannot have. A target might take it for one that it has.
func checkKey(t *schema.Table, key []string) error {
	if len(key) != len(t.Key) {
		return fmt.Errorf("a key has %d values, but the table's has %d", len(key), len(t.Key))
	}
	for i, at := range t.KeyIndexes() {
		if c := t.Columns[at]; key[i] == "" && c.Type.Name == "" || !c.Type.Takes(c.Type, key[i]) || c.Type.Pad(key[i]) != key[i] {
			return fmt.Errorf("a key's value of %s is no %s", c.Name, c.Type)
		}
	}
	return nil
}

// repairRows moves the repair on, now that all commits up to an SCN are published.
func (f *feed) repairRows(ctx context.Context, through SCN) error {
	m := f.copier.repair
	if m == nil {
		return nil
	}
	t, r, problem := m.table, m.round, m.check()
	switch {
	case problem != nil:
	case r == nil || t.copy == nil || t.copy.repair != r: // a snapshot has ended, and the round has missed changes since
		f.readRepair(ctx, m)
		return nil
	case !r.ripe(through):
		return nil
	case r.err != nil || r.laterBytes > maxLaterBytes:
		problem = cmp.Or(r.err, errOvertaken)
		m.failures++
		if m.failures < tries && !isHopeless(problem) || ctx.Err() != nil {
			f.readRepair(ctx, m)
			return ctx.Err()
		}
	default:
		if err := f.compile(ctx, t); err != nil {
			return err
		}
		problem = f.publishRepair(m)
		if problem == nil && len(m.keys) > 0 {
			f.readRepair(ctx, m)
			return nil
		}
	}
	if r != nil {
		r.cancel()
	}
	if t.snapshot == nil {
		f.copier.abandon(t.copy)
		t.copy = nil
	} else if t.copy != nil {
		t.copy.repair = nil
	}
	f.copier.repair = nil
	f.answer(m.order, problem)
	return nil
}

// readRepair starts a round for as many of the keys as fit in memory.
func (f *feed) readRepair(ctx context.Context, m *repair) {
	if m.round != nil {
		m.round.cancel()
	}
	t, chunk := m.table, &rowChunk{}
	r, def, keys := &round{chunks: []*rowChunk{chunk}}, t.readers, m.keys
	scanner := UnderRule(f.Scanner, f.ruleOf(t))
	t.copy = cmp.Or(t.copy, &tableCopy{})
	m.round, t.copy.repair = r, r
	f.copier.run(ctx, &r.job, def.Version, func(ctx context.Context) (err error) {
		r.scn, err = f.clock(ctx)
		for i := 0; i < len(keys) && chunk.bytes < rowBytes && err == nil; i++ {
			var found schema.Row
			err = f.copier.query(ctx, func() error {
				found = nil
				return scanner.Scan(ctx, def, r.scn, Range{Only: keys[i]}, func(row schema.Row) error {
					found = row
					return nil
				})
			})
			chunk.rows, chunk.bytes = append(chunk.rows, found), chunk.bytes+sizeOf(found)
		}
		until, late := f.clock(ctx)
		r.until = until
		return cmp.Or(err, late)
	})
}

// publishRepair adds the round's records to the chunk. Its error is why one of them cannot be carried.
func (f *feed) publishRepair(m *repair) error {
	t, r := m.table, m.round
	defer func(tx Transaction) { f.tx = tx }(f.tx)
	f.tx.SCN, f.tx.Again = max(r.scn, f.tx.SCN), true // the rows have all that was published before them
	changed := r.changedRows(t.readers)
	for _, row := range r.chunks[0].rows {
		key := m.keys[0]
		m.keys = m.keys[1:]
		// The database may have found a row whose key is spelled otherwise, which a target may take for another.
		if own := keyOf(t.readers, row); own != nil && !slices.Equal(own, key) {
			if err := f.repairKey(t, r.scn, changed, key, nil); err != nil {
				return err
			}
			key = own
		}
		if err := f.repairKey(t, r.scn, changed, key, row); err != nil {
			return err
		}
	}
	return nil
}

// repairKey publishes what a key holds, given the row that was read for it, or nil, and the changes since.
func (f *feed) repairKey(t *table, scn SCN, changed map[string]schema.Row, key []string, row schema.Row) error {
	switch now, ok := changed[keyText(t.readers.KeyIndexes(), keyOnly(t.readers, key))]; {
	case ok && now == nil:
		row = nil
	case ok && row == nil:
		return nil // its insert has just been published
	case ok:
		row.Overlay(now)
	}
	gone := keyOnly(t.shape, key)
	steps := []schema.RowChange{{Op: schema.Delete, Before: gone}, {Op: event.Tombstone, Before: gone}}
	if row != nil {
		c, kept, err := t.binding.Row(schema.RowChange{Op: schema.Insert, After: row})
		if err != nil {
			return err
		} else if kept {
			steps = []schema.RowChange{{Op: event.Read, After: c.After}}
		}
	}
	return f.encode(t, scn, false, steps...)
}

// keyOf returns the texts of a row's key, or nil without a row.
func keyOf(t *schema.Table, row schema.Row) (key []string) {
	if row == nil {
		return nil
	}
	for _, i := range t.KeyIndexes() {
		key = append(key, row[i].Text)
	}
	return key
}

// keyOnly returns a row of which nothing is known but its key.
func keyOnly(t *schema.Table, key []string) schema.Row {
	row := slices.Repeat(schema.Row{{State: schema.Unknown}}, len(t.Columns))
	for i, at := range t.KeyIndexes() {
		row[at] = schema.Text(key[i])
	}
	return row
}

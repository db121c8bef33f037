package source

import (
	"fmt"
	"iter"
	"slices"
	"sort"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source/internal/drift"
)

// A past holds the definitions that the tables of a rewind have had.
type past struct {
	tables map[int64]*pastTable
	// takers holds the events by which tables, rewound or not, have taken each name.
	takers map[schema.Name][]*event.DDL
}

type pastTable struct {
	// events are its first, those of its statements, and those that took other columns from the catalog.
	events []*event.DDL
	// emptied is the version of its last TRUNCATE, before which no row matters.
	emptied int64
	// readers is the definition that was last asked for.
	readers *schema.Table
}

func newPast(history []*event.DDL, ids []int64) *past {
	p := &past{map[int64]*pastTable{}, map[schema.Name][]*event.DDL{}}
	for _, id := range ids {
		p.tables[id] = &pastTable{}
	}
	for _, e := range history {
		if e.After != nil && (e.Before == nil || e.Before.Name != e.After.Name || e.Kind == event.Restored) {
			p.takers[e.After.Name] = append(p.takers[e.After.Name], e)
		}
		if t := p.tables[e.TableID]; t != nil && e.After != nil && (t.events == nil || e.Operation != "" || t.differs(e)) {
			t.events = append(t.events, e)
			if e.Kind == event.Truncated {
				t.emptied = e.Version
			}
		}
	}
	return p
}

func (t *pastTable) differs(e *event.DDL) bool {
	return !slices.Equal(readersOf(t.events[len(t.events)-1]).Columns, readersOf(e).Columns)
}

// at returns the definition for the rows of a transaction that committed at an SCN. now is the present one.
func (t *pastTable) at(commit SCN, now *schema.Table) *schema.Table {
	e := t.events[max(0, sort.Search(len(t.events), func(i int) bool { return SCN(t.events[i].SCN) >= commit })-1)]
	if t.readers == nil || t.readers.Version != e.Version {
		t.readers = readersOf(e)
		if !t.readers.Storage.Details.Complete {
			t.readers = drift.WithDeferrable(t.readers, now.Storage.Constraints)
		}
	}
	return t.readers
}

// A readersCatalog is the feed's catalog, as it was at the transaction in hand.
type readersCatalog struct{ f *feed }

func (c readersCatalog) then(now *schema.Table) *schema.Table {
	if f := c.f; now != nil && f.tx.Again && f.past != nil && f.past.tables[now.ID] != nil {
		return f.past.tables[now.ID].at(f.tx.SCN, now)
	}
	return now
}

func (c readersCatalog) Named(name schema.Name) *schema.Table {
	f := c.f
	if !f.tx.Again || f.past == nil {
		return f.tables.Named(name)
	}
	takers := f.past.takers[name]
	n := sort.Search(len(takers), func(i int) bool { return SCN(takers[i].SCN) >= f.tx.SCN })
	if n == 0 && (len(takers) == 0 || takers[0].Kind != event.Defined) { // a table that was found had its name before
		return nil
	}
	return c.then(f.tables.byID[takers[max(0, n-1)].TableID].definition())
}

func (c readersCatalog) Object(id int64) *schema.Table { return c.then(c.f.tables.Object(id)) }

func (c readersCatalog) Tables() iter.Seq[*schema.Table] { return c.f.tables.Tables() }

func (c readersCatalog) Preview(found []Found) { c.f.interpreter.Preview(found) }

func (c readersCatalog) Stopped(t *schema.Table) bool {
	return c.f.tables.Stopped(t) || c.f.tx.Again && (c.f.past == nil || c.f.past.tables[t.ID] == nil)
}

// reshape restates a change under a later definition of its table.
func reshape(c Change, now *schema.Table) (Change, error) {
	then, old := c.Table, c
	c.Table, c.ByPosition = now, false
	if then.Version == now.Version {
		return c, nil
	}
	c.Row, c.Fetch = schema.RowChange{Op: old.Row.Op}, nil
	for _, column := range now.Columns {
		i := then.Index(column.ID)
		if slices.Contains(old.Fetch, i) {
			c.Fetch = append(c.Fetch, now.Index(column.ID))
		}
		for _, image := range []struct {
			from schema.Row
			to   *schema.Row
		}{{old.Row.Before, &c.Row.Before}, {old.Row.After, &c.Row.After}} {
			v := schema.Value{State: schema.Unknown}
			switch {
			case image.from == nil:
				continue
			case i < 0 && c.Row.Op == schema.Insert:
				v = column.Initial // as the row had it once the column was there
			case i >= 0:
				v = image.from[i]
			}
			if i >= 0 && v.State == schema.Known && then.Columns[i].Type != column.Type {
				was := then.Columns[i].Type
				if was.ConversionTo(column.Type) == schema.Padded {
					v.Text = column.Type.Pad(v.Text)
				}
				if was.ConversionTo(column.Type) == schema.Undefined || !column.Type.Takes(was, v.Text) {
					return c, fmt.Errorf("an old value of %s does not fit its present type", column.Name)
				}
			}
			if v.State == schema.Null && column.NotNull && image.to == &c.Row.After {
				return c, fmt.Errorf("an old row has no value of %s, which now needs one", column.Name)
			}
			*image.to = append(*image.to, v)
		}
	}
	return c, nil
}

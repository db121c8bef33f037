package source

import (
	"fmt"
	"iter"
	"slices"
	"sort"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source/internal/catalog"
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
	// last is the definition that was last asked for.
	last *schema.Table
}

func newPast(history []*event.DDL, ids []int64) *past {
	p := &past{tables: map[int64]*pastTable{}, takers: map[schema.Name][]*event.DDL{}}
	for _, id := range ids {
		p.tables[id] = &pastTable{}
	}
	for _, e := range history {
		if e.After == nil {
			continue
		}
		if e.Before == nil || e.Before.Name != e.After.Name || e.Kind == event.Restored {
			p.takers[e.After.Name] = append(p.takers[e.After.Name], e)
		}
		if t := p.tables[e.TableID]; t != nil {
			t.add(e)
		}
	}
	return p
}

func (t *pastTable) add(e *event.DDL) {
	if len(t.events) > 0 && e.Operation == "" {
		previous := t.events[len(t.events)-1]
		if slices.Equal(catalog.KeyedAfter(previous).Columns, catalog.KeyedAfter(e).Columns) {
			return
		}
	}
	t.events = append(t.events, e)
	if e.Kind == event.Truncated {
		t.emptied = e.Version
	}
}

// countBefore returns how many of some events came before a commit.
func countBefore(events []*event.DDL, commit SCN) int {
	return sort.Search(len(events), func(i int) bool { return SCN(events[i].SCN) >= commit })
}

// at returns the definition for the rows of a transaction that committed at an SCN. now is the present one.
func (t *pastTable) at(commit SCN, now *schema.Table) *schema.Table {
	e := t.events[max(0, countBefore(t.events, commit)-1)]
	if t.last == nil || t.last.Version != e.Version {
		t.last = catalog.KeyedAfter(e)
		if !t.last.Storage.Details.Complete {
			t.last = drift.WithDeferrable(t.last, now.Storage.Constraints)
		}
	}
	return t.last
}

// holderOf returns the id of the table that had a name at a commit, or 0.
func (p *past) holderOf(name schema.Name, commit SCN) int64 {
	takers := p.takers[name]
	if n := countBefore(takers, commit); n > 0 {
		return takers[n-1].TableID
	}
	if len(takers) > 0 && takers[0].Kind == event.Defined { // a table that was found had its name before
		return takers[0].TableID
	}
	return 0
}

// A readersCatalog is the catalog as it was at the transaction in hand.
type readersCatalog struct {
	tables      *catalog.Catalog
	rewind      *rewind
	interpreter Interpreter
}

func (c readersCatalog) definitionOf(t *catalog.Table) *schema.Table {
	switch r := c.rewind; {
	case t == nil:
		return nil
	case r.again && r.covers(t.ID()):
		return r.past.tables[t.ID()].at(r.commit, t.Keyed)
	}
	return t.Keyed
}

func (c readersCatalog) Named(name schema.Name) *schema.Table {
	if r := c.rewind; r.again && r.past != nil {
		return c.definitionOf(c.tables.ByID(r.past.holderOf(name, r.commit)))
	}
	return c.definitionOf(c.tables.ByName(name))
}

func (c readersCatalog) Object(id int64) *schema.Table { return c.definitionOf(c.tables.ByObject(id)) }

func (c readersCatalog) Stopped(def *schema.Table) bool {
	if t := c.tables.ByID(def.ID); t != nil && t.StopMessage != "" {
		return true
	}
	return c.rewind.again && !c.rewind.covers(def.ID)
}

func (c readersCatalog) Tables() iter.Seq[*schema.Table] {
	return func(yield func(*schema.Table) bool) {
		for _, t := range c.tables.Existing() {
			if !yield(t.Keyed) {
				return
			}
		}
	}
}

func (c readersCatalog) Preview(found []Found) { c.interpreter.Preview(found) }

// reshape restates a change under a later definition of its table.
func reshape(old Change, now *schema.Table) (Change, error) {
	c := old
	c.Table, c.ByPosition = now, false
	if old.Table.Version == now.Version {
		return c, nil
	}
	c.Row, c.Fetch = schema.RowChange{Op: old.Row.Op}, nil
	for place, column := range now.Columns {
		if slices.Contains(old.Fetch, old.Table.Index(column.ID)) {
			c.Fetch = append(c.Fetch, place)
		}
		if old.Row.Before != nil {
			v, err := reshapeValue(old, old.Row.Before, column)
			if err != nil {
				return c, err
			}
			c.Row.Before = append(c.Row.Before, v)
		}
		if old.Row.After != nil {
			v, err := reshapeValue(old, old.Row.After, column)
			if err != nil {
				return c, err
			}
			if v.State == schema.Null && column.NotNull {
				return c, fmt.Errorf("an old row has no value of %s, which now needs one", column.Name)
			}
			c.Row.After = append(c.Row.After, v)
		}
	}
	return c, nil
}

// reshapeValue returns what an image of an old change has in a column of the present definition.
func reshapeValue(old Change, image schema.Row, column schema.Column) (schema.Value, error) {
	i := old.Table.Index(column.ID)
	switch {
	case i < 0 && old.Row.Op == schema.Insert:
		return column.Initial, nil // as the row had it once the column was there
	case i < 0:
		return schema.Value{State: schema.Unknown}, nil
	}
	v, was := image[i], old.Table.Columns[i].Type
	if v.State != schema.Known || was == column.Type {
		return v, nil
	}
	conversion := was.ConversionTo(column.Type)
	if conversion == schema.Padded {
		v.Text = column.Type.Pad(v.Text)
	}
	if conversion == schema.Undefined || !column.Type.Takes(was, v.Text) {
		return v, fmt.Errorf("an old value of %s does not fit its present type", column.Name)
	}
	return v, nil
}

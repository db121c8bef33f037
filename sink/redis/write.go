package redis

import (
	"cmp"
	"context"
	"slices"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink"
)

func (t *target) Write(ctx context.Context, batches []sink.Batch, moves []sink.Move) error {
	var c commit
	for _, m := range moves {
		c.expect(t.progressKey(), offsetField(m.Partition), counter(m.From))
	}
	for i, b := range batches {
		if i == 0 || b.Table.ID != batches[i-1].Table.ID || b.Revision != batches[i-1].Revision {
			c.expectRevision(t.progressKey(), b.Table.ID, b.Revision)
		}
	}
	expectations := c

	lookups, err := t.lookUpAll(ctx, batches)
	if err != nil {
		return err
	}
	tables := map[string]*writer{}
	for i, b := range batches {
		name := t.Name(b.Table.Name)
		var err error
		if tables[name] == nil {
			tables[name], err = t.writer(ctx, &c, name, lookups[name])
		}
		if err == nil {
			c.add(opBatch, t.rowsKey(name), i)
			err = tables[name].write(ctx, b)
		}
		if isRefusal(err) {
			return t.unlessStale(ctx, expectations, ofBatch(i, err))
		} else if err != nil {
			return err
		}
	}
	for _, m := range moves {
		c.move(t.progressKey(), m)
	}
	return t.commitRows(ctx, &c, batches)
}

// lookUpAll looks for the tables of some batches in one round trip. An error that concerns one table is left in its lookup.
func (t *target) lookUpAll(ctx context.Context, batches []sink.Batch) (map[string]lookup, error) {
	pipe, lookups := t.client.Pipeline(), map[string]lookup{}
	for _, b := range batches {
		name := t.Name(b.Table.Name)
		if _, seen := lookups[name]; !seen {
			lookups[name] = t.lookUp(ctx, pipe, name)
		}
	}
	_, err := pipe.Exec(ctx)
	if err = judge(err); isRefusal(err) {
		return lookups, nil
	}
	return lookups, err
}

// A writer adds one table's batches to a commit.
type writer struct {
	*target
	*definition
	table string
	to    *commit
	// added and taken are what the commit does to a table without a key. added goes by group, then key.
	added map[string]map[string]row
	taken map[string]bool
	// names holds the fields of the batch in hand, as arguments. To make one of a string allocates.
	names []any
}

func (t *target) writer(ctx context.Context, c *commit, table string, l lookup) (*writer, error) {
	f, err := l.result()
	switch {
	case err != nil:
		return nil, err
	case f.journal != "":
		return nil, t.rescueTable(ctx, table, f.journal)
	case f.definition == nil:
		return nil, errNoTable(table)
	}
	t.expectTable(c, table, f)
	return &writer{t, f.definition, table, c, map[string]map[string]row{}, map[string]bool{}, nil}, nil
}

func (w *writer) write(ctx context.Context, b sink.Batch) error {
	columns := make([]column, len(b.Table.Columns))
	for i, c := range b.Table.Columns {
		columns[i] = column{fieldName(c), c.Type}
		if err := w.holds(w.table, columns[i]); err != nil {
			return err
		}
	}
	if key := keyFields(b.Table); !slices.Equal(key, w.Key) {
		return refuse("the rows of %s go by the key %q, and not by %q; take a snapshot", w.table, w.Key, key)
	}
	for _, c := range b.Changes {
		for i, v := range c.After {
			if v.State == schema.Null && b.Table.Columns[i].NotNull {
				return refuse("its value of %q is NULL, which the column does not allow", columns[i].Name)
			}
		}
	}
	if len(w.Key) == 0 {
		return w.writeKeyless(ctx, columns, b.Changes)
	}

	places := b.Table.KeyIndexes()
	w.to.args = slices.Grow(w.to.args, len(b.Changes)*(3+2*len(columns)))
	w.names = w.names[:0]
	for _, c := range columns {
		w.names = append(w.names, c.Name)
	}
	awaiting := awaitNothing
	for i, c := range b.Changes {
		if next := awaited(c.Op, b.Expectation(i)); next != awaiting {
			awaiting = next
			w.to.add(opAwait, w.rowsKey(w.table), awaiting)
		}
		image, op := c.After, opStore
		switch {
		case c.Op == schema.Delete:
			image, op = c.Before, opDelete
		case isPartial(image) && b.Sparse:
			op = opSparse
		case isPartial(image):
			op = opPatch
		}
		if err := w.writeKeyed(op, columns, places, image); err != nil {
			return err
		}
	}
	return nil
}

func isPartial(image schema.Row) bool {
	return slices.ContainsFunc(image, func(v schema.Value) bool { return v.State == schema.Unknown })
}

func (w *writer) writeKeyed(op string, columns []column, places []int, image schema.Row) error {
	key := row{}
	for _, i := range places {
		if image[i].State != schema.Known {
			return refuse("its key has no value of %q", columns[i].Name)
		}
		if err := key.set(columns[i], image[i]); err != nil {
			return err
		}
	}
	if op == opDelete {
		w.to.add(op, w.keyOf(w.table, key))
		return nil
	}
	args := make([]any, 1, 1+2*len(image))
	var nulls []any
	var failed error
	for i, v := range image {
		switch v.State {
		case schema.Null:
			nulls = append(nulls, w.names[i])
		case schema.Known:
			value, err := columns[i].stored(v.Text)
			args, failed = append(args, w.names[i], value), cmp.Or(failed, err)
		}
	}
	args[0] = len(args) - 1
	w.to.add(op, w.keyOf(w.table, key), append(args, nulls...)...)
	return failed
}

// set leaves the field as it is if the value is unknown.
func (r row) set(c column, v schema.Value) (err error) {
	switch v.State {
	case schema.Null:
		delete(r, c.Name)
	case schema.Known:
		r[c.Name], err = c.stored(v.Text)
	}
	return err
}

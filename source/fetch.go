package source

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/schema"
)

// A rowKey names a row by its table and the keyText of its key.
type rowKey struct {
	table int64
	key   string
}

// complete reads from the table the values that a change needs and the log does
// not tell. Where they can no longer be had, it has a snapshot bring them. It
// clears the change's Op if nothing is left to publish.
func (f *feed) complete(ctx context.Context, t *table, c *Change) error {
	if c.Doubted {
		return f.resolve(ctx, t, c)
	}
	if f.reread != nil {
		f.forgetReread(t, c)
	}
	if f.vanished != nil && f.passOver(t, c) {
		return nil
	}
	wanted, isNew := t.lacking(c)
	switch {
	case len(wanted) == 0:
		return nil
	case f.Scanner == nil && len(c.Fetch) == 0:
		return nil // send says what is missing
	case f.Scanner == nil:
		return f.stop(ctx, t.def, c.SCN, errNotFetched(t.def.Columns[wanted[0]]))
	case f.awaitsAll(t) && !t.binding.Enters(c.Row):
		return nil
	}

	cause := errors.New("it has no key to find the row by")
	if len(t.shape.Key) > 0 {
		var found bool
		found, cause = f.fetchOwn(ctx, t, c, wanted)
		if cause == nil {
			if !found && isNew {
				f.vanish(t, c)
			}
			return nil
		}
	}
	cause = fmt.Errorf("a value of %s that the log lacks could not be read: %w", t.def.Columns[wanted[0]].Name, cause)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case isHopeless(cause):
		return f.stop(ctx, t.def, c.SCN, cause)
	}
	return f.refill(ctx, t, &event.Snapshot{Reason: cause.Error()})
}

// errNotFetched explains a value that the log lacks, where there is no table to read it from.
func errNotFetched(c schema.Column) error {
	cause := fmt.Sprintf("the log has only part of a value of %s", c.Name)
	if c.Type.Kind == schema.Boolean || c.Type.IsEncoded() {
		cause = fmt.Sprintf("the log does not show the value of the %s column %s, as LogMiner may omit that type or give it in a form that Redoline does not read",
			c.Type.Kind, c.Name)
	}
	return fmt.Errorf("%s; leave the column out with COLSEXCEPT in the rules, or use a live source, which reads the value from the table", cause)
}

// refill begins a snapshot in the midst of a table's changes.
func (f *feed) refill(ctx context.Context, t *table, s *event.Snapshot) error {
	f.copier.abandon(t.copy)
	if err := f.begin(ctx, t, s); err != nil || !t.streams() {
		return err
	}
	return f.compile(ctx, t)
}

// awaitsAll reports whether every sink is to get a snapshot of the table, none of which has been read.
func (f *feed) awaitsAll(t *table) bool {
	w := t.copy
	return t.forAll() && f.progress(t).Rows == 0 && f.progress(t).After == nil && (w == nil || len(w.rounds) == 0 && w.whole == nil)
}

// lacking returns the places of the values that a change cannot do without, and
// whether its row is new to the targets, which can then leave no value as it is.
func (t *table) lacking(c *Change) (places []int, isNew bool) {
	row := c.Row
	if !slices.Contains(row.After, schema.Value{State: schema.Unknown}) {
		return nil, false
	}
	isNew = row.Op == schema.Insert
	for _, i := range t.readers.KeyIndexes() {
		if row.After[i].State != schema.Known {
			return nil, false
		}
		isNew = isNew || row.Before[i] != row.After[i]
	}
	isNew = isNew || t.binding.Enters(row)
	for i, v := range row.After {
		if v.State == schema.Unknown && (isNew || slices.Contains(c.Fetch, i)) && t.binding.Needs(i) {
			places = append(places, i)
		}
	}
	return places, isNew
}

var errOnlyPresent = errors.New("the table can only be read as it is now, when the key may be another row's")

// fetchOwn is fetch for the new row of a change. It never gives that the values of a row that has taken its key later.
func (f *feed) fetchOwn(ctx context.Context, t *table, c *Change, places []int) (found bool, err error) {
	if !f.readsPresent() {
		return f.fetch(ctx, t, f.tx.SCN, c.Row.After, places)
	}
	if f.tx.Stays == nil {
		return false, errOnlyPresent
	}
	row := slices.Clone(c.Row.After)
	if _, err := f.fetch(ctx, t, f.tx.SCN, row, places); err != nil {
		return false, err
	}
	if err := f.tx.Stays(ctx, *c); err != nil {
		return false, err
	}
	copy(c.Row.After, row)
	return true, nil
}

func (f *feed) readsPresent() bool {
	_, pins := f.Scanner.(Pinner)
	return pins
}

// fetch fills in some of a row's values, as they were at an SCN.
func (f *feed) fetch(ctx context.Context, t *table, scn SCN, row schema.Row, places []int) (found bool, err error) {
	narrow, keyAt := *t.readers, t.readers.KeyIndexes()
	narrow.Columns = nil
	for _, i := range slices.Concat(places, keyAt) {
		narrow.Columns = append(narrow.Columns, t.readers.Columns[i])
	}
	var key Key
	for _, i := range keyAt {
		key = append(key, row[i].Text)
	}
	var values schema.Row
	err = persist(ctx, func() error {
		values = nil
		return f.Scanner.Scan(ctx, &narrow, scn, Range{Only: key}, func(r schema.Row) error {
			values = r
			return nil
		})
	})
	if f.readsPresent() && err == nil && values == nil {
		err = errors.New("the row is gone by now") // but later transactions may yet change it
	}
	if err != nil || values == nil {
		return false, err
	}
	for j, i := range places {
		row[i] = values[j]
	}
	return true, nil
}

// vanish keeps from the targets a row whose values cannot be had, as its
// transaction goes on to delete it or to give it yet another key.
func (f *feed) vanish(t *table, c *Change) {
	f.vanished = withKey(f.vanished, rowKey{t.def.ID, keyText(t.readers.KeyIndexes(), c.Row.After)})
	if c.Row.Op == schema.Insert {
		c.Row = schema.RowChange{}
	} else {
		c.Row = schema.RowChange{Op: schema.Delete, Before: c.Row.Before}
	}
}

// passOver drops an update of such a row, and reports whether it did.
func (f *feed) passOver(t *table, c *Change) bool {
	key := t.readers.KeyIndexes()
	if c.Row.Before == nil {
		return false
	}
	was := rowKey{t.def.ID, keyText(key, c.Row.Before)}
	if f.vanished[was] && c.Row.After != nil && keyText(key, c.Row.After) == was.key {
		c.Row = schema.RowChange{}
		return true
	}
	delete(f.vanished, was)
	return false
}

package source

import (
	"context"
	"errors"
	"fmt"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/schema"
)

var errDoubted = errors.New("the log does not show how far a partial rollback went, or which row a large value was written to")

// resolve replaces a change that may have been rolled back by one that gives its
// row as the table has it. It clears the change's Op if nothing is left to publish.
func (f *feed) resolve(ctx context.Context, t *table, c *Change) error {
	change := c.Row
	c.Row = schema.RowChange{}
	image := change.Before
	if image == nil {
		image = change.After
	}
	key, keyed := t.keyOf(image)
	switch {
	case f.Scanner == nil:
		return f.stop(ctx, t.def, c.SCN, errDoubted)
	case f.awaitsEveryRow(t), keyed && f.reread[key]:
		return nil
	case !keyed:
		return f.resyncDoubted(ctx, t, errDoubted)
	}

	row, found, err := f.readRow(ctx, t, image)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case isHopeless(err):
		return f.stop(ctx, t.def, c.SCN, fmt.Errorf("%w, and the row could not be read: %w", errDoubted, err))
	case err != nil:
		return f.resyncDoubted(ctx, t, fmt.Errorf("%w, and the row could not be read: %w", errDoubted, err))
	case found && change.Op == schema.Insert:
		c.Row = schema.RowChange{Op: schema.Insert, After: row}
	case found:
		c.Row = schema.RowChange{Op: schema.Update, Before: change.Before, After: row}
	case change.Op == schema.Insert:
		f.vanished = withKey(f.vanished, key)
	default:
		f.vanished = withKey(f.vanished, key)
		c.Row = schema.RowChange{Op: schema.Delete, Before: change.Before}
	}
	if change.Op != schema.Insert {
		f.reread = withKey(f.reread, key)
	}
	return nil
}

// awaitsEveryRow reports whether the targets have none of a table's rows, and will get all from its snapshot.
// Only then can a change be left out: a snapshot removes no row that has been sent since it began.
func (f *feed) awaitsEveryRow(t *table) bool {
	return f.awaitsAll(t) && t.snapshot.Empties && t.sentNothing
}

// readRow returns all that is needed of the row with an image's key, as of the latest commit so far.
func (f *feed) readRow(ctx context.Context, t *table, image schema.Row) (row schema.Row, found bool, err error) {
	rule := f.ruleOf(t)
	row = make(schema.Row, len(image))
	for _, i := range t.readers.KeyIndexes() {
		row[i] = image[i]
	}
	var places []int
	for i := range row {
		if row[i].State == schema.Known {
			continue
		}
		row[i].State = schema.Unknown
		if rule.Needs(i) {
			places = append(places, i)
		}
	}
	found, err = f.fetch(ctx, t, f.latestCommit(), row, places)
	return row, found, err
}

// latestCommit returns the highest commit SCN up to the transaction in hand. The log may show
// a commit after one with a higher SCN, which can have changed a row that this one had let go of.
func (f *feed) latestCommit() SCN {
	if f.tx.Again && f.mark.Rewind != nil {
		return max(f.tx.SCN, SCN(f.mark.Rewind.At))
	}
	return max(f.tx.SCN, SCN(f.mark.SCN))
}

func (f *feed) resyncDoubted(ctx context.Context, t *table, cause error) error {
	return f.refill(ctx, t, &event.Snapshot{Empties: true, Reason: cause.Error()})
}

// forgetReread notes a change that is not in doubt, after which its row may differ from what was read.
func (f *feed) forgetReread(t *table, c *Change) {
	for _, image := range [...]schema.Row{c.Row.Before, c.Row.After} {
		if key, keyed := t.keyOf(image); keyed {
			delete(f.reread, key)
		}
	}
}

// keyOf returns an image's key, and whether it has a whole one.
func (t *table) keyOf(image schema.Row) (key rowKey, keyed bool) {
	places := t.readers.KeyIndexes()
	if image == nil || len(places) == 0 {
		return rowKey{}, false
	}
	for _, i := range places {
		if image[i].State != schema.Known {
			return rowKey{}, false
		}
	}
	return rowKey{t.def.ID, keyText(places, image)}, true
}

func withKey[K comparable](keys map[K]bool, key K) map[K]bool {
	if keys == nil {
		keys = map[K]bool{}
	}
	keys[key] = true
	return keys
}

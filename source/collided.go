package source

import (
	"context"
	"errors"
	"fmt"

	"github.com/redoline/redoline/schema"
)

var errAmbiguous = errors.New("several rows held one key within a transaction, and the log does not tell which of them is left")

// untangled is row for a change whose key may have collided with another row's.
func (f *feed) untangled(ctx context.Context, c Change) error {
	if c.Transient {
		return nil
	}
	if !c.Ambiguous || c.Row.Op == 0 {
		return f.row(ctx, c)
	}
	t := f.tables.byID[c.Table.ID]
	if !t.streams() {
		return nil
	}
	if f.Scanner == nil {
		return f.stop(ctx, t.def, c.SCN, errAmbiguous)
	}

	f.tx.unsure = true
	image := c.Row.After
	if image == nil {
		image = c.Row.Before
	}
	holder, found, err := f.readRow(ctx, t, image)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case isHopeless(err):
		return f.stop(ctx, t.def, c.SCN, fmt.Errorf("%w: %w", errAmbiguous, err))
	case err != nil:
		return f.stop(ctx, t.def, c.SCN, curable{error: fmt.Errorf("%w: %w", errAmbiguous, err)})
	case !found:
		c.Row = schema.RowChange{Op: schema.Delete, Before: image}
	case c.Row.Op == schema.Insert:
		c.Row.After = holder
	default:
		c.Row = schema.RowChange{Op: schema.Update, Before: c.Row.Before, After: holder}
	}
	c.Fetch = nil
	return f.row(ctx, c)
}

package encode

import (
	"fmt"
	"slices"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/schema"
)

// A splitter works out the events that stand for one change of a table.
type splitter struct {
	table         *schema.Table
	logAllColumns func(schema.Name) string
	// hasSnapshot is true if a snapshot will bring the rows, so that a new one may lack values.
	hasSnapshot bool
}

// split appends them to steps: a tombstone follows a delete, and a change of key is a delete and a create.
func (s splitter) split(steps []schema.RowChange, c schema.RowChange) ([]schema.RowChange, error) {
	if len(s.table.Key) == 0 {
		return append(steps, c), nil
	}
	keyChanged := false
	for _, id := range s.table.Key {
		i := s.table.Index(id)
		if err := s.checkKeyValue(c, i); err != nil {
			return nil, err
		}
		keyChanged = keyChanged || c.Op == schema.Update && c.Before[i] != c.After[i]
	}
	if c.Op == schema.Delete || keyChanged {
		steps = append(steps,
			schema.RowChange{Op: schema.Delete, Before: c.Before},
			schema.RowChange{Op: event.Tombstone, Before: c.Before})
	}
	if c.Op == schema.Delete {
		return steps, nil
	}
	if keyChanged {
		c = schema.RowChange{Op: schema.Insert, After: c.After}
	}
	if c.Op == schema.Insert && !s.hasSnapshot {
		if err := s.checkComplete(c.After); err != nil {
			return nil, err
		}
	}
	return append(steps, c), nil
}

func (s splitter) checkKeyValue(c schema.RowChange, place int) error {
	column := &s.table.Columns[place]
	for _, image := range [...]schema.Row{c.Before, c.After} {
		switch {
		case image == nil, image[place].State == schema.Known:
		case image[place].State == schema.Null && !column.NotNull:
			return fmt.Errorf("a row has NULL in %s, which KEYCOLS makes a key column; choose others", column.Name)
		default:
			return fmt.Errorf("a change lacks its key column %s; %s", column.Name, s.logAllColumns(s.table.Name))
		}
	}
	return nil
}

// checkComplete fails if a row lacks a value. A new key has no row in which a sink could leave a column alone.
func (s splitter) checkComplete(row schema.Row) error {
	i := slices.IndexFunc(row, func(v schema.Value) bool { return v.State == schema.Unknown })
	if i < 0 {
		return nil
	}
	column := s.table.Columns[i]
	err := fmt.Errorf("a row has a new key, but the redo lacks its value of %s", column.Name)
	if !column.Type.IsLarge() && column.Initial.State == schema.Null {
		return fmt.Errorf("%w; %s", err, s.logAllColumns(s.table.Name))
	}
	return err
}

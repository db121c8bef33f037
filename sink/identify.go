package sink

import (
	"encoding/binary"
	"slices"

	"github.com/redoline/redoline/schema"
)

// A rowIdentifier tells a table's rows apart by some of their columns.
type rowIdentifier struct {
	table   *schema.Table
	columns []int
}

// newRowIdentifier returns the one that goes by the table's key.
func newRowIdentifier(t *schema.Table) rowIdentifier { return rowIdentifier{t, t.KeyIndexes()} }

// of returns a text that is equal for rows with the same values. In a key, 1.0 is the same as 1.
func (r rowIdentifier) of(row schema.Row) string {
	if len(r.table.Key) == 1 {
		return r.text(row, r.columns[0])
	}
	b := make([]byte, 0, 256)
	for _, i := range r.columns {
		text := r.text(row, i)
		b = append(b, byte(row[i].State))
		b = binary.AppendUvarint(b, uint64(len(text)))
		b = append(b, text...)
	}
	return string(b)
}

func (r rowIdentifier) text(row schema.Row, i int) string {
	if len(r.table.Key) == 0 {
		return row[i].Text
	}
	return r.table.Columns[i].Type.TrimScale(row[i].Text)
}

// ofChange identifies the row that a change stores or deletes.
func (r rowIdentifier) ofChange(c schema.RowChange) string {
	if c.Op == schema.Delete {
		return r.of(c.Before)
	}
	return r.of(c.After)
}

// moves reports whether a change is an update that alters one of the columns, if only in its spelling.
func (r rowIdentifier) moves(c schema.RowChange) bool {
	return c.Op == schema.Update && slices.ContainsFunc(r.columns, func(i int) bool { return c.Before[i] != c.After[i] })
}

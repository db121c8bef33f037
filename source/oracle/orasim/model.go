package orasim

import (
	"cmp"
	"slices"
)

// A Table is the committed state of a table: what a copy of it must hold.
type Table struct {
	Owner, Name string
	Columns     []Column
	// Key names the columns of the primary key, or else of the first unique
	// key that admits no NULL.
	Key []string
	// Rows holds canonical texts in the order of Columns. NULL is nil, and an
	// empty LOB is the empty string.
	Rows [][]*string
}

// Tables returns every table outside the recycle bin, by owner and name, but for
// temporary and external ones, and Oracle's own.
func (c *Container) Tables() []Table {
	c.db.mu.Lock()
	defer c.db.mu.Unlock()
	var tables []Table
	for _, t := range c.catalog.tables {
		if t.def.state == live && t.def.isCopied() {
			tables = append(tables, t.model())
		}
	}
	slices.SortFunc(tables, func(a, b Table) int {
		return cmp.Or(cmp.Compare(a.Owner, b.Owner), cmp.Compare(a.Name, b.Name))
	})
	return tables
}

func (t *table) model() Table {
	model := Table{Owner: t.def.owner, Name: t.def.name, Key: t.def.names(t.def.identity())}
	columns := t.def.visible()
	for _, c := range columns {
		model.Columns = append(model.Columns, c.Column)
	}
	for _, version := range t.committed() {
		texts := make([]*string, len(columns))
		for i, c := range columns {
			switch value := c.in(version); value {
			case "":
			case EmptyLOB:
				texts[i] = new(string)
			default:
				texts[i] = &value
			}
		}
		model.Rows = append(model.Rows, texts)
	}
	return model
}

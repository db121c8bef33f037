package oradb

import (
	"slices"

	"github.com/redoline/redoline/internal/oracle"
	"github.com/redoline/redoline/schema"
)

// readCollations notes the columns that do not compare by bytes. Oracle 12.1 has none, nor the view's column.
func (r *reading) readCollations() {
	const invalidIdentifier = 904
	if r.err != nil {
		return
	}
	query, args := r.query(`TABLE_NAME, COLUMN_NAME`, `DBA_TAB_COLS`, `AND COLLATION <> 'USING_NLS_COMP' AND COLLATION <> 'BINARY'`)
	var rows []oracle.Row
	r.err = r.step(func(s *oracle.Session) (err error) {
		rows, err = s.All(query, args...)
		if oracle.Code(err) == invalidIdentifier {
			return nil
		}
		return err
	})
	for _, row := range rows {
		if t := r.tables[row[0]]; t != nil {
			markCollated(t.Table, row[1])
		}
	}
}

// learnCollations may take those of a later statement, which only keeps more keys in order than need be.
func learnCollations(t, now *schema.Table) {
	for _, id := range now.Storage.Details.Collated {
		markCollated(t, now.Columns[now.Index(id)].Name)
	}
}

func markCollated(t *schema.Table, column string) {
	collated := &t.Storage.Details.Collated
	if i := t.IndexOfName(column); i >= 0 && !slices.Contains(*collated, t.Columns[i].ID) {
		*collated = append(*collated, t.Columns[i].ID)
	}
}

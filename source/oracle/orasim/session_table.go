package orasim

import (
	"fmt"
	"io"

	"github.com/redoline/redoline/source/oracle/orasim/query"
)

// A tableView is a user's table as one statement sees it.
type tableView struct {
	session *session
	table   *table
	columns []column
	rows    []*row
}

func (s *session) tableView(t *table) query.View {
	v := &tableView{s, t, t.def.visible(), t.rows}
	var names []string
	for _, c := range v.columns {
		names = append(names, c.Name)
	}
	return query.View{Columns: append(names, "ROWID"), Open: v.open, Narrow: v.narrow, Lock: v.lock, Write: v.write}
}

// A seenRow is the version of a row that was there when its statement began.
type seenRow struct {
	*row
	columns []column
	segment segment
	version cells
}

// Value implements query.Row.
func (r seenRow) Value(i int) any {
	if i == len(r.columns) {
		return r.segment.rowID(r.number)
	}
	return r.columns[i].Type.load(r.columns[i].in(r.version))
}

func (v *tableView) narrow(equal map[string]any) {
	wanted := cells{}
	for _, c := range v.columns {
		if v.table.def.isKey(c) {
			wanted[c.id], _ = v.session.nls.store(c.Type, equal[c.Name]) // what fits no key narrows nothing
		}
	}
	v.rows = v.table.candidates(wanted)
}

func (v *tableView) open(func(query.Row) bool) query.Scan {
	seen := make([]seenRow, 0, len(v.rows))
	for _, r := range v.rows {
		if version := r.seenBy(v.session.tx); version != nil {
			seen = append(seen, seenRow{r, v.columns, v.table.def.segments[r.segment], version})
		}
	}
	return func() (query.Row, error) {
		if len(seen) == 0 {
			return nil, io.EOF
		}
		next := &seen[0]
		seen = seen[1:]
		return next, nil
	}
}

func (v *tableView) lock(seen query.Row) error {
	tx, r := v.session.transaction(), seen.(*seenRow).row
	if r.barredTo(tx) {
		return errBusy()
	}
	tx.enter(v.table)
	r.locker, tx.locks = tx, append(tx.locks, r)
	return nil
}

func (v *tableView) write(wanted []query.Edit) (err error) {
	tx, d := v.session.transaction(), v.table.def
	edits := make([]edit, len(wanted))
	for i, e := range wanted {
		given := cells{}
		for _, c := range v.columns {
			if value, named := e.Set[c.Name]; named {
				given[c.id], err = v.session.nls.store(c.Type, value)
				if err != nil {
					return fmt.Errorf("column %s of %s.%s: %w", c.Name, d.owner, d.name, err)
				}
			}
		}
		switch {
		case e.Row == nil:
			edits[i], err = d.newRow(given)
			if err != nil {
				return err
			}
		case e.Set == nil:
			edits[i].row = e.Row.(*seenRow).row
		default:
			edits[i] = tx.overlay(e.Row.(*seenRow).row, given)
		}
	}
	return tx.write(v.table, edits)
}

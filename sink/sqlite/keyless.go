package sqlite

import (
	"database/sql"
	"fmt"
	"strings"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink"
)

// locate returns the rowid that each change of a table without a key concerns.
// It finds them all first, so that no change meets what another has written.
func (w *writer) locate(changes []schema.RowChange) (places []string, err error) {
	if len(w.key) > 0 {
		return nil, nil
	}
	places = make([]string, len(changes))
	free := map[string]string{} // by old values, the rowids that no change has taken yet
	for i, c := range changes {
		if c.Op == schema.Insert {
			continue
		}
		image := fmt.Sprintf("%#v", c.Before)
		rowids, found := free[image]
		if !found {
			rowids, err = w.find(c.Before)
			if err != nil {
				return nil, err
			}
		}
		places[i], free[image], _ = strings.Cut(rowids, ",")
		if places[i] == "" {
			return nil, sink.ErrNoMatch
		}
	}
	return places, nil
}

// find returns the rowids of the rows with those values, parted by commas.
func (w *writer) find(row schema.Row) (string, error) {
	known := columnsIn(row, true)
	find, err := w.prepare(fmt.Sprintf("SELECT group_concat(_rowid_), count(DISTINCT ''%s) FROM %s WHERE 1%s",
		w.list(columnsIn(row, false), " || typeof(%s) || hex(%[1]s) || ','", ""),
		w.table, w.list(known, " AND %s IS ? COLLATE BINARY", "")))
	if err != nil {
		return "", err
	}
	var rowids sql.NullString
	var kinds int
	w.args = w.args[:0]
	err = find.QueryRow(w.bind(row, known).args...).Scan(&rowids, &kinds)
	if err == nil && kinds != 1 {
		err = sink.ErrNoMatch
	}
	return rowids.String, err
}

func (w *writer) changeKeyless(c schema.RowChange, rowid string) error {
	statement := "DELETE FROM " + w.table
	if c.Op == schema.Update {
		known := columnsIn(c.After, true)
		if len(known) == 0 {
			return nil
		}
		statement = fmt.Sprintf("UPDATE %s SET %s", w.table, w.bind(c.After, known).list(known, "%s = ?", ", "))
	}
	w.args = append(w.args, rowid)
	_, err := w.exec(statement + " WHERE _rowid_ = ?")
	return err
}

package snowflake

import (
	"database/sql"
	"fmt"
	"slices"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink"
	"github.com/redoline/redoline/sink/internal/sqltarget"
)

// identify returns the rowColumn of a row of its own for each update and delete. The journal must be empty.
func (a *appender) identify(changes []schema.RowChange) ([]string, error) {
	var sought []entry
	var seekers [][]int // the changes that have each of the old rows
	places := map[string]int{}
	for i, c := range changes {
		if c.Op == schema.Insert {
			continue
		}
		text := fmt.Sprintf("%#v", c.Before)
		if _, ok := places[text]; !ok {
			places[text] = len(sought)
			seekers = append(seekers, nil)
			sought = append(sought, entry{opSought, append(slices.Clip(c.Before), schema.Value{})})
		}
		seekers[places[text]] = append(seekers[places[text]], i)
	}
	if err := a.insert(0, sought); err != nil {
		return nil, err
	}

	ids := make([]string, len(changes))
	err := sqltarget.Each(a.ctx, a.conn, func(rows *sql.Rows) error {
		var n, variant int
		var id sql.NullString
		switch err := rows.Scan(&n, &id, &variant); {
		case err != nil:
			return err
		case variant > 1:
			return sink.ErrNoMatch
		case !id.Valid:
			return sink.Refuse("a row of %s has no %s; set that to UUID_STRING() where it is NULL", a.table, rowColumn)
		}
		if left := seekers[n-1]; len(left) > 0 {
			ids[left[0]], seekers[n-1] = id.String, left[1:]
		}
		return nil
	}, a.matches(sought[0].row))
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(seekers, func(left []int) bool { return len(left) > 0 }) {
		return nil, sink.ErrNoMatch
	}
	_, err = a.conn.ExecContext(a.ctx, "DELETE FROM "+a.name)
	return ids, err
}

// matches returns the query for the rows that equal those in the journal where an example
// is known. Their rank is above 1 if they differ from each other in the rest.
func (a *appender) matches(example schema.Row) string {
	equal, rest := "TRUE", "s.n"
	for i, v := range example[:len(example)-1] {
		ours, theirs := a.value("s", i), "t."+a.column(i)
		if a.types[i] == "TIMESTAMP_TZ" { // whose equality disregards the offset
			ours, theirs = "TO_VARCHAR("+ours+", "+zonedFormat+")", "TO_VARCHAR("+theirs+", "+zonedFormat+")"
		}
		if v.State == schema.Unknown {
			rest += ", " + theirs
		} else {
			equal += " AND " + theirs + " IS NOT DISTINCT FROM " + ours
		}
	}
	return "SELECT s.n, t." + sqltarget.Quote(rowColumn) + ", DENSE_RANK() OVER (PARTITION BY s.n ORDER BY " + rest + ") FROM " +
		a.name + " s JOIN " + a.table + " t ON " + equal + alive(a.soft)
}

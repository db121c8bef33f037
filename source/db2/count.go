package db2

import (
	"context"
	"fmt"

	"github.com/redoline/redoline/schema"
)

// Capture sees neither TRUNCATE nor LOAD. So the position keeps how many rows
// each table should have by its changes, and the table is counted now and then.

// A rowCount is a range, since a table that is written while it is counted gives no exact number.
type rowCount struct {
	Least int64 `json:"least"`
	Most  int64 `json:"most"`
	// Loaded is when the last LOAD into the table ended, which may have left the number as it was.
	Loaded word `json:"loaded,omitempty"`
}

// rowCounts go by a table's quoted name.
type rowCounts map[string]rowCount

// A tally counts the entries of a change-data table.
type tally struct{ inserts, deletes, updates int64 }

func (t tally) plus(other tally) tally {
	return tally{t.inserts + other.inserts, t.deletes + other.deletes, t.updates + other.updates}
}

func (c rowCount) after(t tally) rowCount {
	c.Least += t.inserts - t.deletes
	c.Most += t.inserts - t.deletes
	return c
}

// amid returns the count after some changes, for a reading that may have seen any of them.
// A row that is updated may have been read twice, or not at all.
func (c rowCount) amid(t tally) rowCount {
	c.Least -= t.deletes + t.updates
	c.Most += t.inserts + t.updates
	return c
}

// contradicts says why a count that was found cannot be the one that was expected, or nothing.
func (c rowCount) contradicts(expected rowCount) error {
	switch {
	case c.Loaded > expected.Loaded:
		return fmt.Errorf("it has had a LOAD at %s, which Capture does not see", c.Loaded)
	case c.Most < expected.Least:
		return fmt.Errorf("it lacks at least %d rows, as after a TRUNCATE, which Capture does not see", expected.Least-c.Most)
	case c.Least > expected.Most:
		return fmt.Errorf("it has at least %d rows too many, as after a LOAD, which Capture does not see", c.Least-expected.Most)
	}
	return nil
}

// narrowed returns what two counts that agree tell together.
func (c rowCount) narrowed(by rowCount) rowCount {
	return rowCount{Least: max(c.Least, by.Least), Most: min(c.Most, by.Most), Loaded: max(c.Loaded, by.Loaded)}
}

const lastLoadQuery = "SELECT MAX(END_TIME) FROM SYSIBMADM.DB_HISTORY WHERE OPERATION = 'L'" +
	" AND TABSCHEMA = CAST(? AS VARCHAR(128)) AND TABNAME = CAST(? AS VARCHAR(128))"

// count reads a table's count, and returns a place that follows every change which that may have seen.
func (d *database) count(ctx context.Context, name schema.Name) (c rowCount, until sequence, err error) {
	if _, err := d.first(ctx, lastLoadQuery, []any{name.Owner, name.Table}, &c.Loaded); err != nil {
		return c, "", err
	}
	if _, err := d.first(ctx, "SELECT CAST(COUNT_BIG(*) AS BIGINT) FROM "+qualified(name), nil, &c.Least); err != nil {
		return c, "", err
	}
	c.Most = c.Least
	p, err := d.caughtUp(ctx)
	return c, p.bound, err
}

// tally counts a table's changes after one place and up to another.
func (d *database) tally(ctx context.Context, r *registration, after, through sequence) (t tally, err error) {
	var operation word
	var entries int64
	query := "SELECT IBMSNAP_OPERATION, CAST(COUNT_BIG(*) AS BIGINT) FROM " + qualified(r.cd.name) +
		" WHERE IBMSNAP_COMMITSEQ > ? AND IBMSNAP_COMMITSEQ <= ? GROUP BY IBMSNAP_OPERATION"
	err = d.each(ctx, query, []any{[]byte(after), []byte(through)}, []any{&operation, &entries}, func() error {
		switch operation {
		case "I":
			t.inserts = entries
		case "D":
			t.deletes = entries
		default:
			t.updates += entries
		}
		return nil
	})
	return t, err
}

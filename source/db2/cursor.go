package db2

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/internal/untangle"
)

// An entry is a row of a change-data table.
type entry struct {
	commit, intent  sequence
	operation       word
	user, committed word
	// row is the old one of a D, and else the new one. old is that of a U.
	row, old schema.Row
	// problem is set if a value cannot be read.
	problem error
}

func (e *entry) precedes(other *entry) bool {
	return cmp.Or(cmp.Compare(e.commit, other.commit), cmp.Compare(e.intent, other.intent)) < 0
}

// A cursor pages through one table's changes up to a bound.
type cursor struct {
	db    *database
	table *schema.Table
	// places are those of the columns that Capture copies, and images is 2 if it copies their old values too.
	places       []int
	images, size int
	query        string
	bound        sequence

	page []entry
	// last is the last entry that has been read. Its transaction may go on while open is set.
	last        entry
	open, ended bool
	// moving is set if the next entry is an I that directly follows a D.
	moving bool
}

// pageBytes is the memory that the pages of all tables may take together, if every value is as long as its type allows.
const pageBytes = 64 << 20

func (d *database) newCursor(t *schema.Table, r *registration, after, bound sequence, mostRows, cursors int) *cursor {
	c, width := &cursor{db: d, table: t, images: 1, bound: bound, last: entry{commit: after}}, 0
	for i, column := range t.Columns {
		width += 64
		if !isLOB(column.Type) && column.Type.Kind != schema.Other {
			c.places, width = append(c.places, i), width+2*column.Type.Length
		}
	}
	list := "C.IBMSNAP_COMMITSEQ, C.IBMSNAP_INTENTSEQ, C.IBMSNAP_OPERATION, U.IBMSNAP_AUTHID, " +
		instant("U.IBMSNAP_LOGMARKER - CURRENT_TIMEZONE") + ", " + selectList(t, c.places, "C", "")
	if r.split != "Y" {
		c.images, list = 2, list+", "+selectList(t, c.places, "C", r.mark)
	}
	c.size = min(mostRows, max(8, pageBytes/cursors/width/c.images))
	c.query = "SELECT " + list + " FROM " + qualified(r.cd.name) +
		" C LEFT JOIN " + d.table("IBMSNAP_UOW") + " U ON U.IBMSNAP_COMMITSEQ = C.IBMSNAP_COMMITSEQ WHERE "
	return c
}

// fill reads the next page, or changes nothing. A page ends with a transaction, unless that is larger.
func (c *cursor) fill(ctx context.Context) error {
	where, args := "C.IBMSNAP_COMMITSEQ > ? AND C.IBMSNAP_COMMITSEQ <= ?", []any{[]byte(c.last.commit), []byte(c.bound)}
	if c.open {
		where = "C.IBMSNAP_COMMITSEQ = ? AND C.IBMSNAP_INTENTSEQ >= ? " +
			"AND (C.IBMSNAP_INTENTSEQ > ? OR C.IBMSNAP_OPERATION > CAST(? AS CHAR(1)))"
		args = []any{[]byte(c.last.commit), []byte(c.last.intent), []byte(c.last.intent), string(c.last.operation)}
	}
	var page []entry
	var e entry
	values, dest := slots(c.images * len(c.places))
	order := " ORDER BY C.IBMSNAP_COMMITSEQ, C.IBMSNAP_INTENTSEQ, C.IBMSNAP_OPERATION"
	err := c.db.each(ctx, c.query+where+order+" FETCH FIRST "+strconv.Itoa(c.size)+" ROWS ONLY", args,
		append([]any{&e.commit, &e.intent, &e.operation, &e.user, &e.committed}, dest...), func() error {
			page = append(page, c.decode(e, values))
			return nil
		})
	if err != nil {
		return fmt.Errorf("read the changes to %s: %w", c.table.Name, err)
	}
	switch full := len(page) == c.size; {
	case !full:
		c.open, c.ended = false, !c.open
	case page[0].commit == e.commit:
		c.open = true
	default:
		page = page[:slices.IndexFunc(page, func(p entry) bool { return p.commit == e.commit })]
	}
	c.page = page
	if len(page) > 0 {
		c.last = page[len(page)-1]
	}
	return nil
}

func (c *cursor) decode(e entry, values []any) entry {
	image := func(values []any) schema.Row {
		row := slices.Repeat(schema.Row{{State: schema.Unknown}}, len(c.table.Columns))
		e.problem = cmp.Or(e.problem, decodeRow(c.table, c.places, values, row))
		for _, i := range c.places {
			if row[i].State == schema.Null && c.table.Columns[i].NotNull { // it was captured before the column was added
				row[i].State = schema.Unknown
			}
		}
		return row
	}
	e.row = image(values)
	switch {
	case e.operation == "U" && c.images == 2:
		e.old = image(values[len(c.places):])
	case e.operation != "I" && e.operation != "D":
		e.problem = errors.New("a change was captured as " + string(e.operation) + " without its old values; " +
			"register the table with UPDATE AS DELETE INSERT ON")
	}
	return e
}

// take returns the next change. more reads on within the transaction, if the page is used up.
func (c *cursor) take(more func() error) (untangle.Change, error) {
	pop := func() (entry, error) {
		e := c.page[0]
		c.page = c.page[1:]
		if len(c.page) == 0 && c.open {
			return e, more()
		}
		return e, nil
	}
	e, err := pop()
	change := untangle.Change{Change: source.Change{SCN: e.commit.scn(), Table: c.table, Problem: e.problem}, Moves: c.moving}
	c.moving = false
	switch {
	case err != nil, e.problem != nil:
	case e.operation == "I":
		change.Row = schema.RowChange{Op: schema.Insert, After: e.row}
	case e.operation == "U":
		change.Row = schema.RowChange{Op: schema.Update, Before: e.old, After: e.row}
	case len(c.page) > 0 && c.pairs(e, c.page[0]):
		change.Row = schema.RowChange{Op: schema.Update, Before: e.row, After: c.page[0].row}
		_, err = pop()
	default:
		change.Row = schema.RowChange{Op: schema.Delete, Before: e.row}
		// Nothing tells a change of key from a delete and an insert.
		c.moving = len(c.page) > 0 && c.page[0].operation == "I" && c.page[0].commit == e.commit
		change.Moves = c.moving
	}
	return change, err
}

// pairs reports whether a D and the entry after it are one update.
func (c *cursor) pairs(d, next entry) bool {
	return next.operation == "I" && next.commit == d.commit && next.problem == nil && len(c.table.Key) > 0 &&
		!slices.ContainsFunc(c.table.KeyIndexes(), func(i int) bool { return d.row[i] != next.row[i] })
}

// cursors is a heap of those that have a page, the earliest change first.
type cursors []*cursor

func (h cursors) Len() int      { return len(h) }
func (h cursors) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *cursors) Push(c any)   { *h = append(*h, c.(*cursor)) }

func (h cursors) Less(i, j int) bool { return h[i].page[0].precedes(&h[j].page[0]) }

func (h *cursors) Pop() any {
	c := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return c
}

package db2

import (
	"context"
	"fmt"
	"strings"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/internal/untangle"
)

// A LOB is read from the table as it is now, by key. That is the right row only if
// it has kept that key, so the table's changes are read ahead, past the moment of that reading.

// departures says when the rows of a table have left their keys.
type departures struct {
	// ahead reads just the keys.
	ahead *cursor
	// last holds the last commit that has taken a row from each key.
	last map[string]sequence
}

var endOfLog = sequence(strings.Repeat("\xff", sequenceBytes))

func (w *window) departuresOf(t *schema.Table, after sequence) *departures {
	if d := w.departures[t]; d != nil {
		return d
	}
	d := &departures{ahead: w.keyCursor(t, after, endOfLog), last: map[string]sequence{}}
	w.departures[t] = d
	return d
}

// keyCursor returns one that reads just a table's keys.
func (w *window) keyCursor(t *schema.Table, after, bound sequence) *cursor {
	keys := *t
	keys.Columns = nil
	for _, i := range t.KeyIndexes() {
		keys.Columns = append(keys.Columns, t.Columns[i])
	}
	return w.db.newCursor(&keys, w.registered[t.Name], after, bound, w.pageRows, len(w.prefetches))
}

// departs reports whether a later commit takes a row from a key.
func (w *window) departs(ctx context.Context, t *schema.Table, key source.Key, after sequence) (bool, error) {
	d := w.departuresOf(t, after)
	fill := func() error { return w.persist(ctx, func() error { return d.ahead.fill(ctx) }) }
	for d.ahead.ended = false; !d.ahead.ended; {
		if err := fill(); err != nil {
			return false, err
		}
		for len(d.ahead.page) > 0 {
			commit := d.ahead.page[0].commit
			c, err := d.ahead.take(fill)
			if err != nil {
				return false, err
			}
			if c.Row.Op == schema.Delete || untangle.MovesKey(c.Change) {
				d.last[keyText(keyOf(c.Table, c.Row.Before))] = commit
			}
		}
	}
	return d.last[keyText(key)] > after, nil
}

func keyOf(t *schema.Table, row schema.Row) (key source.Key) {
	for _, i := range t.KeyIndexes() {
		key = append(key, row[i].Text)
	}
	return key
}

func keyText(key source.Key) string { return fmt.Sprintf("%q", key) }

package sqlite

import (
	"context"
	"database/sql"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink"
	"github.com/redoline/redoline/sink/internal/sqltarget"
)

// binder returns the function that turns a type's canonical text into what
// SQLite stores. Whatever has no exact form there stays text.
func binder(t schema.Type) func(string) any {
	switch declared := (dialect{}).Type(t); declared {
	case "INTEGER", mixed:
		return func(text string) any {
			if n, err := strconv.ParseInt(text, 10, 64); err == nil {
				return n
			}
			return text
		}
	case "REAL":
		bits := 64
		if t.Kind == schema.BinaryFloat {
			bits = 32
		}
		return func(text string) any {
			if f, err := strconv.ParseFloat(text, bits); err == nil && !math.IsNaN(f) { // SQLite turns NaN into NULL
				return f
			}
			return text
		}
	case "BLOB":
		return func(text string) any {
			if b, err := hex.DecodeString(text); err == nil {
				return b
			}
			return text
		}
	}
	return func(text string) any { return text }
}

// A writer applies one batch, row by row, with a prepared statement for each shape of change.
type writer struct {
	ctx     context.Context
	conn    *sql.Conn
	table   string
	names   []string
	binders []func(string) any
	// all and key are the places of all columns, and of the key's.
	all, key []int
	// These take a whole row or a key. insert leaves a row that is there as it is.
	insert, update, upsert, remove string

	prepared map[string]*sql.Stmt
	args     []any
}

func (d dialect) newWriter(ctx context.Context, conn *sql.Conn, t *schema.Table) *writer {
	w := &writer{ctx: ctx, conn: conn, table: d.Table(t.Name), key: t.KeyIndexes(), prepared: map[string]*sql.Stmt{}}
	for _, c := range t.Columns {
		w.names = append(w.names, sqltarget.Quote(d.Column(c.Name)))
		w.binders = append(w.binders, binder(c.Type))
	}
	w.all = columnsIn(make(schema.Row, len(w.names)), true)
	hasKey := w.list(w.key, "%s = ?", " AND ")
	w.remove = fmt.Sprintf("DELETE FROM %s WHERE %s", w.table, hasKey)
	w.update = fmt.Sprintf("UPDATE %s SET %s WHERE %s", w.table, w.list(w.all, "%s = ?", ", "), hasKey)
	w.insert = fmt.Sprintf("INSERT INTO %s (%s) VALUES (?%s)", w.table, w.list(w.all, "%s", ", "), strings.Repeat(", ?", len(w.all)-1))
	w.upsert = w.insert
	if len(w.key) > 0 {
		conflict := " ON CONFLICT (" + w.list(w.key, "%s", ", ") + ")"
		w.upsert += conflict + " DO UPDATE SET " + w.list(w.all, "%s = excluded.%[1]s", ", ")
		w.insert += conflict + " DO NOTHING"
	}
	return w
}

func (w *writer) close() {
	for _, statement := range w.prepared {
		_ = statement.Close()
	}
}

func (d dialect) Apply(ctx context.Context, conn *sql.Conn, b sink.Batch) (evidence sink.Evidence, err error) {
	w := d.newWriter(ctx, conn, b.Table)
	defer w.close()
	places, err := w.locate(b.Changes)
	if err != nil {
		return evidence, err
	}
	for i, c := range b.Changes {
		var found int64
		expects := b.Expectation(i)
		w.args = w.args[:0]
		switch {
		case len(w.key) == 0 && c.Op != schema.Insert:
			err = w.changeKeyless(c, places[i])
		case c.Op == schema.Delete:
			found, err = w.bind(c.Before, w.key).exec(w.remove)
		case slices.ContainsFunc(w.key, func(i int) bool { return c.After[i].State == schema.Null }): // SQLite would make one up
			err = sink.Refuse("a column of its key is NULL; choose another key with KEYCOLS")
		case len(w.key) == 0 && slices.Contains(c.After, schema.Value{State: schema.Unknown}):
			err = sink.ErrNoRow
		case !slices.Contains(c.After, schema.Value{State: schema.Unknown}):
			found, err = w.store(c.After, expects)
		default:
			expects = sink.ExpectsNothing
			err = w.updatePartly(c.After)
			if b.Sparse && errors.Is(err, sink.ErrNoRow) {
				err = nil
			}
		}
		if err != nil {
			return evidence, err
		}
		evidence.Count(c.Op, expects, 1, found)
	}
	return evidence, nil
}

// store writes a whole row. If anything is expected, it counts the row that was there.
func (w *writer) store(row schema.Row, expects sink.Expectation) (found int64, err error) {
	var written int64
	switch expects {
	case sink.ExpectsRow:
		written, err = w.bind(row, w.all).bind(row, w.key).exec(w.update)
		found = written
	case sink.ExpectsNoRow:
		written, err = w.bind(row, w.all).exec(w.insert)
		found = 1 - written
	case sink.ExpectsNothing:
	}
	if err == nil && written == 0 {
		w.args = w.args[:0]
		_, err = w.bind(row, w.all).exec(w.upsert)
	}
	return found, err
}

// columnsIn returns the places of a row's values that are, or are not, known.
func columnsIn(row schema.Row, known bool) (places []int) {
	for i, v := range row {
		if (v.State != schema.Unknown) == known {
			places = append(places, i)
		}
	}
	return places
}

func (w *writer) list(columns []int, format, separator string) string {
	parts := make([]string, len(columns))
	for i, column := range columns {
		parts[i] = fmt.Sprintf(format, w.names[column])
	}
	return strings.Join(parts, separator)
}

func (w *writer) bind(row schema.Row, columns []int) *writer {
	for _, i := range columns {
		var v any
		if row[i].State == schema.Known {
			v = w.binders[i](row[i].Text)
		}
		w.args = append(w.args, v)
	}
	return w
}

func (w *writer) prepare(text string) (statement *sql.Stmt, err error) {
	statement = w.prepared[text]
	if statement == nil {
		statement, err = w.conn.PrepareContext(w.ctx, text)
		if err == nil {
			w.prepared[text] = statement
		}
	}
	return statement, err
}

// exec runs a statement with the bound values. It does not watch the context,
// which would cost a goroutine for each row.
func (w *writer) exec(text string) (rows int64, err error) {
	statement, err := w.prepare(text)
	if err != nil {
		return 0, err
	}
	result, err := statement.Exec(w.args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

func (w *writer) updatePartly(row schema.Row) error {
	known := columnsIn(row, true)
	n, err := w.bind(row, known).bind(row, w.key).exec(
		fmt.Sprintf("UPDATE %s SET %s WHERE %s", w.table, w.list(known, "%s = ?", ", "), w.list(w.key, "%s = ?", " AND ")))
	if err == nil && n == 0 {
		return sink.ErrNoRow
	}
	return err
}

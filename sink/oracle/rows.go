package oracle

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink"
	"github.com/redoline/redoline/sink/internal/sqltarget"
)

// maxArray is the most rows that go in one round trip.
const maxArray = 1000

// A writer knows a table as it was when its revision's first batch came.
type writer struct {
	revision int64
	source   *schema.Table
	table    string
	columns  []column
	key      []int
}

func (d *dialect) writerFor(ctx context.Context, conn *sql.Conn, b sink.Batch) (*writer, error) {
	if w := d.writers[b.Table.ID]; w != nil && w.revision == b.Revision && w.source.Name == b.Table.Name &&
		slices.Equal(w.source.Columns, b.Table.Columns) && slices.Equal(w.source.Key, b.Table.Key) {
		return w, nil
	}
	w := &writer{revision: b.Revision, source: b.Table, table: d.Table(b.Table.Name), key: b.Table.KeyIndexes()}
	real, err := d.columns(ctx, conn, b.Table.Name)
	if err != nil {
		return nil, err
	} else if len(real.Columns) == 0 {
		return nil, &sink.Refusal{Code: "942", Reason: "table " + w.table + " does not exist; restore it with its rows"}
	}
	for _, c := range b.Table.Columns {
		found, quoted := real.Column(c.Name), sqltarget.Quote(c.Name)
		if found == nil {
			return nil, &sink.Refusal{Code: "904", Reason: "table " + w.table + " has no column " + quoted + "; restore it with its values"}
		}
		w.columns = append(w.columns, column{c.Name, quoted, d.types[found.Type]})
	}
	d.writers[b.Table.ID] = w
	return w, nil
}

// A batch is a writer at work.
type batch struct {
	*writer
	dialect *dialect
	ctx     context.Context
	conn    *sql.Conn
}

// Apply deletes first, which frees the values of any unique key that the table has beside ours.
func (d *dialect) Apply(ctx context.Context, conn *sql.Conn, changes sink.Batch) (evidence sink.Evidence, err error) {
	w, err := d.writerFor(ctx, conn, changes)
	if err != nil {
		return evidence, err
	}
	b := batch{w, d, ctx, conn}
	if len(w.key) == 0 {
		return evidence, b.applyKeyless(changes.Changes)
	}
	var partial []schema.Row
	var deletes, whole [len(sink.Expectations)][]schema.Row
	for i, c := range changes.Changes {
		row, group := c.After, &whole[changes.Expectation(i)]
		if c.Op == schema.Delete {
			row, group = c.Before, &deletes[changes.Expectation(i)]
		} else if hasUnknown(row) {
			group = &partial
		}
		if i := slices.IndexFunc(w.key, func(i int) bool { return row[i].State != schema.Known }); i >= 0 {
			reason := "the key's column " + w.columns[w.key[i]].quoted + " has no value; choose another key"
			return evidence, &sink.Refusal{Code: "1400", Reason: reason}
		}
		*group = append(*group, row)
	}
	for _, expects := range sink.Expectations {
		found, err := b.run(deletes[expects], b.deletion(b.byKey))
		if err != nil {
			return evidence, err
		}
		evidence.Count(schema.Delete, expects, int64(len(deletes[expects])), found)
	}
	err = b.runOnEach(partial, b.update(b.byKey), sink.ErrNoRow)
	if err != nil && (!changes.Sparse || !errors.Is(err, sink.ErrNoRow)) {
		return evidence, err
	}
	for _, expects := range sink.Expectations {
		found, err := b.store(whole[expects], expects)
		if err != nil {
			return evidence, err
		}
		evidence.Count(schema.Update, expects, int64(len(whole[expects])), found)
	}
	return evidence, nil
}

// store writes whole rows. If anything is expected, it counts those that were there: it
// first runs the half of a MERGE that should do, and the whole only if that falls short.
func (b batch) store(rows []schema.Row, expects sink.Expectation) (found int64, err error) {
	var written int64
	switch expects {
	case sink.ExpectsRow:
		written, err = b.run(rows, b.update(b.byKey))
		found = written
	case sink.ExpectsNoRow:
		written, err = b.run(rows, b.merge(false))
		found = int64(len(rows)) - written
	case sink.ExpectsNothing:
	}
	if err == nil && written < int64(len(rows)) {
		_, err = b.run(rows, b.merge(true))
	}
	return found, err
}

func hasUnknown(row schema.Row) bool {
	return slices.Contains(row, schema.Value{State: schema.Unknown})
}

// A clause binds what it needs of some rows whose forms agree, and returns its text.
type clause func(*binds, []schema.Row) string

// run runs a statement for the rows, in as few arrays as their forms allow, and returns how many it changed.
func (b batch) run(rows []schema.Row, statement clause) (changed int64, err error) {
	var groups [][]schema.Row
	places, forms := map[string]int{}, make([]byte, len(b.columns))
	for _, row := range rows {
		for i, c := range b.columns {
			forms[i] = byte(c.formOf(row[i]))
		}
		place, ok := places[string(forms)]
		if !ok || len(groups[place]) == maxArray {
			place = len(groups)
			groups = append(groups, nil)
			places[string(forms)] = place
		}
		groups[place] = append(groups[place], row)
	}
	for _, group := range groups {
		bound := &binds{dialect: b.dialect}
		text := statement(bound, group)
		if bound.err != nil {
			return 0, bound.err
		}
		// Without a bind, nothing tells the driver how many rows there are.
		for i := 0; i == 0 || len(bound.args) == 0 && i < len(group); i++ {
			result, err := b.conn.ExecContext(b.ctx, text, bound.args...)
			if err != nil {
				return 0, err
			}
			n, _ := result.RowsAffected() // the driver's never fails
			changed += n
		}
	}
	return changed, nil
}

// runOnEach is run for a statement that must find each row.
func (b batch) runOnEach(rows []schema.Row, statement clause, missing error) error {
	changed, err := b.run(rows, statement)
	if err == nil && changed != int64(len(rows)) {
		return missing
	}
	return err
}

func (b batch) byKey(bound *binds, rows []schema.Row) string {
	return strings.Join(array(b.key, func(i int) string {
		return b.columns[i].quoted + " = " + bound.value(b.columns[i], rows, i)
	}), " AND ")
}

func (b batch) deletion(where clause) clause {
	return func(bound *binds, rows []schema.Row) string {
		return "DELETE FROM " + b.table + " WHERE " + where(bound, rows)
	}
}

// update sets the known columns outside the key.
func (b batch) update(where clause) clause {
	return func(bound *binds, rows []schema.Row) string {
		var set []string
		for i, c := range b.columns {
			if rows[0][i].State != schema.Unknown && !slices.Contains(b.key, i) {
				set = append(set, c.quoted+" = "+bound.value(c, rows, i))
			}
		}
		if set == nil { // it must still be seen to find its row
			set = []string{b.columns[0].quoted + " = " + b.columns[0].quoted}
		}
		return fmt.Sprintf("UPDATE %s SET %s WHERE %s", b.table, strings.Join(set, ", "), where(bound, rows))
	}
}

func (b batch) names() string {
	return strings.Join(array(b.columns, func(c column) string { return c.quoted }), ", ")
}

func (b batch) insertion(bound *binds, rows []schema.Row) string {
	values := make([]string, len(b.columns))
	for i, c := range b.columns {
		values[i] = bound.value(c, rows, i)
	}
	return fmt.Sprintf("INSERT INTO %s (%s) VALUES (%s)", b.table, b.names(), strings.Join(values, ", "))
}

// merge inserts the rows that are missing, and may replace the others. It names each
// bind once, in its source row, so that each value is sent once.
func (b batch) merge(replaces bool) clause {
	return func(bound *binds, rows []schema.Row) string {
		var source, on, set, values []string
		for i, c := range b.columns {
			value := bound.value(c, rows, i)
			if f := c.formOf(rows[0][i]); f != empty && f != null { // an empty LOB cannot be selected
				source = append(source, fmt.Sprintf("%s c%d", value, i+1))
				value = fmt.Sprintf("s.c%d", i+1)
			}
			values = append(values, value)
			if slices.Contains(b.key, i) {
				on = append(on, "t."+c.quoted+" = "+value)
			} else {
				set = append(set, "t."+c.quoted+" = "+value)
			}
		}
		text := fmt.Sprintf("MERGE INTO %s t USING (SELECT %s FROM DUAL) s ON (%s)",
			b.table, strings.Join(source, ", "), strings.Join(on, " AND "))
		if replaces && set != nil {
			text += " WHEN MATCHED THEN UPDATE SET " + strings.Join(set, ", ")
		}
		return text + fmt.Sprintf(" WHEN NOT MATCHED THEN INSERT (%s) VALUES (%s)", b.names(), strings.Join(values, ", "))
	}
}

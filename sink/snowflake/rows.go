package snowflake

import (
	"context"
	"crypto/rand"
	"database/sql"
	"slices"
	"strconv"
	"strings"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink"
	"github.com/redoline/redoline/sink/internal/sqltarget"
	"github.com/redoline/redoline/sink/snowflake/internal/snowflakedb"
)

// One INSERT binds at most this much. From 65,280 values on, the driver would go by way of a stage.
const maxBinds, maxBindBytes = 60_000, 8 << 20

// An entry is a row of a journal.
type entry struct {
	op  string
	row schema.Row
}

// An appender adds one batch to its journal, within a transaction.
type appender struct {
	*dialect
	*journal
	ctx  context.Context
	conn *sql.Conn
	soft bool
}

// Apply finds no evidence, as a batch meets the table's rows only at the next merge.
func (d *dialect) Apply(ctx context.Context, conn *sql.Conn, b sink.Batch) (sink.Evidence, error) {
	return sink.Evidence{}, d.appendBatch(ctx, conn, b)
}

func (d *dialect) appendBatch(ctx context.Context, conn *sql.Conn, b sink.Batch) (err error) {
	a := &appender{dialect: d, journal: d.journalOf(b), ctx: ctx, conn: conn}
	if err := a.inspect(); err != nil {
		return err
	}
	keyless := len(b.Table.Key) == 0
	seeks, spared := keyless && slices.ContainsFunc(b.Changes, func(c schema.RowChange) bool { return c.Op != schema.Insert }), a.name
	if seeks {
		spared = ""
	}
	err = d.empty(ctx, conn, true, `name = ? AND journal <> ?`, a.table, spared)
	if refusal := d.Refusal(err); refusal != nil {
		return sink.Unfit{Refusal: refusal} // no row of this batch is at fault
	} else if err != nil {
		return err
	}
	var ids []string
	if seeks {
		ids, err = a.identify(b.Changes)
		if err != nil {
			return err
		}
	}

	entries, partial := make([]entry, len(b.Changes)), false
	for i, c := range b.Changes {
		switch {
		case !keyless:
		case c.Op == schema.Insert:
			c.After = append(slices.Clip(c.After), schema.Text(rand.Text()))
		default:
			c.Before = append(slices.Clip(c.Before), schema.Text(ids[i]))
			c.After = append(slices.Clip(c.After), schema.Text(ids[i]))
		}
		entries[i], err = a.entryOf(c)
		if err != nil {
			return err
		}
		partial = partial || entries[i].op == opPartial
	}
	var last int64
	if err := conn.QueryRowContext(ctx, "SELECT COALESCE(MAX(n), 0) FROM "+a.name).Scan(&last); err != nil {
		return err
	}
	if err := a.insert(last, entries); err != nil {
		return err
	}
	if partial {
		if n, err := affected(ctx, conn, a.dropOrphans(last, a.soft)); err != nil {
			return err
		} else if n > 0 && !b.Sparse {
			return sink.ErrNoRow
		}
	}
	_, err = conn.ExecContext(ctx,
		`INSERT INTO `+pendingTable+` SELECT ?, ?, ?, ?, ? WHERE NOT EXISTS (SELECT 1 FROM `+pendingTable+` WHERE journal = ?)`,
		d.owner, b.Table.ID, a.table, a.name, a.merge(a.soft), a.name)
	return err
}

// inspect refuses now what the merge would fail at.
func (a *appender) inspect() error {
	rows, err := a.conn.QueryContext(a.ctx, "SELECT * FROM "+a.table+" LIMIT 0")
	if err != nil {
		return err
	}
	defer rows.Close()
	names, err := rows.Columns()
	if err != nil {
		return err
	}
	for _, c := range a.columns {
		if !slices.Contains(names, c.Name) {
			return sink.Refuse("table %s has no column %s; restore it with its values", a.table, sqltarget.Quote(c.Name))
		}
	}
	a.soft = slices.Contains(names, deletedColumn)
	return rows.Err()
}

func (a *appender) entryOf(c schema.RowChange) (entry, error) {
	e := entry{opWhole, c.After}
	if c.Op == schema.Delete {
		e = entry{opDelete, slices.Repeat(schema.Row{{State: schema.Unknown}}, len(a.columns))}
		for _, i := range a.key {
			e.row[i] = c.Before[i]
		}
	}
	for i, v := range e.row {
		switch column := a.columns[i]; {
		case v.State == schema.Known:
		case slices.Contains(a.key, i), v.State == schema.Null && column.NotNull:
			return e, sink.Refuse("it has no value of %s, which is NOT NULL", column.Name)
		case v.State == schema.Unknown && e.op == opWhole:
			e.op = opPartial
		}
	}
	return e, nil
}

// insert numbers the entries on from a place.
func (a *appender) insert(n int64, entries []entry) error {
	width := 2 + len(a.columns)
	for len(entries) > 0 {
		columns, size := make([][]string, width), 0
		for ; len(entries) > 0 && size < maxBindBytes && (len(columns[0])+1)*width <= maxBinds; entries = entries[1:] {
			n++
			columns[0], columns[1] = append(columns[0], strconv.FormatInt(n, 10)), append(columns[1], entries[0].op)
			for i, v := range entries[0].row {
				text, err := a.encode(i, v)
				if err != nil {
					return err
				}
				columns[2+i], size = append(columns[2+i], text), size+len(text)
			}
		}
		args := make([]any, width)
		for i := range columns {
			args[i] = snowflakedb.Array(columns[i])
		}
		if _, err := a.conn.ExecContext(a.ctx, "INSERT INTO "+a.name+" VALUES (?"+strings.Repeat(", ?", width-1)+")", args...); err != nil {
			return err
		}
	}
	return nil
}

func (a *appender) encode(i int, v schema.Value) (string, error) {
	switch v.State {
	case schema.Null:
		return null, nil
	case schema.Unknown:
		return unknown, nil
	}
	text, err := a.spell(a.columns[i], v.Text)
	return known + text, err
}

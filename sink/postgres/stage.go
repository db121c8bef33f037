package postgres

import (
	"bytes"
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink"
	"github.com/redoline/redoline/sink/internal/sqltarget"
)

// A staged row has an op, a sink.Expectation, a mask of its unknown columns if it has any, and
// values in the text columns c0, c1, …: the new ones, or a deleted key. Without
// a key the old values follow. Being all text, one staging table serves every
// table of about its width, whatever DDL they see.
const (
	stagedStore  = 's' // insert the row, or with a key replace it
	stagedUpdate = 'u' // change the known columns of a row that must be there
	stagedDelete = 'd'
)

// maxKeyless is the most columns whose old and new values fit the 1600 of a staging table.
const maxKeyless = 784

// A writer holds what can be worked out once for a table's revision.
type writer struct {
	revision int64
	def      *schema.Table
	table    string
	names    []string
	types    []string // the real ones, unlimited
	spellers []func(string) string
	key      []int

	partitioned bool

	stage, createStage, copyStage string
}

func (d *dialect) writer(ctx context.Context, conn *sql.Conn, b sink.Batch) (*writer, error) {
	if w := d.writers[b.Table.ID]; w != nil && w.revision == b.Revision && schema.Compare(w.def, b.Table).Empty() {
		return w, nil
	}
	real, err := d.Describe(ctx, conn, b.Table.Name)
	if err != nil {
		return nil, err
	}
	w := &writer{revision: b.Revision, def: b.Table, table: d.Table(b.Table.Name), key: b.Table.KeyIndexes()}
	if real == nil {
		return nil, sink.Refuse("table %s does not exist; restore it with its rows", w.table)
	}
	for _, c := range b.Table.Columns {
		column := real.Column(d.Column(c.Name))
		if column == nil || column.Type != d.Type(c.Type) && !d.Holds(column.Type, c.Type) {
			return nil, sink.Refuse("table %s needs a column %s of type %s", w.table, sqltarget.Quote(d.Column(c.Name)), d.Type(c.Type))
		}
		w.names = append(w.names, sqltarget.Quote(column.Name))
		w.types = append(w.types, unlimited(column.Type))
		w.spellers = append(w.spellers, spellerFor(column.Type, c.Type))
	}

	err = conn.QueryRowContext(ctx, `SELECT relkind = 'p' FROM pg_class WHERE oid = $1::text::regclass`, w.table).Scan(&w.partitioned)
	if err != nil {
		return nil, err
	}

	used := len(w.names)
	if len(w.key) == 0 {
		if used > maxKeyless {
			return nil, sink.Refuse("table %s has no key and %d columns, and at most %d can be matched; "+
				"name its key with KEYCOLS", w.table, used, maxKeyless)
		}
		used *= 2
	}
	width := (used + 31) / 32 * 32
	w.stage = fmt.Sprintf("pg_temp._redoline_stage_%d", width)
	w.createStage = fmt.Sprintf("CREATE TEMP TABLE IF NOT EXISTS %s (op \"char\", expects \"char\", mask text, %s) ON COMMIT DELETE ROWS",
		w.stage, each(width, ", ", func(i int) string { return fmt.Sprintf("c%d text", i) }))
	w.copyStage = fmt.Sprintf("COPY %s (op, expects, mask, %s) FROM STDIN",
		w.stage, each(used, ", ", func(i int) string { return fmt.Sprintf("c%d", i) }))
	d.writers[b.Table.ID] = w
	return w, nil
}

// each joins the parts for 0 to n-1 that are not empty.
func each(n int, separator string, part func(int) string) string {
	var parts []string
	for i := range n {
		if p := part(i); p != "" {
			parts = append(parts, p)
		}
	}
	return strings.Join(parts, separator)
}

func (d *dialect) Apply(ctx context.Context, conn *sql.Conn, b sink.Batch) (sink.Evidence, error) {
	w, err := d.writer(ctx, conn, b)
	if err != nil {
		return sink.Evidence{}, err
	}
	s, err := w.encode(b)
	if err != nil {
		return sink.Evidence{}, err
	}
	apply := w.copied
	if n := len(b.Changes); n > 0 && n <= maxInline {
		apply = w.inline
	}
	var counts []int64
	err = conn.Raw(func(driverConn any) error {
		counts, err = apply(ctx, driverConn.(*stdlib.Conn).Conn(), s)
		return err
	})
	switch {
	case err != nil:
		delete(d.writers, b.Table.ID) // the table may have been made anew
		return sink.Evidence{}, err
	case len(w.key) == 0 && counts[0] != s.updates+s.deletes[sink.ExpectsNothing]:
		return sink.Evidence{}, sink.ErrNoMatch
	case len(w.key) == 0:
		return sink.Evidence{}, nil
	case !b.Sparse && counts[0] != s.updates:
		return sink.Evidence{}, sink.ErrNoRow
	}
	return s.evidence(counts[1:]), nil
}

// copied applies a staged batch through the staging table.
func (w *writer) copied(ctx context.Context, conn *pgx.Conn, s staged) (counts []int64, err error) {
	pg := conn.PgConn()
	// An earlier batch of this transaction may have left its rows.
	if _, err := pg.Exec(ctx, w.createStage+"; DELETE FROM "+w.stage).ReadAll(); err != nil {
		return nil, err
	}
	if _, err := pg.CopyFrom(ctx, bytes.NewReader(s.data), w.copyStage); err != nil {
		return nil, err
	}
	return queryCounts(ctx, conn, w.statement(s), pgx.QueryExecModeExec) // planned anew, for this size of the staging table
}

// queryCounts returns the one row of a statement.
func queryCounts(ctx context.Context, conn *pgx.Conn, statement string, args ...any) ([]int64, error) {
	rows, _ := conn.Query(ctx, statement, args...) // its error comes with the rows
	return pgx.CollectExactlyOneRow(rows, func(row pgx.CollectableRow) ([]int64, error) {
		counts := make([]int64, len(row.FieldDescriptions()))
		into := make([]any, len(counts))
		for i := range counts {
			into[i] = &counts[i]
		}
		return counts, row.Scan(into...)
	})
}

func (w *writer) statement(s staged) string {
	if len(w.key) == 0 {
		return w.keyless(s)
	}
	return w.keyed(s)
}

// staged is a batch in COPY's text format.
type staged struct {
	data            []byte
	stores, deletes tally
	updates         int64
	// before is any before image, for the columns that all of them know.
	before schema.Row
}

// A tally counts changes by their expectation.
type tally [len(sink.Expectations)]int64

func (w *writer) encode(b sink.Batch) (s staged, err error) {
	keyed := len(w.key) > 0
	nulls := make(schema.Row, len(w.names))
	s.data = make([]byte, 0, len(b.Changes)*16*len(w.names))
	for i, c := range b.Changes {
		expects := b.Expectation(i)
		row, partial := c.After, slices.Contains(c.After, schema.Value{State: schema.Unknown})
		switch {
		case c.Op == schema.Delete:
			s.data = append(s.data, stagedDelete)
			s.deletes[expects]++
			row = nulls
			for _, i := range w.key {
				row[i] = c.Before[i]
			}
		case partial, !keyed && c.Op == schema.Update:
			s.data = append(s.data, stagedUpdate)
			s.updates++
		default:
			s.data = append(s.data, stagedStore)
			s.stores[expects]++
		}
		s.data = append(s.data, '\t', '0'+byte(expects), '\t')
		if partial {
			for _, v := range row {
				s.data = append(s.data, '0'+byte(v.State))
			}
		}
		s.data, err = w.appendRow(s.data, row)
		if err == nil && !keyed {
			old := nulls
			if c.Before != nil {
				old, s.before = c.Before, c.Before
			}
			s.data, err = w.appendRow(s.data, old)
		}
		if err != nil {
			return s, err
		}
		s.data = append(s.data, '\n')
	}
	return s, nil
}

func (w *writer) appendRow(b []byte, row schema.Row) ([]byte, error) {
	for i, v := range row {
		b = append(b, '\t')
		if v.State != schema.Known {
			b = append(b, `\N`...)
			continue
		}
		text, err := w.spell(i, v.Text)
		if err != nil {
			return nil, err
		}
		plain := 0
		for j := range len(text) {
			switch c := text[j]; c {
			case '\\', '\t', '\n', '\r':
				b = append(append(b, text[plain:j]...), '\\', copyEscapes[c])
				plain = j + 1
			}
		}
		b = append(b, text[plain:]...)
	}
	return b, nil
}

// spell returns a value as the input of its column's type.
func (w *writer) spell(i int, text string) (string, error) {
	if strings.IndexByte(text, 0) >= 0 {
		return "", sink.Refuse("its value of %s has a NUL character, which PostgreSQL cannot store in text; "+
			"correct it in the source, and skip the row", w.names[i])
	}
	if w.spellers[i] != nil {
		return w.spellers[i](text), nil
	}
	return text, nil
}

var copyEscapes = [...]byte{'\t': 't', '\n': 'n', '\r': 'r', '\\': '\\'}

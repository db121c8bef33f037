package sqlite

import (
	"context"
	"database/sql"
	sqldriver "database/sql/driver"
	"fmt"
	"slices"
	"strings"

	driver "modernc.org/sqlite"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink/internal/sqltarget"
)

// redoline_pad(text, kind, length, chars) is schema.Type.Pad, whose units SQLite cannot count.
func init() {
	driver.MustRegisterDeterministicScalarFunction("redoline_pad", 4, func(_ *driver.FunctionContext, args []sqldriver.Value) (sqldriver.Value, error) {
		text, ok := args[0].(string)
		if !ok {
			return args[0], nil
		}
		kind, _ := args[1].(string)
		length, _ := args[2].(int64)
		return schema.Type{Kind: schema.Kind(kind), Length: int(length), Chars: args[3] == int64(1)}.Pad(text), nil
	})
}

// matchIndex begins the name of the index by which the rows of a table without a key are found.
const matchIndex = "_redoline_match_"

func (d dialect) Statements(ctx context.Context, conn *sql.Conn, s *sqltarget.Steps) ([]string, error) {
	if s.Drop {
		return []string{"DROP TABLE " + d.Table(s.From)}, nil
	}
	if s.Wanted.IndexOfName("_rowid_") >= 0 {
		return nil, sqltarget.Refuse("a column called _rowid_ would hide SQLite's own; map it to another name")
	}
	table := d.Table(s.To)
	var out []string
	add := func(format string, args ...any) { out = append(out, fmt.Sprintf(format, args...)) }
	if s.Create {
		add("CREATE TABLE %s (%s)", table, s.Result.Definition())
	}
	if d.Table(s.From) != table {
		add("ALTER TABLE %s RENAME TO %s", d.Table(s.From), table)
	}
	for _, names := range s.Renames {
		add("ALTER TABLE %s RENAME COLUMN %s TO %s", table, sqltarget.Quote(names[0]), sqltarget.Quote(names[1]))
	}
	rebuild := s.Rekey || len(s.Retypes)+len(s.Nullability) > 0
	reindex := s.Create || rebuild || len(s.Drops)+len(s.Adds) > 0
	var was definition
	var attached []string
	var ours string
	err := tryOut(ctx, conn, out, func() (err error) { // a rename rewrites the definition, and what is attached
		attached, ours, err = attachments(ctx, conn, s.To)
		if err == nil && rebuild {
			was, err = readDefinition(ctx, conn, s.To)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if s.Truncate {
		add("DELETE FROM %s", table)
	}
	dropIndexes, createIndexes, err := d.carryIndexes(ctx, conn, s, rebuild)
	if err != nil {
		return nil, err
	}
	out, attached = append(out, dropIndexes...), append(attached, createIndexes...)
	if reindex && ours != "" {
		add("DROP INDEX %s", sqltarget.Quote(ours))
	}
	for _, c := range s.Adds {
		definition := s.Result.Column(c.Name).Definition()
		if c.Initial.State == schema.Known {
			definition += " DEFAULT " + literal(c)
		}
		add("ALTER TABLE %s ADD COLUMN %s", table, definition)
	}
	for _, c := range s.Fills {
		add("UPDATE %s SET %s = %s", table, sqltarget.Quote(c.Name), literal(c))
	}
	if rebuild {
		copying, err := d.rebuild(s, was)
		if err != nil {
			return nil, err
		}
		out = slices.Concat(out, copying, attached)
	} else {
		for _, name := range s.Drops {
			add("ALTER TABLE %s DROP COLUMN %s", table, sqltarget.Quote(name))
		}
	}
	for _, c := range s.Pads {
		add("UPDATE %s SET %s = redoline_pad(%[2]s, '%s', %d, %t)", table, sqltarget.Quote(c.Name), c.Type.Kind, c.Type.Length, c.Type.Chars)
	}
	if columns := matchColumns(s.Wanted); reindex && len(columns) > 0 {
		name := fmt.Sprintf("%s%s_%d", matchIndex, tableName(s.To), s.Wanted.ID)
		add("CREATE INDEX %s ON %s (%s)", sqltarget.Quote(name), table, sqltarget.QuoteAll(columns))
	}
	return out, nil
}

func matchColumns(t *schema.Table) (names []string) {
	const enough = 8
	for _, c := range t.Columns {
		if len(t.Key) == 0 && !c.Type.IsLarge() && len(names) < enough {
			names = append(names, c.Name)
		}
	}
	return names
}

// tryOut runs some statements, calls look, and takes them back. An error rolls back the whole transaction.
func tryOut(ctx context.Context, conn *sql.Conn, statements []string, look func() error) error {
	for _, statement := range append([]string{"SAVEPOINT trial"}, statements...) {
		if _, err := conn.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	if err := look(); err != nil {
		return err
	}
	_, err := conn.ExecContext(ctx, "ROLLBACK TO trial; RELEASE trial")
	return err
}

// attachments returns the statements that made a table's indexes and triggers, and the name of our own index.
func attachments(ctx context.Context, conn *sql.Conn, table schema.Name) (theirs []string, ours string, err error) {
	err = sqltarget.Each(ctx, conn, func(rows *sql.Rows) error {
		var name, statement string
		err := rows.Scan(&name, &statement)
		if strings.HasPrefix(name, matchIndex) {
			ours = name
		} else if !sqltarget.IsOurIndex(name) {
			theirs = append(theirs, statement)
		}
		return err
	}, `SELECT name, sql FROM sqlite_schema WHERE tbl_name = $1 COLLATE NOCASE AND type IN ('index', 'trigger') AND sql IS NOT NULL`, tableName(table))
	return theirs, ours, err
}

// literal spells a column's Initial value as bind would store it.
func literal(c schema.Column) string {
	switch v := binder(c.Type)(c.Initial.Text).(type) {
	case int64:
		return fmt.Sprint(v)
	case float64:
		return strings.Replace(fmt.Sprintf("%.17g", v), "Inf", "9e999", 1)
	case []byte:
		return fmt.Sprintf("x'%x'", v)
	}
	if strings.Contains(c.Initial.Text, "\x00") { // it would end the statement
		return fmt.Sprintf("(CAST(x'%x' AS TEXT))", c.Initial.Text)
	}
	return sqltarget.Literal(c.Initial.Text)
}

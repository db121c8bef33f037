package postgres

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink/internal/sqltarget"
)

// maxNameBytes is where PostgreSQL cuts a name short, with no more than a notice.
const maxNameBytes = 63

func (d *dialect) checkNames(t *schema.Table) error {
	names := []string{t.Name.Owner, t.Name.Table}
	for _, c := range t.Columns {
		names = append(names, c.Name)
	}
	for _, name := range names {
		if len(d.Column(name)) > maxNameBytes {
			return sqltarget.Refuse("the name %q is longer than PostgreSQL's %d bytes; rename it in the source", name, maxNameBytes)
		}
	}
	return nil
}

func (d *dialect) Statements(ctx context.Context, conn *sql.Conn, s *sqltarget.Steps) ([]string, error) {
	if s.Drop {
		return []string{"DROP TABLE " + d.Table(s.From)}, nil
	}
	if err := d.checkNames(s.Wanted); err != nil {
		return nil, err
	}
	for _, c := range slices.Concat(s.Adds, s.Fills) {
		if strings.Contains(c.Initial.Text, "\x00") {
			return nil, sqltarget.Refuse("the default of %s has a NUL character, which PostgreSQL cannot store in text; add and fill the column by hand", sqltarget.Quote(c.Name))
		}
	}
	table := d.Table(s.To)
	if s.Create {
		out, err := createSchema(ctx, conn, relationName(s.To.Owner))
		return append(out, fmt.Sprintf("CREATE TABLE %s (%s)", table, s.Result.Definition())), err
	}

	out, err := d.rename(ctx, conn, s)
	if err != nil {
		return nil, err
	}
	add := func(format string, args ...any) { out = append(out, fmt.Sprintf(format, args...)) }
	alter := func(format string, args ...any) { add("ALTER TABLE %s %s", table, fmt.Sprintf(format, args...)) }
	quote := sqltarget.Quote
	if s.Truncate {
		add("TRUNCATE %s", table)
	}
	for _, names := range s.Renames {
		alter("RENAME COLUMN %s TO %s", quote(names[0]), quote(names[1]))
	}
	if s.Rekey && s.Result.KeyName != "" {
		alter("DROP CONSTRAINT %s", quote(s.Result.KeyName))
	}
	for _, name := range s.Drops {
		alter("DROP COLUMN %s", quote(name))
	}
	for _, c := range s.Adds {
		real := s.Result.Column(c.Name)
		if c.Initial.State != schema.Known {
			alter("ADD COLUMN %s", real.Definition())
			continue
		}
		// The rows that are there keep the default, without being rewritten.
		alter("ADD COLUMN %s DEFAULT %s", real.Definition(), literal(c, real.Type))
		alter("ALTER COLUMN %s DROP DEFAULT", quote(c.Name))
	}
	dropIndexes, createIndexes, err := d.refitIndexes(ctx, conn, s)
	if err != nil {
		return nil, err
	}
	out = append(out, dropIndexes...)
	for _, c := range s.Retypes {
		using := ""
		if c.Empty || s.Truncate {
			using = " USING NULL"
		} else if text := asText(quote(c.Name), c.Was, c.Type.Kind); text != "" && d.Type(c.Type) == typeText {
			using = " USING " + text
		}
		alter("ALTER COLUMN %s TYPE %s%s", quote(c.Name), d.Type(c.Type), using)
	}
	for _, c := range s.Fills {
		add("UPDATE %s SET %s = %s", table, quote(c.Name), literal(c, s.Result.Column(c.Name).Type))
	}
	for _, c := range s.Pads {
		add("UPDATE %s SET %s = %[2]s || repeat(' ', %d - %s) WHERE %[4]s < %[3]d", table, quote(c.Name), c.Type.Length, length(c))
	}
	for _, c := range s.Nullability {
		if c.NotNull {
			alter("ALTER COLUMN %s SET NOT NULL", quote(c.Name))
		} else {
			alter("ALTER COLUMN %s DROP NOT NULL", quote(c.Name))
		}
	}
	if s.Rekey && len(s.Result.Key) > 0 {
		alter("ADD PRIMARY KEY (%s)", sqltarget.QuoteAll(s.Result.Key))
	}
	return append(out, createIndexes...), nil
}

// rename gives a table its new name. On its way to another schema it has a name that neither uses.
func (d *dialect) rename(ctx context.Context, conn *sql.Conn, s *sqltarget.Steps) (out []string, err error) {
	at := s.From
	move := func(to schema.Name, clause, name string) {
		out = append(out, fmt.Sprintf("ALTER TABLE %s %s %s", d.Table(at), clause, sqltarget.Quote(relationName(name))))
		at = to
	}
	if relationName(at.Owner) != relationName(s.To.Owner) {
		out, err = createSchema(ctx, conn, relationName(s.To.Owner))
		moving := fmt.Sprint("_redoline_moving_", s.Wanted.ID)
		move(schema.Name{Owner: at.Owner, Table: moving}, "RENAME TO", moving)
		move(schema.Name{Owner: s.To.Owner, Table: moving}, "SET SCHEMA", s.To.Owner)
	}
	if d.Table(at) != d.Table(s.To) {
		move(s.To, "RENAME TO", s.To.Table)
	}
	return out, err
}

func literal(c schema.Column, real string) string {
	if spell := speller(real); spell != nil {
		return sqltarget.Literal(spell(c.Initial.Text))
	}
	return sqltarget.Literal(c.Initial.Text)
}

// length returns the expression that measures a column in the unit of its Oracle type.
func length(c schema.Column) string {
	name := sqltarget.Quote(c.Name)
	switch {
	case c.Type.Kind == schema.NChar:
		return `char_length(regexp_replace(` + name + `, '[\U00010000-\U0010FFFF]', '..', 'g'))`
	case c.Type.Chars:
		return "char_length(" + name + ")"
	}
	return "octet_length(" + name + ")"
}

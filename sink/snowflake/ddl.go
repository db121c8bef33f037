package snowflake

import (
	"context"
	"database/sql"
	"slices"
	"strings"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink"
	"github.com/redoline/redoline/sink/internal/sqltarget"
)

// A script is the statements of some steps, and the first error in making them.
type script struct {
	*dialect
	*sqltarget.Steps
	table      string
	statements []string
	err        error
}

func (s *script) add(parts ...string) { s.statements = append(s.statements, strings.Join(parts, " ")) }

func (s *script) alter(parts ...string) { s.add(append([]string{"ALTER TABLE", s.table}, parts...)...) }

func (s *script) set(column, value string, more ...string) {
	s.add(append([]string{"UPDATE", s.table, "SET", sqltarget.Quote(column), "=", value}, more...)...)
}

func (s *script) nullability(column string, notNull bool) {
	action := "DROP"
	if notNull {
		action = "SET"
	}
	s.alter("ALTER COLUMN", sqltarget.Quote(column), action, "NOT NULL")
}

func (s *script) fill(c schema.Column) {
	if c.Initial.State == schema.Known && s.err == nil {
		var value string
		value, s.err = s.literal(c, c.Initial.Text)
		s.set(c.Name, value, "WHERE", sqltarget.Quote(c.Name), "IS NULL")
	}
}

func (d *dialect) Statements(catalog sqltarget.Catalog, steps *sqltarget.Steps) ([]string, error) {
	if steps.Drop {
		return []string{"DROP TABLE " + d.Table(steps.From)}, nil
	}
	if err := d.checkNames(steps); err != nil {
		return nil, err
	}
	err := catalog.Inspect(func(ctx context.Context, conn *sql.Conn) error { return d.checkCollations(ctx, conn, steps) })
	if err != nil {
		return nil, err
	}
	s := &script{dialect: d, Steps: steps, table: d.Table(steps.To)}
	if s.Create || d.Column(s.From.Owner) != d.Column(s.To.Owner) {
		s.add("CREATE SCHEMA IF NOT EXISTS", sqltarget.Quote(d.Column(s.To.Owner)))
	}
	if s.Create {
		if len(s.Result.Key) == 0 {
			s.Result.Columns = append(s.Result.Columns, sqltarget.RealColumn{Name: rowColumn, Type: textType})
		}
		if d.softDeletes {
			s.Result.Columns = append(s.Result.Columns, sqltarget.RealColumn{Name: deletedColumn, Type: "BOOLEAN"})
		}
		s.add("CREATE TABLE", s.table, "("+s.Result.Definition()+")"+noCollation)
		return s.statements, nil
	}
	err = catalog.Inspect(func(ctx context.Context, conn *sql.Conn) error { return d.checkRows(ctx, conn, steps) })
	if err != nil {
		return nil, err
	}
	if d.Table(s.From) != s.table {
		s.add("ALTER TABLE", d.Table(s.From), "RENAME TO", s.table)
	}
	if s.Truncate {
		s.add("TRUNCATE TABLE", s.table)
	}
	s.columns()
	return s.statements, s.err
}

func (d *dialect) checkNames(s *sqltarget.Steps) error {
	if owner := d.Column(s.To.Owner); sqltarget.Quote(owner) == home || owner == "INFORMATION_SCHEMA" {
		return sink.Refuse("the schema %s is not for replicated tables; MAP the table to another", owner)
	}
	for _, c := range s.Wanted.Columns {
		if strings.HasPrefix(c.Name, ownPrefix) {
			return sink.Refuse("names that begin with %s are Redoline's own; give column %s another with COLMAP", ownPrefix, c.Name)
		}
	}
	return nil
}

// checkRows refuses before the first step what Snowflake would refuse at a later one, or never.
func (d *dialect) checkRows(ctx context.Context, conn *sql.Conn, s *sqltarget.Steps) error {
	refuseIf := func(rest, reason string) error {
		yes, err := found(ctx, conn, "SELECT 1 FROM "+d.Table(s.From)+rest)
		if yes {
			return sink.Refuse("%s; take a snapshot", reason)
		}
		return err
	}
	if s.Truncate {
		return nil
	}
	if i := slices.IndexFunc(s.Adds, func(c schema.Column) bool { return c.NotNull && c.Initial.State != schema.Known }); i >= 0 {
		if err := refuseIf("", "column "+s.Adds[i].Name+" is NOT NULL, but the table's rows have no value for it"); err != nil {
			return err
		}
	}
	if !s.Rekey || len(s.Result.Key) == 0 {
		return nil
	}
	var old []string // a new column has one value in all rows
	for _, c := range s.Was.Columns {
		if slices.Contains(s.Result.Key, s.NewName(c.Name)) {
			old = append(old, c.Name)
		}
	}
	groups := ""
	if old != nil {
		groups = " GROUP BY " + sqltarget.QuoteAll(old)
	}
	return refuseIf(groups+" HAVING COUNT(*) > 1", "rows of the target, which may be marked as deleted, would share their new key")
}

func (s *script) columns() {
	for _, names := range s.Renames {
		s.alter("RENAME COLUMN", sqltarget.Quote(names[0]), "TO", sqltarget.Quote(names[1]))
	}
	rekey := s.Rekey || slices.ContainsFunc(s.Retypes, func(r sqltarget.Retype) bool {
		return !s.inPlace(r) && slices.Contains(s.Result.Key, r.Name)
	})
	if rekey && len(s.Was.Key) > 0 {
		s.alter("DROP PRIMARY KEY")
	}
	for _, c := range s.Adds { // before the drops, as a table cannot lose its last column
		s.alter("ADD COLUMN", sqltarget.Quote(c.Name), declared(s.Type(c.Type)))
		s.fill(c)
		if c.NotNull {
			s.nullability(c.Name, true)
		}
	}
	for _, name := range s.Drops {
		s.alter("DROP COLUMN", sqltarget.Quote(name))
	}
	for _, r := range s.Retypes {
		s.retype(r)
	}
	for _, c := range s.Fills {
		s.fill(c)
	}
	for _, c := range s.Pads {
		s.set(c.Name, padded(sqltarget.Quote(c.Name), c.Type))
	}
	for _, c := range s.Nullability {
		s.nullability(c.Name, c.NotNull)
	}
	switch keyless, numbered := len(s.Result.Key) == 0, s.Was.Column(rowColumn) != nil; {
	case keyless && !numbered:
		s.alter("ADD COLUMN", sqltarget.Quote(rowColumn), declared(textType))
		s.set(rowColumn, "UUID_STRING()")
	case !keyless && numbered:
		s.alter("DROP COLUMN", sqltarget.Quote(rowColumn))
	}
	if rekey && len(s.Result.Key) > 0 {
		s.alter("ADD PRIMARY KEY (" + sqltarget.QuoteAll(s.Result.Key) + ")")
	}
}

// inPlace reports whether ALTER COLUMN can make a retype: it changes a number's precision, and lengthens text.
func (s *script) inPlace(r sqltarget.Retype) bool {
	_, was, wasNumber := parseNumberType(r.Was)
	_, scale, number := parseNumberType(s.Type(r.Type))
	return wasNumber && number && was == scale || strings.HasPrefix(r.Was, textType) && s.Type(r.Type) == textType
}

func (s *script) retype(r sqltarget.Retype) {
	const spare = ownPrefix + "_NEW"
	name, real := sqltarget.Quote(r.Name), s.Type(r.Type)
	if s.inPlace(r) {
		s.alter("ALTER COLUMN", name, "SET DATA TYPE", real)
		return
	}
	s.alter("ADD COLUMN", sqltarget.Quote(spare), declared(real))
	if !r.Empty && !s.Truncate {
		s.set(spare, convert(name, r.Was, real))
	}
	if s.Result.Column(r.Name).NotNull && !slices.ContainsFunc(s.Nullability, func(c schema.Column) bool { return c.ID == r.ID }) {
		s.nullability(spare, true)
	}
	s.alter("DROP COLUMN", name)
	s.alter("RENAME COLUMN", sqltarget.Quote(spare), "TO", name)
}

package oracle

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink"
	"github.com/redoline/redoline/sink/internal/sqltarget"
)

// allColumnsLogged lets a table be the source of another pipeline.
const allColumnsLogged = "SUPPLEMENTAL LOG DATA (ALL) COLUMNS"

func createTable(table, definition string) string {
	return fmt.Sprintf("CREATE TABLE %s (%s, %s)", table, definition, allColumnsLogged)
}

func (d *dialect) checkNames(t *schema.Table) error {
	const maxNameBytes = 128
	for _, name := range append(array(t.Columns, func(c schema.Column) string { return c.Name }), t.Name.Owner, t.Name.Table) {
		if len(name) > maxNameBytes || strings.ContainsAny(name, "\"\x00") || d.lacks(name) {
			return sink.Refuse("Oracle allows no name like %q, of over %d bytes, or with a double quote "+
				"or a character that the database lacks; map it to another", name, maxNameBytes)
		}
	}
	return nil
}

// A plan collects the statements for a table that exists.
type plan struct {
	*dialect
	*sqltarget.Steps
	table      string
	statements []string
	err        error
	// rebuilt names the columns that lose their indexes on the way.
	rebuilt []string
}

func (p *plan) add(format string, args ...any) {
	p.statements = append(p.statements, marked(fmt.Sprintf(format, args...)))
}

func (p *plan) alter(format string, args ...any) {
	p.add("ALTER TABLE %s %s", p.table, fmt.Sprintf(format, args...))
}

func (d *dialect) Statements(catalog sqltarget.Catalog, s *sqltarget.Steps) ([]string, error) {
	if s.Drop {
		return []string{marked("DROP TABLE " + d.Table(s.From))}, nil
	}
	if err := d.checkNames(s.Wanted); err != nil {
		return nil, err
	}
	if s.Create {
		return []string{marked(createTable(d.Table(s.To), s.Result.Definition()))}, nil
	}

	p := &plan{dialect: d, Steps: s, table: d.Table(s.From)}
	if s.From != s.To && s.From.Owner == s.To.Owner {
		p.alter("RENAME TO %s", sqltarget.Quote(s.To.Table))
		p.table = d.Table(s.To)
	}
	if s.Truncate {
		p.add("TRUNCATE TABLE %s", p.table)
	}
	p.changeColumns()
	p.changeConstraints()
	if s.From.Owner != s.To.Owner {
		p.move()
	}
	if p.rebuilt == nil || p.err != nil {
		return p.statements, p.err
	}
	indexes, err := catalog.Indexes(s.From)
	for _, index := range indexes {
		index, kept := s.Carry(index)
		if kept && slices.ContainsFunc(index.Columns, func(c string) bool { return slices.Contains(p.rebuilt, c) }) &&
			!slices.ContainsFunc(index.Columns, func(c string) bool { return isLOB(p.typeOf(c)) }) {
			p.statements = append(p.statements, d.CreateIndex(s.Wanted, s.Result, index))
		}
	}
	return p.statements, err
}

// typeOf returns the type that a column will have.
func (p *plan) typeOf(name string) schema.Type {
	spelled := p.Result.Column(name).Type
	if i := p.Wanted.IndexOfName(name); i >= 0 && p.Type(p.Wanted.Columns[i].Type) == spelled {
		return stored(p.Wanted.Columns[i].Type)
	}
	return p.types[spelled]
}

func (p *plan) initial(c schema.Column) string {
	text, err := p.literal(c.Name, p.typeOf(c.Name), c.Initial.Text)
	p.err = cmp.Or(p.err, err)
	return text
}

// changeColumns leaves the Pads to Oracle, which pads as the source did.
func (p *plan) changeColumns() {
	quote := sqltarget.Quote
	for _, names := range p.Renames {
		p.alter("RENAME COLUMN %s TO %s", quote(names[0]), quote(names[1]))
	}
	if p.Rekey && p.Result.KeyName != "" {
		p.alter("DROP CONSTRAINT %s", quote(p.Result.KeyName))
	}
	for _, c := range p.Adds { // before the drops, since a table must keep a column
		real := *p.Result.Column(c.Name)
		if c.Initial.State == schema.Known {
			real.Type += " DEFAULT " + p.initial(c)
		}
		p.alter("ADD (%s)", real.Definition())
		if c.Initial.State == schema.Known {
			p.alter("MODIFY (%s DEFAULT NULL)", quote(c.Name)) // the rows that are there keep it
		}
	}
	if len(p.Drops) > 0 {
		p.alter("DROP (%s)", sqltarget.QuoteAll(p.Drops))
	}
	for _, c := range p.Retypes {
		if to := stored(c.Type); modifiable(p.types[c.Was], to, c.Empty) {
			p.alter("MODIFY (%s %s)", quote(c.Name), to)
		} else {
			p.rebuild(c)
		}
	}
	for _, c := range p.Fills {
		p.add("UPDATE %s SET %s = %s", p.table, quote(c.Name), p.initial(c))
	}
}

// rebuild gives a column a type that MODIFY cannot, by way of a new column.
func (p *plan) rebuild(c sqltarget.Retype) {
	name, next := sqltarget.Quote(c.Name), sqltarget.Quote(fmt.Sprint("REDOLINE$", c.ID))
	if !p.Rekey && slices.Contains(p.Result.Key, c.Name) {
		p.err = sink.Refuse("Oracle cannot change the key's column %s from %s to %s; convert it by hand", name, c.Was, p.Type(c.Type))
	}
	p.alter("ADD (%s %s)", next, p.Type(c.Type))
	if !c.Empty {
		p.add("UPDATE %s SET %s = %s", p.table, next, name)
	}
	p.alter("DROP (%s)", name)
	p.alter("RENAME COLUMN %s TO %s", next, name)
	p.rebuilt = append(p.rebuilt, c.Name)
}

// changeConstraints uses one statement, so that rows which break any of them leave the table as it was.
func (p *plan) changeConstraints() {
	var columns, clauses []string
	for _, c := range p.Result.Columns {
		changes := slices.ContainsFunc(p.Nullability, func(other schema.Column) bool { return other.Name == c.Name })
		switch rebuilt := slices.Contains(p.rebuilt, c.Name); {
		case c.NotNull && (changes || rebuilt):
			columns = append(columns, sqltarget.Quote(c.Name)+" NOT NULL")
		case changes && !rebuilt:
			p.alter("MODIFY (%s NULL)", sqltarget.Quote(c.Name))
		}
	}
	if columns != nil {
		clauses = append(clauses, "MODIFY ("+strings.Join(columns, ", ")+")")
	}
	if p.Rekey && len(p.Result.Key) > 0 {
		clauses = append(clauses, "ADD PRIMARY KEY ("+sqltarget.QuoteAll(p.Result.Key)+")")
	}
	if clauses != nil {
		p.alter("%s", strings.Join(clauses, " "))
	}
}

// move copies a table to another owner, which no rename can do. The old one goes to the recycle bin.
func (p *plan) move() {
	old := p.table
	p.table, p.rebuilt = p.Table(p.To), array(p.Result.Columns, func(c sqltarget.RealColumn) string { return c.Name })
	p.add("CREATE TABLE %s AS SELECT %s FROM %s", p.table, sqltarget.QuoteAll(p.rebuilt), old)
	p.alter("ADD %s", allColumnsLogged)
	if len(p.Result.Key) > 0 {
		p.alter("ADD PRIMARY KEY (%s)", sqltarget.QuoteAll(p.Result.Key))
	}
	p.add("DROP TABLE %s", old)
}

package sqltarget

import (
	"context"
	"database/sql"
	"slices"
	"strings"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink"
)

// A Real is a table as the database has it.
type Real struct {
	Columns []RealColumn
	// Key holds the primary key's columns, and KeyName that constraint's name.
	Key     []string
	KeyName string
}

// A RealColumn is a column as the database has it.
type RealColumn struct {
	Name, Type string
	NotNull    bool
}

func (r *Real) clone() *Real {
	if r == nil {
		return nil
	}
	return &Real{slices.Clone(r.Columns), slices.Clone(r.Key), r.KeyName}
}

// Column returns the named column, or nil.
func (r *Real) Column(name string) *RealColumn {
	if i := slices.IndexFunc(r.Columns, func(c RealColumn) bool { return c.Name == name }); i >= 0 {
		return &r.Columns[i]
	}
	return nil
}

// Definition returns the part of CREATE TABLE between its parentheses.
func (r *Real) Definition() string {
	var parts []string
	for _, c := range r.Columns {
		parts = append(parts, c.Definition())
	}
	if len(r.Key) > 0 {
		parts = append(parts, "PRIMARY KEY ("+QuoteAll(r.Key)+")")
	}
	return strings.Join(parts, ", ")
}

// Definition returns the column as CREATE TABLE spells it.
func (c RealColumn) Definition() string {
	text := strings.TrimSpace(Quote(c.Name) + " " + c.Type)
	if c.NotNull {
		text += " NOT NULL"
	}
	return text
}

// Steps are what a real table needs, in the order of the fields. Columns have
// the target's names, and after Renames their new ones.
type Steps struct {
	// From is the table's name now, and To the one it should have.
	From, To     schema.Name
	Create, Drop bool
	Truncate     bool

	Renames [][2]string
	// Rekey is set if the primary key is to become that of Result.
	Rekey   bool
	Drops   []string
	Adds    []schema.Column
	Retypes []Retype
	// Fills were added by hand, and need their Initial value. Pads need schema.Padded.
	Fills, Pads []schema.Column
	// Nullability holds the columns whose NotNull is to change.
	Nullability []schema.Column

	// Was is the table as it is, and Result as it will be. Before and Wanted are their definitions.
	Was, Result    *Real
	Before, Wanted *schema.Table
}

// A Retype is a column that gets another type.
type Retype struct {
	schema.Column
	// Was is its real type now. Empty is set if it holds only NULL, and must.
	Was   string
	Empty bool
}

// A reconciler compares a change with the real table, so that what was done by
// hand is not done again, and what would lose data is not done at all.
type reconciler struct {
	ctx  context.Context
	conn *sql.Conn
	Dialect
}

// steps returns nil if there is nothing to do.
func (r reconciler) steps(c sink.Change) (*Steps, error) {
	if c.After == nil {
		real, err := r.Describe(r.ctx, r.conn, c.Before.Name)
		if real == nil {
			return nil, err
		}
		return &Steps{From: c.Before.Name, Drop: true}, err
	}
	after, err := r.inTargetNames(c.After)
	if err != nil {
		return nil, err
	}
	s := &Steps{From: after.Name, To: after.Name, Truncate: c.Truncate, Wanted: after}
	s.Result, err = r.Describe(r.ctx, r.conn, s.To)
	if err != nil {
		return nil, err
	}
	s.Was = s.Result.clone()
	if c.Before == nil {
		return s, r.create(s, c.Adopt)
	}

	if r.Table(c.Before.Name) != r.Table(s.To) {
		old, err := r.Describe(r.ctx, r.conn, c.Before.Name)
		switch {
		case err != nil:
			return nil, err
		case old != nil && s.Result != nil:
			return nil, Refuse("table %s exists already; drop or rename it", r.Table(s.To))
		case old != nil:
			s.From, s.Was, s.Result = c.Before.Name, old.clone(), old
		}
	}
	if s.Result == nil && c.Truncate {
		return s, r.create(s, false)
	} else if s.Result == nil {
		return nil, Refuse("table %s does not exist; restore it with its rows", r.Table(c.Before.Name))
	}
	before, err := r.inTargetNames(c.Before)
	if err != nil {
		return nil, err
	}
	return s, r.columns(s, before)
}

// inTargetNames returns the definition with the target's names for its columns.
func (r reconciler) inTargetNames(t *schema.Table) (*schema.Table, error) {
	named, taken := t.Clone(), map[string]string{}
	for i, c := range t.Columns {
		name := r.Column(c.Name)
		if other, collides := taken[name]; collides {
			return nil, Refuse("columns %q and %q would both be %s; rename one in the source", other, c.Name, Quote(name))
		}
		taken[name], named.Columns[i].Name = c.Name, name
		named.Columns[i].NotNull = c.NotNull || slices.Contains(t.Key, c.ID)
	}
	return named, nil
}

func keyNames(t *schema.Table) (names []string) {
	for _, i := range t.KeyIndexes() {
		names = append(names, t.Columns[i].Name)
	}
	return names
}

func (r reconciler) create(s *Steps, adopt bool) error {
	if s.Result == nil {
		s.Create, s.Truncate, s.Result = true, false, &Real{Key: keyNames(s.Wanted)}
		for _, c := range s.Wanted.Columns {
			s.Result.Columns = append(s.Result.Columns, RealColumn{c.Name, r.Type(c.Type), c.NotNull})
		}
		return nil
	}
	if filled, err := r.any(s, "1 = 1"); err != nil {
		return err
	} else if filled && !adopt {
		return Refuse("table %s has rows already, which may not be the source's; empty, drop or rename it", r.Table(s.To))
	}
	return r.columns(s, s.Wanted)
}

// any reports whether a row meets the condition, once the steps have emptied the table if they do.
func (r reconciler) any(s *Steps, condition string) (found bool, err error) {
	if s.Truncate {
		return false, nil
	}
	if p, ok := r.Dialect.(Prober); ok {
		return p.Any(r.ctx, r.conn, r.Table(s.From), condition)
	}
	err = r.conn.QueryRowContext(r.ctx, `SELECT EXISTS (SELECT 1 FROM `+r.Table(s.From)+` WHERE `+condition+`)`).Scan(&found)
	return found, err
}

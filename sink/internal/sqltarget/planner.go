package sqltarget

import (
	"slices"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink"
)

// A planner compares a change with the table that its catalog has, so that what was
// done by hand is not done again, and what would lose data is not done at all.
type planner struct {
	Dialect
	catalog Catalog
	// owner is the sink, which has a part in the names of its indexes.
	owner string
}

// plan returns the statements that a change still needs.
func (p planner) plan(c sink.Change) ([]string, error) {
	if script := scriptOf(p.Dialect, c); script != nil {
		return script, nil
	}
	switch {
	case c.Before == nil && c.After == nil:
		return nil, nil
	case c.Index != nil:
		return p.planIndex(c)
	case c.Remove != nil:
		return p.remove(c)
	}
	steps, err := p.steps(c)
	if steps == nil || err != nil {
		return nil, err
	}
	if err := p.keepMirroredKey(c, steps); err != nil {
		return nil, err
	}
	return p.Statements(p.catalog, steps)
}

// existing describes a table that must be there.
func (p planner) existing(table schema.Name) (*Real, error) {
	real, err := p.catalog.Describe(table)
	if err == nil && real == nil {
		err = p.errMissing(table)
	}
	return real, err
}

func (p planner) errMissing(table schema.Name) error {
	return sink.Refuse("table %s does not exist; restore it with its rows", p.Table(table))
}

// steps returns nil if there is nothing to do.
func (p planner) steps(c sink.Change) (*Steps, error) {
	if c.After == nil {
		real, err := p.catalog.Describe(c.Before.Name)
		if real == nil {
			return nil, err
		}
		return &Steps{From: c.Before.Name, Drop: true}, err
	}
	after, err := p.inTargetNames(c.After)
	if err != nil {
		return nil, err
	}
	s := &Steps{From: after.Name, To: after.Name, Truncate: c.Truncate, Wanted: after}
	s.Result, err = p.catalog.Describe(s.To)
	if err != nil {
		return nil, err
	}
	s.Was = s.Result.clone()
	if c.Before == nil {
		return s, p.create(s, c.Adopt)
	}

	if p.Table(c.Before.Name) != p.Table(s.To) {
		old, err := p.catalog.Describe(c.Before.Name)
		switch {
		case err != nil:
			return nil, err
		case old != nil && s.Result != nil:
			return nil, sink.Refuse("table %s exists already; drop or rename it", p.Table(s.To))
		case old != nil:
			s.From, s.Was, s.Result = c.Before.Name, old.clone(), old
		}
	}
	if s.Result == nil && c.Truncate {
		return s, p.create(s, false)
	} else if s.Result == nil {
		return nil, p.errMissing(c.Before.Name)
	}
	before, err := p.inTargetNames(c.Before)
	if err != nil {
		return nil, err
	}
	return s, p.columns(s, before)
}

// inTargetNames returns the definition with the target's names for its columns.
func (p planner) inTargetNames(t *schema.Table) (*schema.Table, error) {
	named, taken := t.Clone(), map[string]string{}
	for i, c := range t.Columns {
		name := p.Column(c.Name)
		if other, collides := taken[name]; collides {
			return nil, sink.Refuse("columns %q and %q would both be %s; rename one in the source", other, c.Name, Quote(name))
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

func (p planner) create(s *Steps, adopt bool) error {
	if s.Result == nil {
		s.Create, s.Truncate, s.Result = true, false, &Real{Key: keyNames(s.Wanted)}
		for _, c := range s.Wanted.Columns {
			s.Result.Columns = append(s.Result.Columns, RealColumn{c.Name, p.Type(c.Type), c.NotNull})
		}
		return nil
	}
	if filled, err := p.hasRow(s, "1 = 1"); err != nil {
		return err
	} else if filled && !adopt {
		return sink.Refuse("table %s has rows already, which may not be the source's; empty, drop or rename it", p.Table(s.To))
	}
	return p.columns(s, s.Wanted)
}

// hasRow reports whether a row meets the condition, once the steps have emptied the table if they do.
func (p planner) hasRow(s *Steps, condition string) (bool, error) {
	if s.Truncate {
		return false, nil
	}
	return p.catalog.HasRow(s.From, condition)
}

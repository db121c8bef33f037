package db2

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/internal/drift"
)

// Nothing tells where in the log a table was altered. So a change that earlier
// rows fit is published before the rows of its poll, and one that they may not
// fit after the last of them. Any other leads to a re-sync.

// review publishes what has become of the captured tables, and returns those that have changes to read.
func (s *stream) review(
	ctx context.Context, p progress, registered map[schema.Name]*registration, again bool,
) (changed []*schema.Table, err error) {
	var changes []source.Change
	for _, t := range s.streaming() {
		c := &source.Change{Table: t, Problem: errColdStart}
		if p.coldStart == s.at.ColdStart {
			c, err = s.judge(ctx, t, registered[t.Name])
			if err != nil {
				return nil, err
			}
		}
		if c != nil && again { // which takes it out of the rewind; the next poll finds the same
			registered[t.Name], c = nil, &source.Change{Table: t, Problem: cmp.Or(c.Problem, errors.New("its structure has changed"))}
		}
		if c != nil {
			changes = append(changes, *c)
		}
	}
	at := s.at
	if !again {
		at.ColdStart = p.coldStart
		at.Altered = alterTimesOf(s.streaming(), registered)
	}
	if changes != nil || at.ColdStart != s.at.ColdStart || !maps.Equal(at.Altered, s.at.Altered) {
		if err := s.publish(at, source.Transaction{Changes: listed(changes)}); err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(s.streaming(), func(t *schema.Table) bool {
		r := registered[t.Name]
		return r == nil || r.newest != "" && r.newest <= s.at.Whole
	}), nil
}

func (s *stream) streaming() (tables []*schema.Table) {
	for _, name := range s.at.Tables {
		if t := s.tables.Named(name); t != nil && !s.tables.Stopped(t) {
			tables = append(tables, t)
		}
	}
	return tables
}

func (s *stream) describe(ctx context.Context, r *registration) (d *description, err error) {
	d = s.described[r.source.name]
	if !d.holds(r) {
		d, err = s.db.describe(ctx, r)
		s.described[r.source.name] = d
	}
	return d, err
}

// replaced says that a table or its change-data table is not the one that was captured, or nothing.
func replaced(t *schema.Table, r *registration) error {
	switch objects := t.Storage.Objects; {
	case r == nil:
	case objects[0] != r.source.id():
		return errors.New("another table has taken its name")
	case objects[1] != r.cd.id():
		return errors.New("it has been registered anew")
	}
	return nil
}

// judge returns what must be published of a table before its next rows, or nil.
func (s *stream) judge(ctx context.Context, t *schema.Table, r *registration) (*source.Change, error) {
	if why := cmp.Or(r.idle(), replaced(t, r)); why != nil {
		return new(doubt(t, why)), nil
	}
	if why := unkeyedLOB(t); why != nil {
		return &source.Change{Table: t, Problem: why}, nil //nolint:nilerr // it stops one table
	}
	d, err := s.describe(ctx, r)
	if err != nil {
		return nil, err
	}
	altered := drift.Altered(t, loosened(t, d.table), drift.ByName)
	if altered == nil && reordered(t, d.table) {
		return new(doubt(t, errReordered)), nil
	}
	gap, err := s.gap(ctx, r)
	switch lacking := d.lacks(d.table); {
	case err != nil:
		return nil, err
	case gap != nil && altered != nil: // as when the DBA has deactivated it for the change
		return new(doubt(t, errors.New("its registration has been interrupted by a change of structure"))), nil
	case gap != nil:
		return &source.Change{Table: t, Problem: gap}, nil //nolint:nilerr // it stops one table
	case lacking != nil && d.lacks(t) == nil && time.Since(d.at) < s.patience:
		s.warn("%s goes on in its old shape for now: %v", t.Name, lacking)
		return nil, nil
	case lacking != nil:
		return new(doubt(t, lacking)), nil
	case altered == nil && s.at.Altered.moved(r) && drift.Altered(t, d.table, drift.ByName) == nil:
		return new(doubt(t, errAlteredUnseen)), nil
	case altered == nil:
		return nil, nil
	}
	if why := unfit(altered); why != nil {
		return new(doubt(t, why)), nil
	}
	for i, c := range altered.After.Columns {
		if t.Index(c.ID) < 0 {
			altered.After.Columns[i].Initial, err = s.db.initial(ctx, t, d, c, s.at.After)
			if err != nil {
				return nil, err
			}
		}
	}
	return &source.Change{Drift: altered}, nil
}

// unkeyedLOB says that a table's LOBs cannot be read, or nothing.
func unkeyedLOB(t *schema.Table) error {
	if i := slices.IndexFunc(t.Columns, func(c schema.Column) bool { return isLOB(c.Type) }); i >= 0 && len(t.Key) == 0 {
		return errors.New("column " + t.Columns[i].Name + " is a LOB, which Capture does not copy, " +
			"and there is no key to read it by; add a primary key, or give KEYCOLS")
	}
	return nil
}

// loosened returns a table that was found, with NULL still allowed where it was.
func loosened(before, found *schema.Table) *schema.Table {
	t := found.Clone()
	for i, c := range t.Columns {
		if j := before.IndexOfName(c.Name); j >= 0 && !slices.Contains(t.Key, c.ID) {
			t.Columns[i].NotNull = c.NotNull && before.Columns[j].NotNull
		}
	}
	return t
}

var errReordered = errors.New("a column has been dropped and added again")

// reordered reports whether an old column follows one that it did not. Db2 adds columns at the end.
func reordered(before, after *schema.Table) bool {
	last := -1
	for _, c := range after.Columns {
		i := before.IndexOfName(c.Name)
		if i < 0 {
			i = len(before.Columns)
		}
		if i < last {
			return true
		}
		last = i
	}
	return false
}

// unfit says why the rows from before a change cannot be published after it, or nothing.
func unfit(c *drift.Change) error {
	switch {
	case c.Resync != "":
		return errors.New(c.Resync)
	case reordered(c.Before, c.After):
		return errReordered
	case !slices.Equal(c.Before.NaturalKey(), c.After.Key):
		return errors.New("its key has changed")
	}
	for _, column := range schema.Compare(c.Before, c.After).Changed {
		if !widens(column.Before.Type, column.After.Type) {
			return errors.New("the new type of " + column.After.Name + " may have changed its values")
		}
	}
	return nil
}

// settle returns what is published after a poll's rows, and the captured tables from then on.
func (s *stream) settle(ctx context.Context, p progress, registered map[schema.Name]*registration) ([]source.Change, []schema.Name, error) {
	changes, names, err := s.arrivals(ctx, p.bound, registered)
	if err != nil {
		return nil, nil, err
	}
	gone := map[schema.Name]bool{}
	for _, name := range s.at.Tables {
		t, r, d := s.tables.Named(name), registered[name], s.described[name]
		switch {
		case t == nil:
		case s.tables.Stopped(t):
			gone[name], err = s.dropped(ctx, name, r)
			if err != nil {
				return nil, nil, err
			} else if gone[name] {
				changes = append(changes, source.Change{Drift: drift.Dropped(t)})
			}
		case d.holds(r) && p.read > r.source.altered && drift.Altered(t, loosened(t, d.table), drift.ByName) == nil:
			if tightened := drift.Altered(t, d.table, drift.ByName); tightened != nil {
				changes = append(changes, source.Change{Drift: tightened})
			}
		}
	}
	return changes, slices.DeleteFunc(names, func(n schema.Name) bool { return gone[n] }), nil
}

// dropped reports whether a table has been missing for longer than it takes to create it again.
func (s *stream) dropped(ctx context.Context, name schema.Name, r *registration) (bool, error) {
	exists, err := r != nil && r.source.created != "", error(nil)
	if r == nil {
		exists, err = s.db.first(ctx, "SELECT 1 FROM SYSCAT.TABLES"+
			" WHERE TABSCHEMA = CAST(? AS VARCHAR(128)) AND TABNAME = CAST(? AS VARCHAR(128))",
			[]any{name.Owner, name.Table}, new(int))
	}
	s.missing[name] = cmp.Or(s.missing[name], time.Now())
	if err == nil && !exists && time.Since(s.missing[name]) < s.patience {
		return false, nil
	}
	delete(s.missing, name)
	return err == nil && !exists, err
}

// arrivals introduces the tables that Capture records from a place on, and that are
// not captured yet. It returns their names after those of the captured ones.
func (s *stream) arrivals(
	ctx context.Context, from sequence, registered map[schema.Name]*registration,
) (changes []source.Change, names []schema.Name, _ error) {
	names, known := slices.Clone(s.at.Tables), map[schema.Name]bool{}
	for _, name := range names {
		known[name] = true
	}
	for _, name := range sorted(registered) {
		r := registered[name]
		if known[name] || r.oldest.scn() > from.scn() {
			continue
		}
		var d *description
		problem := r.idle()
		if problem == nil {
			var err error
			d, err = s.describe(ctx, r)
			if err != nil {
				return nil, nil, err
			}
			problem = d.lacks(d.table)
		}
		switch {
		case problem != nil:
			s.warn("%s is not captured: %v", name, problem)
			continue
		case s.polled && s.tables.Named(name) == nil:
			changes = append(changes, source.Change{Drift: drift.Appeared(d.table)})
		default: // the settings say whether it gets a snapshot
			changes = append(changes, source.Change{Found: &source.Found{Table: d.table, Filled: true}})
		}
		names = append(names, name)
	}
	if slices.ContainsFunc(changes, func(c source.Change) bool { return c.Found != nil }) { // then all must be
		for _, t := range s.streaming() {
			same := t.Clone()
			same.Key = same.NaturalKey()
			changes = append(changes, source.Change{Found: &source.Found{Table: same, Filled: true}})
		}
	}
	return changes, names, nil
}

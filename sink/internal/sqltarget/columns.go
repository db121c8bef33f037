package sqltarget

import (
	"slices"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink"
)

// columns works out the steps for the columns and key of a table that exists.
func (p planner) columns(s *Steps, before *schema.Table) error {
	s.Before = before
	diff := schema.Compare(before, s.Wanted)
	for _, c := range diff.Dropped {
		s.drop(c, before)
	}
	if err := s.renames(diff); err != nil {
		return err
	}
	for _, c := range s.Wanted.Columns {
		var err error
		if i := before.Index(c.ID); i < 0 {
			err = p.add(s, c)
		} else {
			err = p.change(s, before.Columns[i], c)
		}
		if err != nil {
			return err
		}
	}
	key := keyNames(s.Wanted)
	s.Rekey = !slices.Equal(slices.Sorted(slices.Values(key)), slices.Sorted(slices.Values(s.Result.Key)))
	if s.Rekey {
		s.Result.Key = key
	}
	if !s.Truncate && len(s.Fills)+len(s.Pads)+len(s.Retypes) == 0 { // no row is written
		return nil
	}
	present := *before
	present.Name = s.From
	return p.guard(&present, s.Truncate)
}

func (p planner) add(s *Steps, c schema.Column) error {
	if c.Initial.State == schema.Unknown {
		if filled, err := p.hasRow(s, "1 = 1"); err != nil {
			return err
		} else if filled {
			return sink.Refuse("the source gave its rows values of %s that it did not log; "+
				"take a snapshot, or add and fill the column by hand", Quote(c.Name))
		}
	}
	if s.Result.Column(c.Name) == nil {
		s.Adds = append(s.Adds, c)
		s.Result.Columns = append(s.Result.Columns, RealColumn{c.Name, p.Type(c.Type), c.NotNull})
		return nil
	}
	if c.Initial.State == schema.Known {
		s.Fills = append(s.Fills, c)
	}
	return p.change(s, c, c)
}

func (p planner) change(s *Steps, was, c schema.Column) error {
	real := s.Result.Column(c.Name)
	if real == nil && s.Truncate {
		return p.add(s, c)
	} else if real == nil {
		return sink.Refuse("table %s has no column %s; restore it with its values", p.Table(s.From), Quote(c.Name))
	}
	if err := p.nullability(s, real, was, c); err != nil {
		return err
	}

	wanted := p.Type(c.Type)
	holds := real.Type == wanted || p.Holds(real.Type, c.Type)
	if was.Type == c.Type && (holds || !s.Truncate) {
		if !holds {
			return sink.Refuse("column %s is %s, which cannot hold every %s; make it %s", Quote(c.Name), real.Type, c.Type, wanted)
		}
		return nil
	}

	conversion := was.Type.ConversionTo(c.Type)
	switch conversion {
	case schema.Padded:
		s.Pads = append(s.Pads, c)
	case schema.Undefined:
		if filled, err := p.hasRow(s, Quote(s.oldName(c.Name))+" IS NOT NULL"); err != nil {
			return err
		} else if filled {
			return sink.Refuse("what became of the values of %s when it went from %s to %s cannot be worked out, "+
				"so take a snapshot, or convert the column by hand", Quote(c.Name), was.Type, c.Type)
		}
	}
	if real.Type != wanted && (!holds || real.Type == p.Type(was.Type)) {
		s.Retypes = append(s.Retypes, Retype{c, real.Type, conversion == schema.Undefined || was.Type == c.Type})
		real.Type = wanted
	}
	return nil
}

// nullability follows a change of NOT NULL. A column that is nullable by someone's choice stays so.
func (p planner) nullability(s *Steps, real *RealColumn, was, c schema.Column) error {
	loosens := real.NotNull && !c.NotNull
	tightens := !real.NotNull && c.NotNull && !was.NotNull
	if !loosens && !tightens {
		return nil
	}
	if tightens && !s.Truncate { // SQLite would make up a key for a row with NULL
		found, err := p.catalog.HasOddRow(s.From, Quote(s.oldName(c.Name))+" IS NULL")
		if err != nil {
			return err
		}
		if found {
			return sink.Refuse("column %s is to be NOT NULL, but has NULLs in the target; fill them by hand", Quote(c.Name))
		}
	}
	s.Nullability = append(s.Nullability, c)
	real.NotNull = c.NotNull
	return nil
}

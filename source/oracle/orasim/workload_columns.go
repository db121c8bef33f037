package orasim

import (
	"cmp"
	"slices"
)

const maxColumns = 40

func (w *Load) add(s *subject, d *definition, c Column) error {
	if len(d.columns) >= maxColumns {
		return errUnsuited
	}
	return errOf(s.AddColumn(s.String(), c))
}

func (w *Load) addColumn(s *subject, d *definition) error {
	types := when(len(d.keys) > 0 && w.dice.oneIn(6), lobTypes, scalarTypes)
	return w.add(s, d, Column{Name: w.freshColumn(), Type: pick(w.dice, types...)})
}

// addDefaulted avoids a table with an unused LOB, where it is not known
// whether Oracle adds a guard column.
func (w *Load) addDefaulted(s *subject, d *definition) error {
	if len(d.keys) == 0 || slices.ContainsFunc(d.columns, func(c column) bool { return c.unused && c.Type.isLOB() }) {
		return errUnsuited
	}
	return w.add(s, d, w.defaulted())
}

func (w *Load) addMandatory(s *subject, d *definition) error {
	c := w.defaulted()
	c.NotNull = true
	return w.add(s, d, c)
}

func (w *Load) defaulted() Column {
	return pick(w.dice,
		Column{Name: w.freshColumn(), Type: Number(9, 0), Default: pick(w.dice, "0", "42", "-7")},
		Column{Name: w.freshColumn(), Type: Number(8, 2), Default: pick(w.dice, "0.5", "-19.99")},
		Column{Name: w.freshColumn(), Type: Varchar2(30), Default: pick(w.dice, "none", "it's (a), b", "-- né /*")},
		Column{Name: w.freshColumn(), Type: Char(5), Default: "N"},
		Column{Name: w.freshColumn(), Type: NVarchar2(10), Default: "нет"},
		Column{Name: w.freshColumn(), Type: Date, Default: pick(w.dice, "2020-01-31T00:00:00", "1999-12-31T23:59:58")},
		Column{Name: w.freshColumn(), Type: Timestamp(6), Default: "2021-06-01T12:30:00.25"},
		Column{Name: w.freshColumn(), Type: Raw(4), Default: "00ff"},
	)
}

// withColumn alters one of the columns that suit, if there is any.
func (w *Load) withColumn(columns []column, suits func(column) bool, alter func(Column) error) error {
	columns = slices.DeleteFunc(columns, func(c column) bool { return !suits(c) })
	if len(columns) == 0 {
		return errUnsuited
	}
	return alter(pick(w.dice, columns...).Column)
}

// withSpare picks a column without which there is still one to update.
func (w *Load) withSpare(d *definition, alter func(Column) error) error {
	ordinary := d.ordinary()
	if len(ordinary) < 2 {
		return errUnsuited
	}
	return w.withColumn(ordinary, anyColumn, alter)
}

func (w *Load) dropColumn(s *subject, d *definition) error {
	return w.withSpare(d, func(c Column) error { return errOf(s.DropColumn(s.String(), c.Name)) })
}

func (w *Load) setUnused(s *subject, d *definition) error {
	return w.withSpare(d, func(c Column) error { return errOf(s.SetUnused(s.String(), c.Name)) })
}

func (w *Load) dropUnused(s *subject, d *definition) error {
	if !slices.ContainsFunc(d.columns, func(c column) bool { return c.unused }) {
		return errUnsuited
	}
	return errOf(s.DropUnused(s.String()))
}

// replaceColumn brings a name back with another type.
func (w *Load) replaceColumn(s *subject, d *definition) error {
	return w.withSpare(d, func(c Column) error {
		remove := pick(w.dice, s.DropColumn, s.SetUnused)
		return cmp.Or(
			errOf(remove(s.String(), c.Name)),
			errOf(s.AddColumn(s.String(), Column{Name: c.Name, Type: w.otherFamily(c.Type)})))
	})
}

func (w *Load) otherFamily(t Type) Type {
	for {
		if other := pick(w.dice, scalarTypes...); other.family != t.family {
			return other
		}
	}
}

func (w *Load) renameColumn(s *subject, d *definition) error {
	return w.withColumn(d.visible(), anyColumn, func(c Column) error {
		return errOf(s.RenameColumn(s.String(), c.Name, w.freshColumn()))
	})
}

func (s *subject) retype(c Column, to Type) error {
	c.Type = to
	return errOf(s.ModifyColumn(s.String(), c))
}

func (w *Load) widen(s *subject, d *definition) error {
	suits := func(c column) bool {
		return c.id != d.partitionBy && wider(c.Type) != nil && (!d.isKey(c) || d.imagesAreWhole())
	}
	return w.withColumn(d.visible(), suits, func(c Column) error { return s.retype(c, pick(w.dice, wider(c.Type)...)) })
}

// wider returns types that hold every value of t.
func wider(t Type) []Type {
	grown := func(size, scale int) Type {
		return Type{family: t.family, size: t.size + size, scale: t.scale + scale, inChars: t.inChars}
	}
	var types []Type
	switch {
	case t.family == number:
		types = []Type{grown(3, 0), grown(12, 0), grown(2, 2), AnyNumber}
	case t.family == integer || t.family == float:
		types = []Type{AnyNumber}
	case t.isString() || t.family == raw:
		types = []Type{grown(5, 0)}
	case t.family == date:
		types = []Type{Timestamp(0), Timestamp(6), Timestamp(9)}
	case t.isTime():
		types = []Type{grown(0, 3)}
	case t.isInterval():
		types = []Type{grown(1, 0)}
	}
	types = slices.DeleteFunc(types, func(to Type) bool {
		return to.validate() != nil || to.isInterval() && to.size > 5 || to.isExtended() != t.isExtended()
	})
	return when(len(types) == 0, nil, types)
}

// pad makes a retype that changes the stored values.
func (w *Load) pad(s *subject, d *definition) error {
	suits := func(c column) bool { return c.Type.isString() && c.Type.family != nvarchar2 && c.Type.size <= 100 }
	return w.withColumn(d.ordinary(), suits, func(c Column) error {
		to := c.Type
		to.family = when(to.family == varchar2, char, to.family)
		to.size += 2
		return s.retype(c, to)
	})
}

// changeFamily empties a column first, so that older redo has the old type.
func (w *Load) changeFamily(s *subject, d *definition) error {
	suits := func(c column) bool { return !c.NotNull && c.defaultText == "" && notLOB(c) }
	return w.withColumn(d.ordinary(), suits, func(c Column) error {
		tx := s.Begin()
		return cmp.Or(errOf(tx.Update(s.String(), Values{c.Name: ""}, nil)), tx.Commit(), s.retype(c, w.otherFamily(c.Type)))
	})
}

// changeConstraints gives a column a new default, or turns NOT NULL on or off.
func (w *Load) changeConstraints(s *subject, d *definition) error {
	suits := func(c column) bool { return c.backfill == "" && notLOB(c) }
	return w.withColumn(d.ordinary(), suits, func(c Column) error {
		if canBeKey(c.Type) && w.dice.oneIn(2) {
			c.Default = w.keyValue(c.Type)
		} else {
			c.NotNull = !c.NotNull
		}
		_, err := s.ModifyColumn(s.String(), c)
		return when(oraCode(err) == 2296, errUnsuited, err)
	})
}

package orasim

import (
	"cmp"
	"maps"
	"slices"
)

// ModifyColumn makes the column of that name into the wanted one, which must
// repeat whatever is to stay. The statement names only what differs. A longer
// or new CHAR pads the existing values, with no redo.
func (c *Container) ModifyColumn(name string, wanted Column) (string, error) {
	return c.alterColumns(name, func(d *ddl) (string, error) {
		col, err := d.column(wanted.Name)
		if err != nil {
			return "", err
		}
		if err := cmp.Or(wanted.Type.validate(), d.checkNulls(*col, wanted)); err != nil {
			return "", err
		}
		if _, err := wanted.Type.admit(wanted.Default); err != nil {
			return "", err
		}
		clause := c.typist.modification(col.Column, wanted)
		if wanted.Type != col.Type {
			if err := d.retype(col, wanted.Type); err != nil {
				return "", err
			}
		}
		if wanted.Default != col.Default {
			col.defaultText = wanted.Type.constant(wanted.Default)
		}
		if wanted.NotNull && !col.NotNull {
			col.systemName = c.catalog.systemName()
		}
		col.Column = wanted
		col.NotNullName = when(wanted.NotNull, wanted.NotNullName, "")
		return c.typist.alter(d.definition, c.typist.either("MODIFY (%s)", "MODIFY %s"), clause), nil
	})
}

func (ty typist) modification(old, wanted Column) string {
	text := ty.name(wanted.Name)
	if wanted.Type != old.Type || wanted == old {
		text += " " + ty.typeName(wanted.Type)
	}
	if wanted.Default != old.Default {
		text += ty.sprintf(" DEFAULT %s", wanted.Type.constant(wanted.Default))
	}
	switch {
	case wanted.NotNull == old.NotNull:
	case wanted.NotNull:
		text += ty.notNull(wanted)
	default:
		text += ty.sprintf(" NULL")
	}
	return text
}

func (d *ddl) checkNulls(col column, wanted Column) error {
	if wanted.NotNull && slices.ContainsFunc(d.table.committed(), func(v cells) bool { return col.in(v) == "" }) {
		return refuse(2296, "cannot enable (%s.) - null values found", d.owner)
	}
	wasNotNull := col.NotNull
	col.NotNull = false
	if wasNotNull && !wanted.NotNull && !d.nullable(col) {
		return refuse(1451, "column to be modified to NULL cannot be modified to NULL")
	}
	return nil
}

// retype converts the column's values, or refuses and leaves them.
func (d *ddl) retype(col *column, to Type) error {
	switch {
	case col.id == d.partitionBy:
		return refuse(14060, "data type or length of a table partitioning column may not be changed")
	case col.Type.isLOB():
		return refuse(22859, "invalid modification of columns")
	case to.isLOB():
		return refuse(22858, "invalid alteration of datatype")
	}
	converted := map[*row]string{}
	for _, r := range d.table.rows {
		if r.committed() == nil || col.in(r.committed()) == "" {
			continue
		}
		if err := col.Type.checkConversion(to); err != nil {
			return err
		}
		value, err := to.admit(col.in(r.committed()))
		if err != nil {
			return refuse(1441, "cannot decrease column length because some value is too big")
		}
		converted[r] = value
	}
	for r, value := range converted {
		if r.committed().has(*col) {
			r.versions[0] = maps.Clone(r.committed())
			r.versions[0][col.id] = value
		} else {
			col.backfill = value
		}
	}
	return nil
}

// checkConversion refuses what Oracle allows only on a column of NULLs.
func (t Type) checkConversion(to Type) error {
	switch {
	case t.isDecimal() && to.isDecimal():
		if !t.widensTo(to) {
			return refuse(1440, "column to be modified must be empty to decrease precision or scale")
		}
	case t.isString() && to.isString() && t.isNational() == to.isNational():
	case t.family == raw && to.family == raw:
	case t.family == date && to.family == timestamp:
	case t.family != to.family:
		return refuse(1439, "column to be modified must be empty to change datatype")
	case to.size < t.size || to.scale < t.scale:
		return refuse(30082, "datetime/interval column to be modified must be empty to decrease precision")
	}
	return nil
}

func (t Type) widensTo(to Type) bool {
	switch {
	case to.family == anyNumber:
		return true
	case t.family == anyNumber || (t.family == float) != (to.family == float):
		return false
	}
	return to.scale >= t.scale && to.size-to.scale >= t.size-t.scale
}

package ddl

import (
	"cmp"
	"slices"
	"strings"

	"github.com/redoline/redoline/schema"
)

// This file follows the constraints other than keys: NOT NULL and foreign keys.
// Where a statement may or may not name one, a column becomes nullable, as a target
// that is too strict would refuse rows, and a foreign key becomes Doubtful.

// A foreignKeyDef is a new foreign key.
type foreignKeyDef struct {
	schema.ForeignKey
	columns []string
}

func (def foreignKeyDef) add(t *schema.Table) {
	key := def.ForeignKey
	for _, name := range def.columns {
		id := 0
		if i := t.IndexOfName(name); i >= 0 {
			id = t.Columns[i].ID
		}
		key.Columns = append(key.Columns, id)
	}
	t.Storage.Details.ForeignKeys = append(t.Storage.Details.ForeignKeys, key)
}

// partitionByReference marks the foreign key that a table takes its partitions from.
func partitionByReference(t *schema.Table, constraint string) {
	details := &t.Storage.Details
	details.ByReference = true
	for i, key := range details.ForeignKeys {
		details.ForeignKeys[i].Partitions = key.Name == constraint
	}
}

// noteNotNull records what the definition of the column with that id says of NULL.
func (def columnDef) noteNotNull(t *schema.Table, id int) {
	details := &t.Storage.Details
	constraint := schema.NotNull{ConstraintName: schema.ConstraintName{Name: def.notNullName}, Column: id}
	switch {
	case def.notNull == no:
		forgetNotNull(t, id)
	case def.notNull == yes && !slices.Contains(details.NotNulls, constraint):
		details.NotNulls = append(details.NotNulls, constraint)
	}
}

func hasNotNull(t *schema.Table, id int) bool {
	return slices.ContainsFunc(t.Storage.Details.NotNulls, func(c schema.NotNull) bool { return c.Column == id })
}

func forgetNotNull(t *schema.Table, id int) {
	details := &t.Storage.Details
	details.NotNulls = slices.DeleteFunc(details.NotNulls, func(c schema.NotNull) bool { return c.Column == id })
}

// forgetColumn removes from the details a column that is dropped, and the constraints on it.
func forgetColumn(t *schema.Table, id int) {
	details := &t.Storage.Details
	forgetNotNull(t, id)
	usesColumn := func(key schema.ForeignKey) bool { return slices.Contains(key.Columns, id) }
	details.ForeignKeys = slices.DeleteFunc(details.ForeignKeys, usesColumn)
	details.Unitless = slices.DeleteFunc(details.Unitless, func(other int) bool { return other == id })
}

// doubtVirtualKeys follows the drop of a virtual column. A foreign key does not record which virtual column it is on.
func doubtVirtualKeys(t *schema.Table) {
	for i, key := range t.Storage.Details.ForeignKeys {
		if slices.Contains(key.Columns, 0) {
			t.Storage.Details.ForeignKeys[i].Doubtful = true
		}
	}
}

// knowsConstraint reports whether any of the table's constraints is known by that name.
func knowsConstraint(t *schema.Table, name string) bool {
	details := t.Storage.Details
	return namedIndex(t, name) >= 0 ||
		slices.ContainsFunc(details.ForeignKeys, func(key schema.ForeignKey) bool { return key.Name == name }) ||
		slices.ContainsFunc(details.NotNulls, func(c schema.NotNull) bool { return c.Name == name })
}

// mayBeCalled reports whether a constraint could be the one that a statement calls by a name that we do not know.
func mayBeCalled(ours schema.ConstraintName, name string) bool {
	switch {
	case strings.HasPrefix(name, "BIN$"):
		return ours.Name == "" || ours.Assumed
	case !systemName.MatchString(name):
		return false
	case ours.Assumed: // Oracle's numbers rise, so a predecessor has a lower one
		return cmp.Or(cmp.Compare(len(name), len(ours.Name)), cmp.Compare(name, ours.Name)) < 0
	}
	return ours.Name == ""
}

// suspectedNotNulls returns the columns whose NOT NULL may have a name that we do not know.
func suspectedNotNulls(t *schema.Table, name string) (ids []int) {
	if knowsConstraint(t, name) {
		return nil
	}
	for _, c := range t.Storage.Details.NotNulls {
		if mayBeCalled(c.ConstraintName, name) {
			ids = append(ids, c.Column)
		}
	}
	for _, c := range t.Columns {
		if !t.Storage.Details.Complete && c.NotNull && !hasNotNull(t, c.ID) {
			ids = append(ids, c.ID)
		}
	}
	return ids
}

// GuessesNullability reports whether Apply makes a column of the table nullable only
// because the statement may be on its NOT NULL. The source's catalog knows better.
func (s Statement) GuessesNullability(before *schema.Table) bool {
	primary := primaryIndex(before)
	outsideKey := func(id int) bool {
		return primary < 0 || !slices.Contains(before.Storage.Constraints[primary].Columns, id)
	}
	return slices.ContainsFunc(s.loosened, func(name string) bool {
		return slices.ContainsFunc(suspectedNotNulls(before, name), outsideKey)
	})
}

// LoosensGenerated reports whether the statement drops or disables a constraint by
// a name that Oracle chose, which differs in any other database.
func (s Statement) LoosensGenerated() bool {
	isGenerated := func(name string) bool { return systemName.MatchString(name) || strings.HasPrefix(name, "BIN$") }
	return slices.ContainsFunc(s.loosened, isGenerated)
}

// loosenNotNull follows a statement after which the named constraint may not hold for every row.
func (p *parser) loosenNotNull(name string) {
	p.out.loosened = append(p.out.loosened, name)
	p.do(func(t *schema.Table) error {
		ids := suspectedNotNulls(t, name)
		for _, c := range t.Storage.Details.NotNulls {
			if c.Name == name {
				ids = append(ids, c.Column)
			}
		}
		for _, id := range ids {
			if i := t.Index(id); i >= 0 {
				t.Columns[i].NotNull = false
			}
		}
		return nil
	})
}

// doubtForeignKeys marks as Doubtful each foreign key that an unknown constraint name may refer to.
func doubtForeignKeys(t *schema.Table, name string) {
	if knowsConstraint(t, name) {
		return
	}
	for i, key := range t.Storage.Details.ForeignKeys {
		if !key.Partitions && mayBeCalled(key.ConstraintName, name) {
			t.Storage.Details.ForeignKeys[i].Doubtful = true
		}
	}
}

// dropConstraint follows DROP CONSTRAINT, DROP PRIMARY KEY or DROP UNIQUE.
func (p *parser) dropConstraint(key keyRef) {
	if key.name == "" {
		p.do(key.drop)
		return
	}
	p.loosenNotNull(key.name)
	p.do(func(t *schema.Table) error {
		doubtForeignKeys(t, key.name)
		if err := key.drop(t); err != nil {
			return err
		}
		details := &t.Storage.Details
		details.ForeignKeys = slices.DeleteFunc(details.ForeignKeys, func(c schema.ForeignKey) bool { return c.Name == key.name })
		details.NotNulls = slices.DeleteFunc(details.NotNulls, func(c schema.NotNull) bool { return c.Name == key.name })
		return nil
	})
}

// switchForeignKey follows ENABLE or DISABLE CONSTRAINT.
func switchForeignKey(name string, enabled bool) action {
	return func(t *schema.Table) error {
		doubtForeignKeys(t, name)
		for i := range t.Storage.Details.ForeignKeys {
			if key := &t.Storage.Details.ForeignKeys[i]; key.Name == name {
				key.Disabled, key.Doubtful = !enabled, false
			}
		}
		return nil
	}
}

// renameConstraint follows RENAME CONSTRAINT for a constraint that is not a key.
func renameConstraint(t *schema.Table, from, to string) {
	details := &t.Storage.Details
	if suspects := suspectedNotNulls(t, from); suspects != nil { // from now on, any name may be theirs
		details.Complete = false
		for _, id := range suspects {
			forgetNotNull(t, id)
		}
	}
	doubtForeignKeys(t, from)
	for i, key := range details.ForeignKeys {
		if key.Name == from {
			details.ForeignKeys[i].ConstraintName = schema.ConstraintName{Name: to}
		}
	}
	for i, c := range details.NotNulls {
		if c.Name == from {
			details.NotNulls[i].ConstraintName = schema.ConstraintName{Name: to}
		}
	}
}

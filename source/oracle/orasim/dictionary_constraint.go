package orasim

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/redoline/redoline/source/oracle/orasim/query"
)

// notNullName names the check constraint behind a NOT NULL.
func (c column) notNullName() string {
	return cmp.Or(c.NotNullName, c.systemName, fmt.Sprintf("SYS_C%06d", c.id))
}

func (c *catalog) systemName() string { return fmt.Sprintf("SYS_C%06d", c.nextSerial()) }

// references returns the foreign keys whose parent keys are still there.
func (d *definition) references() []foreignKey {
	return slices.DeleteFunc(slices.Clone(d.foreignKeys), func(fk foreignKey) bool {
		return fk.parent.def.state != live || fk.parentKey(fk.parent.def) < 0
	})
}

const constraintColumns = `OWNER TABLE_NAME CONSTRAINT_NAME CONSTRAINT_TYPE STATUS VALIDATED DEFERRABLE
	SEARCH_CONDITION_VC R_OWNER R_CONSTRAINT_NAME DELETE_RULE`

func constraintRows(t *table) (rows []query.Tuple) {
	const immediate = "NOT DEFERRABLE"
	d := t.def
	for _, c := range d.columns {
		if c.NotNull {
			condition := quoteName(c.Name) + " IS NOT NULL"
			rows = append(rows, query.Tuple{
				d.owner, d.name, c.notNullName(), "C", "ENABLED", "VALIDATED", immediate,
				condition, nil, nil, nil,
			})
		}
	}
	for _, k := range d.keys {
		rows = append(rows, query.Tuple{
			d.owner, d.name, k.name, when(k.primary, "P", "U"), "ENABLED", "VALIDATED", when(k.deferrable, "DEFERRABLE", immediate),
			nil, nil, nil, nil,
		})
	}
	for _, fk := range d.references() {
		parent := fk.parent.def
		rows = append(rows, query.Tuple{
			d.owner, d.name, fk.name, "R",
			when(fk.disabled, "DISABLED", "ENABLED"), when(fk.disabled, "NOT VALIDATED", "VALIDATED"), immediate,
			nil, parent.owner, parent.keys[fk.parentKey(parent)].name, when(fk.cascades, "CASCADE", "NO ACTION"),
		})
	}
	return rows
}

func constraintColumnRows(t *table) (rows []query.Tuple) {
	d := t.def
	add := func(constraint string, columns []int) {
		for i, name := range d.names(columns) {
			rows = append(rows, query.Tuple{d.owner, d.name, constraint, name, i + 1})
		}
	}
	for _, c := range d.columns {
		if c.NotNull {
			rows = append(rows, query.Tuple{d.owner, d.name, c.notNullName(), c.Name, nil})
		}
	}
	for _, k := range d.keys {
		add(k.name, k.columns)
	}
	for _, fk := range d.references() {
		add(fk.name, fk.columns)
	}
	return rows
}

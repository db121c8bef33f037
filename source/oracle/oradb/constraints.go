package oradb

import (
	"slices"

	"github.com/redoline/redoline/internal/oracle"
	"github.com/redoline/redoline/schema"
)

// readConstraints adds the keys, foreign keys and NOT NULL constraints to tables that have their columns.
func (r *reading) readConstraints() {
	columns := map[string][]int{}
	r.each(`TABLE_NAME, CONSTRAINT_NAME, COLUMN_NAME`, `DBA_CONS_COLUMNS`, `ORDER BY POSITION`, func(t *entry, row oracle.Row) {
		id := 0 // a virtual column
		if i := t.IndexOfName(row[2]); i >= 0 {
			id = t.Columns[i].ID
		}
		columns[row[1]] = append(columns[row[1]], id)
	})

	keyHolders := map[schema.Name]schema.Name{} // by the key's owner and name
	r.each(`TABLE_NAME, CONSTRAINT_NAME, CONSTRAINT_TYPE, STATUS, VALIDATED, DEFERRABLE`, `DBA_CONSTRAINTS`,
		`AND CONSTRAINT_TYPE IN ('P', 'U') ORDER BY CONSTRAINT_NAME`,
		func(t *entry, row oracle.Row) {
			keyHolders[schema.Name{Owner: t.Name.Owner, Table: row[1]}] = t.Name
			if ids := columns[row[1]]; len(ids) > 0 && !slices.Contains(ids, 0) {
				t.Storage.Constraints = append(t.Storage.Constraints, schema.Constraint{
					Name: row[1], Primary: row[2] == "P", Columns: ids, Disabled: row[3] != "ENABLED" || row[4] != "VALIDATED",
					Deferrable: row[5] == "DEFERRABLE",
				})
				t.Key = t.NaturalKey()
			}
		})

	r.each(`TABLE_NAME, CONSTRAINT_NAME`, `DBA_CONSTRAINTS`,
		`AND CONSTRAINT_TYPE = 'C' AND SEARCH_CONDITION_VC LIKE '"%" IS NOT NULL' ORDER BY CONSTRAINT_NAME`,
		func(t *entry, row oracle.Row) {
			if ids := columns[row[1]]; len(ids) == 1 && ids[0] != 0 {
				details := &t.Storage.Details
				notNull := schema.NotNull{ConstraintName: schema.ConstraintName{Name: row[1]}, Column: ids[0]}
				details.NotNulls = append(details.NotNulls, notNull)
			}
		})

	r.each(`TABLE_NAME, CONSTRAINT_NAME, R_OWNER, R_CONSTRAINT_NAME, DELETE_RULE, STATUS`, `DBA_CONSTRAINTS`,
		`AND CONSTRAINT_TYPE = 'R' ORDER BY CONSTRAINT_NAME`,
		func(t *entry, row oracle.Row) {
			parentKey := schema.Name{Owner: row[2], Table: row[3]}
			if _, known := keyHolders[parentKey]; !known {
				keyHolders[parentKey] = r.holderOf(parentKey)
			}
			details := &t.Storage.Details
			details.ForeignKeys = append(details.ForeignKeys, schema.ForeignKey{
				ConstraintName: schema.ConstraintName{Name: row[1]}, Columns: columns[row[1]], Parent: keyHolders[parentKey],
				Cascades: row[4] == "CASCADE", Disabled: row[5] != "ENABLED",
			})
		})

	r.each(`TABLE_NAME, REF_PTN_CONSTRAINT_NAME`, `DBA_PART_TABLES`, `AND PARTITIONING_TYPE = 'REFERENCE'`, func(t *entry, row oracle.Row) {
		details := &t.Storage.Details
		details.ByReference = true
		for i, key := range details.ForeignKeys {
			details.ForeignKeys[i].Partitions = key.Name == row[1]
		}
	})
}

// holderOf returns the table that has a constraint, or the zero Name if that has just gone.
func (r *reading) holderOf(constraint schema.Name) schema.Name {
	rows := r.all(`SELECT TABLE_NAME FROM DBA_CONSTRAINTS WHERE OWNER = :1 AND CONSTRAINT_NAME = :2`, constraint.Owner, constraint.Table)
	if len(rows) == 0 {
		return schema.Name{}
	}
	return schema.Name{Owner: constraint.Owner, Table: rows[0][0]}
}

package orasim

import (
	"cmp"

	"github.com/redoline/redoline/source/oracle/orasim/query"
)

var partitionViews = map[string]view{
	"ALL_PART_TABLES": {
		"OWNER TABLE_NAME PARTITIONING_TYPE PARTITIONING_KEY_COUNT REF_PTN_CONSTRAINT_NAME", perPartitioned(partitionedTableRows),
	},
	"ALL_PART_KEY_COLUMNS":  {"OWNER NAME OBJECT_TYPE COLUMN_NAME COLUMN_POSITION", perPartitioned(partitionKeyRows)},
	"ALL_TAB_SUBPARTITIONS": {"TABLE_OWNER TABLE_NAME TABLESPACE_NAME LOGGING", fixed()},
	"ALL_TAB_PARTITIONS": {
		"TABLE_OWNER TABLE_NAME PARTITION_NAME PARTITION_POSITION INTERVAL HIGH_VALUE TABLESPACE_NAME LOGGING",
		perPartitioned(partitionRows),
	},
}

func partitionedTableRows(d *definition) []query.Tuple {
	if fk := d.partitioningKey(); fk != nil {
		return []query.Tuple{{d.owner, d.name, "REFERENCE", len(fk.columns), fk.name}}
	}
	return []query.Tuple{{d.owner, d.name, "RANGE", 1, nil}}
}

func partitionKeyRows(d *definition) []query.Tuple {
	return []query.Tuple{{d.owner, d.name, "TABLE", d.columnByID(d.partitionBy).Name, 1}}
}

func partitionRows(d *definition) (rows []query.Tuple) {
	for i, s := range d.segments {
		rows = append(rows, query.Tuple{d.owner, d.name, s.Name, i + 1, "NO", cmp.Or(s.Below, "MAXVALUE"), d.tablespace, "YES"})
	}
	return rows
}

func perPartitioned(describe func(*definition) []query.Tuple) func(*session) []query.Tuple {
	return perTable(func(t *table) []query.Tuple {
		if t.def.partitionBy == 0 {
			return nil
		}
		return describe(t.def)
	})
}

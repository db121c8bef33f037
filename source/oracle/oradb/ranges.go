package oradb

import (
	"github.com/redoline/redoline/internal/oracle"
	"github.com/redoline/redoline/internal/oracle/ddl"
	"github.com/redoline/redoline/schema"
)

// readRanges adds the bounds of a table's partitions, if they are ranges of one column.
// Partitions that Oracle adds by interval are left out: the log tells nothing of their neighbours.
func readRanges(s *oracle.Session, t *schema.Table) error {
	ranged, err := s.All(`SELECT 1 FROM DBA_PART_TABLES WHERE OWNER = :1 AND TABLE_NAME = :2 `+
		`AND PARTITIONING_TYPE = 'RANGE' AND PARTITIONING_KEY_COUNT = 1`, t.Name.Owner, t.Name.Table)
	if err != nil || len(ranged) == 0 {
		return err
	}
	columns, err := s.All(`SELECT COLUMN_NAME FROM DBA_PART_KEY_COLUMNS WHERE OWNER = :1 AND NAME = :2 AND OBJECT_TYPE = 'TABLE'`,
		t.Name.Owner, t.Name.Table)
	if err != nil || len(columns) != 1 {
		return err
	}
	var names, bounds []string
	err = s.Query(`SELECT PARTITION_NAME, INTERVAL, HIGH_VALUE FROM DBA_TAB_PARTITIONS `+
		`WHERE TABLE_OWNER = :1 AND TABLE_NAME = :2 ORDER BY PARTITION_POSITION`,
		[]any{t.Name.Owner, t.Name.Table}, func(r oracle.Row) error {
			if r[1] != "YES" {
				names, bounds = append(names, r[0]), append(bounds, r[2])
			}
			return nil
		})
	t.Storage.Ranges = ddl.Ranges(t, columns[0][0], names, bounds)
	return err
}

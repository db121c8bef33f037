package ddl

import (
	"fmt"
	"strings"
	"testing"

	"github.com/redoline/redoline/schema"
)

func TestWhatPartitionDDLRemoves(t *testing.T) {
	const numbers = `CREATE TABLE t (n NUMBER, v DATE) PARTITION BY RANGE (n) (PARTITION a VALUES LESS THAN (10) TABLESPACE x,
		PARTITION b VALUES LESS THAN (20) (SUBPARTITION s), PARTITION c VALUES LESS THAN (MAXVALUE));`
	const dates = `CREATE TABLE t (n NUMBER, v DATE) PARTITION BY RANGE (v) INTERVAL (NUMTOYMINTERVAL(1, 'MONTH')) (
		PARTITION a VALUES LESS THAN (DATE '2025-01-01'),
		PARTITION b VALUES LESS THAN (TO_DATE(' 2026-01-01 00:00:00', 'SYYYY-MM-DD HH24:MI:SS', 'NLS_CALENDAR=GREGORIAN')));`
	const alter = " ALTER TABLE t "
	tests := []struct{ name, script, want string }{
		{"the first", numbers + alter + "DROP PARTITION a", "..10"},
		{"the last", numbers + alter + "TRUNCATE PARTITION c DROP STORAGE", "20.."},
		{"neighbours", numbers + alter + "DROP PARTITIONS b, a UPDATE INDEXES", "..20"},
		{"no neighbours", numbers + alter + "TRUNCATE PARTITIONS a, c", "unknown"},
		{"after a drop", numbers + alter + "DROP PARTITION b;" + alter + "TRUNCATE PARTITION c", "10.."},
		{"after a truncate", numbers + alter + "TRUNCATE PARTITION b;" + alter + "TRUNCATE PARTITION c", "20.."},
		{"after an add", numbers + alter + "DROP PARTITION c;" + alter + "ADD PARTITION d VALUES LESS THAN (25.5);" +
			alter + "DROP PARTITION d", "20..25.5"},
		{"after a split", numbers + alter + "SPLIT PARTITION b AT (15) INTO (PARTITION x, PARTITION y);" +
			alter + "DROP PARTITION y", "15..20"},
		{"after a merge", numbers + alter + "MERGE PARTITIONS a, b INTO PARTITION m;" + alter + "DROP PARTITION m", "..20"},
		{"after a rename", numbers + alter + "RENAME PARTITION b TO z;" + alter + "DROP PARTITION z", "10..20"},
		{"after a split that names nothing", numbers + alter + "SPLIT PARTITION b AT (15);" + alter + "DROP PARTITION c", "unknown"},
		{"after a drop by value", numbers + alter + "DROP PARTITION FOR (15);" + alter + "DROP PARTITION c", "unknown"},
		{"a subpartition", numbers + alter + "TRUNCATE SUBPARTITION b", "unknown"},
		{"an exchange", numbers + alter + "EXCHANGE PARTITION a WITH TABLE u", "unknown"},
		{"dates", dates + alter + "TRUNCATE PARTITION b", "2025-01-01T00:00:00..2026-01-01T00:00:00"},
		{"one that Oracle has added", dates + alter + "DROP PARTITION SYS_P41", "unknown"},
		{"after those became ranges", dates + alter + "SET INTERVAL ();" + alter + "DROP PARTITION a", "unknown"},
		{"lists", "CREATE TABLE t (n NUMBER) PARTITION BY LIST (n) (PARTITION a VALUES (1));" + alter + "DROP PARTITION a", "unknown"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			var table *schema.Table
			got := "unknown"
			for text := range strings.SplitSeq(tt.script, ";") {
				s, err := Parse(text, "S")
				got = "unknown"
				if table != nil && s.Removes(table) != nil {
					got = fmt.Sprintf("%s..%s", s.Removes(table).From, s.Removes(table).Below)
				}
				if err == nil {
					table, err = s.Apply(table)
				}
				if err != nil {
					t.Fatal(err)
				}
			}
			if got != tt.want {
				t.Errorf("it removes %s, want %s", got, tt.want)
			}
		})
	}
}

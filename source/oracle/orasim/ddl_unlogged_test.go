package orasim

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

// sales returns a database with the rows 1, 5 and 15 in two partitions of T, and the row 7 in U.
func sales(t *testing.T) *DB {
	db := New(Options{Now: func() time.Time { return time.Date(2026, 3, 29, 1, 30, 0, 123456789, time.UTC) }})
	for _, text := range []string{
		"CREATE TABLE t (id NUMBER(5) PRIMARY KEY) PARTITION BY RANGE (id) " +
			"(PARTITION a VALUES LESS THAN (10), PARTITION b VALUES LESS THAN (20))",
		"CREATE TABLE u (n NUMBER(5) NOT NULL)", "INSERT INTO u (n) VALUES (7)",
		"INSERT INTO t (id) VALUES (1)", "INSERT INTO t (id) VALUES (5)", "INSERT INTO t (id) VALUES (15)",
	} {
		check(t, db.Exec("APP", text))
	}
	return db
}

func spellTables(db *DB) string {
	var tables []string
	for _, t := range db.Tables() {
		var rows []string
		for _, row := range t.Rows {
			var values []string
			for _, v := range row {
				values = append(values, *v)
			}
			rows = append(rows, strings.Join(values, ","))
		}
		tables = append(tables, t.Name+"="+strings.Join(rows, " "))
	}
	return strings.Join(tables, "; ")
}

// redoSince spells the rows and statements that were logged after an SCN.
func redoSince(db *DB, scn int64) (lines []string) {
	for _, log := range db.logs {
		for _, r := range log.records {
			if r.scn > scn && r.op != opStart && r.op != opCommit {
				lines = append(lines, strings.TrimSpace(operationNames[r.op]+" "+strings.Split(r.info, " ")[0]))
			}
		}
	}
	return lines
}

func TestDDLChangesRowsWithoutLoggingThem(t *testing.T) {
	const before = "T=1 5 15; U=7"
	tests := []struct {
		text, want string
		kept       string // the partitions of T that have the object id that they had
		code       int
	}{
		{text: "ALTER TABLE t DROP PARTITION a UPDATE INDEXES", want: "T=15; U=7", kept: "B"},
		{text: "ALTER TABLE t TRUNCATE PARTITION b", want: "T=1 5; U=7", kept: "AB"},
		{text: "ALTER TABLE t EXCHANGE PARTITION a WITH TABLE u", want: "T=15 7; U=1 5", kept: "B"},
		{text: "ALTER TABLE t SPLIT PARTITION a AT (3) INTO (PARTITION c, PARTITION a)", want: before, kept: "B"},
		{text: "ALTER TABLE t MERGE PARTITIONS a, b INTO PARTITION b", want: before},
		{text: "CREATE TABLE v AS SELECT * FROM t", want: before + "; V=1 5 15", kept: "AB"},
		{text: "ALTER TABLE u ADD at DATE DEFAULT SYSDATE", want: before + ",2026-03-29T01:30:00", kept: "AB"},
		{text: "ALTER TABLE u ADD at TIMESTAMP(3) DEFAULT SYSTIMESTAMP NOT NULL", want: before + ",2026-03-29T01:30:00.123", kept: "AB"},
		{text: "ALTER TABLE u ADD g RAW(16) DEFAULT SYS_GUID()", want: before + ",2b1efe4200000001e0630100007f6a3d", kept: "AB"},
		{text: "ALTER TABLE t ADD (s NUMBER DEFAULT app.s.NEXTVAL)", want: "T=1,1 5,2 15,3; U=7", kept: "AB"},

		{text: "ALTER TABLE t DROP PARTITION c", code: 2149},
		{text: "ALTER TABLE u TRUNCATE PARTITION a", code: 14501},
		{text: "ALTER TABLE t EXCHANGE PARTITION b WITH TABLE u", code: 14099},
		{text: "ALTER TABLE t EXCHANGE PARTITION b WITH TABLE t", code: 14095},
		{text: "ALTER TABLE t SPLIT PARTITION b AT (10) INTO (PARTITION c, PARTITION d)", code: 14080},
		{text: "ALTER TABLE t SPLIT PARTITION b AT (12) INTO (PARTITION c, PARTITION a)", code: 14012},
		{text: "ALTER TABLE t MERGE PARTITIONS b, a INTO PARTITION c", code: 14274},
		{text: "ALTER TABLE t ADD g RAW(8) DEFAULT SYS_GUID()", code: 12899},
	}
	for _, tt := range tests {
		t.Run(tt.text, func(t *testing.T) {
			db := sales(t)
			table, scn := db.catalog.tables[0], db.SCN()
			old, redo := table.def, []string{"DDL USER"}
			if err := db.Exec("APP", tt.text); oraCode(err) != tt.code || tt.code == 0 && err != nil {
				t.Fatalf("got %v, want ORA-%05d", err, tt.code)
			} else if err != nil {
				tt.want, tt.kept, redo = before, "AB", nil
			}
			kept := ""
			for _, s := range table.def.segments {
				kept += when(old.hasSegment(s.id), s.Name, "")
			}
			if got := spellTables(db); got != tt.want || kept != tt.kept {
				t.Errorf("got %s with the ids of %q, want %s with those of %q", got, kept, tt.want, tt.kept)
			}
			if got := redoSince(db, scn); !slices.Equal(got, redo) {
				t.Errorf("logged %q, want %q", got, redo)
			}
		})
	}
}

func TestRedefinitionKeepsTheNameAndChangesTheID(t *testing.T) {
	for silent, redo := range map[bool]string{true: "[DDL USER]", false: "[DDL USER DDL INTERNAL DDL INTERNAL DDL INTERNAL]"} {
		db := sales(t)
		old, scn := db.catalog.tables[0], db.SCN()
		spec := Spec{Columns: []Column{{Name: "NOTE", Type: Char(1), Default: "n"}, {Name: "ID", Type: Varchar2(9)}}}
		check(t, errOf(db.Redefine("APP.T", Redefinition{Interim: "I", Spec: spec, Silent: silent})))
		if got, want := spellTables(db), "I=1 5 15; T=n,1 n,5 n,15; U=7"; got != want || old.def.name != "I" {
			t.Errorf("got %s with the old table as %s, want %s with it as I", got, old.def.name, want)
		}
		if got := fmt.Sprint(redoSince(db, scn)); got != redo {
			t.Errorf("logged %s, want %s", got, redo)
		}
	}
}

func TestWithoutRedoLogsNothing(t *testing.T) {
	db := sales(t)
	scn := db.SCN()
	check(t, db.WithoutRedo(func() error { return db.Exec("APP", "ALTER TABLE u ADD m NUMBER DEFAULT 2") }))
	check(t, db.Exec("APP", "DROP TABLE t"))
	if got, redo := spellTables(db), redoSince(db, scn); got != "U=7,2" || len(redo) != 1 {
		t.Errorf("got %s and logged %q, want the new column and only the drop", got, redo)
	}
}

func TestUnloggedWorkloadRunsEveryKindAndRepeats(t *testing.T) {
	run := func(seed int64, faults Faults) *DB {
		db := New(Options{Faults: faults, Now: func() time.Time { return time.Unix(1e9, 0) }})
		w, err := Workload(db, seed)
		check(t, err)
		w.AllowUnlogged()
		for range 1500 {
			check(t, w.Step())
		}
		check(t, w.Finish())
		return db
	}
	var statements string
	for seed := range int64(3) {
		db := run(seed, Faults{})
		statements += strings.ToUpper(strings.Join(db.DDL(), "\n"))
		for _, table := range db.catalog.tables {
			if d := table.def; d.state == live && d.isCopied() && (d.logging == Minimal || strings.HasPrefix(d.name, StagingPrefix)) {
				t.Errorf("seed %d: %s is left over, or without logging", seed, d.name)
			}
		}
		if seed == 0 && !reflect.DeepEqual(db.Tables(), run(seed, AllFaults()).Tables()) {
			t.Error("faults changed the workload's result")
		}
	}
	for _, word := range []string{
		"EXCHANGE", "SPLIT", "MERGE", "SELECT", "RDT_", "NEXTVAL", StagingPrefix, "REFERENCE", "CLUSTER", "CONTENTS", "TEMPORARY",
	} {
		if !strings.Contains(statements, word) {
			t.Errorf("no statement has %q", word)
		}
	}
}

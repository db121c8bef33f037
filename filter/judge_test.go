package filter_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/internal/oracle/ddl"
	"github.com/redoline/redoline/schema"
)

// judge takes HR.TAB1 for the one captured table, and the base of any index or trigger.
func judge(t *testing.T, side filter.Side, rules, text string) filter.Verdict {
	t.Helper()
	s, err := ddl.Parse(text, "HR")
	if err != nil {
		t.Fatal(err)
	}
	var table *schema.Table
	tab1 := name("HR.TAB1")
	if s.Name == tab1 || s.Base == tab1 || s.Base.Table == "" && (s.ObjectType == "INDEX" || s.ObjectType == "TRIGGER") {
		table = &schema.Table{Name: tab1}
	}
	return parse(t, side, rules).Judge(s, "HR", table)
}

func TestScopes(t *testing.T) {
	for want, statements := range map[filter.Scope][]string{
		filter.Mapped: {
			"ALTER TABLE tab2 ADD x DATE", "CREATE INDEX i ON tab1 (a)", "DROP INDEX i",
			"CREATE TRIGGER x.g BEFORE INSERT ON hr.tab1 BEGIN NULL; END;",
			"RENAME tab2 TO old", "ALTER TABLE staged RENAME TO tab2", "GRANT SELECT ON tab1 TO u",
			"COMMENT ON COLUMN tab1.a IS 'x'", "CREATE VIEW tabv AS SELECT 1 a FROM dual",
		},
		filter.Unmapped: {"DROP TABLE other", "CREATE INDEX tab9 ON other (a)", "CREATE SEQUENCE x.tab1", "TRUNCATE TABLE tabsecret"},
		filter.Other: {
			"CREATE USER tab1 IDENTIFIED BY x", "DROP ROLE r", "ALTER TABLESPACE t READ ONLY",
			"GRANT DBA TO u", "CREATE PUBLIC SYNONYM s FOR tab1",
		},
	} {
		for _, text := range statements {
			if got := judge(t, filter.Source, "TABLE hr.tab*;\nTABLEEXCLUDE hr.tabsecret", text).Scope; got != want {
				t.Errorf("%s is %s, want %s", text, got, want)
			}
		}
	}
}

func TestWhichDDLPasses(t *testing.T) {
	const mark, theirs = " /* REDOLINE_DDL_REPLICATION */", " /* GOLDENGATE_DDL_REPLICATION */"
	tests := []struct{ rules, passes, stopped string }{
		{"", "ALTER TABLE tab1 MOVE|CREATE INDEX i ON tab1 (a)|GRANT SELECT ON tab1 TO u",
			"DROP TABLE other|CREATE SEQUENCE tabs|DROP ROLE r"},
		{"DDL", "CREATE CLUSTER c (a DATE)|DROP FUNCTION f|ALTER INDEX i REBUILD|DROP PACKAGE p|" +
			"DROP PROCEDURE p|CREATE ROLE r|DROP SEQUENCE s|" +
			"DROP SYNONYM s|DROP TABLE x|DROP TABLESPACE t|DROP TRIGGER g|DROP TYPE BODY t|" +
			"DROP VIEW v|DROP MATERIALIZED VIEW m|DROP USER u|" +
			"GRANT r TO u|REVOKE r FROM u|COMMENT ON TABLE x IS ''",
			`DROP TABLE sys.t|ALTER USER system ACCOUNT LOCK|ALTER TABLE tab1 RENAME TO "BIN$a==$0"|` +
				`ALTER SYSTEM CHECKPOINT|ALTER DATABASE FORCE LOGGING|` +
				"PURGE RECYCLEBIN|ANALYZE TABLE tab1 COMPUTE STATISTICS|DROP TABLE redoline$offsets|FLASHBACK TABLE tab1 TO SCN 1"},
		{"DDL EXCLUDE ALL", "", "DROP TABLE tab1|TRUNCATE TABLE tab1"},
		{"DDL INCLUDE UNMAPPED, INCLUDE OTHER", "DROP TABLE other|DROP ROLE r", "DROP TABLE tab1"},
		{"DDL INCLUDE MAPPED OPTYPE alter OBJTYPE 'table'", "ALTER TABLE tab1 MOVE|RENAME tab1 TO x",
			"ALTER TABLE other MOVE|DROP TABLE tab1|ALTER INDEX i REBUILD"},
		{"DDL INCLUDE OPTYPE RENAME", "RENAME tab1 TO x|ALTER TABLE tab1 RENAME TO x", "ALTER TABLE tab1 RENAME COLUMN a TO b"},
		{"DDL INCLUDE OBJTYPE MATERIALIZED VIEW INCLUDE OBJTYPE PACKAGE", "DROP MATERIALIZED VIEW m|DROP PACKAGE BODY p", "DROP VIEW v"},
		{"DDL INCLUDE OBJNAME hr.tab?", "DROP TABLE tab2|CREATE INDEX x.i ON tab1 (a)|RENAME x TO tab3",
			"DROP TABLE tab22|DROP TABLE x.tab2"},
		{`DDL INCLUDE ALL, EXCLUDE "hr.tmp_*"`, "DROP TABLE x.tmp_1", "DROP TABLE tmp_1"},
		{"DDL INCLUDE INSTR 'drop  column'", "ALTER TABLE tab1 Drop\n/* x */ Column a", "ALTER TABLE tab1 MOVE /* drop column */"},
		{`DDL INCLUDE INSTRWORDS 'add "not null"'`, "ALTER TABLE tab1 ADD(a DATE NOT NULL)",
			"ALTER TABLE tab1 MODIFY address NOT NULL|ALTER TABLE tab1 ADD a DATE"},
		{"DDL INCLUDE ALL EXCLUDE INSTRCOMMENTS 'source only'", "COMMENT ON TABLE tab1 IS '/* source only */'",
			"DROP TABLE tab1 -- Source only!"},
		{"DDL INCLUDE INSTRCOMMENTSWORDS 'ship it'", "DROP /* it */ TABLE /*ship*/ tab1",
			"DROP TABLE tab1 /* shipping it */|DROP TABLE ship /* it */"},
		{"DDL EXCLUDE ALL\nGETTRUNCATES", "TRUNCATE TABLE tab1", "TRUNCATE TABLE other|DROP TABLE tab1"},
		{"DDL\nIGNORETRUNCATES", "DROP TABLE tab1", "TRUNCATE TABLE tab1"},
		{"DDL", "COMMENT ON TABLE tab1 IS '" + mark + "'", "DROP TABLE tab1" + mark + "|DROP TABLE tab1" + theirs},
		{"DDL\nDDLOPTIONS GETREPLICATES, IGNOREAPPLOPS", "DROP TABLE tab1" + mark + "|DROP TABLE tab1" + theirs, "DROP TABLE tab1"},
	}
	for _, tt := range tests {
		for want, statements := range map[bool]string{true: tt.passes, false: tt.stopped} {
			for _, text := range strings.FieldsFunc(statements, func(r rune) bool { return r == '|' }) {
				if v := judge(t, filter.Source, tt.rules+"\nTABLE hr.tab*;", text); v.Pass != want {
					t.Errorf("under %q, %s is %s", tt.rules, text, v)
				}
			}
		}
	}
}

const backup = "MAP hr.tab*, TARGET hrBackup.bak_*;\n"

func TestAVerdictNamesItsRuleAndLine(t *testing.T) {
	const rules = backup + "DDL INCLUDE MAPPED, & -- ours\n  EXCLUDE OBJNAME hrbackup.bak_tab2 &\n  OPTYPE DROP"
	for text, want := range map[string]string{
		"DROP TABLE tab1":  "MAPPED, passed by INCLUDE MAPPED (r.prm, line 2)",
		"DROP TABLE tab2":  "MAPPED, stopped by EXCLUDE OBJNAME hrbackup.bak_tab2 OPTYPE DROP (r.prm, line 3)",
		"DROP TABLE other": "UNMAPPED, stopped by DDL, as no INCLUDE holds (r.prm, line 2)",
	} {
		if got := judge(t, filter.Sink, rules, text).String(); got != want {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestTheTextThatASinkRuns(t *testing.T) {
	const tab1 = `"HRBACKUP"."BAK_TAB1"`
	tests := []struct{ rules, text, want string }{
		{"", "alter table /* hr.tab1 */ HR . tab1 add tab1 varchar2(9) default q'[hr.tab1]'",
			"alter table /* hr.tab1 */ " + tab1 + " add tab1 varchar2(9) default q'[hr.tab1]'"},
		{"", "RENAME tab1 TO tab2", "ALTER TABLE " + tab1 + ` RENAME TO "BAK_TAB2"`},
		{"", "RENAME tab1 TO old", "ALTER TABLE " + tab1 + ` RENAME TO old`},
		{"", "RENAME a TO b", `ALTER TABLE "HR"."A" RENAME TO b`},
		{"", "ALTER TABLE tab1 ADD (a REFERENCES tab2, b REFERENCES other)",
			"ALTER TABLE " + tab1 + ` ADD (a REFERENCES "HRBACKUP"."BAK_TAB2", b REFERENCES "HR"."OTHER")`},
		{"", "COMMENT ON COLUMN hr.tab1.a IS 'hr.tab1'", "COMMENT ON COLUMN " + tab1 + ".a IS 'hr.tab1'"},
		{"", "GRANT SELECT ON tab1 TO tab1", "GRANT SELECT ON " + tab1 + " TO tab1"},
		{"", "CREATE PUBLIC SYNONYM s FOR tab1", "CREATE PUBLIC SYNONYM s FOR " + tab1},
		{"", "CREATE PROCEDURE tab_load IS BEGIN NULL; END tab_load;",
			`CREATE PROCEDURE "HRBACKUP"."BAK_TAB_LOAD" IS BEGIN NULL; END "BAK_TAB_LOAD";`},
		{"", "CREATE INDEX hr.by_date ON tab1 (d)", `CREATE INDEX "HRBACKUP"."BY_DATE" ON ` + tab1 + " (d)"},
		{"", "CREATE INDEX tab1_d ON tab1 (d)", `CREATE INDEX "HRBACKUP"."BAK_TAB1_D" ON ` + tab1 + " (d)"},
		{"", "DROP INDEX tab1_d", `DROP INDEX "HRBACKUP"."BAK_TAB1_D"`},
		{"DDLOPTIONS NOMAPDERIVED", "CREATE TRIGGER tab1_g AFTER DELETE ON tab1 BEGIN NULL; END;",
			`CREATE TRIGGER "HRBACKUP"."TAB1_G" AFTER DELETE ON ` + tab1 + " BEGIN NULL; END;"},
		{"", "DROP TABLE other", "DROP TABLE other"},
		{"", "CREATE USER tab1 IDENTIFIED BY hunter2", "CREATE USER tab1 IDENTIFIED BY ***"},
		{"DDLSUBST 'a' WITH 'b'\nDDLSUBST 'B' WITH 'c$1'", "DROP ROLE A", "DROP ROLE c$1"},
		{"DDLSUBST 'role x' WITH 'ROLE y' INCLUDE OPTYPE CREATE", "DROP ROLE x", "DROP ROLE x"},
		{"DDLSUBST 'x' WITH 'y'\nDDL INCLUDE INSTR 'role x'", "DROP ROLE\nx", "DROP ROLE\ny"},
		{"DDLOPTIONS REMOVECOMMENTS", "DROP/* a */ROLE /*+ hint */ x -- b", "DROP ROLE /*+ hint */ x"},
	}
	for _, tt := range tests {
		if v := judge(t, filter.Sink, backup+tt.rules, tt.text); v.Text != tt.want || !v.Pass {
			t.Errorf("%s is %s\n got %s\nwant %s", tt.text, v, v.Text, tt.want)
		}
	}
	if v := judge(t, filter.Sink, backup, "DROP TABLE tab1"); v.Owner != "HRBACKUP" {
		t.Errorf("it runs in the schema %s", v.Owner)
	}
}

func TestASourceCannotSubstituteAPassword(t *testing.T) {
	v := judge(t, filter.Source, "DDL\nDDLSUBST '***' WITH 'hunter2 ACCOUNT LOCK'", "CREATE USER u IDENTIFIED BY x")
	if want := "CREATE USER u IDENTIFIED BY *** ACCOUNT LOCK"; v.Text != want {
		t.Errorf("got %s, want %s", v.Text, want)
	}
}

func TestDDLErrors(t *testing.T) {
	const rules = "DDLERROR DEFAULT DISCARD INCLUDE OBJTYPE VIEW\n" +
		"DDLERROR 942 IGNORE INCLUDE OPTYPE DROP\n" +
		"DDLERROR 54 ABEND RETRYOP MAXRETRIES 5 RETRYDELAY 10"
	for _, tt := range []struct{ text, code, want string }{
		{"DROP VIEW v", "942", "2 true false 0 0s"}, {"DROP VIEW v", "1031", "1 true true 0 0s"},
		{"ALTER TABLE tab1 MOVE", "942", "0 false false 0 0s"}, {"ALTER TABLE tab1 MOVE", "54", "3 false false 5 10s"},
	} {
		r := judge(t, filter.Sink, rules, tt.text).OnError(tt.code)
		if fmt.Sprint(r.Line, r.Skip, r.Discard, r.Retries, r.Delay) != tt.want {
			t.Errorf("%s with error %s: %+v, want %s", tt.text, tt.code, r, tt.want)
		}
	}
}

package sqlscript

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/redoline/redoline/schema"
)

func tableOf(t *testing.T, script string) *schema.Table {
	t.Helper()
	path := filepath.Join(t.TempDir(), "schema.sql")
	if err := os.WriteFile(path, []byte(script), 0o600); err != nil {
		t.Fatal(err)
	}
	tables, err := Tables(path, "APP")
	if err != nil {
		t.Fatalf("%v, in\n%s", err, script)
	}
	return tables[0]
}

// essence is all of a definition but its column ids.
func essence(t *schema.Table) string {
	s := t.Storage
	text := fmt.Sprintln(t.Name, s.Unused, s.Hidden, s.Virtual, s.IndexOrganized, t.KeyIndexes())
	for _, c := range t.Columns {
		text += fmt.Sprintln(c.Slot, c.Name, c.Type, c.NotNull, strings.TrimSuffix(c.Default, "NULL"), c.Initial)
	}
	for _, key := range s.Constraints {
		keyed := schema.Table{Columns: t.Columns, Key: key.Columns}
		text += fmt.Sprintln(key.Name, key.Primary, key.Disabled, key.Deferrable, keyed.KeyIndexes())
	}
	text += fmt.Sprintln(s.Details.Cluster, s.Details.Tablespace, s.Details.ByReference, s.Details.ForeignKeys, len(s.Details.Unitless))
	for _, c := range s.Details.NotNulls {
		if c.Name != "" {
			text += fmt.Sprintln(c.Name, t.Index(c.Column))
		}
	}
	return text
}

func TestADefinitionReadsBackAsItWas(t *testing.T) {
	const create = "CREATE TABLE t (id NUMBER(9) PRIMARY KEY, a VARCHAR2(9 CHAR) DEFAULT 'x;y');\n"
	for name, script := range map[string]string{
		"plain":           create,
		"odd names":       `CREATE TABLE "a b"."it's; #" ("select" DATE, "é" RAW(4), CONSTRAINT "k 1" UNIQUE ("é", "select") DISABLE);`,
		"index-organized": "CREATE TABLE t (id NUMBER PRIMARY KEY, v AS (id + 1)) ORGANIZATION INDEX;",
		"in a cluster": "CREATE TABLE t (id NUMBER PRIMARY KEY DEFERRABLE, a DATE, b CHAR(2 BYTE) CONSTRAINT nb NOT NULL) " +
			"CLUSTER k (id);",
		"moved": create + "ALTER TABLE t MOVE TABLESPACE two; " +
			"ALTER TABLE t ADD FOREIGN KEY (id) REFERENCES x.p ON DELETE CASCADE DISABLE;",
		"by reference":     "CREATE TABLE t (p NUMBER CONSTRAINT fk REFERENCES p) PARTITION BY REFERENCE (fk);",
		"unused":           create + "ALTER TABLE t ADD b DATE; ALTER TABLE t SET UNUSED (id, a);",
		"added, nullable":  create + "ALTER TABLE t ADD b NUMBER DEFAULT 7; ALTER TABLE t ADD c CLOB;",
		"added, mandatory": create + "ALTER TABLE t ADD b CHAR(3) DEFAULT 'a' NOT NULL; ALTER TABLE t MODIFY b NULL;",
		"not a constant":   create + "ALTER TABLE t ADD b DATE DEFAULT SYSDATE; ALTER TABLE t MODIFY b DEFAULT NULL;",
		"another default": create + "ALTER TABLE t ADD (b DATE DEFAULT DATE '2020-02-29', c RAW(2) DEFAULT HEXTORAW('0a')); " +
			"ALTER TABLE t MODIFY (b DEFAULT SYSDATE, c DEFAULT NULL);",
		"a later default":   create + "ALTER TABLE t ADD (b NUMBER DEFAULT 1, c NUMBER); ALTER TABLE t MODIFY c DEFAULT 2;",
		"hidden after LOBs": "CREATE TABLE t (c CLOB); ALTER TABLE t ROW ARCHIVAL; ALTER TABLE t ADD d DATE;",
		"the first is gone": "CREATE TABLE t (a DATE); ALTER TABLE t ADD b NUMBER DEFAULT 1; ALTER TABLE t DROP COLUMN a;",
	} {
		t.Run(name, func(t *testing.T) {
			want := tableOf(t, script)
			written, err := Define(want)
			if err != nil {
				t.Fatal(err)
			}
			if got := tableOf(t, written); essence(got) != essence(want) {
				t.Errorf("the script\n%sgives\n%swant\n%s", written, essence(got), essence(want))
			}
		})
	}
}

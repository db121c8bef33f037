package ddl_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/redoline/redoline/internal/oracle/ddl"
	"github.com/redoline/redoline/schema"
)

// alterations gives what the corpus's ALTER TABLEs do to columns' names and types. The rest do nothing to them.
var alterations = map[string]string{
	"ddl/alter_table.sql:67":       "+C1 NUMBER(10)",
	"ddl/alter_table.sql:72":       "+C2 VARCHAR2(50), +C3 NUMBER(10)",
	"ddl/legacy/ddl_alter.sql:42":  "+T_VARCHAR2 VARCHAR2(20)",
	"ddl/legacy/ddl_alter.sql:43":  "T_VARCHAR2>T_VARCHAR2 VARCHAR2(20)",
	"ddl/legacy/ddl_alter.sql:44":  "-T_VARCHAR2",
	"ddl/legacy/ddl_alter.sql:45":  "+LOCATION SDO_GEOMETRY",
	"ddl/legacy/ddl_alter.sql:49":  "+TABLE_B_ID NUMBER(5)",
	"ddl/legacy/ddl_alter.sql:56":  "CONATINER_UNLOAD>CONATINER_UNLOAD VARCHAR2(1 CHAR)", //nolint:misspell // the corpus does
	"ddl/more/alter_table.sql:55":  "+ONLINE_ACCT_PW VARCHAR2(8)",
	"ddl/more/alter_table.sql:58":  "+RESUME CLOB",
	"ddl/more/alter_table.sql:61":  "+RESUME CLOB",
	"ddl/more/alter_table.sql:64":  "+SKILLS NUMBER",
	"ddl/more/alter_table.sql:91":  "CREDIT_LIMIT>CREDIT_AMOUNT CHAR(1)",
	"ddl/more/alter_table.sql:94":  "-PK",
	"ddl/more/alter_table.sql:96":  "-PK, -FK, -C1",
	"ddl/more/alter_table.sql:128": "+TABLE_B_ID NUMBER(5)",
	"ddl/more/alter_table.sql:216": "CONTAINER_UNLOAD>CONTAINER_UNLOAD VARCHAR2(1 CHAR)",
}

var missing = regexp.MustCompile(`has no (?:column (\S+)|(primary key)|unique key (\(.*\)))$`)

// applyToFit applies a statement whose table the corpus does not define, to one that has just what it needs.
func applyToFit(t *testing.T, s ddl.Statement) (before, after *schema.Table, err error) {
	t.Helper()
	clauses := "(spare DATE)"
	for range 20 {
		before, err = play(t, clauses)
		if err != nil {
			break
		}
		before.Name = s.Name
		after, err = s.Apply(before)
		switch m := missing.FindStringSubmatch(fmt.Sprint(err)); {
		case m == nil:
			return before, after, err
		case m[1] != "":
			clauses += fmt.Sprintf(";add %q CHAR", m[1])
		case m[2] != "":
			clauses += ";add primary key (spare)"
		default:
			clauses += ";add unique " + m[3]
		}
	}
	return nil, nil, err
}

func TestCorpusAltersColumns(t *testing.T) {
	applied := 0
	for _, sample := range slices.Concat(samples(t, "ddl"), samples(t, "oracle-hr")) {
		s, err := ddl.Parse(sample.text, "HR")
		if err != nil || s.Operation != "ALTER" || s.ObjectType != "TABLE" {
			continue
		}
		before, after, err := applyToFit(t, s)
		if err != nil {
			t.Errorf("%s: %v", sample.place, err)
			continue
		}
		var changes []string
		diff := schema.Compare(before, after)
		for _, c := range diff.Added {
			changes = append(changes, fmt.Sprint("+", c.Name, " ", c.Type))
		}
		for _, c := range diff.Dropped {
			changes = append(changes, "-"+c.Name)
		}
		for _, c := range diff.Changed {
			if c.Before.Name != c.After.Name || c.Before.Type != c.After.Type {
				changes = append(changes, fmt.Sprint(c.Before.Name, ">", c.After.Name, " ", c.After.Type))
			}
		}
		if got := strings.Join(changes, ", "); got != alterations[sample.place] {
			t.Errorf("%s gives %q; want %q", sample.place, got, alterations[sample.place])
		}
		applied++
	}
	t.Logf("%d statements applied", applied)
}

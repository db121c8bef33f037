package ddl_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/redoline/redoline/internal/oracle/ddl"
	"github.com/redoline/redoline/internal/oracle/sqltoken"
	"github.com/redoline/redoline/schema"
)

const dataDir = "../../../../shared/data"

// exceptions gives, by file and line, each statement that ends in an error, and
// the reason that the error must give.
var exceptions = map[string][]string{
	// Oracle rejects these too.
	"column XMLTYPE has no type": {"ddl/legacy/ddl_alter.sql:55", "ddl/more/alter_table.sql:195"},
	"no column CONFLICTTIME":     {"ddl/legacy/ddl_create.sql:253"},

	// These are valid, but only the catalog knows the result.
	"creates several objects at once": {"ddl/more/create_schema.sql:1"},
	"those of a type": {
		"ddl/more/create_table.sql:14", "ddl/more/create_table.sql:20", "ddl/more/create_table.sql:24",
		"ddl/more/create_table.sql:29", "ddl/more/create_table.sql:36",
	},
	"those of a query": {
		"ddl/create_table.sql:106", "ddl/create_table.sql:111", "ddl/create_table.sql:116",
		"ddl/legacy/ddl_create.sql:13", "ddl/legacy/ddl_create.sql:18", "ddl/legacy/ddl_create.sql:257",
		"ddl/legacy/ddl_create.sql:560", "ddl/legacy/ddl_create.sql:663", "ddl/legacy/ddl_single_statement.sql:1",
		"ddl/more/create_table.sql:43", "ddl/more/create_table.sql:83", "ddl/more/create_table.sql:441",
		"ddl/more/ctas.sql:1", "ddl/more/ctas.sql:3", "ddl/more/single_statement.sql:1",
	},
}

type sample struct{ place, text string }

func samples(t *testing.T, dir string) []sample {
	t.Helper()
	data := os.DirFS(dataDir)
	if _, err := fs.Stat(data, dir); errors.Is(err, fs.ErrNotExist) {
		t.Skipf("the corpus %s/%s is absent", dataDir, dir)
	}
	var all []sample
	err := fs.WalkDir(data, dir, func(file string, _ fs.DirEntry, err error) error {
		if err != nil || path.Ext(file) != ".sql" {
			return err
		}
		script, err := fs.ReadFile(data, file)
		if err != nil {
			return err
		}
		pieces, err := ddl.Split(string(script))
		for _, p := range pieces {
			all = append(all, sample{fmt.Sprintf("%s:%d", file, p.Line), p.Text})
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func TestCorpusIsRead(t *testing.T) {
	pending := map[string]string{}
	for reason, places := range exceptions {
		for _, place := range places {
			pending[place] = reason
		}
	}
	all := slices.Concat(samples(t, "ddl"), samples(t, "oracle-hr"))
	counts := map[string]int{}
	for _, sample := range all {
		s, err := ddl.Parse(sample.text, "HR")
		if s.Operation == "" {
			t.Errorf("%s is not classified", sample.place)
		}
		var table *schema.Table
		if err == nil && s.Effect == ddl.Create {
			table, err = s.Apply(nil)
		}
		reason, excepted := pending[sample.place]
		delete(pending, sample.place)
		if excepted != (err != nil) || excepted && !strings.Contains(err.Error(), reason) {
			t.Errorf("%s: error %v; want %q", sample.place, err, reason)
		}
		if table != nil {
			counts["definitions"]++
			got := eachColumn(table, func(c schema.Column) string { return c.Name })
			if want := declaredNames(sample.text); got != want {
				t.Errorf("%s has columns %s; want %s", sample.place, got, want)
			}
		}
		if s.ObjectType == "TABLE" {
			counts[s.Operation+" TABLE"]++
		}
	}
	if len(pending) > 0 {
		t.Errorf("no statement stands at %v", pending)
	}
	t.Logf("%d statements: %v", len(all), counts)
}

// declaredNames finds a table's columns without a grammar, as the first word of
// each item in the first parentheses. That is enough for this corpus.
func declaredNames(text string) string {
	tokens, _ := sqltoken.All(text)
	tokens = slices.DeleteFunc(tokens, func(t sqltoken.Token) bool { return t.Kind == sqltoken.Comment })
	notColumns := []string{"CONSTRAINT", "CONSTRAINTS", "PRIMARY", "UNIQUE", "FOREIGN", "CHECK", "SUPPLEMENTAL"}
	var names []string
	depth := 0
	for i, t := range tokens {
		if t.Is("(") {
			depth++
		} else if t.Is(")") {
			depth--
			if depth == 0 {
				break
			}
		}
		if depth == 1 && (t.Is("(") || t.Is(",")) && !slices.ContainsFunc(notColumns, tokens[i+1].Is) {
			names = append(names, tokens[i+1].Text)
		}
	}
	return strings.Join(names, ", ")
}

func TestHRScriptsBuildTheHRSchema(t *testing.T) {
	tables := map[string]*schema.Table{}
	for _, sample := range samples(t, "oracle-hr") {
		s, err := ddl.Parse(sample.text, "HR")
		if err == nil && s.Effect != ddl.None {
			tables[s.Name.Table], err = s.Apply(tables[s.Name.Table])
		}
		if err != nil {
			t.Fatalf("%s: %v", sample.place, err)
		}
	}
	want := map[string]string{
		"REGIONS":   "[1] REGION_ID NUMBER!, REGION_NAME VARCHAR2(25)",
		"COUNTRIES": "[1] COUNTRY_ID CHAR(2)!, COUNTRY_NAME VARCHAR2(60), REGION_ID NUMBER",
		"LOCATIONS": "[1] LOCATION_ID NUMBER(4)!, STREET_ADDRESS VARCHAR2(40), POSTAL_CODE VARCHAR2(12), " +
			"CITY VARCHAR2(30)!, STATE_PROVINCE VARCHAR2(25), COUNTRY_ID CHAR(2)",
		"DEPARTMENTS": "[1] DEPARTMENT_ID NUMBER(4)!, DEPARTMENT_NAME VARCHAR2(30)!, MANAGER_ID NUMBER(6), LOCATION_ID NUMBER(4)",
		"JOBS":        "[1] JOB_ID VARCHAR2(10)!, JOB_TITLE VARCHAR2(35)!, MIN_SALARY NUMBER(6), MAX_SALARY NUMBER(6)",
		"EMPLOYEES": "[1] EMPLOYEE_ID NUMBER(6)!, FIRST_NAME VARCHAR2(20), LAST_NAME VARCHAR2(25)!, EMAIL VARCHAR2(25)!, " +
			"PHONE_NUMBER VARCHAR2(20), HIRE_DATE DATE!, JOB_ID VARCHAR2(10)!, SALARY NUMBER(8,2), " +
			"COMMISSION_PCT NUMBER(2,2), MANAGER_ID NUMBER(6), DEPARTMENT_ID NUMBER(4)",
		"JOB_HISTORY": "[1 2] EMPLOYEE_ID NUMBER(6)!, START_DATE DATE!, END_DATE DATE!, JOB_ID VARCHAR2(10)!, DEPARTMENT_ID NUMBER(4)",
	}
	if len(tables) != len(want) {
		t.Errorf("got %d tables, want %d", len(tables), len(want))
	}
	for name, table := range tables {
		if got := fmt.Sprint(table.Key, " ", columns(table)); got != want[name] {
			t.Errorf("%s\n got %s\nwant %s", name, got, want[name])
		}
	}
}

package filter_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/internal/oracle/ddl"
	"github.com/redoline/redoline/schema"
)

func define(tb testing.TB, text string) *schema.Table {
	tb.Helper()
	s, _ := ddl.Parse(text, "HR")
	table, err := s.Apply(nil)
	if err != nil {
		tb.Fatal(err)
	}
	return table
}

func spell(t *schema.Table) string {
	var names []string
	for _, c := range t.Columns {
		names = append(names, c.Name)
	}
	return fmt.Sprintf("%s (%s) key %v", t.Name, strings.Join(names, ", "), t.Key)
}

// row reads values, of which - is NULL and ? is unknown.
func row(text string) (r schema.Row) {
	for value := range strings.FieldsSeq(text) {
		switch value {
		case "-":
			r = append(r, schema.Value{})
		case "?":
			r = append(r, schema.Value{State: schema.Unknown})
		default:
			r = append(r, schema.Text(strings.ReplaceAll(value, "_", " ")))
		}
	}
	return r
}

func TestWhatAMapMakesOfATable(t *testing.T) {
	table := define(t, "CREATE TABLE hr.tabPayables (id NUMBER PRIMARY KEY, a VARCHAR2(9), b CLOB)")
	table.Storage.Former = []schema.FormerName{{Name: "OLD"}, {Column: 2, Name: "WAS_A"}}
	const same = "MAP hr.tabPayables, TARGET *.*, "
	tests := []struct{ rules, want string }{
		{"", "HR.TABPAYABLES (ID, A, B) key [1]"},
		{"MAP hr.tab*, TARGET hrBackup.bak_*;", "HRBACKUP.BAK_TABPAYABLES (ID, A, B) key [1]"},
		{`MAP *.*, TARGET *_copy."of *";`, "HR_COPY.of TABPAYABLES (ID, A, B) key [1]"},
		{"MAP hr.*, TARGET a.*;\nMAP hr.tabpayables, TARGET b.t;", "B.T (ID, A, B) key [1]"},
		{"MAP hr.*, TARGET a.*;\nMAP *.*, TARGET b.*;",
			"A.TABPAYABLES (ID, A, B) key [1] r.prm, line 2: HR.TABPAYABLES goes only to A.TABPAYABLES"},
		{"MAP hr.old, TARGET x.t, COLS (id);", "X.TABPAYABLES (ID) key [1]"},
		{"MAP hr.other, TARGET x.t;", "unmapped"},
		{"MAP hr.*, TARGET x.*;\nMAPEXCLUDE hr.tab*\nMAPEXCLUDE hr.old", "unmapped"},
		{same + "COLS (id, was_a);", "(ID, A) key [1]"},
		{same + "COLSEXCEPT (was_a, typo);",
			"(ID, B) key [1] r.prm, line 1: COLSEXCEPT names column TYPO, which HR.TABPAYABLES does not have"},
		{same + "COLMAP (k = id, t = a);", "(K, T) key [1]"},
		{same + "COLMAP (USEDEFAULTS, b = a);", "(ID, B) key [1]"},
		{same + "COLMAP (USEDEFAULTS, b = a, a = b), KEYCOLS (b, id);", "(ID, B, A) key [2 1]"},
		{same + "KEYCOLS (nothing);", "line 1: KEYCOLS names column NOTHING"},
		{same + "KEYCOLS (b);", "KEYCOLS cannot have column B"},
		{same + "COLSEXCEPT (id);", "column ID is left out, but is in the key"},
		{same + "WHERE (id = 'x');", `the WHERE compares ID, a NUMBER, with "x"`},
	}
	for _, tt := range tests {
		b, err := parse(t, filter.Sink, tt.rules).Bind(table)
		got := strings.Join(append([]string{spell(b.Table)}, b.Warnings...), " ")
		if err != nil {
			got = err.Error()
		} else if !b.Mapped {
			got = "unmapped"
		}
		if !strings.Contains(got, tt.want) {
			t.Errorf("%s\n got %s\nwant %s", tt.rules, got, tt.want)
		}
	}
}

func TestWhere(t *testing.T) {
	tests := []struct{ column, condition, in, out string }{
		{"NUMBER", "v > 10", "10.0000000000000000000000000001 11 100", "10 9.99 -11 0.5 -"},
		{"NUMBER", "v <= -1.5", "-1.5 -10 -1.51", "-1.49 0 2 -"},
		{"NUMBER", "v <> 1e2", "1 -100", "100 -"},
		{"NUMBER", "v = 1 OR v = 2 AND v = 3", "1", "2 3"},
		{"NUMBER", "(v = 1 OR v = 2) AND v != 1", "2", "1 3"},
		{"NUMBER", "v = @NULL", "-", "1"},
		{"NUMBER", "v IS NOT NULL", "1", "-"},
		{"NUMBER", "v = @PRESENT AND v >= .5", "0.5", "? 0.49"},
		{"BOOLEAN", "v = TRUE", "1", "0 -"},
		{"BOOLEAN", "v <> 1", "0", "1 -"},
		{"BOOLEAN", "v > 'false'", "1", "0"},
		{"VECTOR", "v IS NULL", "-", "[1]"},
		{"BINARY_DOUBLE", "v > 1.5", "2 Infinity NaN", "1.5 -Infinity"},
		{"VARCHAR2(9)", "v = 'It''s'", "It's", "IT'S It's_"},
		{"CHAR(4)", `v = "NY"`, "NY__", "NYC_"},
		{"DATE", "v >= '2026-03-01'", "2026-03-01T00:00:00", "2026-02-28T23:59:59 -0001-01-01T00:00:00"},
		{"TIMESTAMP WITH TIME ZONE", "v < '2026-03-01 12:00:00 +01:00'", "2026-03-01T16:00:00+05:30", "2026-03-01T11:00:00+00:00"},
	}
	for _, tt := range tests {
		b, err := parse(t, filter.Source, "TABLE hr.t, WHERE ("+tt.condition+");").Bind(define(t, "CREATE TABLE t (v "+tt.column+")"))
		if err != nil {
			t.Fatal(err)
		}
		for want, values := range map[bool]string{true: tt.in, false: tt.out} {
			for _, v := range row(values) {
				if _, kept, err := b.Row(schema.RowChange{Op: schema.Insert, After: schema.Row{v}}); kept != want || err != nil {
					t.Errorf("%s for %v is %v, %v", tt.condition, v, kept, err)
				}
			}
		}
	}
}

func TestWhatAWhereCannotCompare(t *testing.T) {
	table := define(t, "CREATE TABLE t (b BOOLEAN, v VECTOR, f BFILE)")
	for condition, want := range map[string]string{
		"b = 2": "neither true nor false", "v = '[1]'": "only with @NULL", "f IS NULL": "cannot read",
	} {
		_, err := parse(t, filter.Source, "TABLE hr.t, WHERE ("+condition+");").Bind(table)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", condition, err, want)
		}
	}
}

func TestABooleanThatIsANumberComparesWithTrue(t *testing.T) {
	table := define(t, "CREATE TABLE t (v NUMBER(1))")
	table.Columns[0].Type.Name = "boolean"
	b, err := parse(t, filter.Source, "TABLE hr.t, WHERE (v = TRUE AND v < 2);").Bind(table)
	if err != nil {
		t.Fatal(err)
	}
	for value, want := range map[string]bool{"1": true, "0": false} {
		if _, kept, _ := b.Row(schema.RowChange{Op: schema.Insert, After: row(value)}); kept != want {
			t.Errorf("%s is kept: %v", value, kept)
		}
	}
}

func TestARuleNeedsWhatItKeepsAndWhatItsWhereReads(t *testing.T) {
	rules := parse(t, filter.Source, "TABLE hr.t, COLS (a), WHERE (a = 1 OR (a = 2 AND b = 3));")
	b, err := rules.Bind(define(t, "CREATE TABLE t (a NUMBER, b NUMBER, c NUMBER)"))
	if err != nil || !b.Needs(0) || !b.Needs(1) || b.Needs(2) {
		t.Errorf("it needs %v %v %v (%v), want the first two", b.Needs(0), b.Needs(1), b.Needs(2), err)
	}
}

func TestAnUpdateAcrossAWhere(t *testing.T) {
	b, err := parse(t, filter.Source, "TABLE hr.t, WHERE (n > 1);").Bind(define(t, "CREATE TABLE t (n NUMBER, doc CLOB)"))
	if err != nil {
		t.Fatal(err)
	}
	for _, tt := range []struct{ before, after, want string }{
		{"2 a", "3 a", "u"}, {"1 a", "2 a", "c"}, {"2 ?", "1 ?", "d"}, {"0 a", "1 a", "nothing"},
		{"? a", "2 a", "lacks a value that the WHERE needs"}, {"1 ?", "2 ?", "only some of its values"},
	} {
		c, kept, err := b.Row(schema.RowChange{Op: schema.Update, Before: row(tt.before), After: row(tt.after)})
		got := map[bool]string{true: string(rune(c.Op)), false: "nothing"}[kept]
		if err == nil && got != tt.want || err != nil && (len(tt.want) < 10 || !strings.Contains(err.Error(), tt.want)) {
			t.Errorf("%s to %s gives %s, %v; want %s", tt.before, tt.after, got, err, tt.want)
		}
	}
}

func TestWhoseRowsAreCaptured(t *testing.T) {
	rules := parse(t, filter.Source, "TRANLOGOPTIONS EXCLUDEUSER gg\nTABLE hr.pair;\nGETREPLICATES\nIGNOREAPPLOPS\nTABLE hr.cascade;")
	for table, want := range map[string]string{"pair": "true false false", "cascade": "false true true"} {
		b, _ := rules.Bind(define(t, "CREATE TABLE "+table+" (n NUMBER)"))
		if got := fmt.Sprint(b.TakesRows("APP", false), b.TakesRows("APP", true), b.TakesRows("GG", false)); got != want {
			t.Errorf("%s takes an application's, ours and an excluded user's: %s, want %s", table, got, want)
		}
	}
}

func TestRowErrors(t *testing.T) {
	rules := parse(t, filter.Sink, "REPERROR DEFAULT, DISCARD\nREPERROR (-1, ABEND)\nREPERROR (23505 IGNORE)\n"+
		"MAP hr.t, TARGET x.t, REPERROR (ORA-01403, IGNORE);")
	b, _ := rules.Bind(define(t, "CREATE TABLE t (n NUMBER)"))
	for code, want := range map[string]string{
		"1": "2 false false", "1403": "4 true false", "23505": "3 true false", "42P07": "1 true true", "": "1 true true",
	} {
		if r := b.OnError(code); fmt.Sprint(r.Line, r.Skip, r.Discard) != want {
			t.Errorf("OnError(%q) = %+v, want %s", code, r, want)
		}
	}
}

package ddl_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/redoline/redoline/internal/oracle/ddl"
	"github.com/redoline/redoline/schema"
)

func TestStatementsTellTheirReach(t *testing.T) {
	for text, want := range map[string]ddl.Reach{
		"truncate table t":                                              ddl.Nowhere,
		"truncate table cascade":                                        ddl.Nowhere,
		"truncate table t /* cascade */":                                ddl.Nowhere,
		"truncate table t drop all storage cascade":                     ddl.TruncatesChildren,
		"truncate table t cascade with some new option":                 ddl.TruncatesChildren,
		"alter table t truncate partition p":                            ddl.Nowhere,
		"alter table t truncate subpartition p cascade update indexes":  ddl.EmptiesPartitions,
		"alter table t drop partitions p, q":                            ddl.EmptiesPartitions,
		"alter table t exchange partition p with table u":               ddl.Nowhere,
		"alter table t exchange partition p with table u cascade":       ddl.ExchangesPartitions,
		"alter table t merge partitions p, q into partition r":          ddl.ReplacesPartitions,
		"truncate cluster c reuse storage":                              ddl.TruncatesCluster,
		"drop cluster c":                                                ddl.Nowhere,
		"drop cluster c including tables cascade constraints":           ddl.DropsCluster,
		"drop tablespace s":                                             ddl.Nowhere,
		"drop tablespace s drop quota including contents and datafiles": ddl.DropsTablespace,
	} {
		if s, _ := ddl.Parse(text, "HR"); s.Reach != want {
			t.Errorf("%s: reach %d, want %d", text, s.Reach, want)
		}
	}
}

func TestANotNullIsFollowedByItsName(t *testing.T) {
	const table = "(a date constraint na not null, b date not null, c date constraint ck check (c is not null)); "
	check(t, columns, []scenario{
		{table + "drop constraint na", "A DATE, B DATE!, C DATE"},
		{table + "disable constraint na", "A DATE, B DATE!, C DATE"},
		{table + "modify constraint na enable novalidate", "A DATE, B DATE!, C DATE"},
		{table + "modify constraint na rely", "A DATE!, B DATE!, C DATE"},
		{table + "drop constraint ck", "A DATE!, B DATE!, C DATE"},
		{table + "drop constraint sys_c0042", "A DATE!, B DATE, C DATE"},
		{table + "rename constraint na to nx; rename column a to x; drop constraint nx", "X DATE, B DATE!, C DATE"},
		{table + "rename constraint sys_c0042 to nb; drop constraint nb", "A DATE!, B DATE, C DATE"},
		{table + "modify c constraint nc not null; drop constraint nc", "A DATE!, B DATE!, C DATE"},
		{table + "modify a null; modify a not null; add constraint na check (1=1); drop constraint na", "A DATE!, B DATE!, C DATE"},
		{"(a date constraint na not null primary key); drop constraint na", "A DATE!"},
	})
}

func TestANameFromALaterCatalogMayBeASuccessors(t *testing.T) {
	table, _ := play(t, "(a date not null)")
	table.Storage.Details.NotNulls[0].ConstraintName = schema.ConstraintName{Name: "SYS_C0050", Assumed: true}
	for name, want := range map[string]string{"SYS_C0049": "A DATE", "SYS_C0050": "A DATE", "SYS_C0051": "A DATE!"} {
		s, _ := ddl.Parse("alter table t drop constraint "+name, "HR")
		if after, err := s.Apply(table); err != nil || columns(after) != want {
			t.Errorf("without %s: got %v, %v; want %s", name, after, err, want)
		}
	}
}

func TestForeignKeysAndPlacesAreFollowed(t *testing.T) {
	spell := func(table *schema.Table) string {
		details := table.Storage.Details
		words := []string{details.Cluster.String(), details.Tablespace}
		for _, key := range details.ForeignKeys {
			words = append(words, fmt.Sprint(key.Name, key.Columns, key.Parent))
			flags := map[string]bool{
				"cascades": key.Cascades, "disabled": key.Disabled, "doubtful": key.Doubtful, "partitions": key.Partitions,
			}
			for _, flag := range []string{"cascades", "disabled", "doubtful", "partitions"} {
				if flags[flag] {
					words = append(words, flag)
				}
			}
		}
		return strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), " ")
	}
	const child = "(a int, b int constraint fk references p on delete cascade)"
	check(t, spell, []scenario{
		{child, "FK[2] HR.P cascades"},
		{child + "; disable constraint fk", "FK[2] HR.P cascades disabled"},
		{child + "; disable constraint fk; enable novalidate constraint fk", "FK[2] HR.P cascades"},
		{child + "; rename constraint fk to other; drop constraint other", ""},
		{child + "; drop column b cascade constraints", ""},
		{child + "; drop constraint sys_c001", "FK[2] HR.P cascades"},
		{child + " partition by reference (fk)", "FK[2] HR.P cascades partitions"},
		{"(a int, b int); add foreign key (b, a) references x.p (c, d) on delete set null disable", "[2 1] X.P disabled"},
		{"(a int references p); drop constraint sys_c001", "[1] HR.P doubtful"},
		{"(a int primary key references t); rename to u", "[1] HR.U"},
		{"(a int) cluster c (a)", "HR.C"},
		{"(a int primary key using index tablespace ix, b clob) lob (b) store as (tablespace lobs)", ""},
		{"(a int) pctfree 5 tablespace one", "ONE"},
		{"(a int) tablespace one; move online", "ONE"},
		{"(a int) tablespace one; move tablespace two update indexes (i tablespace ix)", "TWO"},
		{"(a int) tablespace one partition by hash (a) partitions 2 store in (two)", ""},
	})
}

func TestWithUnitsSpellsOutCharacters(t *testing.T) {
	const text = "create table t (a char, b varchar2(9), c char(2 byte), d char (3), e varchar2(4 char), f nchar(2))"
	s, _ := ddl.Parse(text, "HR")
	table, _ := s.Apply(nil)
	if got := s.Unitless(); !slices.Equal(got, []string{"A", "B", "D"}) {
		t.Errorf("the columns without a unit are %v", got)
	}
	ddl.CountCharacters(&table.Columns[0])
	ddl.CountCharacters(&table.Columns[1])
	const want = "create table t (a char(1 CHAR), b varchar2(9 CHAR), c char(2 byte), d char (3), e varchar2(4 char), f nchar(2))"
	if got := ddl.WithUnits(text, table); got != want {
		t.Errorf("got %s", got)
	}
}

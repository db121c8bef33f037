package oracle_test

import (
	"database/sql/driver"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the files in testdata")

// A recorder keeps the statements that pass a tap, with the types of their binds.
type recorder struct {
	strings.Builder
	wanted func(text string) bool
}

func (r *recorder) hook(text string, args []driver.NamedValue, call func() error) error {
	if r.wanted(text) {
		fmt.Fprintf(r, "%s;\n", text)
		for i, arg := range args {
			if value := fmt.Sprint(arg.Value); len(value) < 120 {
				fmt.Fprintf(r, "  -- :%d %T %s\n", i+1, arg.Value, value)
			} else {
				fmt.Fprintf(r, "  -- :%d %T\n", i+1, arg.Value)
			}
		}
	}
	return call()
}

func (r *recorder) compare(t *testing.T, name string) {
	t.Helper()
	path := filepath.Join("testdata", name)
	if *update {
		check(t, os.WriteFile(path, []byte(r.String()), 0o644))
	}
	want, err := os.ReadFile(path)
	check(t, err)
	if r.String() != string(want) {
		t.Errorf("the SQL differs from %s; run the test with -update, and review the change:\n%s", path, r)
	}
}

func TestTheSQLOfTheProtocol(t *testing.T) {
	r := &recorder{wanted: func(string) bool { return true }}
	r.WriteString("-- Open\n")
	k := start(t, &tap{simulated(t), r.hook})
	r.WriteString("\n-- Load\n")
	revisionIn(t, k)
	r.WriteString("\n-- Alter\n")
	k.follow("verbatim create table t (id number(9) primary key)")
	r.WriteString("\n-- Write\n")
	check(t, k.write("+1"))
	r.WriteString("\n-- Write without a move\n")
	check(t, k.Write(t.Context(), k.batch("-1"), nil))
	r.compare(t, "protocol.sql")
}

func TestTheSQLOfChanges(t *testing.T) {
	r := &recorder{wanted: func(text string) bool { return strings.HasPrefix(text, mark) && !strings.Contains(text, `"REDOLINE".`) }}
	k := start(t, &tap{simulated(t), r.hook})
	for _, change := range []string{
		three,
		"alter table t add (n number(5,2) default 1.5 not null, d date default date '2026-01-02', r raw(2) default hextoraw('00ff'))",
		"alter table t add (l long, x xmltype, j json, i rowid, big nvarchar2(9000))",
		"alter table t drop (l, x, j, i, big, d, r)",
		`alter table t rename column v to "it's"`,
		"alter table t modify (n number(9,2) null, w char(12) not null)",
		`alter table t modify "it's" varchar2(9000)`,
		"alter table t drop primary key; alter table t add primary key (w)",
		"index N ID", "truncate", "alter table t rename to u", "owner OTHER", "index", "drop",
		"verbatim create table app.t (id number) tablespace users;",
		`verbatim drop table t AS "BIN$Kx7/Qm2+T0vgYwEAAH==$0"`,
		"object create or replace procedure p as begin null; end;",
	} {
		fmt.Fprintf(r, "\n-- %s\n", change)
		k.follow(change)
	}
	r.compare(t, "changes.sql")
}

func TestTheSQLOfRows(t *testing.T) {
	r := &recorder{wanted: func(text string) bool { return strings.Contains(text, `"APP"."T"`) && !strings.HasPrefix(text, mark) }}
	k := start(t, &tap{simulated(t), r.hook})
	long := strings.Repeat("ab", 3000)
	const zoned = "2026-03-29T01:30:00.5+05:30"
	for _, tt := range []struct {
		name, columns string
		batches       [][]string
	}{
		{"a key", "id number(9) primary key, v varchar2(10)", [][]string{{"+1|a", "+2|NULL"}, {"-1|?", "2|?>2|?", "+3|c"}}},
		{
			"every scalar type", "n number primary key, f binary_float, d binary_double, c nchar(2), r raw(2), a date, b timestamp(9), " +
				"z timestamp with time zone, l timestamp with local time zone, y interval year to month, s interval day to second",
			[][]string{{"+-0.5|-Infinity|1e+21|é |00ff|0000-12-31T23:59:59|2026-01-02T03:04:05.000000001|" +
				zoned + "|2026-01-02T03:04:05Z|-P1Y2M|P1DT2H3M4.5S"}},
		},
		{"LOBs", "id number(9) primary key, c clob, n nclob, b blob",
			[][]string{{"+1|a|b|00", "+2|||", "+3|" + long + "|" + long + "|" + long}, {"1|?|?|?>1|c|?|?"}}},
		{"no key", "v varchar2(10), z timestamp with time zone", [][]string{{"+a|" + zoned, "+a|NULL"}, {"-a|" + zoned, "a|NULL>b|NULL"}}},
		{"no key, and a LOB", "v varchar2(10), c clob", [][]string{{"+a|x"}, {"a|?>b|?"}}},
	} {
		fmt.Fprintf(r, "\n-- %s\n", tt.name)
		k.follow("create table t (" + tt.columns + ")")
		for _, changes := range tt.batches {
			check(t, k.write(changes...))
		}
		k.follow("drop")
	}
	r.compare(t, "rows.sql")
}

package ddl_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/redoline/redoline/internal/oracle/ddl"
)

func TestScriptsSplitIntoStatements(t *testing.T) {
	tests := []struct{ name, script, want string }{
		{"semicolons", "drop table a; drop table b;;\n\ndrop table c", "1:drop table a|1:drop table b|3:drop table c"},
		{"slashes", "\uFEFFdrop table a\r\n / \r\ndrop table b;\r\n/\r\n", "1:drop table a|3:drop table b"},
		{"division", "select 1\n/ 2 from dual;", "1:select 1\n/ 2 from dual"},
		{"quoting", "-- it's\nselect ';\n/\n', q'[';]', \";\" /* ; */ from t;", "2:select ';\n/\n', q'[';]', \";\" /* ; */ from t"},
		{"commands", "REM it's -\ndrop table a;\npro don't; stop\nset echo -\n on\n@x.sql\nconn a/b\nspool off", "2:drop table a"},
		{"SET as SQL", "set role all;\nupdate t\nset a = 1;", "1:set role all|2:update t\nset a = 1"},
		{"block", "begin\n a;\n rename(b);\nend;\n/\ndrop table a;", "1:begin\n a;\n rename(b);\nend;|6:drop table a"},
		{"program", "create or replace package p as a int; end;\n/", "1:create or replace package p as a int; end;"},
		{"missing slash", "create procedure p as begin a; end;\nalter table t add a int;",
			"1:create procedure p as begin a; end;|2:alter table t add a int"},
		{"type", "create type t as object (a int);\n/\ndrop table a;", "1:create type t as object (a int)|3:drop table a"},
		{"Java", "create java source named j as\nclass J { int a; } // it's\n/\ndrop table a;",
			"1:create java source named j as\nclass J { int a; } // it's|4:drop table a"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			pieces, err := ddl.Split(tt.script)
			var got []string
			for _, p := range pieces {
				got = append(got, fmt.Sprintf("%d:%s", p.Line, p.Text))
			}
			if err != nil || strings.Join(got, "|") != tt.want {
				t.Errorf("got %q, %v; want %q", got, err, tt.want)
			}
		})
	}
}

func TestSplitNamesTheLineOfAnError(t *testing.T) {
	for script, want := range map[string]string{
		"drop table a;\nselect\n'x;":                    "line 3: a string is never closed",
		"\n/* drop table a;":                            "line 2: a comment is never closed",
		"\nselect '" + strings.Repeat("x", 4<<20) + "'": "line 2: the statement is longer than 4 MiB",
	} {
		if _, err := ddl.Split(script); err == nil || err.Error() != want {
			t.Errorf("Split(%.30q): %v; want %s", script, err, want)
		}
	}
}

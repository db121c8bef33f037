package logminer

import (
	"fmt"
	"strings"
	"testing"
)

func TestSchemaScripts(t *testing.T) {
	const (
		script = "-- The shop.\nCREATE TABLE app.t (\n  id NUMBER PRIMARY KEY -- it's the key\n);\nALTER TABLE app.t ADD \"Größe\" DATE;\n"
		tables = "APP.T ID Größe;"
	)
	tests := []struct{ name, script, want string }{
		{"plain", script, tables},
		{"a byte-order mark", "\uFEFF" + script, tables},
		{"UTF-16", inUTF16(script), tables},
		{"CRLF", strings.ReplaceAll(script, "\n", "\r\n"), tables},
		{"slashes for semicolons", strings.ReplaceAll(script, ";", "\n/"), tables},
		{"other statements", "SET ECHO OFF\nDROP TABLE app.t;\n" + script + "GRANT SELECT ON app.t TO bob;\n", tables},
		{"the export's one owner", strings.ReplaceAll(script, "app.", ""), tables},
		{"the session's owner", "ALTER SESSION SET CURRENT_SCHEMA = hr;\nCREATE TABLE t (id NUMBER);", "HR.T ID;"},

		{"empty", "", "has no CREATE TABLE"},
		{"CR alone", "CREATE TABLE t (id NUMBER);\r-- later\rALTER TABLE t ADD v DATE;\r", "lines end in CR alone"},
		{"Latin-1", strings.Replace(script, "öß", "\xf6\xdf", 1), "line 5: the text is not UTF-8"},
		{"created twice", script + "CREATE TABLE app.t (id NUMBER);", "line 6: APP.T is created twice"},
		{"altered first", "\nALTER TABLE app.t ADD v DATE;", "line 2: APP.T is altered before it is created"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			r := &Replay{Path: exportFile(t, "redo.csv", exportStyle{}.String()), SchemaPath: exportFile(t, "schema.sql", tt.script)}
			found, err := r.readSchema()
			got := ""
			for _, f := range found {
				got += f.Table.Name.String()
				for _, c := range f.Table.Columns {
					got += " " + c.Name
				}
				got += ";"
			}
			if got != tt.want && !strings.Contains(fmt.Sprint(err), tt.want) {
				t.Errorf("got %q and error %v, want %q", got, err, tt.want)
			}
		})
	}
}

package interpret

import (
	"slices"
	"testing"

	"github.com/redoline/redoline/source"
)

func TestValuesTellWhatALengthCounts(t *testing.T) {
	row := func(text string) script {
		return script{func(tables source.Catalog, yield func(source.Change, error) bool) {
			yield(insert(tables, "T", "1", text), nil)
		}}
	}
	create := func(typ string) script { return sql("create table t (id int primary key, v " + typ + ")") }
	widen := sql("alter table t modify v char(6)")
	tests := []struct {
		name   string
		script script
		want   string
	}{
		{"one that fits in bytes", slices.Concat(create("char(4)"), row("Zoë"), widen), "CHAR(6)"},
		{"one that fits only in characters", slices.Concat(create("varchar2(3)"), row("Zoë")), "VARCHAR2(3 CHAR)"},
		{"and then another statement", slices.Concat(create("char(4)"), row("Zoë "), widen), "CHAR(6 CHAR)"},
		{"and one that names its unit",
			slices.Concat(create("char(4)"), row("Zoë "), sql("alter table t modify v char(6 byte)")), "CHAR(6)"},
		{"after the padding", slices.Concat(create("char(4 byte)"), widen, row("Zoë   ")), "CHAR(6 CHAR)"},
		{"after too much padding", slices.Concat(create("char(4)"), row("Zoë "), widen, row("Zoë  ")), "stopped"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			events := withoutCatalog(t, nil, tt.script)
			last := events[len(events)-1]
			got := last.After.Columns[1].Type.String()
			if last.Stopped != "" {
				got = "stopped"
			}
			if got != tt.want {
				t.Errorf("got %s, want %s", got, tt.want)
			}
		})
	}
}

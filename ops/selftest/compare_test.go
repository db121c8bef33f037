package selftest

import (
	"strings"
	"testing"

	"github.com/redoline/redoline/ops/replica"
)

func TestEveryDifferenceIsFoundAndNamed(t *testing.T) {
	// notes reads rows such as "1=a 2", where the second has a NULL.
	notes := func(rows string) table {
		t := table{Columns: []string{"id", "note"}}
		for row := range strings.FieldsSeq(rows) {
			id, note, hasNote := strings.Cut(row, "=")
			t.Rows = append(t.Rows, replica.Row{"id": &id, "note": nil})
			if hasNote {
				t.Rows[len(t.Rows)-1]["note"] = &note
			}
		}
		return t
	}
	long := strings.Repeat("x", 100)
	source := tables{"t": notes("1=a 1=a 2 3=" + long)}
	tests := []struct {
		name   string
		copied tables
		want   string
	}{
		{"another order", tables{"t": notes("3=" + long + " 1=a 2 1=a")}, ""},
		{"one twin", tables{"t": notes("1=a 2 3=" + long)}, `t: the copy lacks 1 row, such as that with id "1"`},
		{"a repeat", tables{"t": notes("1=a 1=a 2 2 3=" + long)}, `t: the copy has 1 row too many, such as that with id "2"`},
		{"empty for NULL", tables{"t": notes("1=a 1=a 2= 3=" + long)}, `t: in the copy's row with id "2", note is "", and should be NULL`},
		{"a long value", tables{"t": notes("1=a 1=a 2 3=" + long + "y")},
			`t: in the copy's row with id "3", note is 101 bytes with "y" at byte 100, and should be 100 bytes with "" at byte 100`},
		{"a column", tables{"t": {Columns: []string{"id"}}}, "t: the copy has the columns [id], and should have [id note]"},
		{"no table", tables{}, "the copy lacks the table t"},
		{"a dropped table", tables{"t": source["t"], "u": {}}, "the copy has a table u, which the source has not"},
	}
	for _, tt := range tests {
		var got string
		if err := source.compare(tt.copied); err != nil {
			got = err.Error()
		}
		if got != tt.want {
			t.Errorf("%s: got %q, want %q", tt.name, got, tt.want)
		}
	}
}

package logminer

import (
	"slices"
	"strings"
	"testing"

	"github.com/redoline/redoline/source"
)

// Each case wants the keys that are read from the table.
func TestLargeValuesOfEqualRowsUnderOneKey(t *testing.T) {
	const (
		deferred = `CREATE TABLE t (id NUMBER PRIMARY KEY DEFERRABLE, n VARCHAR2(9), a CLOB, b NCLOB, x XMLTYPE)`
		// twin has the values of INSERT R1, and the ROW_ID R2.
		twin       = `1 R2 insert into T ("ID","N","A","B") values ('1',NULL,EMPTY_CLOB(),EMPTY_CLOB()) | `
		deleteTwin = `2 R2 delete from T where "ID" = '1'`
		long       = "9 P1 | WRITE P1 A 1 a | TRIM P1 A 1 | "
	)
	tests := []lobCase{
		{"pieces after the second of two inserts", "INSERT R1 | " + twin + long + deleteTwin, "1"},
		{"pieces that may be the older row's", twin + long + deleteTwin, "1"},
		{"the same, and the older row leaves", twin + long + "DELETE R1", "1"},
		{"a document that may be the older row's", twin + "XML P1 X a | " + deleteTwin, "1"},
		{"a short value that may be the older row's", "INSERT P1 | UPDATE R1 A='x' | DELETE R1", "1"},
		{"a call that may be the older row's", "INSERT P1 | 9 R1 | WRITE R1 A 1 a | DELETE R1", "1"},
		{"pieces under the key that a row has left", twin + "UPDATE P1 ID='3' A=empty | " + long + "DELETE R4", "1 3"},
		{"pieces ahead of an insert", long + "INSERT P1", "1"},

		{"a row that has its key to itself", "INSERT P1 | " + long + "DELETE R2", ""},
		{"a row that comes after the older one has left", "DELETE R1 | INSERT P1 | " + long + "DELETE R2", ""},
		{"a call with the insert's ROW_ID", "INSERT R1 | 9 R1 | WRITE R1 A 1 a | " + deleteTwin, ""},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			var keys []string
			mineRecords(t, database{}, mineTable(t, deferred), slices.Values(lobRecords(spellOut(tt.redo))), func(c source.Change) {
				if c.Problem != nil {
					t.Fatal(c.Problem)
				}
				if c.Doubted || c.Ambiguous {
					keys = append(keys, slices.Concat(c.Row.Before, c.Row.After)[0].Text)
				}
			})
			slices.Sort(keys)
			if got := strings.Join(slices.Compact(keys), " "); got != tt.want {
				t.Errorf("the keys %q are read, want %q", got, tt.want)
			}
		})
	}
}

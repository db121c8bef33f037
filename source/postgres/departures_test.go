package postgres_test

import (
	"strings"
	"testing"
)

// TestNoEventCarriesAnotherRowsValue makes its changes while the source is down, so that the table has moved on when a value is read.
func TestNoEventCarriesAnotherRowsValue(t *testing.T) {
	t.Parallel()
	const move, taken = "UPDATE t SET id = 2, owner = 'first' WHERE id = 1", "INSERT INTO t VALUES (2, 'second', repeat('other', 1000))"
	tests := []struct{ name, changes, work string }{
		{"deleted", move + "\nDELETE FROM t\n" + taken, "reread"},
		{"in one transaction", move + "; DELETE FROM t; " + taken, "reread"},
		{"moved on", move + "\nUPDATE t SET id = 3\n" + taken, "reread"},
		{"truncated", move + "\nTRUNCATE t\n" + taken, "reread"},
		{"it stays", "INSERT INTO t VALUES (2); DELETE FROM t WHERE id = 2; " + move + "\nUPDATE t SET owner = 'later'", "nothing"},
	}
	r := newRig(t, "CREATE TABLE t (id int PRIMARY KEY, owner text, v text); ALTER TABLE t ALTER v SET STORAGE EXTERNAL")
	r.catchUp()
	for _, tt := range tests {
		events := len(r.History())
		r.exec("DELETE FROM t; INSERT INTO t VALUES (1, '', repeat('own', 2000))\n" + tt.changes)
		r.catchUp()
		if _, work := r.Told(events); work != tt.work {
			t.Errorf("%s: that took %s, want %s", tt.name, work, tt.work)
		}
	}
	for line := range strings.Lines(r.Tail()) {
		if strings.Contains(line, `"first"`) && strings.Contains(line, "otherother") {
			t.Errorf("an event of the first row has the second's value: %.200s", line)
		}
	}
}

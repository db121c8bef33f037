package postgres_test

import (
	"strings"
	"testing"
)

func TestAShiftOfKeysInTheBacklogIsToldFromTheLogAlone(t *testing.T) {
	r := deferredRig(t, byKeyCols)
	r.Stop()
	before := len(r.History())
	r.exec("UPDATE t SET id = id + 10\nUPDATE t SET id = 90 - id")
	r.Start()
	r.awaitRows()
	if events := r.Tail(); strings.Contains(events, `"op":"u"`) || !strings.Contains(events, `"op":"d"`) {
		t.Errorf("want each change of key as a delete and an insert, and no row that was read later:\n%s", events)
	}
	if _, work := r.Told(before); work != "nothing" {
		t.Errorf("that took a %s", work)
	}
}

func TestKeysThatTheLogLeavesOpenTakeOneResyncAndNoLaterRow(t *testing.T) {
	// So many rows share each key that they are not told apart.
	const crowd = "INSERT INTO t SELECT id, 'row ' || n FROM generate_series(101, 110) id, generate_series(1, 70) n; " +
		"DELETE FROM t WHERE id > 100 AND v <> 'row 70'"
	for name, later := range map[string]string{
		"other rows have them by now": "DELETE FROM t WHERE id > 100; INSERT INTO t SELECT id, 'heir' FROM generate_series(101, 110) id",
		"they are gone by now":        "DELETE FROM t WHERE id > 100",
	} {
		t.Run(name, func(t *testing.T) {
			r := deferredRig(t, byKeyCols)
			r.Stop()
			before := len(r.History())
			r.exec(crowd + "\n" + later)
			r.Start()
			r.awaitRows()
			resyncs := 0
			for _, e := range r.History()[before:] {
				if e.Encoding != nil && e.BeginsSnapshot() {
					resyncs++
				}
			}
			if resyncs != 1 {
				t.Errorf("that took %d re-syncs, want 1", resyncs)
			}
			for line := range strings.Lines(r.Tail()) {
				if strings.Contains(line, "heir") && !strings.Contains(line, `"op":"r"`) {
					t.Errorf("a later row has come otherwise than by the snapshot: %s", line)
				}
			}
		})
	}
}

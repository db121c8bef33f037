package status

import (
	"fmt"
	"regexp"
	"testing"
	"time"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/schema"
)

func minute(n int) time.Time { return time.Date(2030, 1, 1, 0, n, 0, 0, time.UTC) }

// evidence is of one update, in version 1 of table 1.
func evidence(seen int, scn int64) event.Control {
	return event.Control{Sink: "s", TableID: 1, Evidence: &event.Evidence{Updates: 1, Seen: minute(seen), Version: 1, SCN: scn}}
}

// equal is a comparison from minute 10 to minute 11, at SCN 100, that began at an offset.
func equal(offset int64) event.Control {
	found := &event.Verification{Began: minute(10), Offset: offset, SCN: 100, Equal: []int64{1}}
	return event.Control{Time: minute(11), Sink: "s", Verification: found}
}

func differs(offset int64) event.Control {
	c := equal(offset)
	c.Verification.Equal = nil
	c.Verification.Differ = []event.Mismatch{{TableID: 1, Version: 1, Rows: 7}}
	return c
}

func report(r event.Report) event.Control { return event.Control{Sink: "s", TableID: 1, Report: &r} }

func inOtherSink(c event.Control) event.Control {
	c.Sink = "other"
	return c
}

// tableAfter returns table 1 of sink s after those records, whose offsets start at 0.
func tableAfter(controls ...event.Control) *Table {
	f := newFold()
	name := schema.Name{Owner: "APP", Table: "T"}
	f.takeDDL(&event.DDL{TableID: 1, Version: 1, Name: name, After: &schema.Table{}, Encoding: &event.Encoding{}})
	for offset, c := range controls {
		f.takeControl(&c, int64(offset))
	}
	tables, _ := f.tablesOf("s")
	return tables[0]
}

func TestWhatMakesATableSuspectAndWhatClearsIt(t *testing.T) {
	type records = []event.Control
	emptied := report(event.Report{Filling: true, EmptiedAt: 2})
	filling := report(event.Report{Filling: true, EmptiedAt: 1})
	filled := report(event.Report{})
	afterResync := evidence(1, 50)
	afterResync.Evidence.Version = 3
	for _, tt := range []struct {
		name    string
		records records
		want    string
	}{
		{"evidence adds up", records{evidence(1, 50), evidence(2, 60)}, "2 updates, 0 rows"},
		{"that of another sink does not count", records{inOtherSink(evidence(1, 50))}, ""},
		{"a later comparison clears it", records{evidence(1, 50), equal(1)}, ""},
		{"whatever its SCN and the sink's clock", records{evidence(59, 900), equal(1)}, ""},
		{"but not one of another sink", records{evidence(1, 50), inOtherSink(equal(1))}, "1 updates, 0 rows"},
		{"nor one that began earlier", records{evidence(1, 50), evidence(10, 101), equal(1)}, "1 updates, 0 rows"},
		{"unless that waited for the change", records{evidence(10, 100), equal(0)}, ""},
		{"which must be known", records{evidence(10, 0), equal(0)}, "1 updates, 0 rows"},
		{"evidence that is reported late is no alarm", records{equal(0), evidence(9, 99)}, ""},
		{"a sink's slow clock hides none", records{equal(0), evidence(9, 101)}, "1 updates, 0 rows"},
		{"nor does a change that is applied anew", records{equal(0), evidence(12, 99)}, "1 updates, 0 rows"},
		{"a difference is enough", records{equal(0), differs(1)}, "0 updates, 7 rows"},
		{"and is counted once", records{evidence(1, 50), differs(1), differs(2)}, "1 updates, 7 rows"},
		{"a comparison after the repair clears it", records{differs(0), equal(1)}, ""},
		{"one that ran beside it does not", records{differs(0), equal(0)}, "0 updates, 7 rows"},
		{"a re-sync clears both", records{evidence(1, 50), differs(1), emptied, filled}, ""},
		{"when it has ended", records{evidence(1, 50), emptied}, "1 updates, 0 rows"},
		{"if it emptied the table", records{evidence(1, 50), filling, filled}, "1 updates, 0 rows"},
		{"and what is reported late", records{emptied, filled, evidence(1, 50)}, ""},
		{"but not what came after it", records{emptied, afterResync, filled}, "1 updates, 0 rows"},
		{"a detached table is not meant to be equal", records{evidence(1, 50), report(event.Report{Detached: true})}, ""},
	} {
		table, got := tableAfter(tt.records...), ""
		if s := table.Suspect; s != nil {
			got = fmt.Sprintf("%d updates, %d rows", s.Updates, s.WrongRows)
		}
		if got != tt.want {
			t.Errorf("%s: got %q, want %q", tt.name, got, tt.want)
		}
		if healthy := (&Status{Tables: []Table{*table}}).Healthy(); healthy != (tt.want == "") {
			t.Errorf("%s: whether it is healthy is %t", tt.name, healthy)
		}
	}
}

func TestTheTextTellsOfSuspectAndVerifiedTables(t *testing.T) {
	tables := []Table{*tableAfter(), *tableAfter(equal(0)), *tableAfter(equal(0), evidence(20, 200))}
	s := &Status{Time: minute(30), Checkpointed: minute(30), Tables: tables}
	for _, want := range []string{
		`LAG +VERIFIED\nAPP.T +streaming .* never\nAPP.T +streaming .* 20m0s ago\nAPP.T +streaming .* suspect\n`,
		`APP.T is suspect since 2030-01-01T00:20:00Z: .*\n  updates that found no row: 1\n` +
			`  last proved equal: 2030-01-01T00:10:00Z\n.*redoline verify APP.T --repair\n`,
	} {
		if !regexp.MustCompile(want).MatchString(s.String()) {
			t.Errorf("there is no %s in\n%s", want, s)
		}
	}
}

func TestChecksHoldOnlyTheLatestRechecksAndVerifysOwnRepairs(t *testing.T) {
	repair := event.Control{Time: minute(12), Sink: "s", TableID: 1, Order: &event.Order{Action: event.ActionRepair, Tables: []int64{1}}}
	byOperator := event.Control{Sink: "s", Order: &event.Order{Action: event.ActionSnapshot, Tables: []int64{1}}}
	records := []event.Control{equal(0), differs(1), repair, equal(3), byOperator, equal(5)}
	if c := tableAfter(records...).Checks; len(c.Rechecks) != 2 || len(c.Repairs) != 1 || !c.Compared.Equal(minute(10)) {
		t.Errorf("got %+v, want two rechecks and a repair", c)
	}
	for range 2 * keptChecks {
		records = append(records, differs(0))
	}
	if got := len(tableAfter(records...).Checks.Rechecks); got != keptChecks {
		t.Errorf("%d rechecks are kept, want %d", got, keptChecks)
	}
}

package event

import (
	"testing"

	"github.com/redoline/redoline/schema"
)

func stopEvent(stopped, reason string) *DDL {
	return &DDL{Kind: Stopped, TableID: 1, After: &schema.Table{}, Stopped: stopped, Snapshot: &Snapshot{Reason: reason}}
}

func TestCausesDoNotDependOnTheirWording(t *testing.T) {
	d := stopEvent("it has rows from before the capture began", "an operator asked for it")
	d.StopCause, d.Snapshot.Cause = CauseUnlisted, CauseUnsettled
	record, err := d.Record("p", 1)
	if err != nil {
		t.Fatal(err)
	}
	read, err := ReadDDL(record)
	if err != nil || read.StopCause != CauseUnlisted || read.Snapshot.Cause != CauseUnsettled {
		t.Errorf("ReadDDL = %+v, %v", read, err)
	}
}

func TestTheFirstReleasesTextsGiveTheirCauses(t *testing.T) {
	tests := []struct {
		stopped, reason string
		want            causes
	}{
		{"S.T stopped at SCN 1: it has rows from before the capture began. This source…",
			"an operator asked for it", causes{CauseExistingRows, CauseOperator}},
		{"S.T stopped at SCN 1: neither REDOLINE_TABLES nor the rules list it any more; list it again.",
			"sink a asked for it", causes{CauseUnlisted, CauseOther}},
		{"S.T stopped at SCN 1: a row is too large.", "", causes{CauseOther, CauseOther}},
		{"", "it has missed changes", causes{"", CauseOther}},
	}
	for _, tt := range tests {
		record, err := stopEvent(tt.stopped, tt.reason).Record("p", 1)
		if err != nil {
			t.Fatal(err)
		}
		record.Headers = nil
		read, err := ReadDDL(record)
		if err != nil {
			t.Fatal(err)
		}
		if got := (causes{read.StopCause, read.Snapshot.Cause}); got != tt.want {
			t.Errorf("%q and %q give %v, want %v", tt.stopped, tt.reason, got, tt.want)
		}
	}
}

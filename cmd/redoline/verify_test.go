package main

import (
	"errors"
	"strings"
	"testing"

	"github.com/redoline/redoline/ops/verify"
)

func TestVerifySucceedsOnlyIfAllWasComparedAndEqual(t *testing.T) {
	equal := &verify.Table{Result: verify.Equal}
	differs := &verify.Table{Result: verify.Differs}
	unmapped := &verify.Table{Result: verify.NotReplicated}
	paused := &verify.Table{Result: verify.NotCompared, Halted: true}
	unread := &verify.Table{Result: verify.NotCompared}
	tests := []struct {
		name   string
		tables []*verify.Table
		want   int
	}{
		{"equal", []*verify.Table{equal, unmapped}, 0},
		{"paused", []*verify.Table{equal, paused}, exitUnhealthy},
		{"differs", []*verify.Table{paused, differs}, exitFailed},
		{"not compared", []*verify.Table{equal, paused, unread}, exitFailed},
	}
	for _, tt := range tests {
		got := 0
		if err := verdict(&verify.Report{Tables: tt.tables}, false); errors.Is(err, errUnhealthy) {
			got = exitUnhealthy
		} else if err != nil {
			got = exitFailed
		}
		if got != tt.want {
			t.Errorf("%s: got the exit code %d, want %d", tt.name, got, tt.want)
		}
	}
}

func TestVerifyShowsABarWhileTheEstimateHolds(t *testing.T) {
	for want, p := range map[string]verify.Progress{
		"[=====               ]  25% T": {Stage: "T", Rows: 1, Estimate: 4},
		"T, 5 rows":                     {Stage: "T", Rows: 5, Estimate: 4},
		"T, 1000 rows":                  {Stage: "T", Rows: 1000},
		"":                              {},
	} {
		var out strings.Builder
		verify.ProgressLine(&out)(p)
		if out.String() != "\r\x1b[K"+want {
			t.Errorf("%+v shows %q, want %q", p, out.String(), want)
		}
	}
}

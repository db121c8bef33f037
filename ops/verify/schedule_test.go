package verify

import (
	"fmt"
	"testing"
	"time"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/ops/status"
)

var noon = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

func newPlanner(repairs bool) *planner {
	return &planner{Schedule: Schedule{Every: 6 * time.Hour, BusyPercent: 25}, repairs: repairs, failures: map[int64]failure{}}
}

func comparedAgo(id int64, ago time.Duration) *status.Table {
	return &status.Table{ID: id, State: status.Streaming, Checks: status.Checks{Compared: noon.Add(-ago)}}
}

func suspect(t *status.Table, wrongRows int64) *status.Table {
	t.Suspect = &status.Suspicion{WrongRows: wrongRows}
	return t
}

func pausedAt(id int64, pause event.Pause) *status.Table {
	return suspect(&status.Table{ID: id, State: status.Paused, Pause: &pause}, 0)
}

func dueIDs(p *planner, now time.Time, tables ...*status.Table) string {
	var ids []int64
	for _, t := range p.due(tables, now) {
		ids = append(ids, t.ID)
	}
	return fmt.Sprint(ids)
}

func TestWhichTablesAreDue(t *testing.T) {
	type tables = []*status.Table
	for _, tt := range []struct {
		name    string
		repairs bool
		tables  tables
		want    string
	}{
		{"stored results hold after a restart", false, tables{comparedAgo(1, time.Hour), comparedAgo(2, 350*time.Minute)}, "[]"},
		{"new ones go first, then the oldest", false,
			tables{comparedAgo(1, 7*time.Hour), comparedAgo(2, 9*time.Hour), {ID: 3, State: status.Streaming}}, "[3 2 1]"},
		{"one that is nearly due goes along", false,
			tables{comparedAgo(1, time.Hour), comparedAgo(2, 350*time.Minute), comparedAgo(3, 6*time.Hour)}, "[3 2]"},
		{"a suspect one goes before all", false, tables{comparedAgo(1, 9*time.Hour), suspect(comparedAgo(2, time.Minute), 0)}, "[2]"},
		{"only streaming ones can be compared", false,
			tables{{ID: 1, State: status.Syncing}, suspect(&status.Table{ID: 2, State: status.Paused}, 0)}, "[]"},
		{"a pause at a missing row holds", false, tables{pausedAt(1, event.Pause{MissingRow: true})}, "[]"},
		{"a repair ends that pause, and no other", true,
			tables{pausedAt(1, event.Pause{MissingRow: true}), pausedAt(2, event.Pause{})}, "[1]"},
		{"one that is known to differ waits its turn", false,
			tables{suspect(comparedAgo(1, time.Hour), 3), suspect(comparedAgo(2, 6*time.Hour), 3)}, "[2]"},
		{"unless it can be repaired", true, tables{suspect(comparedAgo(1, time.Hour), 3)}, "[1]"},
	} {
		if got := dueIDs(newPlanner(tt.repairs), noon, tt.tables...); got != tt.want {
			t.Errorf("%s: got %s, want %s", tt.name, got, tt.want)
		}
	}
}

func TestOnlySuspectTablesInterruptARest(t *testing.T) {
	p := newPlanner(false)
	p.done([]*Table{{id: 9, Result: Equal, reading: 10 * time.Minute}}, noon)
	overdue := comparedAgo(1, day)
	got := dueIDs(p, noon.Add(29*time.Minute), overdue) + dueIDs(p, noon.Add(30*time.Minute), overdue)
	got += dueIDs(p, noon, suspect(comparedAgo(2, 0), 0))
	if got != "[][1][2]" {
		t.Errorf("during the rest, after it, and with a suspect table, got %s", got)
	}
}

func TestATableThatFailsIsTriedAgainAndHoldsUpNoOther(t *testing.T) {
	p, failing, other := newPlanner(false), suspect(comparedAgo(1, 0), 0), comparedAgo(2, day)
	now := noon
	for _, wait := range []time.Duration{5, 10, 20, 40, 80, 160, 300, 300} {
		p.done([]*Table{{id: 1, Result: NotCompared}}, now)
		now = now.Add(wait * time.Second)
		if got := dueIDs(p, now.Add(-time.Second), failing, other) + dueIDs(p, now, failing, other); got != "[2][1]" {
			t.Fatalf("just before and after a wait of %d seconds, got %s", wait, got)
		}
	}
}

func TestATableThatStaysWrongIsRepairedSeldom(t *testing.T) {
	for name, wrongRows := range map[string]int64{"no repair holds": 1, "it turns suspect after each": 0} {
		p, table := newPlanner(true), suspect(comparedAgo(1, time.Hour), wrongRows)
		comparisons := 0
		for now := noon; now.Before(noon.Add(14 * day)); now = now.Add(15 * time.Second) {
			if len(p.due([]*status.Table{table}, now)) == 0 {
				continue
			}
			comparisons++
			if p.mayRepair(table, now) {
				table.Checks.Repairs = append(table.Checks.Repairs, now)
			}
			table.Checks.Compared = now
			table.Checks.Rechecks = append(table.Checks.Rechecks, now)
		}
		if repairs := len(table.Checks.Repairs); repairs < 14 || repairs > 30 || comparisons < 14*4 || comparisons > 14*15 {
			t.Errorf("%s: two weeks have %d comparisons and %d repairs", name, comparisons, repairs)
		}
	}
}

package verify

import (
	"slices"
	"time"

	"github.com/redoline/redoline/internal/retry"
	"github.com/redoline/redoline/ops/status"
)

// A Schedule says how often tables are compared.
type Schedule struct {
	Every time.Duration
	// BusyPercent is how much of the time may go into reading tables, from 1 to 100.
	BusyPercent int
}

const day = 24 * time.Hour

// A backoff is a wait that grows with the number of recent tries.
type backoff struct {
	retry.Backoff
	// window is how long a try counts.
	window time.Duration
}

var (
	// recheckBackoff spares the databases a table that turns suspect again and again.
	recheckBackoff = backoff{Backoff: retry.Backoff{First: 5 * time.Second, Longest: day}, window: day}
	// repairBackoff spares the pipeline a repair that does not hold, which may be a backfill.
	repairBackoff = backoff{Backoff: retry.Backoff{First: 15 * time.Second, Longest: day, Factor: 4}, window: 7 * day}
	// failureBackoff is short, since most failures are those of an outage.
	failureBackoff = backoff{Backoff: retry.Backoff{First: 5 * time.Second, Longest: 5 * time.Minute}, window: time.Hour}
)

// next returns when the next try may be. tries holds the times of the earlier ones, oldest first.
func (b backoff) next(tries []time.Time) time.Time {
	if len(tries) == 0 {
		return time.Time{}
	}
	last, recent := tries[len(tries)-1], 0
	for _, earlier := range tries[:len(tries)-1] {
		if last.Sub(earlier) < b.window {
			recent++
		}
	}
	return last.Add(b.Delay(recent))
}

// A planner chooses the tables to compare next. It goes by the results on
// Kafka, and itself knows only how much it has read, and what it could not.
type planner struct {
	Schedule
	repairs bool

	restUntil time.Time
	failures  map[int64]failure
}

// A failure is the latest tries at a table, if none gave a result.
type failure struct {
	tries   []time.Time
	retryAt time.Time
}

// due returns the tables to compare now, in order: the suspect ones, or else those whose turn it is.
func (p *planner) due(tables []*status.Table, now time.Time) []*status.Table {
	var suspect, routine []*status.Table
	overdue := false
	for _, t := range tables {
		turn := t.Checks.Compared.Add(p.Every)
		switch {
		case now.Before(p.failures[t.ID].retryAt):
		case isPausedAtMissingRow(t) && p.mayRepair(t, now):
			suspect = append(suspect, t)
		case t.State != status.Streaming:
		case t.Suspect != nil && p.rechecks(t, now):
			suspect = append(suspect, t)
		case !now.Before(turn.Add(-p.Every / 10)): // those that are nearly due go along, and so share a record
			routine = append(routine, t)
			overdue = overdue || !now.Before(turn)
		}
	}
	if len(suspect) > 0 {
		return longestWaitingFirst(suspect)
	}
	if !overdue || now.Before(p.restUntil) {
		return nil
	}
	return longestWaitingFirst(routine)
}

func longestWaitingFirst(tables []*status.Table) []*status.Table {
	slices.SortStableFunc(tables, func(a, b *status.Table) int { return a.Checks.Compared.Compare(b.Checks.Compared) })
	return tables
}

// rechecks reports whether a suspect table is to be compared out of turn.
func (p *planner) rechecks(t *status.Table, now time.Time) bool {
	if t.Suspect.WrongRows > 0 && !p.mayRepair(t, now) {
		return false // it is known to differ, and nothing would be done about it
	}
	return !now.Before(recheckBackoff.next(t.Checks.Rechecks))
}

func (p *planner) mayRepair(t *status.Table, now time.Time) bool {
	return p.repairs && !now.Before(repairBackoff.next(t.Checks.Repairs))
}

// done takes note of tables that have been tried, whatever came of them.
func (p *planner) done(tables []*Table, now time.Time) {
	if p.restUntil.Before(now) {
		p.restUntil = now
	}
	for _, t := range tables {
		rest := t.reading * time.Duration(100-p.BusyPercent) / time.Duration(p.BusyPercent)
		p.restUntil = p.restUntil.Add(rest)
		switch t.Result {
		case "": // its turn did not come
		case Equal, Differs:
			delete(p.failures, t.id)
		default:
			p.fail(t.id, now, rest)
		}
	}
}

// fail holds a table back. A suspect one waits for no rest, so its own is added here.
func (p *planner) fail(id int64, now time.Time, rest time.Duration) {
	tries := slices.DeleteFunc(p.failures[id].tries, func(try time.Time) bool { return now.Sub(try) >= failureBackoff.window })
	tries = append(tries, now)
	wait := min(failureBackoff.next(tries).Sub(now), p.Every)
	p.failures[id] = failure{tries, now.Add(wait + rest)}
}

package sink

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/retry"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink/internal/phase"
)

// The control topic is kept for ever. So a table's first evidence is reported at once, and the rest after ever longer waits.
var evidenceBackoff = retry.Backoff{First: 10 * time.Second, Longest: 6 * time.Hour}

// suspects gathers and reports the Evidence that tables of the target differ from the source's.
type suspects struct {
	control controlWriter
	tables  *phase.Tables
	log     *slog.Logger

	// mu guards the rest from the witnesses.
	mu      sync.Mutex
	byTable map[int64]*suspicion
}

// A suspicion is a task's evidence on a table since verify last found that equal.
type suspicion struct {
	// emptied is the table's at the time. Emptying it again ends the suspicion.
	emptied int64
	// unreported is what came after the last report, and last describes its latest batch.
	unreported Evidence
	last       event.Evidence
	// due is when the next report may be made, after so many reports.
	due     time.Time
	reports int
}

func newSuspects(control controlWriter, tables *phase.Tables, log *slog.Logger) *suspects {
	return &suspects{control: control, tables: tables, log: log, byTable: map[int64]*suspicion{}}
}

// A witness takes the evidence of a batch that the target is about to commit, with its highest commit SCN.
// Should the task die before the report is stored, the batch is applied again.
type witness func(ctx context.Context, e Evidence, scn int64) error

// witness returns one for a table's present state. Any goroutine may call it.
func (s *suspects) witness(t *phase.Table) witness {
	id, name, version, emptied := t.ID, t.Name(), t.Version(), t.Emptied()
	return func(ctx context.Context, e Evidence, scn int64) error {
		if e == (Evidence{}) {
			return nil
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		found := s.byTable[id]
		if found == nil || found.emptied != emptied {
			found = &suspicion{emptied: emptied}
			s.byTable[id] = found
		}
		found.unreported.Add(e)
		found.last = event.Evidence{Seen: time.Now().UTC(), Version: version, SCN: scn}
		return s.reportIfDue(ctx, id, name, found)
	}
}

// reportDue reports the evidence that has waited long enough.
func (s *suspects) reportDue(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for id, found := range s.byTable {
		t := s.tables.Get(id)
		if t.Emptied() != found.emptied {
			delete(s.byTable, id)
			continue
		}
		if err := s.reportIfDue(ctx, id, t.Name(), found); err != nil {
			return err
		}
	}
	return nil
}

func (s *suspects) reportIfDue(ctx context.Context, id int64, name schema.Name, found *suspicion) error {
	if found.unreported == (Evidence{}) || time.Now().Before(found.due) {
		return nil
	}
	e := found.last
	e.Updates = found.unreported.Updates
	e.Deletes = found.unreported.Deletes
	e.Inserts = found.unreported.Inserts
	if err := s.control.report(ctx, event.Control{TableID: id, Table: name, Evidence: &e}); err != nil {
		return err
	}
	s.log.Warn("the target's table was not as the source's changes expected; run redoline verify --repair", "table", name,
		"updates_without_row", e.Updates, "deletes_without_row", e.Deletes, "inserts_with_row", e.Inserts)
	found.unreported = Evidence{}
	found.due = time.Now().Add(evidenceBackoff.Delay(found.reports))
	found.reports++
	return nil
}

// flush reports what is left when the task ends. Those tables have been reported as suspect already.
func (s *suspects) flush(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	s.mu.Lock()
	for _, found := range s.byTable {
		found.due = time.Time{}
	}
	s.mu.Unlock()
	if err := s.reportDue(ctx); err != nil {
		s.log.Warn("the last counts of a suspect table are lost", "error", err)
	}
}

// takeVerification notes the tables that verify has proved equal. They are no
// longer suspect, so evidence that is held back, or comes next, must not wait.
func (s *suspects) takeVerification(v *event.Verification) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, id := range v.Equal {
		if found := s.byTable[id]; found != nil {
			found.due = time.Time{}
			found.reports = 0
		}
	}
}

package sink

import (
	"context"
	"time"

	"github.com/redoline/redoline/event"
)

// The control topic is kept for ever. So a table's first evidence is reported
// at once, and the rest after waits that double from the one to the other.
const (
	firstEvidenceWait = 10 * time.Second
	lastEvidenceWait  = 6 * time.Hour
)

// A suspicion is a task's evidence on a table since verify last found that equal.
type suspicion struct {
	// unreported is what came after the last report, and last describes its latest batch.
	unreported Evidence
	last       event.Evidence
	// due is when the next report may be made, and wait the time before it.
	due  time.Time
	wait time.Duration
}

// suspect takes the evidence of a batch that the target is about to commit.
// Should the task die before the report is stored, the batch is applied again.
func (k *task) suspect(ctx context.Context, t *table, e Evidence, scn int64) error {
	if e == (Evidence{}) {
		return nil
	}
	if k.suspicions[t] == nil {
		k.suspicions[t] = &suspicion{}
	}
	s := k.suspicions[t]
	s.unreported.Add(e)
	s.last = event.Evidence{Seen: time.Now().UTC(), Version: t.Version, SCN: scn}
	return k.reportIfDue(ctx, t, s)
}

// reportSuspicions reports the evidence that has waited long enough.
func (k *task) reportSuspicions(ctx context.Context) error {
	for t, s := range k.suspicions {
		if err := k.reportIfDue(ctx, t, s); err != nil {
			return err
		}
	}
	return nil
}

func (k *task) reportIfDue(ctx context.Context, t *table, s *suspicion) error {
	if s.unreported == (Evidence{}) || time.Now().Before(s.due) {
		return nil
	}
	e := s.last
	e.Updates, e.Deletes, e.Inserts = s.unreported.Updates, s.unreported.Deletes, s.unreported.Inserts
	if err := k.tell(ctx, t, event.Control{Evidence: &e}); err != nil {
		return err
	}
	k.Log.Warn("the target's table was not as the source's changes expected; run redoline verify --repair", "table", t.name(),
		"updates_without_row", e.Updates, "deletes_without_row", e.Deletes, "inserts_with_row", e.Inserts)
	s.unreported = Evidence{}
	s.wait = min(max(2*s.wait, firstEvidenceWait), lastEvidenceWait)
	s.due = time.Now().Add(s.wait)
	return nil
}

// flushSuspicions reports what is left when the task ends. Their tables have been reported as suspect already.
func (k *task) flushSuspicions(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, s := range k.suspicions {
		s.due = time.Time{}
	}
	if err := k.reportSuspicions(ctx); err != nil {
		k.Log.Warn("the last counts of a suspect table are lost", "error", err)
	}
}

// takeVerification notes the tables that verify has proved equal. They are no
// longer suspect, so evidence that is held back, or comes next, must not wait.
func (k *task) takeVerification(v *event.Verification) {
	for _, id := range v.Equal {
		t := k.table(id)
		if v.Began.After(t.verified) {
			t.verified = v.Began
		}
		if s := k.suspicions[t]; s != nil {
			s.due, s.wait = time.Time{}, 0
		}
	}
}

package logminer

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/redoline/redoline/event"
)

const (
	reportInterval = 3 * time.Second
	// shownOpen is how many open transactions a report lists.
	shownOpen = 5
	// The list of all logs is long, so it is read for one report in so many.
	reportsPerListing = 20
	// A thread lags if a commit has waited for it for so long.
	lagTime = 15 * time.Second
)

// A healthWatch reports on a merge every few seconds.
type healthWatch struct {
	reported time.Time
	reports  int
}

func (w *healthWatch) isDue() bool { return time.Since(w.reported) >= reportInterval }

func (w *healthWatch) report(conn *miningConn, m *merge) (*event.Health, error) {
	w.reports++
	h := &event.Health{SpilledBytes: m.store.spilled()}
	for _, t := range m.threads {
		if w.reports%reportsPerListing == 0 {
			t.retained = nil
		}
		h.Open = append(h.Open, t.buffer.oldest(shownOpen)...)
		if t.holdsUp(m.threads) {
			h.Warnings = append(h.Warnings, fmt.Sprintf("redo thread %d has only reached SCN %d, "+
				"and the later commits of the other threads wait for it", t.number, t.passed))
		}
		needed := t.safe.Restart.sequence
		if !t.open && needed > t.sequence {
			continue
		}
		if t.retained[needed] == nil {
			logs, err := conn.allLogs(m.now, t.number)
			if err != nil {
				return nil, err
			}
			t.retained = logs
		}
		checkRetention(h, t.number, t.retained, needed)
	}
	slices.SortFunc(h.Open, func(a, b event.OpenTransaction) int { return cmp.Compare(a.SCN, b.SCN) })
	h.Open = h.Open[:min(len(h.Open), shownOpen)]
	w.reported = time.Now()
	return h, nil
}

// holdsUp reports whether another thread's commit has long waited for this thread.
func (t *thread) holdsUp(threads []*thread) bool {
	return len(t.held) == 0 && slices.ContainsFunc(threads, func(other *thread) bool {
		return len(other.held) > 0 && other.held[0].scn > t.passed && time.Since(other.waiting) > lagTime
	})
}

// checkRetention adds to a report how near a thread's needed log is to being deleted.
func checkRetention(h *event.Health, thread int64, logs redoLogs, sequence uint32) {
	needed := logs[sequence]
	if len(needed.files(false)) == 0 {
		h.Warnings = append(h.Warnings, fmt.Sprintf("redo log %d of thread %d is gone, and a restart would need it; restore it",
			sequence, thread))
		return
	}
	oldest, newest := sequence, sequence
	for len(logs[oldest-1].files(false)) > 0 {
		oldest--
	}
	for logs[newest+1] != nil {
		newest++
	}
	if began := logs[oldest].began; began.After(h.OldestLog) {
		h.OldestLog = began
	}
	if h.NeededLog.IsZero() || needed.began.Before(h.NeededLog) {
		h.NeededLog = needed.began
	}
	// Older logs have been deleted, and this one is in the oldest quarter of those that are kept.
	margin, kept := needed.began.Sub(logs[oldest].began), logs[newest].began.Sub(logs[oldest].began)
	if online := len(needed.copies) > needed.archived; oldest > 1 && !online && margin <= kept/4 {
		h.Warnings = append(h.Warnings, fmt.Sprintf("a restart would need redo log %d of thread %d, and the oldest that is left is %d; "+
			"keep archived logs for longer, or end the oldest open transaction", sequence, thread, oldest))
	}
}

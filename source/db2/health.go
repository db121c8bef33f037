package db2

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/report"
	"github.com/redoline/redoline/schema"
)

// notes are what a stream gathers for redoline status.
type notes struct {
	// warnings are those of this poll, and logged those of the last.
	warnings, logged []string
	// vanished counts the inserts whose rows were gone before their LOBs could be read.
	vanished int64
	// strangers are the tables without a registration, as of listed.
	strangers []schema.Name
	listed    time.Time
}

const maxWarnings = 20

func (n *notes) warn(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); len(n.warnings) < maxWarnings && !slices.Contains(n.warnings, text) {
		n.warnings = append(n.warnings, text)
	}
}

func (s *stream) health(ctx context.Context, p progress, registered map[schema.Name]*registration) *event.Health {
	if time.Since(s.listed) > time.Minute {
		if names, err := s.db.unregistered(ctx, s.config.Tables, registered); err == nil { // or the next poll fails too
			s.strangers, s.listed = names, time.Now()
		}
	}
	s.strangers = slices.DeleteFunc(s.strangers, func(n schema.Name) bool { return registered[n] != nil })
	if len(s.strangers) > 0 {
		s.warn("not registered with Capture, and so not replicated: %s", list(s.strangers))
	}
	if p.lag > stalled {
		s.warn("the Capture program is over %v behind the database; see that asncap runs", stalled)
	}
	if loose := s.db.unheld(registered); loose != nil {
		s.warn("the prune set %s does not hold back the pruning of %s; add them to IBMSNAP_PRUNCNTL", s.db.pruneSet, list(loose))
	}
	for _, warning := range s.warnings {
		if !slices.Contains(s.logged, warning) {
			s.config.Log.Warn(warning)
		}
	}
	s.logged = s.warnings
	h := &event.Health{Mined: time.Now().Add(-p.lag), Warnings: s.warnings, Facts: map[string]string{"SYNCHPOINT": p.bound.String()}}
	if s.vanished > 0 {
		h.Facts["INSERTS_GONE_BEFORE_THEIR_LOBS_WERE_READ"] = strconv.FormatInt(s.vanished, 10)
	}
	return h
}

// unheld returns the tables that our prune set, if there is one, does not subscribe to.
func (d *database) unheld(registered map[schema.Name]*registration) (names []schema.Name) {
	for _, name := range sorted(registered) {
		if d.pruneSet != "" && !registered[name].held {
			names = append(names, name)
		}
	}
	return names
}

func list(names []schema.Name) string {
	texts := make([]string, len(names))
	for i, n := range names {
		texts[i] = n.String()
	}
	return report.List(texts)
}

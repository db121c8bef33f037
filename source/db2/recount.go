package db2

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/internal/drift"
)

// A recounter counts one table at a time, beside the stream.
type recounter struct {
	underWay *recount
	// due holds when each table is to be counted next. One that it lacks is due now.
	due map[schema.Name]time.Time
	// failures holds why a table's last count has failed.
	failures map[schema.Name]error
}

// A recount is one reading of a table's count.
type recount struct {
	name schema.Name
	// meanwhile counts the table's changes since before it began. interrupted is set if some are missing there.
	meanwhile   tally
	interrupted bool

	// The rest may be read once done is closed.
	done  chan struct{}
	found rowCount
	until sequence
	err   error
}

// isPassed reports whether it has ended, and a stream at a place has had all changes that it may have seen.
func (r *recount) isPassed(whole sequence) bool {
	select {
	case <-r.done:
		return r.until <= whole
	default:
		return false
	}
}

// tallyWindow counts the changes of the tables that stream, from the position's Whole up to a bound.
func (s *stream) tallyWindow(
	ctx context.Context, changed []*schema.Table, registered map[schema.Name]*registration, bound sequence,
) (map[schema.Name]tally, error) {
	tallies := map[schema.Name]tally{}
	for _, t := range changed {
		if s.db.recount == 0 || s.tables.Stopped(t) {
			continue
		}
		var err error
		tallies[t.Name], err = s.db.tally(ctx, registered[t.Name], s.at.Whole, bound)
		if err != nil {
			return nil, fmt.Errorf("count the changes to %s: %w", t.Name, err)
		}
	}
	return tallies, nil
}

// advanceCounts returns the counts as of a poll's bound, and the re-sync of a table that has been found to have another.
func (s *stream) advanceCounts(
	ctx context.Context, tallies map[schema.Name]tally, bound sequence,
) (counts rowCounts, resyncs []source.Change) {
	if s.db.recount == 0 {
		return nil, nil
	}
	counts = rowCounts{}
	tables := s.streaming()
	for _, t := range tables {
		if c, known := s.at.Counts[qualified(t.Name)]; known {
			counts[qualified(t.Name)] = c.after(tallies[t.Name])
		}
		if err := s.failures[t.Name]; err != nil {
			s.warn("%s cannot be counted, so a TRUNCATE or LOAD is not noticed: %v", t.Name, err)
		}
	}
	if r := s.underWay; r != nil {
		i := slices.IndexFunc(tables, func(t *schema.Table) bool { return t.Name == r.name })
		r.meanwhile = r.meanwhile.plus(tallies[r.name])
		r.interrupted = r.interrupted || i < 0
		if !r.isPassed(bound) {
			return counts, nil
		}
		s.underWay = nil
		if !r.interrupted {
			resyncs = s.takeRecount(r, tables[i], counts)
		}
	}
	s.beginRecount(ctx, tables, counts)
	return counts, resyncs
}

// takeRecount puts what a recount has found among the counts.
func (s *stream) takeRecount(r *recount, t *schema.Table, counts rowCounts) (resyncs []source.Change) {
	s.failures[r.name] = r.err
	if r.err != nil {
		s.due[r.name] = time.Now().Add(min(s.db.recount, time.Minute))
		return nil
	}
	s.due[r.name] = time.Now().Add(s.db.recount)
	name := qualified(r.name)
	found := r.found.amid(r.meanwhile)
	expected, known := counts[name]
	counts[name] = found
	if !known {
		return nil
	}
	if why := found.contradicts(expected); why != nil {
		return []source.Change{{Drift: drift.Resync(t, why.Error())}}
	}
	counts[name] = found.narrowed(expected)
	return nil
}

// beginRecount begins that of the table which has been due for longest, if any is.
func (s *stream) beginRecount(ctx context.Context, tables []*schema.Table, counts rowCounts) {
	if len(tables) == 0 {
		return
	}
	due := func(t *schema.Table) time.Time {
		if _, known := counts[qualified(t.Name)]; !known && s.failures[t.Name] == nil {
			return time.Time{}
		}
		return s.due[t.Name]
	}
	next := slices.MinFunc(tables, func(a, b *schema.Table) int { return due(a).Compare(due(b)) })
	if time.Now().Before(due(next)) {
		return
	}
	r := &recount{name: next.Name, done: make(chan struct{})}
	s.underWay = r
	go func() { // nothing waits for it, as the driver cannot end a query
		defer close(r.done)
		r.found, r.until, r.err = s.db.count(ctx, r.name)
	}()
}

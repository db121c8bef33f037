package db2

import (
	"container/heap"
	"context"
	"errors"
	"fmt"
	"iter"

	"github.com/redoline/redoline/internal/retry"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/internal/drift"
	"github.com/redoline/redoline/source/internal/untangle"
)

// A window merges the tables' changes up to a bound into transactions.
type window struct {
	*stream
	ready cursors
	// spent holds those whose pages are used up.
	spent []*cursor

	registered map[schema.Name]*registration
	departures map[*schema.Table]*departures
	prefetches map[*schema.Table]*prefetch
	// prefetched is about the memory that those take.
	prefetched int
}

func (s *stream) readWindow(ctx context.Context, tables []*schema.Table, registered map[schema.Name]*registration, bound sequence) error {
	w := &window{stream: s, registered: registered, departures: map[*schema.Table]*departures{}, prefetches: map[*schema.Table]*prefetch{}}
	for _, t := range tables {
		w.prefetches[t] = &prefetch{table: t, after: s.at.After, bound: bound, rows: map[string]*presentRow{}}
		w.spent = append(w.spent, s.db.newCursor(t, registered[t.Name], s.at.After, bound, s.pageRows, len(tables)))
	}
	for {
		for _, c := range w.spent {
			if c.ended || s.tables.Stopped(c.table) {
				continue
			}
			if err := c.fill(ctx); err != nil {
				delete(s.described, c.table.Name)
				return err
			}
			if len(c.page) > 0 {
				heap.Push(&w.ready, c)
			}
		}
		w.spent = nil

		var head entry
		if len(w.ready) > 0 {
			head = w.ready[0].page[0]
		}
		if begun := s.at.Next; begun > s.at.After && begun <= bound && (head.commit == "" || head.commit > begun) {
			head = entry{commit: begun} // its rows are gone, but the task may be waiting for the rest of it
		}
		if head.commit == "" {
			return nil
		}
		if err := w.transaction(ctx, head); err != nil {
			return err
		}
	}
}

func (w *window) transaction(ctx context.Context, head entry) error {
	if head.commit.scn() <= w.at.After.scn() {
		return retry.Permanent(fmt.Errorf("commit %s follows %s, but has no higher log sequence number; "+
			"a partitioned or pureScale database cannot be read", head.commit, w.at.After))
	}
	at := w.at
	at.Next = max(at.Next, head.commit)
	if err := w.publish(at, source.Transaction{}); err != nil {
		return err
	}
	at.After = head.commit
	return w.publish(at, source.Transaction{
		ID: head.commit.String(), Time: parseInstant(head.committed), User: string(head.user),
		Changes: func(yield func(source.Change, error) bool) {
			for c, err := range untangle.Changes(w.store, w.changes(ctx, head.commit)) {
				if err == nil && c.Row.After != nil && !w.tables.Stopped(c.Table) {
					c, err = w.complete(ctx, c, head.commit)
				}
				if !yield(c, err) {
					return
				}
			}
		},
	})
}

func (w *window) changes(ctx context.Context, commit sequence) iter.Seq2[untangle.Change, error] {
	return func(yield func(untangle.Change, error) bool) {
		for len(w.ready) > 0 && w.ready[0].page[0].commit == commit {
			c := heap.Pop(&w.ready).(*cursor)
			change, err := c.take(func() error { return w.persist(ctx, func() error { return c.fill(ctx) }) })
			if err != nil {
				change.Change, err = w.unreadable(ctx, c.table, err)
			}
			switch {
			case change.Row.Op == 0:
			case len(c.page) > 0:
				heap.Push(&w.ready, c)
			default:
				w.spent = append(w.spent, c)
			}
			if !yield(change, err) {
				return
			}
		}
	}
}

// persist rides out an outage in the midst of a transaction, which cannot begin again.
func (w *window) persist(ctx context.Context, work func() error) error {
	return retry.Do(ctx, w.config.Log, reading, func() error {
		err := work()
		if refused(err) || errors.Is(err, source.ErrValue) {
			return retry.Permanent(err)
		}
		return err
	})
}

// unreadable turns an error of persist into the end of a table's changes.
func (w *window) unreadable(ctx context.Context, t *schema.Table, err error) (source.Change, error) {
	delete(w.described, t.Name)
	if errors.Is(err, source.ErrValue) {
		return source.Change{Table: t, Problem: err}, ctx.Err()
	}
	return doubt(t, err), ctx.Err()
}

// doubt has a table wait until it can be described, and then be re-synced.
func doubt(t *schema.Table, why error) source.Change {
	return source.Change{Drift: drift.Doubted(t, why.Error())}
}

// complete reads from the table what Capture has not copied. That may be the value of a later
// change to the same row, and as every change reads it again, the last one has the last value.
func (w *window) complete(ctx context.Context, c source.Change, commit sequence) (source.Change, error) {
	t, after := c.Table, c.Row.After
	var places []int
	for i, v := range after {
		if v.State == schema.Unknown && !t.Columns[i].LeftOut {
			places = append(places, i)
		}
	}
	if places == nil {
		return c, nil
	}
	if len(t.Key) == 0 {
		return doubt(t, fmt.Errorf("a change lacks column %s", t.Columns[places[0]].Name)), nil
	}
	key := keyOf(t, after)
	present, err := w.present(ctx, t, key, commit)
	gone := present == nil
	if err == nil && !gone {
		gone, err = w.departs(ctx, t, key, commit)
	}
	if err != nil {
		return w.unreadable(ctx, t, err)
	}
	if !gone {
		for _, i := range places {
			after[i] = present[i]
		}
	}
	if gone && c.Row.Op == schema.Insert { // its delete is on its way
		c.Row = schema.RowChange{} // and it still counts, so that a restart skips as many
		w.vanished++
	}
	return c, nil
}

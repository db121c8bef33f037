package db2

import (
	"context"
	"slices"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
)

// Capture lags, so a row that has been read from its table may be one whose arrival is not captured yet.
// It is therefore used only once Capture has passed that moment. Many rows are read ahead, to share that wait.

// prefetchBytes is the memory that the rows of all tables may take together.
const prefetchBytes = 32 << 20

// A prefetch reads the rows that a table's changes in a window will need.
type prefetch struct {
	table        *schema.Table
	after, bound sequence
	// keys is nil until the first is read, and failed is set after an error, which the change at fault meets again.
	keys   *cursor
	failed bool
	rows   map[string]*presentRow
}

// A presentRow is a row as its table had it after the window's end. It is nil if there was none.
type presentRow struct {
	row   schema.Row
	bytes int
	// uses counts the changes that are yet to need it, of which the last is in that commit.
	uses int
	last sequence
}

// present returns the row that a key had at some moment after a commit, which Capture has passed.
func (w *window) present(ctx context.Context, t *schema.Table, key source.Key, commit sequence) (schema.Row, error) {
	own := w.prefetches[t]
	found := own.rows[keyText(key)]
	if found == nil {
		var err error
		found, err = w.refill(ctx, own, key, commit)
		if err != nil {
			return nil, err
		}
	}
	found.uses--
	return found.row, nil
}

// refill reads the row of a key, and as many of the next rows as fit.
func (w *window) refill(ctx context.Context, own *prefetch, key source.Key, commit sequence) (found *presentRow, err error) {
	w.evict(commit)
	err = w.persist(ctx, func() (err error) {
		found, err = w.fetch(ctx, own, key)
		return err
	})
	if err != nil {
		return nil, err
	}
	for w.prefetched < prefetchBytes {
		p := w.earliest(ctx, own)
		if p == nil {
			break
		}
		w.fetchNext(ctx, p, commit)
	}
	return found, w.persist(ctx, func() error {
		_, err := w.db.caughtUp(ctx)
		return err
	})
}

// evict forgets the rows that no change from a commit on will need.
func (w *window) evict(commit sequence) {
	for _, p := range w.prefetches {
		for key, r := range p.rows {
			if r.uses <= 0 || r.last < commit {
				w.prefetched -= r.bytes
				delete(p.rows, key)
			}
		}
	}
}

// earliest returns the prefetch whose next entry comes first, among one and those of the tables with LOBs. It is nil if none has any.
func (w *window) earliest(ctx context.Context, own *prefetch) (first *prefetch) {
	for _, p := range w.prefetches {
		if p != own && !hasLOB(p.table) || !w.hasNext(ctx, p) {
			continue
		}
		if first == nil || p.keys.page[0].precedes(&first.keys.page[0]) {
			first = p
		}
	}
	return first
}

// hasNext reports whether a prefetch has another entry, which is then on its page.
func (w *window) hasNext(ctx context.Context, p *prefetch) bool {
	if len(p.table.Key) == 0 || w.tables.Stopped(p.table) {
		return false
	}
	if p.keys == nil {
		p.keys = w.keyCursor(p.table, p.after, p.bound)
	}
	for len(p.keys.page) == 0 && !p.keys.ended && !p.failed {
		p.failed = p.keys.fill(ctx) != nil
	}
	return len(p.keys.page) > 0 && !p.failed
}

// fetchNext reads the row for a prefetch's next entry, unless that is before a commit.
func (w *window) fetchNext(ctx context.Context, p *prefetch, commit sequence) {
	e := p.keys.page[0]
	p.keys.page = p.keys.page[1:]
	if e.commit < commit || e.operation == "D" || e.problem != nil {
		return
	}
	r, err := w.fetch(ctx, p, keyOf(p.keys.table, e.row))
	if err != nil {
		p.failed = true
		return
	}
	r.uses++
	r.last = e.commit
}

// fetch reads the row of a key, unless it has been read.
func (w *window) fetch(ctx context.Context, p *prefetch, key source.Key) (*presentRow, error) {
	if r := p.rows[keyText(key)]; r != nil {
		return r, nil
	}
	var places []int
	for i, c := range p.table.Columns {
		if !c.LeftOut {
			places = append(places, i)
		}
	}
	r := &presentRow{bytes: 64 * len(p.table.Columns)}
	err := w.db.rows(ctx, p.table, places, source.Range{Only: key}, func(row schema.Row) error {
		r.row = row
		return nil
	})
	if err != nil {
		return nil, err
	}
	for _, v := range r.row {
		r.bytes += len(v.Text)
	}
	p.rows[keyText(key)] = r
	w.prefetched += r.bytes
	return r, nil
}

func hasLOB(t *schema.Table) bool {
	return slices.ContainsFunc(t.Columns, func(c schema.Column) bool { return isLOB(c.Type) && !c.LeftOut })
}

package redis

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink"
)

// A row without a key lies at TABLE:DIGEST:SERIAL. No Write changes it there:
// an update takes it and stores another. So a row that is still there at the
// commit is as it was read.

const serialBytes = 10

// A match is the rows that have certain old values.
type match struct {
	wanted int
	rows   []entry
	// rest is what the first has in the unknown columns.
	rest string
}

func (w *writer) writeKeyless(ctx context.Context, columns []column, changes []schema.RowChange) error {
	digested := w.digested()
	of, err := w.identify(ctx, digested, columns, changes)
	if err != nil {
		return err
	}
	for i, c := range changes {
		r := row{marker: ""}
		switch m := of[i]; {
		case m == nil && isPartial(c.After):
			return sink.ErrNoRow
		case m == nil:
		case len(m.rows) == 0:
			return sink.ErrNoMatch
		default:
			w.to.add(opTake, m.rows[0].key)
			w.taken[m.rows[0].key], r, m.rows = true, maps.Clone(m.rows[0].row), m.rows[1:]
		}
		if c.Op == schema.Delete {
			continue
		}
		if err := r.overlay(columns, c.After); err != nil {
			return err
		}
		serial := make([]byte, serialBytes)
		rand.Read(serial)
		group := groupOf(w.table, digested, r)
		key, args := group+hex.EncodeToString(serial), []any{2 * len(r)}
		for name, value := range r {
			args = append(args, name, value)
		}
		w.to.add(opStore, key, args...)
		if w.added[group] == nil {
			w.added[group] = map[string]row{}
		}
		w.added[group][key] = r
	}
	return nil
}

func (r row) overlay(columns []column, image schema.Row) error {
	for i, v := range image {
		if err := r.set(columns[i], v); err != nil {
			return err
		}
	}
	return nil
}

// spell joins some fields, so that equal texts mean equal values.
func (r row) spell(names []string) string {
	var b strings.Builder
	for _, name := range names {
		value, ok := r[name]
		fmt.Fprintf(&b, "%t%d:%s", ok, len(value), value)
	}
	return b.String()
}

var errEnough = errors.New("every row has been found")

// identify returns the match of each change that is not an insert. It reads
// the groups of the old values, or the whole table once if those do not tell.
func (w *writer) identify(ctx context.Context, digested []string, columns []column, changes []schema.RowChange) ([]*match, error) {
	of := make([]*match, len(changes))
	first := slices.IndexFunc(changes, func(c schema.RowChange) bool { return c.Op != schema.Insert })
	if first < 0 {
		return of, nil
	}
	var known, unknown []string
	for i, v := range changes[first].Before {
		if v.State == schema.Unknown {
			unknown = append(unknown, columns[i].Name)
		} else {
			known = append(known, columns[i].Name)
		}
	}
	direct := !slices.ContainsFunc(digested, func(name string) bool { return !slices.Contains(known, name) })

	matches, lacking := map[string]*match{}, map[string]int{} // by old values, and by group
	for i, c := range changes {
		if c.Op == schema.Insert {
			continue
		}
		old, group := row{}, w.table+":"
		if err := old.overlay(columns, c.Before); err != nil {
			return nil, err
		}
		if direct {
			group = groupOf(w.table, digested, old)
		}
		values := old.spell(known)
		if matches[values] == nil {
			matches[values] = &match{}
		}
		of[i] = matches[values]
		of[i].wanted++
		lacking[group]++
	}

	return of, w.search(ctx, slices.Collect(maps.Keys(lacking)), func(group string, e entry) error {
		m := matches[e.row.spell(known)]
		switch {
		case m == nil || w.taken[e.key]:
			return nil
		case len(m.rows) == 0:
			m.rest = e.row.spell(unknown)
		case m.rest != e.row.spell(unknown):
			return sink.ErrNoMatch
		}
		if len(m.rows) < m.wanted {
			m.rows = append(m.rows, e)
			lacking[group]--
		}
		if lacking[group] == 0 && len(unknown) == 0 { // no other row could differ unseen
			return errEnough
		}
		return nil
	})
}

// search visits the rows whose keys begin with each group, as the commit so
// far leaves them, until visit returns errEnough for that group.
func (w *writer) search(ctx context.Context, groups []string, visit func(group string, e entry) error) error {
	const few = 4 // most groups have one row
	for some := range slices.Chunk(groups, pageRows) {
		firsts, err := w.firstPages(ctx, w.rowsKey(w.table), some, few)
		if err != nil {
			return err
		}
		for i, group := range some {
			if err := w.searchGroup(ctx, group, firsts[i], visit); err != nil && !errors.Is(err, errEnough) {
				return err
			}
		}
	}
	return nil
}

func (w *writer) searchGroup(ctx context.Context, group string, p page, visit func(string, entry) error) (err error) {
	added := []map[string]row{w.added[group]}
	if group == w.table+":" {
		added = slices.Collect(maps.Values(w.added))
	}
	for _, rows := range added {
		for key, r := range rows {
			if err := visit(group, entry{key, r}); err != nil {
				return err
			}
		}
	}
	for {
		for _, e := range p.rows {
			if err := visit(group, e); err != nil {
				return err
			}
		}
		if p.next == "" {
			return nil
		}
		p, err = w.page(ctx, w.rowsKey(w.table), group, p.next)
		if err != nil {
			return err
		}
	}
}

package source

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/schema"
)

// A table with a key is read in the key's order, a round of chunks at a time.
// The changes that are published meanwhile are applied to the round's rows, so
// that each row is current at its place in the stream.

const (
	// rowBytes is the memory that a chunk's rows should take.
	rowBytes = 8 << 20
	// firstRows is the size of a chunk until the size of the rows is known.
	firstRows = 1000
	// maxLaterBytes bounds the changes that a round keeps, for a reader that has fallen behind.
	maxLaterBytes = 64 << 20
)

var (
	errChunkTooLarge = errors.New("the rows are larger than expected")
	errOvertaken     = errors.New("the table changes faster than the log is read")
)

// A round is some neighbouring chunks, as of one SCN.
type round struct {
	job
	// size is the number of rows that each chunk should have, and count that of chunks.
	size, count, reserved int

	scn      SCN
	chunks   []*rowChunk
	estimate int64

	// later holds the table's changes since before scn. The job does not touch it.
	later      []schema.RowChange
	laterBytes int
}

// A rowChunk is the rows up to a key, or to the table's end if that is nil.
type rowChunk struct {
	through Key
	rows    []schema.Row
	bytes   int
}

func sizeOf(row schema.Row) int {
	const valueBytes = 24
	n := valueBytes * len(row)
	for _, v := range row {
		n += len(v.Text)
	}
	return n
}

// note hears of a change to a table whose snapshot may be under way. taken is
// false if the rules pass over the change. An error is the table's problem.
func (w *tableCopy) note(commit SCN, c schema.RowChange, taken bool) error {
	if w == nil {
		return nil
	}
	if w.whole != nil && taken {
		return w.whole.note(commit, c)
	}
	for _, r := range w.rounds {
		r.note(c)
	}
	if w.repair != nil {
		w.repair.note(c)
	}
	return nil
}

func (r *round) note(c schema.RowChange) {
	r.laterBytes += sizeOf(c.Before) + sizeOf(c.After)
	if r.laterBytes <= maxLaterBytes {
		r.later = append(r.later, schema.RowChange{Op: c.Op, Before: slices.Clone(c.Before), After: slices.Clone(c.After)})
	}
}

// copyRounds publishes the rounds that are ripe, and starts the next.
func (f *feed) copyRounds(ctx context.Context, t *table, through SCN) error {
	w := t.copy
	for len(w.rounds) > 0 && w.rounds[0].ripe(through) {
		r := w.rounds[0]
		switch {
		case errors.Is(r.err, errChunkTooLarge):
			w.chunkRows = max(1, r.size/8)
			return f.failed(ctx, t, r.err)
		case r.err != nil:
			return f.failed(ctx, t, r.err)
		case r.laterBytes > maxLaterBytes:
			return f.failed(ctx, t, errOvertaken)
		}
		w.rounds, f.copier.reserved = w.rounds[1:], f.copier.reserved-r.reserved
		if err := f.publishRound(ctx, t, r); err != nil || t.copy == nil || !t.streams() {
			return err
		}
	}

	after := Key(f.progress(t).After)
	if len(w.rounds) == 1 { // the next can be read while this one waits for the reader
		r := w.rounds[0]
		if !r.ended() || r.err != nil {
			return nil //nolint:nilerr // the round reports its error once it is ripe
		}
		after = r.chunks[len(r.chunks)-1].through
		if after == nil {
			return nil
		}
	}
	if now := time.Now(); len(w.rounds) < 2 && now.After(w.notBefore) && now.After(f.copier.notBefore) && f.copier.reserved < copyBytes {
		f.startRound(ctx, t, after)
	}
	return nil
}

func (f *feed) startRound(ctx context.Context, t *table, after Key) {
	c, w := &f.copier, t.copy
	r := &round{size: min(firstRows, c.ChunkRows), count: 1, reserved: rowBytes / 8}
	if w.chunkRows > 0 {
		r.size, r.count, r.reserved = min(w.chunkRows, c.ChunkRows), c.Sessions, c.Sessions*rowBytes
	}
	if c.RowsPerSecond > 0 {
		r.size = max(1, min(r.size, c.RowsPerSecond/r.count))
	}
	c.spend(r.size * r.count)
	c.reserved, w.rounds, w.counted = c.reserved+r.reserved, append(w.rounds, r), cmp.Or(w.counted, time.Now())

	def, estimate := t.readers, f.progress(t).Estimate == 0 && after == nil
	scanner := UnderRule(f.Scanner, f.ruleOf(t))
	c.run(ctx, &r.job, def.Version, func(ctx context.Context) error {
		err := f.readRound(ctx, scanner, r, def, after, estimate)
		until, late := f.clock(ctx)
		r.until = until
		return cmp.Or(err, late)
	})
}

// readRound runs in the background.
func (f *feed) readRound(ctx context.Context, scanner Scanner, r *round, def *schema.Table, after Key, estimate bool) error {
	c := &f.copier
	err := c.query(ctx, func() (err error) {
		if estimate {
			r.estimate, _ = scanner.Estimate(ctx, def) // it is only shown
		}
		r.scn, err = scanner.Now(ctx)
		return err
	})
	scans, ctx := errgroup.WithContext(ctx)
	for last := false; err == nil && !last && len(r.chunks) < r.count; last = after == nil {
		chunk := &rowChunk{}
		err = c.query(ctx, func() (err error) {
			chunk.through, err = scanner.Bound(ctx, def, after, r.size)
			return err
		})
		if err != nil {
			break
		}
		keys := Range{After: after, Through: chunk.through}
		r.chunks, after = append(r.chunks, chunk), chunk.through
		scans.Go(func() error {
			return c.query(ctx, func() error {
				chunk.rows, chunk.bytes = nil, 0
				return scanner.Scan(ctx, def, r.scn, keys, func(row schema.Row) error {
					chunk.rows, chunk.bytes = append(chunk.rows, row), chunk.bytes+sizeOf(row)
					if chunk.bytes > 4*rowBytes && r.size > 1 {
						return errChunkTooLarge
					}
					return nil
				})
			})
		})
	}
	return cmp.Or(scans.Wait(), err)
}

func (f *feed) publishRound(ctx context.Context, t *table, r *round) error {
	if err := f.compile(ctx, t); err != nil {
		return err
	}
	defer func(tx Transaction) { f.tx = tx }(f.tx)
	f.tx.SCN = r.scn
	changed, key := r.changedRows(t.readers), t.readers.KeyIndexes()
	total, bytes := 0, 0
	for _, chunk := range r.chunks {
		total, bytes = total+len(chunk.rows), bytes+chunk.bytes
	}
	f.copier.spend(total - r.size*r.count)
	t.copy.chunkRows = max(1, min(16*r.size, rowBytes/(1+bytes/(1+total))))

	for _, chunk := range r.chunks {
		for _, row := range chunk.rows {
			if len(changed) > 0 {
				if now, ok := changed[keyText(key, row)]; ok && now == nil {
					continue
				} else if ok {
					row.Overlay(now)
				}
			}
			if problem := f.send(t, r.scn, schema.RowChange{Op: event.Read, After: row}, true); problem != nil {
				return f.stop(ctx, t.def, r.scn, problem)
			}
		}
		if chunk.through == nil {
			return f.finish(ctx, t, len(chunk.rows))
		}
		if err := f.advance(ctx, t, len(chunk.rows), chunk.through, r.estimate); err != nil {
			return err
		}
	}
	return nil
}

// changedRows folds the later changes into the values that they leave at each
// key, or nil where they leave no row. Those that the round has seen do no harm.
func (r *round) changedRows(def *schema.Table) map[string]schema.Row {
	rows, key := map[string]schema.Row{}, def.KeyIndexes()
	for _, c := range r.later {
		var was schema.Row
		var from string
		if c.Before != nil {
			from = keyText(key, c.Before)
			was, rows[from] = rows[from], nil
		}
		if c.After == nil {
			continue
		}
		to := keyText(key, c.After)
		rows[to] = c.After
		if was != nil && from == to {
			was.Overlay(c.After)
			rows[to] = was
		}
	}
	return rows
}

// keyText returns a text that is equal for rows whose values at those places are.
func keyText(places []int, row schema.Row) string {
	var b []byte
	for _, i := range places {
		b = append(append(strconv.AppendInt(b, int64(len(row[i].Text)), 10), ':'), row[i].Text...)
	}
	return string(b)
}

// clock reads the database's SCN, in the background.
func (f *feed) clock(ctx context.Context) (scn SCN, err error) {
	err = f.copier.query(ctx, func() error {
		scn, err = f.Scanner.Now(ctx)
		return err
	})
	return scn, err
}

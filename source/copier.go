package source

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/retry"
)

// Snapshots run beside the stream, and never hold it up. Jobs read the database
// in the background; all else happens between two transactions, when the reader
// says how far it has come. What a job has read is used only once the reader has
// passed the SCN at which the job ended, with no DDL on the table on the way.

// SnapshotLimits bound the load that snapshots put on the database. Zero is the default.
type SnapshotLimits struct {
	// Sessions is how many queries run at once: by default 4.
	Sessions int
	// RowsPerSecond is for all tables together: by default there is no limit.
	RowsPerSecond int
	// ChunkRows is the most rows that one query reads: by default 50,000.
	ChunkRows int
	// Dir takes the changes to a table without a key while it is read: by default the system's.
	Dir string
}

const (
	// copyBytes is the memory that all rounds together may expect to take.
	copyBytes = 96 << 20
	// maxDescriptions is how many stopped tables are looked up at a time.
	maxDescriptions = 64
)

// A copier is what the snapshots of all tables share.
type copier struct {
	SnapshotLimits
	sessions chan struct{}
	jobs     sync.WaitGroup

	// reserved is the memory that rounds may expect to take.
	reserved, describing int
	// notBefore is when the throttle allows more rows.
	notBefore time.Time
	// connector and database are as the reader last named them.
	connector, database string

	// repair is set while one is under way, and deferred holds the orders that have not had their turn.
	repair   *repair
	deferred []order
}

func (c *copier) init(l SnapshotLimits) {
	l.Sessions, l.ChunkRows = cmp.Or(l.Sessions, 4), cmp.Or(l.ChunkRows, 50_000)
	c.SnapshotLimits, c.sessions = l, make(chan struct{}, l.Sessions)
}

func (c *copier) note(tx Transaction) {
	c.connector, c.database = cmp.Or(tx.Connector, c.connector), cmp.Or(tx.Database, c.database)
}

// spend tells the throttle of rows that will be read, or, if negative, that were not.
func (c *copier) spend(rows int) {
	if now := time.Now(); c.RowsPerSecond > 0 {
		if c.notBefore.Before(now) {
			c.notBefore = now
		}
		c.notBefore = c.notBefore.Add(time.Duration(rows) * time.Second / time.Duration(c.RowsPerSecond))
	}
}

func (c *copier) withSession(ctx context.Context, work func() error) error {
	select {
	case c.sessions <- struct{}{}:
		defer func() { <-c.sessions }()
		return work()
	case <-ctx.Done():
		return ctx.Err()
	}
}

// tries rides out a lost connection, but not undo that is gone.
const tries = 4

// persist repeats work a few times, unless that is of no use.
func persist(ctx context.Context, work func() error) error {
	for try := 1; ; try++ {
		err := work()
		if err == nil || try == tries || isHopeless(err) || errors.Is(err, errChunkTooLarge) ||
			retry.Sleep(ctx, time.Duration(try*try)*5*time.Millisecond) != nil {
			return err
		}
	}
}

func isHopeless(err error) bool { return retry.IsPermanent(err) || errors.Is(err, ErrValue) }

// query persists with work that can be repeated, in one of the sessions.
func (c *copier) query(ctx context.Context, work func() error) error {
	return c.withSession(ctx, func() error { return persist(ctx, work) })
}

// A job is work in the background. Its results may be read once it has ended.
type job struct {
	// version is the table's when it began.
	version int64
	cancel  context.CancelFunc
	done    chan struct{}
	err     error
	// until is an SCN from after its last query.
	until SCN
}

func (c *copier) run(ctx context.Context, j *job, version int64, work func(context.Context) error) {
	j.version, j.done = version, make(chan struct{})
	ctx, j.cancel = context.WithCancel(ctx)
	c.jobs.Go(func() {
		defer close(j.done)
		defer j.cancel()
		j.err = work(ctx)
	})
}

func (j *job) ended() bool {
	select {
	case <-j.done:
		return true
	default:
		return false
	}
}

// ripe reports whether the job has ended, and the reader has passed that moment.
// An error waits too, as DDL may have caused it.
func (j *job) ripe(through SCN) bool { return j.ended() && j.until <= through }

// wait ends all jobs.
func (c *copier) wait(tables *catalog) {
	for _, t := range tables.unsynced {
		c.abandon(t.copy)
	}
	c.jobs.Wait()
}

// A tableCopy is the work on one table's snapshot. It can be abandoned at any time.
type tableCopy struct {
	// layout is the table's, which the work is good for.
	layout      int64
	description *description
	rounds      []*round
	whole       *wholeScan
	// repair is the round of a repair, which is no part of the snapshot but must hear of the same changes.
	repair *round

	// chunkRows is how many rows fit a chunk, once some have been seen.
	chunkRows int
	failures  int
	notBefore time.Time
	// doubted is set while failures suggest that the definition is no longer the database's.
	doubted bool
	// counted is when its progress was last brought up to date.
	counted time.Time
}

func (c *copier) abandon(w *tableCopy) {
	if w == nil {
		return
	}
	for _, r := range w.rounds {
		r.cancel()
		c.reserved -= r.reserved
	}
	if w.description != nil {
		w.description.cancel()
		c.describing--
	}
	if w.whole != nil {
		w.whole.close()
		c.reserved -= wholeBytes
	}
	w.rounds, w.description, w.whole = nil, nil, nil
}

// copyRows moves every snapshot on, now that all commits up to an SCN are published.
func (f *feed) copyRows(ctx context.Context, through SCN) error {
	f.tx.Connector, f.tx.Database = f.copier.connector, f.copier.database
	for _, id := range slices.Sorted(maps.Keys(f.tables.unsynced)) {
		t := f.tables.unsynced[id]
		if t.snapshot == nil || t.dropped {
			f.copier.abandon(t.copy)
			if t.snapshot == nil {
				delete(f.tables.unsynced, id)
				f.setProgress(id, nil)
			}
			t.copy = nil
			continue
		}
		t.copy = cmp.Or(t.copy, &tableCopy{})
		w, step := t.copy, f.copyRounds
		if w.layout != t.layout {
			f.copier.abandon(w)
			w.layout = t.layout
		}
		if !t.streams() || w.doubted {
			step = f.bringBack
		} else if len(t.shape.Key) == 0 {
			step = f.copyWhole
		}
		if err := step(ctx, t, through); err != nil {
			return err
		}
	}
	return f.repairRows(ctx, through)
}

// bringBack describes a table that is stopped or doubted, and publishes it as it is now.
func (f *feed) bringBack(ctx context.Context, t *table, through SCN) error {
	w := t.copy
	switch d := w.description; {
	case d == nil && time.Now().After(w.notBefore) && f.copier.describing < maxDescriptions:
		f.copier.describing++
		w.description = f.describe(ctx, t)
	case d == nil, !d.ripe(through):
	case d.err != nil:
		return f.failed(ctx, t, d.err)
	default:
		f.copier.abandon(w)
		w.doubted = false
		switch {
		case d.version != t.def.Version:
		case t.streams() && d.found != nil:
			return f.compare(ctx, t, d.found)
		default:
			return f.revive(ctx, t, d.found, coded{t.snapshot.Cause, t.snapshot.Reason})
		}
	}
	return nil
}

// failed has a table's snapshot try again later, or stops the table if that is of no use.
func (f *feed) failed(ctx context.Context, t *table, cause error) error {
	w := t.copy
	f.copier.abandon(w)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if isHopeless(cause) {
		t.stopped = ""
		return f.stop(ctx, t.def, 0, cause)
	}
	w.notBefore = time.Now().Add(min(20*time.Millisecond<<min(w.failures, 12), 15*time.Second))
	w.failures++
	if w.failures > 3 { // DDL and overwritten undo cause a few
		f.Log.Warn("a snapshot failed; trying again", "table", t.def.Name, "error", cause)
		w.doubted = w.failures%4 == 0
		p := f.progress(t)
		p.Error = cause.Error()
		f.setProgress(t.def.ID, &p)
	}
	return nil
}

// progress returns how far the table's present snapshot has come.
func (f *feed) progress(t *table) event.Progress {
	if p := f.mark.Snapshots[t.def.ID]; p.Snapshot == t.snapshot.ID {
		return p
	}
	return event.Progress{Snapshot: t.snapshot.ID}
}

// advance notes rows that have been added to the chunk, and queues that with their progress.
func (f *feed) advance(ctx context.Context, t *table, rows int, after Key, estimate int64) error {
	p, now := f.progress(t), time.Now()
	p.Rows, p.After, p.Estimate, p.Error = p.Rows+int64(rows), after, cmp.Or(estimate, p.Estimate), ""
	p.Elapsed, t.copy.counted, t.copy.failures = p.Elapsed+now.Sub(t.copy.counted), now, 0
	f.setProgress(t.def.ID, &p)
	return f.enqueue(ctx)
}

func (f *feed) setProgress(id int64, p *event.Progress) {
	all := maps.Collect(maps.All(f.mark.Snapshots)) // queued marks share the old map
	delete(all, id)
	if p != nil {
		all[id] = *p
	}
	f.mark.Snapshots = all
}

// finish ends a table's snapshot, whose last rows are in the chunk.
func (f *feed) finish(ctx context.Context, t *table, rows int) error {
	f.Log.Info("a snapshot is done", "table", t.def.Name, "rows", f.progress(t).Rows+int64(rows))
	f.copier.abandon(t.copy)
	f.setProgress(t.def.ID, nil)
	t.copy = nil
	return f.emit(ctx, t, 0, &event.DDL{Kind: event.Synced, After: t.def.Clone()}, nil)
}

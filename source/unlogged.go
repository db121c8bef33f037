package source

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/schema"
)

// A LoadWatcher is a Scanner of a database that can load rows without logging them.
type LoadWatcher interface {
	// UnloggedLoads tells of those after an SCN.
	UnloggedLoads(ctx context.Context, after SCN) (UnloggedLoads, error)
}

// UnloggedLoads says where a database has written without logging it. It cannot tell to which table.
type UnloggedLoads struct {
	// ByTable holds, for each table, the SCN of the last such write to any of its tablespaces.
	ByTable map[schema.Name]SCN
	// Loading holds the ids of the objects into which a load may still be under way.
	Loading map[int64]bool
}

var errUnloggedLoad = coded{event.CauseUnlogged,
	"its tablespace has had a load that left no rows in the redo; ALTER DATABASE FORCE LOGGING prevents that"}

// A loadWatch is one look for such loads.
type loadWatch struct {
	job
	began time.Time
	loads UnloggedLoads
}

// watchLoads looks at the start, and then as often as the catalog is compared.
func (f *feed) watchLoads(ctx context.Context, through SCN) error {
	watcher, ok := f.Scanner.(LoadWatcher)
	switch w := f.loadWatch; {
	case !ok, len(f.tables.byName) == 0:
	case w == nil, w.done == nil && f.DriftCheck > 0 && time.Since(w.began) > f.DriftCheck:
		f.startLoadWatch(ctx, watcher)
	case w.done != nil && w.ripe(through):
		f.loadWatch = &loadWatch{began: time.Now()}
		if w.err != nil {
			f.Log.Warn("NOLOGGING loads could not be looked for; trying again later", "error", w.err)
			return nil //nolint:nilerr // the stream does not depend on it
		}
		return f.rereadLoaded(ctx, w.loads, through)
	}
	return nil
}

func (f *feed) startLoadWatch(ctx context.Context, watcher LoadWatcher) {
	oldest := SCN(math.MaxInt64)
	for _, t := range f.tables.byName {
		oldest = min(oldest, t.readAt)
	}
	w := &loadWatch{}
	f.loadWatch = w
	f.copier.run(ctx, &w.job, 0, func(ctx context.Context) error {
		return f.copier.query(ctx, func() (err error) {
			w.loads, err = watcher.UnloggedLoads(ctx, oldest)
			if err != nil || len(w.loads.ByTable) == 0 {
				return err
			}
			w.until, err = f.Scanner.Now(ctx)
			return err
		})
	})
}

// rereadLoaded begins a snapshot of each table that may have had a load since its last.
// A load only adds rows, so the targets keep theirs meanwhile.
func (f *feed) rereadLoaded(ctx context.Context, loads UnloggedLoads, through SCN) error {
	if len(loads.ByTable) == 0 {
		return nil
	}
	for _, t := range f.tables.inOrder() {
		loading := slices.ContainsFunc(t.def.Storage.Objects, func(id int64) bool { return loads.Loading[id] })
		if !t.streams() || t.snapshot != nil || loading || loads.ByTable[t.def.Name] <= t.readAt {
			continue
		}
		d := &event.DDL{Kind: event.Snapshotting, After: t.def.Clone(), Snapshot: snapshotFor(errUnloggedLoad, false)}
		if err := f.emit(ctx, t, through, d, nil); err != nil {
			return err
		}
	}
	return nil
}

// noteLoads keeps what an event tells of the loads that a table's targets may lack.
func (t *table) noteLoads(d *event.DDL) {
	readsAll := d.BeginsSnapshot() && d.Snapshot.Sink == "" && len(d.Snapshot.Columns) == 0 && !d.Snapshot.Removal
	if readsAll || d.Kind == event.Defined || d.Kind == event.Created {
		t.readAt = max(t.readAt, SCN(d.SCN))
	}
}

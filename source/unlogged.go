package source

import (
	"context"
	"log/slog"
	"math"
	"slices"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source/internal/catalog"
	"github.com/redoline/redoline/source/internal/journal"
	"github.com/redoline/redoline/source/internal/life"
	"github.com/redoline/redoline/source/internal/scan"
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

// mayHaveReached reports whether a load that is over may have gone into a table since it was last read.
func (l UnloggedLoads) mayHaveReached(t *catalog.Table) bool {
	stillLoading := slices.ContainsFunc(t.Def.Storage.Objects, func(id int64) bool { return l.Loading[id] })
	return !stillLoading && l.ByTable[t.Def.Name] > t.ReadAt
}

// A loadWatch looks for such loads: at the start, and then as often as the catalog is compared.
type loadWatch struct {
	tables  *catalog.Catalog
	journal *journal.Journal
	scanner Scanner
	pool    *scan.Pool
	log     *slog.Logger
	// reason is the Dialect's UnloggedLoad.
	reason string

	job recurringJob
	// loads is the job's result.
	loads UnloggedLoads
}

// advance starts a look when it is due, and begins a snapshot of each table that it finds.
func (w *loadWatch) advance(ctx context.Context, watermark SCN) error {
	watcher, ok := w.scanner.(LoadWatcher)
	if !ok || w.tables.IsEmpty() {
		return nil
	}
	hasLooked := w.job.running != nil || !w.job.last.IsZero()
	if !hasLooked || w.job.isDue() {
		w.start(ctx, watcher)
		return nil
	}
	job := w.job.take(watermark)
	if job == nil {
		return nil
	}
	if job.Err() == nil {
		return w.reread(ctx, watermark)
	}
	// The stream does not depend on it.
	w.log.Warn("NOLOGGING loads could not be looked for; trying again later", "error", job.Err())
	return nil
}

func (w *loadWatch) start(ctx context.Context, watcher LoadWatcher) {
	oldest := SCN(math.MaxInt64)
	for _, t := range w.tables.Existing() {
		oldest = min(oldest, t.ReadAt)
	}
	w.job.running = w.pool.Start(ctx, func(ctx context.Context) (scn SCN, err error) {
		err = w.pool.Query(ctx, func() error {
			w.loads, err = watcher.UnloggedLoads(ctx, oldest)
			if err != nil || len(w.loads.ByTable) == 0 {
				return err
			}
			scn, err = w.scanner.Now(ctx)
			return err
		})
		return scn, err
	})
}

func (w *loadWatch) reread(ctx context.Context, watermark SCN) error {
	for _, t := range w.tables.Existing() {
		if !w.loads.mayHaveReached(t) {
			continue
		}
		if err := w.journal.Apply(ctx, t, watermark, life.UnloggedLoad{Reason: w.reason}); err != nil {
			return err
		}
	}
	return nil
}

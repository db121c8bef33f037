package source

import (
	"context"
	"log/slog"
	"time"

	"github.com/redoline/redoline/source/internal/scan"
)

// A recurringJob is one that is run again an interval after its last result, or never if that is zero.
type recurringJob struct {
	interval time.Duration
	// last is when its last result was taken. running is set until the next is.
	last    time.Time
	running *scan.Job
}

func (r *recurringJob) isDue() bool {
	return r.running == nil && r.interval > 0 && time.Since(r.last) > r.interval
}

// take returns the job once the reader has passed it, or else nil.
func (r *recurringJob) take(watermark SCN) *scan.Job {
	job := r.running
	if job == nil || !job.Ready(watermark) {
		return nil
	}
	r.running, r.last = nil, time.Now()
	return job
}

// An audit compares the definitions with the database's catalog, for changes
// that left no statement in the log and have been followed by no row.
type audit struct {
	reconciler *reconciler
	pool       *scan.Pool
	log        *slog.Logger

	job recurringJob
	// version is the stream's when the job began, and found is its result.
	version int64
	found   []Found
}

// advance starts one when it is due, and takes in its result.
func (a *audit) advance(ctx context.Context, watermark SCN) error {
	if a.job.last.IsZero() { // the reader has compared them at its start
		a.job.last = time.Now()
	}
	if a.job.isDue() {
		a.start(ctx)
	}
	job := a.job.take(watermark)
	if job == nil {
		return nil
	}
	found := a.found
	a.found = nil
	if job.Err() == nil {
		return a.reconciler.compareAll(ctx, found, a.version)
	}
	// The stream does not depend on it.
	a.log.Warn("the catalog could not be compared with the definitions; trying again later", "error", job.Err())
	return nil
}

func (a *audit) start(ctx context.Context) {
	scanner, tables := a.reconciler.scanner, a.reconciler.tables.Captured
	a.version = a.reconciler.checkpoint.Version
	a.job.running = a.pool.Start(ctx, func(ctx context.Context) (scn SCN, err error) {
		err = a.pool.Query(ctx, func() error {
			a.found, scn, err = scanner.Describe(ctx, tables)
			return err
		})
		return scn, err
	})
}

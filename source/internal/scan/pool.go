package scan

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/redoline/redoline/internal/retry"
)

// Tries is how often a query is made. It rides out a lost connection, but not undo that is gone.
const Tries = 4

var betweenTries = retry.Backoff{First: 5 * time.Millisecond, Longest: 45 * time.Millisecond, Factor: 4}

// ErrTooLarge ends a query whose rows do not fit in memory. It is not repeated, though a smaller one may succeed.
var ErrTooLarge = errors.New("the rows are larger than expected")

// IsPermanent reports whether no later query will do better.
func IsPermanent(err error) bool { return retry.IsPermanent(err) || errors.Is(err, ErrValue) }

// Retry repeats a query a few times, unless that is of no use.
func Retry(ctx context.Context, query func() error) error {
	for try := 1; ; try++ {
		err := query()
		if err == nil || try == Tries || IsPermanent(err) || errors.Is(err, ErrTooLarge) {
			return err
		}
		if betweenTries.Sleep(ctx, try-1) != nil {
			return err
		}
	}
}

// A Pool runs jobs, and bounds how many of their queries the database gets at once.
type Pool struct {
	sessions chan struct{}
	jobs     sync.WaitGroup
}

// NewPool returns a pool of that many sessions.
func NewPool(sessions int) *Pool { return &Pool{sessions: make(chan struct{}, sessions)} }

// InSession does work once a session is free.
func (p *Pool) InSession(ctx context.Context, work func() error) error {
	select {
	case p.sessions <- struct{}{}:
		defer func() { <-p.sessions }()
		return work()
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Query makes a query in one of the sessions, and retries it.
func (p *Pool) Query(ctx context.Context, query func() error) error {
	return p.InSession(ctx, func() error { return Retry(ctx, query) })
}

// Now reads the database's SCN.
func (p *Pool) Now(ctx context.Context, db Database) (scn SCN, err error) {
	err = p.Query(ctx, func() error {
		scn, err = db.Now(ctx)
		return err
	})
	return scn, err
}

// Start begins a job. The work returns its high watermark: an SCN from after its last query.
func (p *Pool) Start(ctx context.Context, work func(context.Context) (SCN, error)) *Job {
	ctx, cancel := context.WithCancel(ctx)
	j := &Job{cancel: cancel, done: make(chan struct{})}
	p.jobs.Go(func() {
		defer close(j.done)
		defer cancel()
		j.highWatermark, j.err = work(ctx)
	})
	return j
}

// StartRead begins a job whose high watermark is the database's SCN once the work is over.
func (p *Pool) StartRead(ctx context.Context, db Database, work func(context.Context) error) *Job {
	return p.Start(ctx, func(ctx context.Context) (SCN, error) {
		err := work(ctx)
		now, clockErr := p.Now(ctx, db)
		if err != nil {
			return now, err
		}
		return now, clockErr
	})
}

// Wait returns once all jobs have ended.
func (p *Pool) Wait() { p.jobs.Wait() }

// A Job is work in the background. What it writes may be read once it has ended.
type Job struct {
	cancel        context.CancelFunc
	done          chan struct{}
	err           error
	highWatermark SCN
}

// Ended reports whether the work is over.
func (j *Job) Ended() bool {
	select {
	case <-j.done:
		return true
	default:
		return false
	}
}

// Ready reports whether the job has ended, and the reader's watermark has passed
// that moment. An error waits too, as DDL may have caused it.
func (j *Job) Ready(watermark SCN) bool { return j.Ended() && j.highWatermark <= watermark }

// Err returns the error of a job that has ended.
func (j *Job) Err() error { return j.err }

// Cancel ends the job early. It does not wait for that.
func (j *Job) Cancel() { j.cancel() }

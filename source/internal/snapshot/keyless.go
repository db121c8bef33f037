package snapshot

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source/internal/catalog"
	"github.com/redoline/redoline/source/internal/encode"
	"github.com/redoline/redoline/source/internal/scan"
)

const (
	pageBytes = 1 << 20
	// pagesAhead is how many the query may read ahead.
	pagesAhead = 16
	// keylessBytes is what one such table is expected to take, as most are small.
	keylessBytes = pagesAhead * pageBytes / 2
)

// A keylessScan reads a table without a key, by one query. Its rows are published
// as they come, and then the changes that were committed after the query's SCN.
type keylessScan struct {
	config  *Config
	budget  *budget
	table   *catalog.Table
	pace    *pace
	job     *scan.Job
	query   *keylessQuery
	backlog backlog
}

// A keylessQuery is the part that runs in the background.
type keylessQuery struct {
	def  *schema.Table
	rule *filter.Binding
	// pageRows is the most that a page holds.
	pageRows int

	// scn is 0 until the query has one. Its rows wait until the reader has passed it.
	scn      atomic.Int64
	estimate atomic.Int64
	pages    chan []schema.Row
}

func startKeylessScan(ctx context.Context, c *Config, b *budget, t *catalog.Table, p *pace) *keylessScan {
	query := &keylessQuery{
		def:      t.Keyed,
		rule:     c.Tables.RuleOf(t),
		pageRows: min(c.Limits.ChunkRows, cmp.Or(c.Limits.RowsPerSecond, c.Limits.ChunkRows)),
		pages:    make(chan []schema.Row, pagesAhead),
	}
	job := c.Pool.StartRead(ctx, c.Database, func(ctx context.Context) error {
		return c.Pool.InSession(ctx, func() error { return query.run(ctx, c.Database) })
	})
	b.reserved += keylessBytes
	p.counted = time.Now()
	return &keylessScan{config: c, budget: b, table: t, pace: p, job: job, query: query, backlog: backlog{dir: c.Limits.Dir}}
}

func (q *keylessQuery) run(ctx context.Context, database Database) error {
	estimate, _ := database.Estimate(ctx, q.def) // it is only shown
	q.estimate.Store(estimate)
	db := database.Database
	if database.Pin != nil {
		pinned, err := database.Pin(ctx)
		if err != nil {
			return err
		}
		defer pinned.Close()
		db = pinned
	}
	var scn scan.SCN
	err := scan.Retry(ctx, func() (err error) {
		scn, err = db.Now(ctx)
		return err
	})
	if err != nil {
		return err
	}
	q.scn.Store(int64(scn))
	return q.readPages(ctx, scan.UnderRule(db, q.rule), scn)
}

func (q *keylessQuery) readPages(ctx context.Context, db scan.Database, scn scan.SCN) error {
	var page []schema.Row
	var bytes int
	var passedOn bool
	passOn := func() error {
		select {
		case q.pages <- page:
			page, bytes, passedOn = nil, 0, true
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	visit := func(row schema.Row) error {
		page = append(page, row)
		bytes += sizeOf(row)
		if bytes < pageBytes && len(page) < q.pageRows {
			return nil
		}
		return passOn()
	}
	var failure error
	err := scan.Retry(ctx, func() error {
		if !passedOn { // rows that have been passed on cannot be taken back
			page, bytes = nil, 0
			failure = db.Scan(ctx, q.def, scn, scan.Range{}, visit)
		}
		return failure
	})
	if err != nil || page == nil {
		return err
	}
	return passOn()
}

func (s *keylessScan) isReading() bool { return true }

func (s *keylessScan) observe(commit scan.SCN, change schema.RowChange, taken bool) error {
	if !taken {
		return nil
	}
	return s.backlog.add(loggedChange{commit, change})
}

func (s *keylessScan) close() {
	s.job.Cancel()
	s.backlog.close()
	s.budget.reserved -= keylessBytes
}

func (s *keylessScan) advance(ctx context.Context, w Watermark) (outcome, error) {
	ready := s.job.Ready(w.SCN)
	if ready && s.job.Err() != nil {
		return outcome{failure: s.job.Err()}, nil //nolint:nilerr // it ends this try, not the task
	}
	scn := scan.SCN(s.query.scn.Load())
	if scn == 0 || scn > w.SCN {
		return outcome{}, nil
	}
	encoder, err := s.config.Encoders.For(ctx, s.table)
	if err != nil {
		return outcome{}, err
	}
	envelope := w.envelope(scn)
	for n := len(s.query.pages); n > 0 && s.budget.allowsRows(); n-- {
		page := <-s.query.pages
		for _, row := range page {
			if problem := encoder.AddChange(envelope, schema.RowChange{Op: event.Read, After: row}); problem != nil {
				return stopped(scn, problem), nil
			}
		}
		s.budget.spend(len(page))
		if err := s.flush(ctx, len(page)); err != nil {
			return outcome{}, err
		}
	}
	if !ready || len(s.query.pages) > 0 {
		return outcome{}, nil
	}
	return s.publishBacklog(ctx, encoder, w, scn)
}

// publishBacklog ends the snapshot with the changes that the query, as of an SCN, has not seen.
func (s *keylessScan) publishBacklog(ctx context.Context, encoder *encode.Encoder, w Watermark, asOf scan.SCN) (outcome, error) {
	last := asOf
	for c, problem := range s.backlog.after(asOf) {
		if problem == nil {
			last = c.Commit
			problem = encoder.AddChange(w.envelope(c.Commit), c.Change)
		}
		if problem != nil {
			return stopped(last, problem), nil
		}
		if !s.config.Outbox.IsFull() {
			continue
		}
		if err := s.flush(ctx, 1); err != nil { // with some rows counted, a restart begins anew
			return outcome{}, err
		}
	}
	return outcome{done: true, scn: last}, nil
}

// flush leaves the count of failures as it is, since the next would undo these rows.
func (s *keylessScan) flush(ctx context.Context, rows int) error {
	progressOf(s.table, s.config.Outbox).add(rows, nil, s.query.estimate.Load(), s.pace)
	return s.config.Outbox.Flush(ctx)
}

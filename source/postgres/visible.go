package postgres

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/redoline/redoline/internal/retry"
)

// A commit is streamed once it is in the log, but queries see it only later: under
// synchronous replication, much later. A query must see all that has been streamed.

// A snapshot says which transactions a query sees. Their ids wrap around.
type snapshot struct {
	oldest, next uint32
	running      []uint32
}

func (s snapshot) sees(xid uint32) bool {
	return s.next != 0 && int32(xid-s.next) < 0 && !slices.Contains(s.running, xid)
}

// equals reports whether no transaction has ended between two snapshots.
func (s snapshot) equals(other snapshot) bool {
	return s.next == other.next && slices.Equal(s.running, other.running)
}

// passed holds the transactions that have been streamed, and that no query has seen yet.
type passed struct {
	mu     sync.Mutex
	unseen []uint32
	latest snapshot
	// passedAt is when the last one was streamed.
	passedAt time.Time
}

func (p *passed) pass(xid uint32) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.latest.sees(xid) {
		p.unseen = append(p.unseen, xid)
		p.passedAt = time.Now()
	}
}

// overdue reports whether a real standby would have let queries see them all by now.
func (p *passed) overdue() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return time.Since(p.passedAt) > standbyPatience
}

func (p *passed) soFar() []uint32 {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.unseen)
}

func (p *passed) note(s snapshot) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.latest = s
	p.unseen = slices.DeleteFunc(p.unseen, s.sees)
}

var visibilityBackoff = retry.Backoff{First: time.Millisecond, Longest: time.Second}

var oneMoment = pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}

// present does work in a transaction that sees all that has been streamed. Where those commits may
// be waiting for us, it soon fails instead, or does without them if the context allows that.
func (d *database) present(ctx context.Context, work func(pgx.Tx, snapshot) error) error {
	due := d.soFar()
	for waits := 0; ; waits++ {
		current := false
		err := pgx.BeginTxFunc(ctx, d.pool, oneMoment, func(tx pgx.Tx) error {
			var s snapshot
			var standbys string
			err := tx.QueryRow(ctx, `SELECT pg_snapshot_xmin(s)::xid, pg_snapshot_xmax(s)::xid, ARRAY(SELECT pg_snapshot_xip(s)::xid),
				current_setting('synchronous_standby_names') FROM pg_current_snapshot() s`).Scan(&s.oldest, &s.next, &s.running, &standbys)
			if err != nil {
				return err
			}
			d.note(s)
			d.synchronous.Store(namesUs(standbys))
			due = slices.DeleteFunc(due, s.sees)
			switch {
			case len(due) == 0:
			case !d.synchronous.Load() || !d.overdue():
				return nil
			case !allowsUnseen(ctx):
				return errUnseen
			}
			current = true
			return work(tx, s)
		})
		if err != nil || current {
			return err
		}
		if err := visibilityBackoff.Sleep(ctx, waits); err != nil {
			return err
		}
	}
}

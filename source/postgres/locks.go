package postgres

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
)

// A query keeps ALTER TABLE and TRUNCATE waiting, and every other statement on the table then queues behind
// those. Its snapshot keeps CREATE INDEX CONCURRENTLY waiting too. Ours last as long as Kafka takes, so they give way.

// lockPoll is how often we look for a statement that waits. It is well below the server's default deadlock_timeout.
const lockPoll = 200 * time.Millisecond

var errGaveWay = errors.New("the reading has given way to a statement that waited for it")

// A lockWatch ends a session of ours once another waits for it.
type lockWatch struct {
	stopping, stopped chan struct{}
	fired             atomic.Bool
}

// giveWay watches a transaction, which must not end before the watch is stopped.
func (d *database) giveWay(tx pgx.Tx) *lockWatch {
	w := &lockWatch{stopping: make(chan struct{}), stopped: make(chan struct{})}
	pid := tx.Conn().PgConn().PID()
	go func() {
		defer close(w.stopped)
		for !w.fired.Load() {
			select {
			case <-w.stopping:
				return
			case <-time.After(lockPoll):
				w.poll(d, pid)
			}
		}
	}()
	return w
}

func (w *lockWatch) poll(d *database, pid uint32) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	var blocks bool
	err := d.pool.QueryRow(ctx, `SELECT EXISTS (SELECT FROM pg_locks
		WHERE CASE WHEN NOT granted AND locktype IN ('relation', 'virtualxid')
			THEN $1 = ANY (pg_blocking_pids(pid)) END)`, pid).Scan(&blocks)
	if err != nil || !blocks { // the next poll asks again
		return
	}
	w.fired.Store(true)
	if _, err := d.pool.Exec(ctx, `SELECT pg_terminate_backend($1)`, pid); err != nil {
		w.fired.Store(false)
	}
}

func (w *lockWatch) stop() {
	close(w.stopping)
	<-w.stopped
}

// explain returns an error of the transaction, with its cause if that is the watch.
func (w *lockWatch) explain(err error) error {
	if err != nil && w.fired.Load() {
		return fmt.Errorf("%w: %w", errGaveWay, err)
	}
	return err
}

// politely is present for work that reads a table's rows.
func (d *database) politely(ctx context.Context, work func(pgx.Tx) error) error {
	return d.present(ctx, func(tx pgx.Tx, _ snapshot) error {
		watch := d.giveWay(tx)
		defer watch.stop()
		return watch.explain(work(tx))
	})
}

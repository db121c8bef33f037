package logminer

import (
	"errors"
	"fmt"
	"iter"

	"github.com/redoline/redoline/internal/oracle"
	"github.com/redoline/redoline/internal/retry"
	"github.com/redoline/redoline/source"
)

// A pass takes in two logs at most, so that a transaction that stays open costs
// nothing while it lasts. But a statement that writes large values can outlast
// them, and a pass that begins inside it loses it. So a transaction whose tail
// has been left behind gets a pass of its own when it commits.

// A rereader gives such transactions their own pass.
type rereader struct {
	conn   *miningConn
	tables source.Catalog
}

// complete makes a committed transaction of a thread whole. If the logs for that
// are gone, it returns why the tables with large columns may lack some of its changes.
func (rr rereader) complete(now status, t *thread, c *commit, rewinding bool) (doubt, err error) {
	tx := c.tx
	if tx.count() < tx.kept.summary.count() {
		tx.distrust()
	}
	mayHideStatement := tx.stale && (rewinding || rr.capturesLargeColumns())
	if !tx.lacksRecords && !mayHideStatement {
		return nil, nil
	}
	err = rr.reread(now, t, c)
	if errors.Is(err, errLost) && !tx.lacksRecords {
		return fmt.Errorf("transaction %s was open for longer than the redo logs are kept, from log %d of thread %d on",
			tx.xid, tx.tail.log, t.number), nil
	}
	return nil, err
}

func (rr rereader) capturesLargeColumns() bool {
	for t := range rr.tables.Tables() {
		if hasLargeColumns(t) {
			return true
		}
	}
	return false
}

// largeValueProblems yields a problem for each table with large columns.
func (rr rereader) largeValueProblems(scn source.SCN, doubt error) iter.Seq2[source.Change, error] {
	return func(yield func(source.Change, error) bool) {
		for t := range rr.tables.Tables() {
			if hasLargeColumns(t) && !yield(source.Change{SCN: scn, Table: t, Problem: source.Incomplete(doubt)}, nil) {
				return
			}
		}
	}
}

// reread replaces a transaction's tail. It has a session of its own, as the miner's is in mid-query.
// After an error the transaction is as it was.
func (rr rereader) reread(now status, t *thread, c *commit) error {
	rr.conn.Log.Info("reading a long transaction again, now that it has committed",
		"xid", c.tx.xid, "thread", t.number, "from_log", c.tx.tail.log)
	side := rr.conn.another()
	defer side.Close()
	var whole *transaction
	err := side.skimRange(now, t.number, c.tx.tail.log, max(c.lastLog, c.tx.tail.log), func(s *oracle.Session) (err error) {
		if whole != nil {
			whole.discard()
		}
		whole, err = c.tx.head()
		if err != nil {
			return retry.Permanent(err)
		}
		return rr.readTail(s, &now, whole, c)
	})
	if err == nil {
		c.tx, whole = whole, c.tx
	}
	if whole != nil {
		whole.discard()
	}
	return err
}

// head returns a copy of a transaction without its tail.
func (tx *transaction) head() (*transaction, error) {
	head := *tx
	head.log = tx.store.Log()
	for entries := tx.log.Entries(0, tx.tail.size); entries.Offset() < tx.tail.size; {
		entry, err := entries.Next()
		if err == nil {
			err = head.log.Add(entry)
		}
		if err != nil {
			head.discard()
			return nil, err
		}
	}
	head.restoreTail()
	return &head, nil
}

func (rr rereader) readTail(s *oracle.Session, now *status, tx *transaction, c *commit) error {
	var scratch []byte
	committed := false
	err := rr.conn.readContents(s, now, func(bind binder) string { return tailCondition(tx, bind) }, func(r *record) error {
		if committed || slotOf(r) != tx.slot || !tx.owns(r) {
			return nil
		}
		tx.awaitsStart = false
		if r.op == opCommit {
			committed = true
			return nil
		}
		return retry.Permanent(tx.keep(*r, &scratch))
	})
	if err == nil && !committed && !c.elsewhere {
		return errCutShort
	}
	return err
}

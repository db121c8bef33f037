package xstream

import (
	"cmp"
	"errors"
	"time"

	"github.com/redoline/redoline/internal/oracle/ddl"
	"github.com/redoline/redoline/source"
)

// A queue holds the records that have been read ahead.
type queue struct {
	pump  *pump
	ahead []*lcr
	bytes int64
	// statements are the DDL among them.
	statements []statement
	// reached is the highest commit SCN that has come. No lower one will.
	reached source.SCN
	// commit is set once take has met the end of the transaction in hand.
	commit *lcr

	// status and trouble are the latest from the pump, and news is set until they are published.
	status  serverStatus
	trouble error
	news    bool
}

type statement struct {
	*lcr
	ddl.Statement
	understood bool
}

// fill waits for one delivery.
func (q *queue) fill(timeout <-chan time.Time) error {
	d, err := q.pump.receive(timeout)
	switch {
	case err != nil:
		return err
	case d.status != nil:
		q.status, q.trouble, q.news = *d.status, d.trouble, true
		return nil
	case d.lcr == nil:
		return nil
	}
	if n := len(q.ahead); d.command == cmdRollback || d.commit < q.reached || n > 0 && interleaved(q.ahead[n-1], d.lcr) {
		return errUncommitted
	}
	q.ahead, q.bytes, q.reached = append(q.ahead, d.lcr), q.bytes+d.weight(), d.commit
	if d.command == cmdDDL {
		s, err := ddl.Parse(d.statement, d.object().Owner)
		if err != nil && s.Name.Table == "" {
			s.Name, s.ObjectType = d.name, cmp.Or(s.ObjectType, "TABLE")
		}
		q.statements = append(q.statements, statement{d.lcr, s, err == nil})
	}
	return nil
}

var errUncommitted = errors.New("the outbound server sends changes before they are committed; make one with committed_data_only => TRUE")

func interleaved(a, b *lcr) bool {
	return a.command != cmdCommit && a.command != cmdEndOfBatch && b.command != cmdControl && a.command != cmdControl &&
		a.transaction != b.transaction
}

// peek returns the record that has i before it.
func (q *queue) peek(i int) (*lcr, error) {
	for len(q.ahead) <= i {
		if err := q.fill(nil); err != nil {
			return nil, err
		}
	}
	return q.ahead[i], nil
}

func (q *queue) drop() {
	if q.ahead[0].command == cmdDDL {
		q.statements[0] = statement{}
		q.statements = q.statements[1:]
	}
	q.bytes -= q.ahead[0].weight()
	q.ahead[0] = nil
	q.ahead = q.ahead[1:]
}

// take returns the next record of the transaction in hand, up to its commit.
func (q *queue) take() (*lcr, error) {
	l, err := q.peek(0)
	if err != nil {
		return nil, err
	}
	q.drop()
	if l.command == cmdCommit {
		q.commit = l
	}
	return l, nil
}

// headBytes is how much of a transaction is read before it is published.
const headBytes = 1 << 20

// head returns the next transaction with its commit, or the beginning of a long one.
func (q *queue) head() ([]*lcr, error) {
	var bytes int64
	for i := 0; ; i++ {
		l, err := q.peek(i)
		if err != nil {
			return nil, err
		}
		bytes += l.weight()
		if l.command == cmdCommit || bytes >= headBytes {
			return q.ahead[:i+1], nil
		}
	}
}

// These bound how far and how long the queue reads ahead for the sake of one table.
const (
	aheadBytes = 32 << 20
	aheadTime  = 30 * time.Second
)

// readThrough reads ahead until every commit up to an SCN has come, and reports whether it got there.
func (q *queue) readThrough(scn source.SCN) (bool, error) {
	timeout := time.After(aheadTime)
	for q.reached <= scn && q.bytes < aheadBytes {
		if err := q.fill(timeout); errors.Is(err, errTimeout) {
			break
		} else if err != nil {
			return false, err
		}
	}
	return q.reached > scn, nil
}

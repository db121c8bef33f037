package orasim

import (
	"context"
	"database/sql/driver"
	"maps"
	"time"

	"github.com/redoline/redoline/source/oracle/orasim/query"
)

// This file holds a session's transaction and its locks.

// patience is how long SQL waits for a lock. It also ends a deadlock.
const patience = time.Second

func (s *session) CheckNamedValue(v *driver.NamedValue) error { return query.CheckBind(v) }

func (s *session) Begin() (driver.Tx, error) {
	s.explicit = true
	return s, nil
}

func (s *session) Commit() error   { return s.finish((*Tx).commit) }
func (s *session) Rollback() error { return s.finish((*Tx).rollback) }

func (s *session) finish(how func(*Tx)) error {
	s.explicit = false
	return s.roundTrip(context.Background(), func() error {
		s.endTx(how)
		return nil
	})
}

func (s *session) Close() error {
	s.db.mu.Lock()
	defer s.db.mu.Unlock()
	s.logOff()
	return nil
}

func (s *session) logOff() {
	s.dropped = true
	s.endTx((*Tx).rollback)
	for _, c := range s.db.catalogs {
		maps.DeleteFunc(c.locks, func(_ int64, holder *session) bool { return holder == s })
	}
}

func (s *session) transaction() *Tx {
	if s.tx == nil {
		s.tx = &Tx{db: s.db, catalog: s.catalog, user: s.user}
	}
	return s.tx
}

func (s *session) endTx(how func(*Tx)) {
	if s.tx != nil {
		how(s.tx)
		s.tx = nil
	}
}

// autocommit ends the transaction of a statement that ran outside Begin, and passes on its error.
func (s *session) autocommit(err error) error {
	if !s.explicit {
		s.endTx(when(err == nil, (*Tx).commit, (*Tx).rollback))
	}
	return err
}

// patiently repeats a call while it meets a lock, and lets other sessions run meanwhile.
func (s *session) patiently(ctx context.Context, call func() error) error {
	for start := time.Now(); ; {
		if err := call(); oraCode(err) != 54 || time.Since(start) > patience {
			return err
		}
		if ctx.Err() != nil {
			return refuse(1013, "user requested cancel of current operation")
		}
		s.db.mu.Unlock()
		time.Sleep(time.Millisecond)
		s.db.mu.Lock()
	}
}

// change runs DML. As in Oracle, an error leaves the earlier rows of an array changed.
func (s *session) change(ctx context.Context, text string, binds []driver.NamedValue) (total int64, err error) {
	statement, err := query.ReadChange(text)
	if err != nil {
		return 0, err
	}
	runs, err := query.Iterations(binds)
	for i := 0; i < len(runs) && err == nil; i++ {
		err = s.patiently(ctx, func() error {
			n, err := statement.Run(runs[i], s)
			total += int64(when(err == nil, n, 0))
			return err
		})
	}
	return total, s.autocommit(err)
}

// The results of DBMS_LOCK's functions.
const (
	lockDone = iota
	lockTimeout
	_
	lockBadParameter
	lockOwnership // it is held already, or is not held
)

// requestLock is DBMS_LOCK.REQUEST(id, mode, timeout). It runs while a row is fetched, outside the database's lock.
func (s *session) requestLock(args []any) (any, error) {
	const exclusive, maxID = int64(6), 1<<30 - 1
	id, isID := args[0].(int64)
	if !isID || args[1] != exclusive {
		return nil, notSimulated("lock handles and shared locks")
	}
	s.db.mu.Lock()
	defer s.db.mu.Unlock()
	switch {
	case id < 0 || id > maxID:
		return lockBadParameter, nil
	case s.catalog.locks[id] == s:
		return lockOwnership, nil
	}
	err := s.patiently(context.Background(), func() error {
		return when(s.catalog.locks[id] != nil && args[2] != int64(0), errBusy(), nil)
	})
	if oraCode(err) == 54 || s.catalog.locks[id] != nil {
		return lockTimeout, nil
	}
	s.catalog.locks[id] = s
	return lockDone, nil
}

func (s *session) releaseLock(args []any) (any, error) {
	id, err := query.Int(args[0])
	s.db.mu.Lock()
	defer s.db.mu.Unlock()
	if s.catalog.locks[id] != s {
		return lockOwnership, err
	}
	delete(s.catalog.locks, id)
	return lockDone, err
}

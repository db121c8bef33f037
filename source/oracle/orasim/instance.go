package orasim

import (
	"errors"
	"fmt"
	"slices"
)

// A thread is an instance's redo. It writes to its online groups in turn.
type thread struct {
	number   int
	sequence int
	groups   [onlineGroups]*redoLog // nil until first used

	open       bool
	enabled    string // as in V$THREAD
	checkpoint int64
	lastRedo   int64 // every commit below this SCN is written
	stalled    bool
}

func (t *thread) group(sequence int) **redoLog { return &t.groups[(sequence-1)%onlineGroups] }

// groupIndex numbers a thread's groups among those of all threads.
func (t *thread) groupIndex(i int) int { return (t.number-1)*onlineGroups + i }

// current returns nil if the thread has no log to write to.
func (t *thread) current() *redoLog {
	if t.sequence == 0 || (*t.group(t.sequence)).next != 0 {
		return nil
	}
	return *t.group(t.sequence)
}

func (db *DB) addThread(enabled string) *thread {
	t := &thread{number: len(db.threads) + 1, enabled: enabled}
	db.threads = append(db.threads, t)
	return t
}

func (db *DB) openThread(t *thread) {
	db.openLog(t)
	t.open, t.checkpoint, t.lastRedo = true, db.scn, db.scn
}

// skipSCNs leaves the hole that lies between two logs after a restart.
func (db *DB) skipSCNs() {
	db.scn += 20_000
	db.sealed = db.scn - 1
}

// anyThread returns an open one.
func (db *DB) anyThread() *thread {
	if len(db.threads) == 1 {
		return db.threads[0]
	}
	return pick(db.threadDice, slices.DeleteFunc(slices.Clone(db.threads), func(t *thread) bool { return !t.open })...)
}

// An Instance is one of those that have the database open, or could. It has the redo thread of its number.
type Instance struct {
	db     *DB
	Number int
}

// Instance returns the one of a number, from 1.
func (db *DB) Instance(number int) Instance { return Instance{db, number} }

// AddInstance enables a new thread, public or private. It stays closed until Start.
func (db *DB) AddInstance(private bool) Instance {
	db.mu.Lock()
	defer db.mu.Unlock()
	return Instance{db, db.addThread(when(private, "PRIVATE", "PUBLIC")).number}
}

func (i Instance) locked(work func(*DB, *thread) error) error {
	i.db.mu.Lock()
	defer i.db.mu.Unlock()
	if i.Number < 1 || i.Number > len(i.db.threads) {
		return fmt.Errorf("there is no instance %d", i.Number)
	}
	return work(i.db, i.db.threads[i.Number-1])
}

// Begin starts a transaction in the database's Container. It goes to another
// instance if this one is down at its first change.
func (i Instance) Begin() *Tx {
	tx := i.db.Begin()
	_ = i.locked(func(_ *DB, t *thread) error { tx.thread = t; return nil })
	return tx
}

// Start opens the thread with a new log, and enables it if need be.
func (i Instance) Start() error {
	return i.locked(func(db *DB, t *thread) error {
		if t.open {
			return refuse(1081, "cannot start already-running ORACLE - shut it down first")
		}
		db.closeLog(t)
		db.skipSCNs()
		db.openThread(t)
		t.enabled = when(t.enabled == "DISABLED", "PUBLIC", t.enabled)
		return nil
	})
}

// Stop rolls back the instance's transactions and closes its thread, whose log stays current.
func (i Instance) Stop() error {
	return i.locked(func(db *DB, t *thread) error {
		return db.closeThread(t, (*Tx).rollback)
	})
}

// Crash ends the instance at once. Another one recovers its thread, archives
// its log and rolls back its transactions, but for those that are prepared.
func (i Instance) Crash() error {
	return i.locked(func(db *DB, t *thread) error {
		err := db.closeThread(t, func(tx *Tx) {
			tx.finishStatement()
			tx.flush()
			tx.thread = db.anyThread()
			if !tx.prepared {
				tx.rollback()
			}
		})
		if err == nil {
			db.closeLog(t)
		}
		return err
	})
}

func (db *DB) closeThread(t *thread, end func(*Tx)) error {
	if !t.open || !slices.ContainsFunc(db.threads, func(other *thread) bool { return other != t && other.open }) {
		return errors.New("only one of several open instances can be stopped")
	}
	t.open, t.stalled = false, false
	for _, tx := range slices.Clone(db.open) {
		if tx.thread == t {
			end(tx)
		}
	}
	t.current().written = len(t.current().records)
	t.checkpoint, t.lastRedo, db.sealed = db.scn, db.scn, db.scn
	return nil
}

// Disable disables a closed thread, which archives its log.
func (i Instance) Disable() error {
	return i.locked(func(db *DB, t *thread) error {
		if t.open {
			return refuse(1616, "instance (thread %d) is open - cannot disable", t.number)
		}
		db.closeLog(t)
		t.enabled = "DISABLED"
		return nil
	})
}

// Stall keeps the instance's new redo in its log buffer, until that is called off or the log switches.
func (i Instance) Stall(stalled bool) error {
	return i.locked(func(_ *DB, t *thread) error {
		t.stalled = stalled
		return nil
	})
}

// Prepare makes the transaction outlast its instance, as the first of two phases of a commit does.
func (tx *Tx) Prepare() error {
	return tx.locked(func() error {
		tx.finishStatement()
		tx.prepared = true
		return nil
	})
}

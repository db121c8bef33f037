package orasim

import (
	"fmt"
	"time"
)

const (
	onlineGroups = 3      // of each thread
	logCapacity  = 20_000 // records
)

type redoLog struct {
	incarnation *incarnation
	thread      int
	sequence    int
	first, next int64 // next is 0 while the log is current
	firstTime   time.Time
	records     []*record
	written     int // how many of the records have left the log buffer
	end         address
	gaps        []gap
	highest     int64 // SCN

	archived bool
	delay    int // how many more listings go by before it is archived
	deleted  bool
	unlisted bool
}

func (l *redoLog) archiveName() string {
	return fmt.Sprintf("/oradata/archive/%d_%d_%d.arc", l.thread, l.sequence, l.incarnation.scn)
}

// memberNames returns the files of the group with that index.
func memberNames(group int) []string {
	return []string{
		fmt.Sprintf("/oradata/redo/redo%02da.log", group+1),
		fmt.Sprintf("/oradata/mirror/redo%02db.log", group+1),
	}
}

func (db *DB) openLog(t *thread) {
	t.sequence++
	group := t.group(t.sequence)
	if *group != nil {
		(*group).archived = true // Oracle waits for that before it overwrites
	}
	*group = &redoLog{
		incarnation: db.incarnation, thread: t.number, sequence: t.sequence,
		first: db.scn, firstTime: db.sysdate(), end: address{t.sequence, 2, 0x10},
	}
	db.logs = append(db.logs, *group)
}

// closeLog finishes the thread's current log, if it has one.
func (db *DB) closeLog(t *thread) {
	log := t.current()
	if log == nil {
		return
	}
	for _, tx := range db.open {
		if tx.thread == t {
			tx.flush()
		}
	}
	db.sealed = db.scn
	db.scn++
	log.next, log.written = db.scn, len(log.records)
	log.archived = !db.sessionDice.strikes(db.faults.LateArchiving, 2, &db.fired.LateArchiving)
	log.delay = 1 + db.sessionDice.IntN(4)
}

func (db *DB) switchLog(t *thread) {
	db.closeLog(t)
	hole := db.noiseDice.strikes(db.faults.Holes, 4, &db.fired.Holes)
	if hole {
		db.skipSCNs()
	}
	db.openLog(t)
	if hole && db.orderDice.strikes(db.faults.MissingSCNs, 1, &db.fired.MissingSCNs) {
		db.logMissingSCN(t)
	}
}

func (db *DB) switchIfDue(t *thread) {
	if db.redoDice.strikes(db.faults.LogSwitches, 100, &db.fired.LogSwitches) || len(t.current().records) >= logCapacity {
		db.switchLog(t)
	}
}

// runArchiver lets a late archiver make some progress.
func (db *DB) runArchiver() {
	for _, t := range db.threads {
		for _, log := range t.groups {
			if log != nil && log.next != 0 && !log.archived {
				log.archived = log.delay == 0
				log.delay--
			}
		}
	}
}

// runWriter lets LGWR empty a thread's log buffer, and reports whether it did.
func (db *DB) runWriter(t *thread) bool {
	log := t.current()
	if t.stalled || log == nil {
		return false
	}
	if log.written < len(log.records) && db.sessionDice.strikes(db.faults.UnwrittenRedo, 2, &db.fired.UnwrittenRedo) {
		return false
	}
	log.written = len(log.records)
	return true
}

// SwitchLog finishes every thread's current log, and returns the sequence of
// thread 1's. A log stays online until the third switch, counting this one.
func (db *DB) SwitchLog() int {
	db.mu.Lock()
	defer db.mu.Unlock()
	sequence := db.threads[0].sequence
	for _, t := range db.threads {
		if t.current() != nil {
			db.switchLog(t)
		}
	}
	return sequence
}

// DeleteArchivedLog removes the archived copy of a log of thread 1. With
// stillListed, V$ARCHIVED_LOG goes on calling it available, as after rm without RMAN.
func (db *DB) DeleteArchivedLog(sequence int, stillListed bool) error {
	return db.Instance(1).DeleteArchivedLog(sequence, stillListed)
}

// DeleteArchivedLog is the database's, for this instance's thread.
func (i Instance) DeleteArchivedLog(sequence int, stillListed bool) error {
	return i.locked(func(db *DB, t *thread) error {
		for _, log := range db.logs {
			if log.incarnation == db.incarnation && log.thread == t.number && log.sequence == sequence && log.next != 0 {
				log.archived, log.deleted, log.unlisted = true, true, !stillListed
				return nil
			}
		}
		return fmt.Errorf("log %d is not archived; the current one is %d", sequence, t.sequence)
	})
}

package orasim

import (
	"slices"
	"time"
)

// An incarnation is the life of a database from one OPEN RESETLOGS to the next.
type incarnation struct {
	dbid   int64
	scn    int64
	at     time.Time
	parent *incarnation
}

// startHistory leaves archived logs of an abandoned incarnation, whose
// sequences and SCNs overlap those to come, as a point-in-time recovery does.
func (db *DB) startHistory(threads int) {
	const dbid, abandonedLogs, span = 1_482_916_375, 3, 600
	first := db.scn - span/2
	old := &incarnation{dbid: dbid, scn: first, at: db.sysdate().AddDate(0, 0, -30)}
	for sequence := 1; sequence <= abandonedLogs; sequence++ {
		db.logs = append(db.logs, &redoLog{
			incarnation: old, thread: 1, sequence: sequence,
			first: first, next: first + span, firstTime: old.at, archived: true,
		})
		first += span
	}
	db.incarnation = &incarnation{dbid, db.scn, db.sysdate(), old}
	for range threads {
		db.openThread(db.addThread("PUBLIC"))
	}
}

// Failover rolls back the open transactions, and starts a new incarnation
// where the redo ends, as a standby does that has all of it.
func (db *DB) Failover() { db.resetLogs(0, func() int64 { return db.scn }) }

// RecoverTo starts a new incarnation that gives up the redo after an SCN, as a
// point-in-time recovery does. It does not put the tables back.
func (db *DB) RecoverTo(scn int64) { db.resetLogs(0, func() int64 { return scn + 1 }) }

// ResetLogs is RecoverTo the beginning of the present incarnation.
func (db *DB) ResetLogs() { db.resetLogs(0, func() int64 { return db.incarnation.scn + 1 }) }

// ChangeDBID is Failover with a new DBID, as after cloning the database.
func (db *DB) ChangeDBID() { db.resetLogs(1, func() int64 { return db.scn }) }

func (db *DB) resetLogs(dbidChange int64, branch func() int64) {
	db.mu.Lock()
	defer db.mu.Unlock()
	for _, t := range db.threads {
		db.closeLog(t)
	}
	for _, log := range db.logs {
		log.archived = true
	}
	old := db.incarnation
	db.incarnation = &incarnation{old.dbid + dbidChange, branch(), db.sysdate(), when(dbidChange == 0, old, nil)}
	for _, t := range db.threads {
		*t = (thread{number: t.number, enabled: t.enabled, open: t.open})
		if t.open {
			db.openThread(t)
			t.current().first = db.incarnation.scn
		}
	}
	db.rollBackAll()
}

// checkIncarnation ends a session from before a RESETLOGS.
func (s *session) checkIncarnation() error {
	if s.mining.incarnation != nil && s.mining.incarnation != s.db.incarnation {
		return s.drop()
	}
	s.mining.incarnation = s.db.incarnation
	return nil
}

func (db *DB) rollBackAll() {
	for _, tx := range slices.Clone(db.open) {
		tx.rollback()
	}
}

// SetStandby gives the database the role of a standby, or of the primary again,
// as a switchover does. Each change rolls back the open transactions and switches logs.
func (db *DB) SetStandby(standby bool) {
	db.mu.Lock()
	db.rollBackAll()
	db.standby = standby
	db.mu.Unlock()
	db.SwitchLog()
}

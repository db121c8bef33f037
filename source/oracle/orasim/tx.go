package orasim

import (
	"cmp"
	"database/sql"
	"slices"
)

// A Tx is a transaction. It writes no redo until its first change, and keeps
// DDL off every table that it has changed until it ends.
type Tx struct {
	// loadsDirectly is set from its first DirectLoad on.
	loadsDirectly bool

	db      *DB
	catalog *catalog
	ended   bool
	user    string // of its session; without one, the owner of its first table
	locks   []*row // of SELECT FOR UPDATE

	origin     *origin // nil before the first change
	slot       *undoSlot
	tables     []*table
	changes    []change
	savepoints []savepoint
	lateUndo   []*record // undo rows that LogMiner shows only at the commit

	thread   *thread
	prepared bool
	lastSCN  int64
	private  bool
	delayed  bool
	strand   [][]*record
	current  *rowStatement
	hidesXID bool

	defersKeys bool
}

// A change is one statement's effect on one row.
type change struct {
	table *table
	row   *row
	undo  *record
}

type savepoint struct {
	name    string
	changes int
}

// Begin starts a transaction.
func (c *Container) Begin() *Tx { return &Tx{db: c.db, catalog: c.catalog} }

// locked runs one step of a transaction that has not ended.
func (tx *Tx) locked(step func() error) error {
	tx.db.mu.Lock()
	defer tx.db.mu.Unlock()
	if tx.ended {
		return sql.ErrTxDone
	}
	return step()
}

// Savepoint marks a point to roll back to.
func (tx *Tx) Savepoint(name string) error {
	return tx.locked(func() error {
		tx.savepoints = slices.DeleteFunc(tx.savepoints, func(s savepoint) bool { return s.name == name })
		tx.savepoints = append(tx.savepoints, savepoint{name, len(tx.changes)})
		return nil
	})
}

// RollbackTo undoes the changes since a savepoint, with an undo row for each.
func (tx *Tx) RollbackTo(name string) error {
	return tx.locked(func() error {
		i := slices.IndexFunc(tx.savepoints, func(s savepoint) bool { return s.name == name })
		if i < 0 {
			return refuse(1086, "savepoint '%s' never established in this session or is invalid", name)
		}
		db, undoes := tx.db, len(tx.changes) > tx.savepoints[i].changes
		tx.undo(tx.savepoints[i].changes, true)
		tx.savepoints = tx.savepoints[:i+1]
		if undoes && db.orderDice.strikes(db.faults.SavepointRollbacks, 2, &db.fired.SavepointRollbacks) {
			tx.store([]*record{{origin: tx.origin, op: opRollback, text: "rollback", partialXID: true, scn: tx.lastSCN, at: db.sysdate()}})
		}
		return nil
	})
}

// HideXID says whether the transaction's changes from now on show an XID of zeros.
func (tx *Tx) HideXID(hidden bool) { tx.hidesXID = hidden }

// DelayRedo keeps all that the transaction logs, even its COMMIT, in a private strand until
// release is called. It must come before the first change, and no log may switch meanwhile.
func (tx *Tx) DelayRedo() (release func()) {
	tx.delayed = true
	return func() {
		tx.db.mu.Lock()
		defer tx.db.mu.Unlock()
		tx.delayed = false
		tx.flush()
	}
}

// Commit makes the changes part of the model, and puts their redo in the log.
func (tx *Tx) Commit() error {
	return tx.locked(func() error {
		tx.commit()
		return nil
	})
}

// Rollback undoes every change and ends the transaction.
func (tx *Tx) Rollback() error {
	return tx.locked(func() error {
		tx.rollback()
		return nil
	})
}

func (tx *Tx) commit() {
	defer tx.end()
	if tx.origin == nil {
		return
	}
	tx.logCommit()
	tx.db.outbound.committed(tx)
	for _, c := range tx.changes {
		if c.row.holder == nil {
			continue
		}
		c.table.remember(c.row, tx.lastSCN)
		c.row.versions = []cells{c.row.latest()}
		c.table.release(c.row)
	}
}

func (tx *Tx) rollback() {
	defer tx.end()
	if tx.origin == nil {
		return
	}
	db := tx.db
	tx.undo(0, len(tx.changes) > 0 && db.redoDice.strikes(db.faults.RollbackUndo, 2, &db.fired.RollbackUndo))
	tx.log(&record{
		op: opRollback, text: "rollback",
		partialXID:  db.redoDice.strikes(db.faults.PartialXIDs, 2, &db.fired.PartialXIDs),
		zeroAddress: db.redoDice.strikes(db.faults.ZeroAddresses, 3, &db.fired.ZeroAddresses),
	})
	tx.flush()
	// With neither address nor sequence, only its SCN tells this row from the
	// rollback of the slot's next transaction.
	db.sealed = db.scn
}

// start takes an undo slot and logs START, unless that has been done.
func (tx *Tx) start(user string, private bool) {
	if tx.origin != nil {
		return
	}
	if tx.thread == nil || !tx.thread.open {
		tx.thread = tx.db.anyThread()
	}
	tx.slot = tx.db.takeSlot(tx.catalog)
	tx.origin = &origin{catalog: tx.catalog, xid: tx.slot.xid, user: cmp.Or(tx.user, user)}
	tx.private = private || tx.delayed
	tx.db.open = append(tx.db.open, tx)
	tx.log(&record{op: opStart, text: "set transaction read write"})
	tx.origin.startSCN = tx.lastSCN
}

func (tx *Tx) end() {
	tx.ended = true
	for _, r := range tx.locks {
		r.locker = nil
	}
	if tx.slot != nil {
		tx.slot.taken = false
	}
	tx.db.open = slices.DeleteFunc(tx.db.open, func(other *Tx) bool { return other == tx })
}

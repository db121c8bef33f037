package orasim

import (
	"fmt"
	"time"
)

// An origin is what all records of a transaction share.
type origin struct {
	catalog  *catalog
	xid      xid
	user     string
	startSCN int64
}

// A record is one row of redo. It never changes once it is in a log.
type record struct {
	*origin
	op      operation
	scn     int64
	at      time.Time
	address address
	rsID    string
	thread  int
	segment segment
	rowID   string
	size    int // in bytes

	// A change to a user's row is kept as values, since how it reads depends
	// on the session and the catalog at the time of mining.
	table      *table
	def        *definition
	set, where []field
	piece      *piece

	// Any other record reads the same for ever.
	owner, name, text, info string

	// statement is set on the records of a row's change. One that ends a statement is never shown.
	statement                      *rowStatement
	beginsStatement, endsStatement bool

	undo, bare, partialXID, zeroAddress bool
	zeroXID                             bool
	threadless                          bool // shows THREAD# 0
	inArray                             bool // shares the address of the record before it
}

type address struct{ sequence, block, offset int }

func (a address) String() string {
	return fmt.Sprintf(" 0x%06x.%08x.%04x ", a.sequence, a.block, a.offset)
}

const strandCapacity = 12

// A record takes so many bytes, and so many more for each value.
const recordSize, fieldSize = 0x68, 0x14

// log writes records that share one SCN and one address.
func (tx *Tx) log(records ...*record) {
	if tx.loadsDirectly && records[0].table != nil {
		return
	}
	if tx.endsStatement(records[0]) {
		tx.finishStatement()
	}
	tx.db.switchIfDue(tx.thread)
	tx.logAt(tx.db.nextSCN(), records...)
}

func (tx *Tx) logAt(scn int64, records ...*record) {
	tx.lastSCN = scn
	for _, r := range records {
		r.origin, r.scn, r.at = tx.origin, scn, tx.db.sysdate()
		r.zeroXID = tx.hidesXID && r.table != nil
	}
	tx.db.outbound.logged(tx, records)
	if !tx.joinStatement(records[0]) {
		tx.store(records)
	}
}

// store puts records in the log, or in the transaction's private strand.
func (tx *Tx) store(records []*record) {
	if !tx.private {
		tx.db.append(tx.thread.current(), records)
		return
	}
	tx.strand = append(tx.strand, records)
	if len(tx.strand) >= strandCapacity {
		tx.flush()
	}
}

// flush moves a private strand into the log. Later redo goes there directly.
func (tx *Tx) flush() {
	if tx.delayed {
		return
	}
	log := tx.thread.current()
	if len(tx.strand) > 0 && tx.strand[0][0].scn < log.highest {
		tx.db.fired.PrivateStrands++
	}
	for _, records := range tx.strand {
		tx.db.append(log, records)
	}
	tx.strand, tx.private = nil, false
}

// logCommit may take an SCN just above the transaction's last change. That is
// still above the commit of every transaction whose rows it changed.
func (tx *Tx) logCommit() {
	db := tx.db
	for _, undo := range tx.lateUndo {
		tx.log(undo)
	}
	tx.finishStatement()
	db.switchIfDue(tx.thread)
	tx.flush()
	low := db.faults.LowCommits && db.redoDice.oneIn(2)
	scn := db.nextSCN()
	if len(db.threads) > 1 && scn == db.lastCommit && scn == tx.lastSCN {
		// It may have waited for that commit, and only SCNs order two threads.
		db.scn++
		scn++
	}
	tx.logNoise()
	if early := tx.lastSCN + 1; low && early > db.sealed && early < db.lastCommit {
		scn = early
		db.fired.LowCommits++
	}
	db.lastCommit = max(db.lastCommit, scn)
	tx.logAt(scn, &record{op: opCommit, text: "commit"})
}

func (db *DB) nextSCN() int64 {
	if db.redoDice.strikes(db.faults.Jumps, 200, &db.fired.Jumps) {
		db.scn += 1 + db.redoDice.Int64N(1<<33)
	}
	if db.faults.Ties && db.redoDice.oneIn(3) && db.scn > db.sealed {
		db.fired.Ties++
		return db.scn
	}
	db.scn++
	return db.scn
}

func (db *DB) append(l *redoLog, records []*record) {
	for _, r := range records {
		r.size = recordSize + fieldSize*(len(r.set)+len(r.where)) + db.recordPadding
		db.traffic.written.Add(int64(r.size))
	}
	at := db.place(l, records)
	rsID := at.String()
	for i, r := range records {
		r.address, r.rsID, r.inArray = at, rsID, i > 0
		r.thread = when(r.threadless, 0, l.thread)
		if r.zeroAddress {
			r.address, r.rsID = address{}, address{}.String()
		}
		l.records = append(l.records, r)
		l.highest = max(l.highest, r.scn)
	}
}

// extend makes room for a record at the log's end, and returns its address.
func (l *redoLog) extend(r *record) address {
	const blockSize, blockHeader = 512, 0x10
	at := l.end
	used := l.end.offset - blockHeader + r.size
	l.end.block += used / (blockSize - blockHeader)
	l.end.offset = blockHeader + used%(blockSize-blockHeader)
	return at
}

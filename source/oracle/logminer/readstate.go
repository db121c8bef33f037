package logminer

import "github.com/redoline/redoline/source"

// A pass may hide, or show only a part of, the last statement of an open
// transaction. So the next pass reads that transaction's tail again, and
// replaces it. The tail goes by SCN: a session's later statement can have a
// lower address than an earlier one, but never a lower SCN.

// A readState is how far the passes have read an open transaction.
type readState struct {
	// after is a cursor from which all its records would be read again.
	after address
	// origin precedes its first record, and tail the records that the next pass reads again.
	// nextTail is what the tail becomes if the present pass runs to its end.
	origin, tail, nextTail mark
	// kept is where the last pass that ran to its end left it. Before that, isNew is set.
	kept  mark
	isNew bool
	trail trail
	// midPass is set from when its tail is taken back until a pass has run to its end.
	midPass bool

	// stale is set once a pass has begun after its tail. Later passes only
	// add to it, and it is read again from the tail when it commits.
	stale bool
	// lacksRecords is set if it is stale, and must then be read from its origin.
	lacksRecords bool
	// dormant is set if it was still empty when passes left its START behind. A position then names it.
	dormant bool
	// hasStart is set if its START was read, and awaitsStart until that is read again.
	hasStart, awaitsStart bool
}

// A mark is a transaction as it was between two records.
type mark struct {
	// The records after it have at least this SCN, and those before it a lower one.
	scn source.SCN
	// A pass that begins with this log shows the statements after it whole.
	log uint32

	size    int64
	summary summary
	trail   trail
}

// A trail is what telling one statement from the next needs to know of the records so far.
type trail struct {
	greatestSCN     source.SCN
	greatestAddress address
	// statementLog is no later than the log of the last statement's first record.
	statementLog uint32
	// unfinished is set if the last record lacks a ROW_ID or is a piece, so that more of its statement may follow.
	unfinished bool
}

// startReading sets up a transaction that a record has just begun.
func (tx *transaction) startReading(first *record, cursor address) {
	log := max(first.at.sequence, cursor.sequence)
	origin := mark{scn: first.scn, log: log, trail: trail{statementLog: log}}
	tx.readState = readState{
		after: cursor, origin: origin, tail: origin, nextTail: origin, kept: origin,
		isNew: true, trail: origin.trail, hasStart: first.op == opStart,
	}
}

func (tx *transaction) markHere(scn source.SCN, log uint32) mark {
	return mark{scn: scn, log: log, size: tx.log.Size(), summary: tx.summary, trail: tx.trail}
}

// restore takes back all records after a mark.
func (tx *transaction) restore(m mark) {
	tx.log.Truncate(m.size)
	tx.summary = m.summary
	tx.trail = m.trail
}

// restoreTail readies the transaction for the records from its tail on.
func (tx *transaction) restoreTail() {
	tx.restore(tx.tail)
	tx.nextTail = tx.tail
	tx.awaitsStart = tx.hasStart && tx.tail.scn <= tx.origin.scn
}

// beginPass readies the transaction for a pass that begins with a log, whether or not the last one ran to its end.
func (tx *transaction) beginPass(firstLog uint32) {
	switch {
	case tx.stale:
		tx.restore(tx.kept)
	case tx.tail.log >= firstLog:
		tx.restoreTail()
		tx.midPass = true
	case tx.midPass:
		tx.distrust()
	default:
		tx.stale = true
	}
}

// endPass makes what the pass has read the basis of the next.
func (tx *transaction) endPass() {
	if tx.count() < tx.kept.summary.count() {
		tx.distrust()
	}
	if !tx.stale {
		tx.tail = tx.nextTail
	}
	tx.kept = tx.markHere(0, 0)
	tx.isNew = false
	tx.midPass = false
	tx.awaitsStart = false
}

// distrust gives up the records that have been read, as some may be missing among them.
func (tx *transaction) distrust() {
	tx.restore(tx.origin)
	tx.tail = tx.origin
	tx.kept = tx.origin
	tx.stale = true
	tx.lacksRecords = true
	tx.awaitsStart = false
}

// observe looks at a record before the transaction keeps it.
func (tx *transaction) observe(r *record) {
	tx.awaitsStart = false
	if r.op == opStart || r.op == opRollback {
		return
	}
	if r.scn < tx.tail.scn {
		tx.lowerTail(r.scn)
	}
	if r.scn < tx.nextTail.scn {
		tx.nextTail = tx.tail
	}
	if tx.trail.isLeftBy(r) {
		log := r.at.sequence
		if tx.trail.unfinished { // its first pieces may have come ahead of it
			log = tx.trail.statementLog
		}
		tx.nextTail = tx.markHere(r.scn, log)
		if !tx.trail.unfinished || !r.op.isPiece() {
			tx.trail.statementLog = r.at.sequence
		}
	}
	tx.trail.greatestSCN = max(tx.trail.greatestSCN, r.scn)
	tx.trail.greatestAddress = tx.trail.greatestAddress.max(r.at)
	tx.trail.unfinished = r.op.isPiece() || !r.hasRowID()
}

// lowerTail deals with a record that follows the tail's mark, and yet would not be read again from there.
func (tx *transaction) lowerTail(scn source.SCN) {
	tx.origin.scn = min(tx.origin.scn, scn)
	if tx.tail.summary.count() > 0 {
		tx.distrust()
	}
	tx.tail = tx.origin
}

// isLeftBy reports whether a record is certain to begin a statement, at a higher SCN than all before it.
func (t trail) isLeftBy(r *record) bool {
	if r.scn <= t.greatestSCN || !t.greatestAddress.before(r.at) {
		return false // a statement's later locators repeat its address
	}
	switch r.op {
	case opInsert, opDelete, opDDL, opLocator, opStringBegin:
		return true
	case opUpdate, opUnsupported:
		return r.undo || !t.unfinished || !r.hasRowID()
	}
	return false
}

package orasim

import "slices"

// This file keeps the rows of V$LOGMNR_CONTENTS from coming in the order of their addresses.

// A rowStatement is the records of one statement's change to one row.
type rowStatement struct {
	// change is its place among the transaction's changes.
	change int
	// address is that of its first row that does not merely carry data, once that is in a log.
	address address
	logged  int

	// A stalled statement writes so many records, and the rest only when its session goes on.
	stallsAfter int
	rest        []*record
	// hidden is set if LogMiner shows none of a stalled statement until it has ended.
	hidden bool
}

func (r *record) isLocator() bool { return r.op == opLocator || r.op == opStringBegin }

func (r *record) isRowChange() bool { return r.op == opInsert || r.op == opUpdate }

// belongsToRow is true of the records that can be one of several for a row's change.
func (r *record) belongsToRow() bool { return r.table != nil && !r.undo && r.op != opDelete }

// endsStatement reports whether a record is no part of the statement in progress.
func (tx *Tx) endsStatement(r *record) bool {
	return tx.current != nil && (!r.belongsToRow() || tx.current.change != len(tx.changes))
}

// joinStatement ties a record to its statement, and reports whether that has stalled and keeps it for later.
func (tx *Tx) joinStatement(r *record) (kept bool) {
	if !r.belongsToRow() {
		return false
	}
	if tx.current == nil {
		tx.current = tx.newStatement(r)
		r.beginsStatement = true
	}
	s := tx.current
	r.statement = s
	s.logged++
	if s.stallsAfter == 0 || s.logged <= s.stallsAfter {
		return false
	}
	s.rest = append(s.rest, r)
	return true
}

func (tx *Tx) newStatement(first *record) *rowStatement {
	db, s := tx.db, &rowStatement{change: len(tx.changes)}
	if first.rowID == placeholderRowID && db.orderDice.strikes(db.faults.HeldInserts, 2, &db.fired.HeldInserts) {
		s.stallsAfter = 1 + db.orderDice.IntN(3)
		s.hidden = !db.orderDice.oneIn(3)
	}
	return s
}

// finishStatement writes what the statement in progress has kept for later.
func (tx *Tx) finishStatement() {
	s := tx.current
	tx.current = nil
	if s == nil || s.stallsAfter == 0 {
		return
	}
	end := &record{origin: tx.origin, statement: s, endsStatement: true}
	for _, r := range append(s.rest, end) {
		tx.lastSCN = tx.db.nextSCN()
		r.scn = tx.lastSCN
		tx.store([]*record{r})
	}
}

// place returns the address of the records that are appended next.
func (db *DB) place(l *redoLog, records []*record) address {
	r := records[0]
	s := r.statement
	if s != nil && s.address != (address{}) && r.isLocator() && db.faults.RepeatedAddresses {
		db.fired.RepeatedAddresses++
		return s.address
	}
	at := db.allot(l, r)
	if s != nil && s.address == (address{}) && (r.isLocator() || r.isRowChange()) {
		s.address = at
	}
	return at
}

// A gap is room in a log write that another strand has yet to fill.
type gap struct {
	address
	// before is the number of the record that was stored past it.
	before int
}

// allot returns an address that no record has. Only redo that is not written yet can lie out of order.
func (db *DB) allot(l *redoLog, r *record) address {
	l.gaps = slices.DeleteFunc(l.gaps, func(g gap) bool { return g.before < l.written })
	if !db.faults.InterleavedStrands {
		return l.extend(r)
	}
	switch n := db.orderDice.IntN(6); {
	case n == 0:
		l.gaps = append(l.gaps, gap{l.extend(r), len(l.records)})
	case n < 3 && len(l.gaps) > 0 && l.mayLieBefore(r, l.gaps[0].before):
		at := l.gaps[0].address
		l.gaps = l.gaps[1:]
		db.fired.InterleavedStrands++
		return at
	}
	return l.extend(r)
}

// mayLieBefore reports whether a record can have a lower address than those from a number on. LogMiner
// shows one write's records by SCN, and it could not order two changes to one row that tie.
func (l *redoLog) mayLieBefore(r *record, from int) bool {
	return !slices.ContainsFunc(l.records[from:], func(earlier *record) bool {
		return r.scn < earlier.scn || r.scn == earlier.scn && r.table != nil && r.rowID == earlier.rowID
	})
}

// A sequencer turns the records of the logs that one pass has into the rows that it shows.
type sequencer struct {
	// begun holds the stalled statements whose first record the pass has, with the records that it has not shown.
	begun map[*rowStatement][]*record
}

// next takes a record, and appends to rows those that are shown now.
func (q *sequencer) next(rows []*record, r *record) []*record {
	s := r.statement
	if s == nil || s.stallsAfter == 0 {
		return append(rows, r)
	}
	if q.begun == nil {
		q.begun = map[*rowStatement][]*record{}
	}
	held, begun := q.begun[s]
	switch {
	case !begun && !r.beginsStatement: // the pass began inside it
	case r.endsStatement:
		delete(q.begun, s)
		return append(rows, held...)
	case s.hidden:
		q.begun[s] = append(held, r)
	default:
		q.begun[s] = nil
		return append(rows, r)
	}
	return rows
}

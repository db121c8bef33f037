package orasim

import "slices"

// undo reverses all but the first keep changes, newest first.
func (tx *Tx) undo(keep int, logged bool) {
	undone := tx.changes[keep:]
	for _, c := range slices.Backward(undone) {
		c.row.versions = c.row.versions[:len(c.row.versions)-1]
		if len(c.row.versions) == 1 {
			c.table.release(c.row)
		}
	}
	for logged && len(undone) > 0 {
		from := len(undone) - tx.arrayAtEnd(undone)
		tx.logUndo(undone[from:])
		undone = undone[:from]
	}
	tx.changes = tx.changes[:keep]
}

// arrayAtEnd returns how many of the last changes one redo record reverses.
// Neighbouring inserts into a table may have been an array.
func (tx *Tx) arrayAtEnd(changes []change) int {
	db, last, n := tx.db, changes[len(changes)-1], 0
	for _, c := range slices.Backward(changes) {
		if c.table != last.table || c.undo.op != opDelete || n == maxArrayRows {
			break
		}
		n++
	}
	if n > 1 && db.redoDice.strikes(db.faults.ArrayInserts, 1, &db.fired.ArrayInserts) {
		return n
	}
	return 1
}

// logUndo logs the undo rows of one redo record, in the order of their changes.
func (tx *Tx) logUndo(changes []change) {
	db := tx.db
	var records []*record
	for _, c := range changes {
		c.undo.undo = true
		c.undo.partialXID = db.redoDice.strikes(db.faults.PartialXIDs, 2, &db.fired.PartialXIDs)
		c.undo.bare = c.undo.op == opUpdate && db.redoDice.strikes(db.faults.BareUndo, 2, &db.fired.BareUndo)
		records = append(records, c.undo)
	}
	if len(records) > 1 {
		tx.log(records...)
		return
	}
	undo := records[0]
	if db.redoDice.strikes(db.faults.UnsupportedUndo && db.fetches, 8, &db.fired.UnsupportedUndo) {
		undo.op = opUnsupported
		if db.redoDice.oneIn(2) {
			tx.lateUndo = append(tx.lateUndo, undo)
			return
		}
	}
	tx.log(undo)
	if !slices.ContainsFunc(undo.def.columns, func(c column) bool { return c.Type.isLarge() }) {
		tx.hastenUndo(undo)
	}
}

package orasim

import "slices"

// undo reverses all but the first keep changes, newest first.
func (tx *Tx) undo(keep int, logged bool) {
	db := tx.db
	for _, c := range slices.Backward(tx.changes[keep:]) {
		if c.row.versions = c.row.versions[:len(c.row.versions)-1]; len(c.row.versions) == 1 {
			c.table.release(c.row)
		}
		if logged {
			c.undo.undo = true
			c.undo.partialXID = db.redoDice.strikes(db.faults.PartialXIDs, 2, &db.fired.PartialXIDs)
			c.undo.bare = c.undo.op == opUpdate && db.redoDice.strikes(db.faults.BareUndo, 2, &db.fired.BareUndo)
			tx.log(c.undo)
			tx.hastenUndo(c.undo)
		}
	}
	tx.changes = tx.changes[:keep]
}

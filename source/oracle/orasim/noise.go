package orasim

import (
	"maps"
	"slices"
)

// Rows that a reader must pass over.
const (
	opForUpdate  operation = 25
	opMarker     operation = 27
	opMissingSCN operation = 34
)

var noiseNames = map[operation]string{opForUpdate: "SELECT_FOR_UPDATE", opMarker: "REPLICATION MARKER", opMissingSCN: "MISSING_SCN"}

// logNoise may write rows that change nothing, just before the transaction's commit.
func (tx *Tx) logNoise() {
	db := tx.db
	write := func(from *origin, r *record) {
		r.origin, r.scn, r.at = from, db.scn, db.sysdate()
		db.append(tx.thread.current(), []*record{r})
	}
	stranger := func() *origin {
		const segment = 99
		n := db.fired.EmptyCommits + db.fired.Markers
		return &origin{catalog: tx.catalog, xid: xid{segment, uint16(n % 32), uint32(n)}, user: "SYS", startSCN: db.scn}
	}
	if len(tx.tables) > 0 && db.noiseDice.strikes(db.faults.ForUpdateRows, 20, &db.fired.ForUpdateRows) {
		t := tx.tables[0]
		write(tx.origin, &record{
			op: opForUpdate, owner: t.def.owner, name: t.def.name, segment: segment{id: t.id},
			text: "select * from " + t.def.qualified() + " where ROWID = '" + placeholderRowID + "' for update",
		})
	}
	if db.noiseDice.strikes(db.faults.EmptyCommits, 20, &db.fired.EmptyCommits) {
		write(stranger(), &record{op: opCommit, text: "commit", threadless: true})
	}
	if db.noiseDice.strikes(db.faults.Markers, 20, &db.fired.Markers) {
		from := stranger()
		write(from, &record{op: opStart, text: "set transaction read write"})
		write(from, &record{op: opMarker})
	}
	if db.orderDice.strikes(db.faults.ZeroXIDs, 20, &db.fired.ZeroXIDs) {
		write(stranger(), &record{op: pick(db.orderDice, opStart, opCommit), zeroXID: true})
	}
}

// logMissingSCN begins a thread's new log with a row that belongs to no transaction.
func (db *DB) logMissingSCN(t *thread) {
	from := &origin{catalog: db.catalogs[0], user: "SYS", startSCN: db.scn}
	db.append(t.current(), []*record{{origin: from, op: opMissingSCN, scn: db.scn, at: db.sysdate()}})
}

// hastenUndo may put the undo row that was just logged before its insert, while both are in the private strand.
func (tx *Tx) hastenUndo(undo *record) {
	db, n := tx.db, len(tx.strand)
	if n < 2 {
		return
	}
	// Without its ROW_ID and XID, nothing would tell which insert it reverses.
	if insert := tx.strand[n-2][0]; insert.op == opInsert && !insert.undo && insert.rowID == undo.rowID && !insert.def.hasLOB() &&
		db.noiseDice.strikes(db.faults.EarlyUndo, 1, &db.fired.EarlyUndo) {
		undo.partialXID = false
		tx.strand[n-2], tx.strand[n-1] = tx.strand[n-1], tx.strand[n-2]
	}
}

// serverError may return an error that passes by itself.
func (db *DB) serverError(oneIn int) error {
	if !db.sessionDice.strikes(db.faults.ServerErrors, oneIn, &db.fired.ServerErrors) {
		return nil
	}
	code := pick(db.sessionDice, slices.Sorted(maps.Keys(serverErrors))...)
	return refuse(code, "%s", serverErrors[code])
}

var serverErrors = map[int]string{
	600:   "internal error code, arguments: [krvrdGetUID]",
	604:   "error occurred at recursive SQL level 1",
	1001:  "invalid cursor",
	1013:  "user requested cancel of current operation",
	1089:  "immediate shutdown or close in progress - no operations are permitted",
	1306:  "dbms_logmnr.start_logmnr() must be invoked before selecting from v$logmnr_contents",
	1327:  "failed to exclusively lock system dictionary as required by build",
	1333:  "failed to establish Logminer Dictionary",
	1343:  "LogMiner encountered corruption in the logstream",
	1368:  "redo log file header is inconsistent with logfile information",
	16331: `container "PDB2" is not open`,
	1371:  "Complete LogMiner dictionary not found",
	4030:  "out of process memory when trying to allocate 1052696 bytes (Logminer LCR c,krvxbpdl)",
	4036:  "PGA memory used by the instance exceeds PGA_AGGREGATE_LIMIT",
}

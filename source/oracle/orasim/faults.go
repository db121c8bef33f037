package orasim

// PerFault holds a T for each way in which the database can misbehave. None
// of them loses information: a careful reader still ends with the right rows.
type PerFault[T any] struct {
	// PrivateStrands holds a transaction's redo back until it ends, the
	// strand fills or the log switches. It then enters with its old SCNs.
	PrivateStrands T
	// LowCommits gives a commit a lower SCN than one logged before it, though
	// never one that a session has already seen as CURRENT_SCN.
	LowCommits T
	// Ties gives neighbouring records one SCN.
	Ties T
	// Jumps raises the SCN by up to several billions.
	Jumps T
	// RepeatedAddresses gives each locator row the RS_ID of its statement's first row.
	RepeatedAddresses T
	// InterleavedStrands stores the records of one log write in another order
	// than that of their SCNs, so addresses go back between sessions.
	InterleavedStrands T
	// HeldInserts leaves the last pieces of a row's LOBs for later. Until they are
	// in the log the statement is hidden, or shown in part, and then it comes
	// whole at its first address, behind other sessions' commits.
	HeldInserts T
	// SavepointRollbacks logs a ROLLBACK row with a partial XID at a rollback to a savepoint.
	SavepointRollbacks T
	// ZeroXIDs logs START and COMMIT rows whose XID is all zeros.
	ZeroXIDs T
	// MissingSCNs logs a MISSING_SCN row where SCNs are left out between two logs.
	MissingSCNs T
	// ArrayDeletes gives up to 255 rows of a DELETE one RS_ID and SSN.
	ArrayDeletes T
	// ZeroAddresses gives a ROLLBACK row an RS_ID of all zeros.
	ZeroAddresses T
	// PartialXIDs ends the XID of an undo or ROLLBACK row in FFFFFFFF.
	PartialXIDs T
	// RollbackUndo writes undo rows for a full rollback too.
	RollbackUndo T
	// BareUndo leaves the WHERE clause off the undo of an update.
	BareUndo T
	// LOBPlaceholders logs an insert of LOBs as an INSERT of empty ones with
	// no ROW_ID, then an UPDATE. One undo row reverses both.
	LOBPlaceholders T
	// BasicFileLOBs logs a long LOB as BasicFile storage does: with one more
	// locator row before a trim, and with writes before their INSERT.
	BasicFileLOBs T
	// SplitUpdates logs an update of short LOBs as an UPDATE that empties them and has
	// no ROW_ID, then the pieces of any long ones, then an UPDATE. One undo row reverses all.
	SplitUpdates T
	// LocatorSelects names a LOB's column and row in its locator row, and not in its writes.
	LocatorSelects T
	// ArrayInserts undoes neighbouring inserts oldest first, with one RS_ID and SSN.
	ArrayInserts T
	// UntrimmedLOBs logs no trim after a long value that overwrites another. It needs AllowFetches.
	UntrimmedLOBs T
	// UnsupportedUndo shows an undo row as UNSUPPORTED, and perhaps only at the commit,
	// as for a chained row. It needs AllowFetches.
	UnsupportedUndo T
	// SnapshotTooOld fails a query AS OF an SCN, even in mid-fetch, with
	// ORA-01555 or, for LOBs, ORA-22924.
	SnapshotTooOld T
	// FreshDefinitions goes on raising ORA-01466 for a short while after a DDL.
	FreshDefinitions T
	// SplitCharacters cuts a long SQL_REDO at 4000 bytes exactly, even inside
	// a character.
	SplitCharacters T
	// DictionaryRows surrounds a DDL with INTERNAL rows and updates of SYS tables.
	DictionaryRows T
	// InternalDDL logs statements that Oracle runs on a DDL's behalf.
	InternalDDL T
	// RecycleBinDDL logs a DROP TABLE as an internal rename, then the
	// statement with AS "BIN$…" appended.
	RecycleBinDDL T
	// MissingDefaults shows NULL in a before image where the row is older
	// than a column that was added with a default.
	MissingDefaults T
	// LogSwitches switches logs every hundred records or so.
	LogSwitches T
	// LateArchiving lists a finished log as archived only after a while.
	LateArchiving T
	// ReusedLogs overwrites an online log while it is being mined: ORA-00310.
	ReusedLogs T
	// UnwrittenRedo leaves the newest redo, commits too, in the log buffer for a while.
	UnwrittenRedo T
	// Holes leaves SCNs out between two logs, as a restart does.
	Holes T
	// EarlyUndo logs the undo of an insert before that insert.
	EarlyUndo T
	// EmptyCommits logs a COMMIT of THREAD# 0 that has no other row.
	EmptyCommits T
	// Markers logs a replication marker, whose transaction never ends.
	Markers T
	// ForUpdateRows logs rows of SELECT FOR UPDATE.
	ForUpdateRows T
	// UnopenableLogs fails once to open a log that is listed: ORA-01284.
	UnopenableLogs T
	// ServerErrors fails START_LOGMNR or a fetch with ORA-04036, ORA-00600 and the like.
	ServerErrors T
	// ShortResults ends a result between continuation rows, with no error.
	ShortResults T
	// DropsAtConnect, DropsAtQuery and DropsInFetch lose the connection.
	DropsAtConnect, DropsAtQuery, DropsInFetch T
	// DropsInChain loses it between continuation rows, and DropsInArray
	// between the rows of an array delete.
	DropsInChain, DropsInArray T
}

// Faults says which faults may strike.
type Faults = PerFault[bool]

// AllFaults turns every fault on.
func AllFaults() Faults {
	return Faults{
		PrivateStrands: true, LowCommits: true, Ties: true, Jumps: true,
		RepeatedAddresses: true, InterleavedStrands: true, HeldInserts: true, SavepointRollbacks: true, ZeroXIDs: true, MissingSCNs: true,
		ArrayDeletes: true, ZeroAddresses: true, PartialXIDs: true,
		RollbackUndo: true, BareUndo: true, LOBPlaceholders: true, SplitCharacters: true,
		SplitUpdates: true, LocatorSelects: true, ArrayInserts: true, UntrimmedLOBs: true, UnsupportedUndo: true,
		BasicFileLOBs: true, SnapshotTooOld: true, FreshDefinitions: true,
		DictionaryRows: true, InternalDDL: true, RecycleBinDDL: true, MissingDefaults: true,
		LogSwitches: true, LateArchiving: true, ReusedLogs: true,
		UnwrittenRedo: true, Holes: true, EarlyUndo: true, EmptyCommits: true, Markers: true, ForUpdateRows: true,
		UnopenableLogs: true, ServerErrors: true, ShortResults: true,
		DropsAtConnect: true, DropsAtQuery: true, DropsInFetch: true,
		DropsInChain: true, DropsInArray: true,
	}
}

// Counts says how often each fault struck, and how often sessions met the
// hazards that cannot be turned off.
type Counts struct {
	PerFault[int]

	RawRows       int // rows served as "COL n" and raw bytes
	BinnedRows    int // rows served under a BIN$ name
	PurgedRows    int // rows served without their table's name
	Continuations int // rows served with CSF = 1
	SkippedLogs   int // gaps among the added logs that START_LOGMNR let pass
}

// SetFaults changes which faults may strike from now on.
func (db *DB) SetFaults(faults Faults) {
	db.mu.Lock()
	defer db.mu.Unlock()
	db.faults = faults
}

// AllowFetches lets the faults strike after which a reader must read the table, as a replay cannot.
func (db *DB) AllowFetches() {
	db.mu.Lock()
	defer db.mu.Unlock()
	db.fetches = true
}

// Fired returns the counts so far.
func (db *DB) Fired() Counts {
	db.mu.Lock()
	defer db.mu.Unlock()
	return db.fired
}

// strikes decides whether an enabled fault takes this one of n chances, and
// counts it if so.
func (d dice) strikes(enabled bool, n int, count *int) bool {
	if !enabled || !d.oneIn(n) {
		return false
	}
	*count++
	return true
}

package orasim

import "slices"

// A statement that writes large values to a row is logged as up to three parts:
//
//   - a head, which is an INSERT or UPDATE without a ROW_ID that leaves the LOBs empty;
//   - the pieces of each long value, XML last;
//   - a tail with the ROW_ID, which is an UPDATE of the short values, or else an INTERNAL row.
//
// One undo row reverses them all.

// longValues returns those of the values that are logged in pieces.
func (db *DB) longValues(d *definition, values cells) []field {
	isLong := func(c column) bool { return !c.hidden() && c.Type.isLong(values[c.id]) }
	return slices.Concat(
		db.image(d, values, func(c column) bool { return isLong(c) && c.Type.family != xmlType }),
		db.image(d, values, func(c column) bool { return isLong(c) && c.Type.family == xmlType }))
}

// blank replaces the large values by what stands for them until they are written.
func (d *definition) blank(fields []field) []field {
	for i, f := range fields {
		switch t := d.columns[f.slot].Type; {
		case t.isExtended():
			fields[i].value = ""
		case t.isLOB():
			fields[i].value = EmptyLOB
		}
	}
	return fields
}

// logInternal may log the code 0 rows that end a statement's work on a row.
func (tx *Tx) logInternal(t *table, r *row) {
	named := t.record(opInternal, r)
	if tx.db.redoDice.oneIn(2) {
		tx.log(named)
	}
	if tx.db.faults.SplitUpdates && tx.db.redoDice.oneIn(2) {
		tx.log(&record{op: opInternal, rowID: named.rowID})
	}
}

// logTail logs the short ones among the chosen large values.
func (tx *Tx) logTail(t *table, e edit, chosen func(column) bool) {
	db, d := tx.db, t.def
	tail := t.record(opUpdate, e.row)
	tail.set = db.image(d, e.after, func(c column) bool {
		return !c.hidden() && !notLOB(c) && !c.Type.isLong(c.in(e.after)) && chosen(c)
	})
	tail.where = db.image(d, e.after, d.searched(nil))
	if len(tail.set) == 0 {
		tx.logInternal(t, e.row)
		return
	}
	tx.log(tail)
}

// logSplitInsert logs an insert as a head, pieces and a tail.
func (tx *Tx) logSplitInsert(t *table, e edit, long []field) {
	db, d := tx.db, t.def
	head := t.record(opInsert, e.row)
	head.rowID = placeholderRowID
	head.set = d.blank(db.image(d, e.after, func(c column) bool { return c.Type.family != xmlType }))

	lobs := db.image(d, nil, func(c column) bool { return c.Type.hasLocator() })
	if len(long) > 0 && len(lobs) == 1 && lobs[0].slot == long[0].slot && !tx.locatorsSelect() &&
		db.redoDice.strikes(db.faults.BasicFileLOBs, 2, &db.fired.BasicFileLOBs) {
		lobLog{Tx: tx, table: t, edit: e, unlocated: true}.replace(long[0], false)
		long = long[1:]
	}
	tx.log(head)
	for _, f := range long {
		lobLog{Tx: tx, table: t, edit: e}.replace(f, false)
	}
	omitsEmpty := db.faults.SplitUpdates && db.redoDice.oneIn(2)
	tx.logTail(t, e, func(c column) bool {
		return c.Type.family != xmlType && (!omitsEmpty || c.in(e.after) != EmptyLOB)
	})
}

// logSplitUpdate logs an update as a head, pieces and a tail. It has a head only
// if it sets a column that is not large, or has no long value.
func (tx *Tx) logSplitUpdate(t *table, e edit, long []field) {
	db, d := tx.db, t.def
	head := t.record(opUpdate, e.row)
	head.rowID = placeholderRowID
	head.where = db.image(d, e.row.latest(), d.searched(e.given))
	if len(long) == 0 || slices.ContainsFunc(d.columns, func(c column) bool { return e.given.has(c) && notLOB(c) }) {
		head.set = d.blank(db.image(d, e.after, func(c column) bool { return e.given.has(c) && (notLOB(c) || c.Type.hasLocator()) }))
	}
	hasHead := len(head.set) > 0
	if hasHead {
		tx.log(head)
	}
	for _, f := range long {
		lobLog{Tx: tx, table: t, edit: e}.replace(f, !hasHead)
	}
	tx.logTail(t, e, func(c column) bool { return e.given.has(c) && (!hasHead || c.in(e.after) != EmptyLOB) })
}

// logLongUpdate logs an update that sets long values, and has no tail. It has an UPDATE
// row only if it sets something else, or a LOB that was NULL, or copies a temporary LOB.
func (tx *Tx) logLongUpdate(t *table, e edit, long []field) {
	db, d, before := tx.db, t.def, e.row.latest()
	temporary := db.redoDice.oneIn(4)
	head := t.record(opUpdate, e.row)
	head.rowID = placeholderRowID
	head.where = db.image(d, before, d.searched(e.given))
	head.set = db.image(d, e.after, func(c column) bool {
		return e.given.has(c) && (!c.Type.isLong(e.given[c.id]) || c.Type.hasLocator() && (temporary || c.in(before) == ""))
	})
	for i, f := range head.set {
		if d.columns[f.slot].Type.isLong(f.value) {
			d.blank(head.set[i : i+1])
		}
	}
	if len(head.set) > 0 {
		tx.log(head)
	}
	for _, f := range long {
		lobLog{Tx: tx, table: t, edit: e}.replace(f, d.columns[f.slot].in(before) != "")
	}
}

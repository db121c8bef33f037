package orasim

import "slices"

// This file decides which columns a row change puts in the redo.

// maxMinedName is the longest name of a table or column that LogMiner handles.
const maxMinedName = 30

// A field is one column's value in a redo record.
type field struct {
	slot    int // an index into the definition's columns
	value   string
	charset string // in which the value is stored, if it is text
}

func (t *table) record(op operation, r *row) *record {
	d := t.def
	tooLong := func(name string) bool { return len([]rune(name)) > maxMinedName }
	unsupported := func(c column) bool { return tooLong(c.Name) || c.Type.unsupported }
	if tooLong(d.owner) || tooLong(d.name) || slices.ContainsFunc(d.columns, unsupported) {
		op = opUnsupported
	}
	s := d.segments[r.segment]
	return &record{op: op, table: t, def: d, segment: s, rowID: s.rowID(r.number)}
}

// image returns the chosen columns of a version.
func (db *DB) image(d *definition, version cells, chosen func(column) bool) []field {
	var fields []field
	for slot, c := range d.columns {
		if !chosen(c) {
			continue
		}
		value, stored := version[c.id]
		if !stored && c.backfill != "" && !db.redoDice.strikes(db.faults.MissingDefaults, 1, &db.fired.MissingDefaults) {
			value = c.backfill
		}
		fields = append(fields, field{slot, value, db.charsetOf(c.Type)})
	}
	return fields
}

func anyColumn(column) bool { return true }

// notLOB chooses the columns that are stored in the row. A 32K string counts as a LOB.
func notLOB(c column) bool { return !c.Type.isLarge() }

func (version cells) has(c column) bool {
	_, ok := version[c.id]
	return ok
}

// searched chooses the columns in an update's WHERE. Without a key,
// primary-key logging falls back to every column.
func (d *definition) searched(given cells) func(column) bool {
	identity := d.identity()
	return func(c column) bool {
		byKey := d.logging == PrimaryKey && (identity == nil || slices.Contains(identity, c.id))
		return notLOB(c) && (given.has(c) || d.logging == AllColumns || byKey)
	}
}

// logInsert logs an insert and returns its undo.
func (tx *Tx) logInsert(t *table, e edit) *record {
	db, d := tx.db, t.def
	if long := db.longValues(d, e.after); len(long) > 0 ||
		d.setsLarge(e.given) && db.redoDice.strikes(db.faults.LOBPlaceholders, 1, &db.fired.LOBPlaceholders) {
		tx.logSplitInsert(t, e, long)
	} else {
		insert := t.record(opInsert, e.row)
		insert.set = db.image(d, e.after, anyColumn)
		tx.log(insert)
	}
	return t.record(opDelete, e.row)
}

func (d *definition) setsLarge(given cells) bool {
	return slices.ContainsFunc(d.columns, func(c column) bool { return given.has(c) && !notLOB(c) })
}

// logUpdate logs an update and returns its undo.
func (tx *Tx) logUpdate(t *table, e edit) *record {
	db, d := tx.db, t.def
	switch long := db.longValues(d, e.given); {
	case d.setsLarge(e.given) && db.redoDice.strikes(db.faults.SplitUpdates, 2, &db.fired.SplitUpdates):
		tx.logSplitUpdate(t, e, long)
	case len(long) > 0:
		tx.logLongUpdate(t, e, long)
	default:
		update := t.record(opUpdate, e.row)
		update.set = db.image(d, e.after, e.given.has)
		update.where = db.image(d, e.row.latest(), d.searched(e.given))
		tx.log(update)
	}
	return tx.undoOfUpdate(t, e)
}

// undoOfUpdate need not name the LOBs that it restores, if it restores something else.
func (tx *Tx) undoOfUpdate(t *table, e edit) *record {
	db, d, before := tx.db, t.def, e.row.latest()
	undo := t.record(opUpdate, e.row)
	undo.set = db.image(d, before, func(c column) bool { return e.given.has(c) && notLOB(c) })
	if len(undo.set) == 0 || d.setsLarge(e.given) && db.redoDice.oneIn(2) {
		undo.set = db.image(d, before, e.given.has)
	}
	for i, f := range undo.set {
		if d.columns[f.slot].Type.isLong(f.value) {
			d.blank(undo.set[i : i+1])
		}
	}
	return undo
}

// describeDelete lists every column but the LOBs, at any level of logging.
func (tx *Tx) describeDelete(t *table, e edit) (redo, undo *record) {
	redo, undo = t.record(opDelete, e.row), t.record(opInsert, e.row)
	redo.where = tx.db.image(t.def, e.row.latest(), notLOB)
	undo.set = tx.db.image(t.def, e.row.latest(), anyColumn)
	for i, f := range undo.set {
		if f.value != "" {
			t.def.blank(undo.set[i : i+1])
		}
	}
	return redo, undo
}

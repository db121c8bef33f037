package orasim

import (
	"encoding/hex"
	"slices"
	"strings"
)

// This file logs the values that lie outside their rows.

// pieceUnits is the most characters or bytes that one record writes.
const pieceUnits = 1022

// A piece is what a record tells of a part of a large value.
type piece struct {
	// field is the column, and what is written to it.
	field
	amount, offset int
	// unlocated is set if it does not name its column and row.
	unlocated bool
}

// isLarge reports whether values are stored outside the row, or may be.
func (t Type) isLarge() bool { return t.isLOB() || t.isExtended() }

// hasLocator reports whether the type is a CLOB, NCLOB or BLOB.
func (t Type) hasLocator() bool { return t.family == clob || t.family == nclob || t.family == blob }

// units splits a LOB's text into what Oracle counts: bytes, or code points.
func (t Type) units(text string) []string {
	if text == EmptyLOB {
		return nil
	}
	if !t.isBinary() {
		return strings.Split(text, "")
	}
	units := make([]string, len(text)/2)
	for i := range units {
		units[i] = text[2*i : 2*i+2]
	}
	return units
}

// isLong reports whether a value is logged in pieces.
func (t Type) isLong(text string) bool {
	if t.isExtended() {
		return len(text) > maxInlineLOB
	}
	return t.isLOB() && !t.isOpaque() && text != EmptyLOB && t.length(text) > when(t.family == xmlType, 0, maxInlineLOB)
}

// A lobLog logs the pieces of one row's values.
type lobLog struct {
	*Tx
	table *table
	edit
	// placed is set if they show the row's ROW_ID, and unlocated if they come before it.
	placed, unlocated bool
}

func (l lobLog) log(op operation, p *piece) {
	r := l.table.record(op, l.row)
	if r.op == opUnsupported {
		l.Tx.log(r)
		return
	}
	r.piece = p
	if p != nil {
		p.unlocated = l.unlocated || l.locatorsSelect() && op != opLocator
		r.info = "LOB sql_redo not re-executable"
		r.where = l.db.image(l.table.def, l.after, l.table.def.searched(nil))
	}
	if !l.placed || op == opTrim || op == opErase {
		r.rowID = placeholderRowID
	}
	l.Tx.log(r)
}

// locatorsSelect reports whether the transaction's locator rows name the column and the row.
func (tx *Tx) locatorsSelect() bool {
	x := tx.origin.xid
	return tx.db.faults.LocatorSelects && (int(x.slot)+int(x.sequence))%2 == 0
}

// locate logs a locator row.
func (l lobLog) locate(f field) {
	if !l.locatorsSelect() {
		l.log(opLocator, nil)
		return
	}
	l.db.fired.LocatorSelects++
	l.log(opLocator, &piece{field: field{slot: f.slot}})
}

// write logs a locator, and text from an offset on. It returns how much that is.
func (l lobLog) write(f field, offset int) int {
	if !l.unlocated {
		l.locate(f)
	}
	units := l.table.def.columns[f.slot].Type.units(f.value)
	for chunk := range slices.Chunk(units, pieceUnits) {
		f.value = strings.Join(chunk, "")
		l.log(opWrite, &piece{field: f, amount: len(chunk), offset: offset})
		offset += len(chunk)
	}
	return len(units)
}

// replace logs a whole value. A LOB that overwrites another is trimmed to its length.
func (l lobLog) replace(f field, overwrites bool) {
	db, t := l.db, l.table.def.columns[f.slot].Type
	switch {
	case t.family == xmlType:
		l.writeXML(f)
		return
	case t.isExtended():
		l.writeString(f)
		return
	}
	length := l.write(f, 1)
	if !overwrites || db.redoDice.strikes(db.faults.UntrimmedLOBs && db.fetches, 3, &db.fired.UntrimmedLOBs) {
		return
	}
	if db.redoDice.strikes(db.faults.BasicFileLOBs, 2, &db.fired.BasicFileLOBs) {
		l.locate(f)
	}
	l.log(opTrim, &piece{field: f, amount: length})
}

func (l lobLog) writeXML(f field) {
	l.log(opXMLBegin, &piece{field: f})
	for chunk := range slices.Chunk([]byte(f.value), pieceUnits) {
		l.log(opXMLWrite, &piece{field: field{slot: f.slot, value: hex.EncodeToString(chunk)}, amount: len(chunk)})
	}
	l.log(opXMLEnd, &piece{field: f})
}

func (l lobLog) writeString(f field) {
	l.log(opStringBegin, &piece{field: f})
	for chunk := range slices.Chunk([]rune(f.value), pieceUnits) {
		f.value = string(chunk)
		l.log(opStringWrite, &piece{field: f})
	}
	l.log(opStringEnd, &piece{field: f})
}

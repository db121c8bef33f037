package logminer

import (
	"hash/maphash"

	"github.com/redoline/redoline/schema"
)

// A kind is what a unit does, or an undo record reverses.
type kind uint8

const (
	kindInsert kind = iota
	kindDelete
	kindUpdate // of a column that is not large
	kindLarge  // of large columns alone
)

// A unit is the fewest records that an undo could reverse: an INSERT, UPDATE or
// DELETE, or the pieces of one value. It never spans two statements, unless several is set.
type unit struct {
	// It has the records of a run from one number up to another. Its statement's go on to end.
	from, to, end int64
	table         int64
	row, key      uint64 // hashes of the ROW_ID, and of what statement.key covers
	kind          kind
	// touched are the large columns that it changes. Of those, it gives the written
	// ones their whole value, and sets the emptied ones to an empty LOB.
	touched, written, emptied columnSet
	// placed is set if row is certain. Any ROW_ID fits a unit without it.
	placed bool
	// open is set if its statement may go on in the next unit.
	open bool
	// A call of DBMS_LOB that has several pieces may be several calls.
	call, several bool
	// suspect is set if an undo may have reversed it already.
	suspect bool
}

// A columnSet has a bit for each of a table's first 64 large columns.
type columnSet uint64

func setOf(t *schema.Table, column int) columnSet {
	bit := columnSet(1)
	for _, c := range t.Columns[:column] {
		if c.Type.MayBeLarge() {
			bit <<= 1
		}
	}
	return bit
}

var hashSeed = maphash.MakeSeed()

func hashOf(text string) uint64 { return maphash.String(hashSeed, text) }

// fits reports whether an undo could be that of the unit's statement.
func (u *unit) fits(undo *unit) bool {
	return u.table == undo.table && (u.row == undo.row || !u.placed || !undo.placed) &&
		(u.kind == undo.kind || u.kind == kindUpdate && undo.kind == kindLarge)
}

// newUnit describes the nth record, as far as its operation tells.
func newUnit(n int64, r *record) unit {
	u := unit{from: n, to: n + 1, kind: kindUpdate, open: !r.hasRowID()}
	switch {
	case r.op == opInsert:
		u.kind = kindInsert
	case r.op == opDelete:
		u.kind = kindDelete
	case r.op.isPiece():
		u.kind = kindLarge
	}
	return u
}

// describeUpdate notes the columns in the parser's SET.
func (d *decoder) describeUpdate(u *unit, r *record, t *schema.Table) {
	u.kind = kindLarge
	for _, a := range d.parser.set {
		i, err := d.locate(a.column, r, t)
		if err != nil || i >= 0 && !t.Columns[i].Type.MayBeLarge() {
			u.kind = kindUpdate
			continue
		}
		if i < 0 {
			continue
		}
		column, typ := setOf(t, i), t.Columns[i].Type
		u.touched |= column
		switch a.value.form {
		case formEmptyLOB:
			if !isString(typ) {
				u.emptied |= column
			}
		case formNull:
			// In a change it may only hold the place of a value that is still to come.
			if r.undo {
				u.written |= column
			}
		case formText, formHex:
			if a.value.text != "" && !isLocator(a.value.text) {
				u.written |= column
			}
		}
	}
}

// undoUnit describes what the nth record, an INSERT, UPDATE or DELETE, reverses.
func (d *decoder) undoUnit(n int64, r *record, t *schema.Table) unit {
	u := unit{from: n, table: t.ID, placed: r.hasRowID(), row: hashOf(r.rowID)}
	switch {
	case r.op == opInsert:
		u.kind = kindDelete
	case r.op == opDelete:
		u.kind = kindInsert
	case !d.layout(t).hasLarge:
		u.kind = kindUpdate
	default:
		u.kind = kindLarge // which fits any update
		d.db.mend(r)
		if d.parse(r, t) == nil {
			d.describeUpdate(&u, r, t)
		}
	}
	return u
}

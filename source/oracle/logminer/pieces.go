package logminer

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
)

// pieces is what an assembler knows of the pieces that may come next.
type pieces struct {
	// announced is set by a locator record, until the piece that follows it.
	// rowID is its ROW_ID, which only a call of DBMS_LOB has.
	announced bool
	rowID     string
	locator   *locator
	// current is the value that had the last piece. It is the open statement's.
	current *large
	stray   *stray
}

// A locator names the value that pieces go to.
type locator struct {
	table  *schema.Table
	column int
	// others are the columns that it may be instead, if it is one of Oracle's own.
	others     []int
	row        schema.Row
	byPosition bool
	// lasting is set if it had a record of its own, so that pieces without one are meant for it.
	lasting bool
}

// A stray is pieces without a locator. BasicFile storage writes those before their row.
type stray struct {
	statement
	value large
	typ   schema.Type
	// accounted is set if they may just as well belong to the statement before, which then fetches its value.
	accounted bool
}

// maxUnits ends a statement that is really a long series of calls.
const maxUnits = 1000

// piece takes a record about part of a large value.
func (a *assembler) piece(n int64, r *record, t *schema.Table) error {
	var rowID string
	if r.hasRowID() {
		rowID = r.rowID
	}
	switch {
	case r.op == opInternal && a.open.Row.Op == schema.Insert && a.open.Table == t:
		// It might be about another row, so the insert still answers to any ROW_ID.
		a.open.units[0].row = hashOf(rowID)
		return nil
	case r.op == opInternal:
		return nil
	case r.op == opLocator:
		a.announced = true
		a.rowID = rowID
		if strings.TrimSpace(r.sql) == "" {
			return nil
		}
	case r.op == opXMLWrite, r.op == opXMLEnd, r.op == opStringWrite, r.op == opStringEnd:
		return a.continueDocument(n, r, t)
	}

	b, unreadable := a.parser.block(r.sql)
	if b.column != "" {
		if err := a.locateValue(b.column, r, t); err != nil {
			return err
		}
		a.locator.lasting = len(b.actions) == 0
	}
	switch {
	case r.op == opLong && b.column == "":
		return a.longData(n, r, t)
	case b.column == "" && (r.op == opLocator || r.op == opXMLBegin || r.op == opStringBegin):
		return tableError{source.Unclear(fmt.Errorf("a large value is written, but %w", cmp.Or(unreadable, errNoRow)))}
	case r.op == opXMLBegin || r.op == opStringBegin:
		return a.beginDocument(n, r, rowID)
	case unreadable != nil, len(b.actions) == 0 && r.op != opLocator:
		b.actions = []action{{verb: verbOther}}
	}
	for _, act := range b.actions {
		if err := a.act(n, r, t, act, b.column != ""); err != nil {
			return err
		}
	}
	return nil
}

var errNoRow = errors.New("the redo does not say of which row")

// locateValue makes a column of the row in the parser's where the locator.
func (a *assembler) locateValue(column string, r *record, t *schema.Table) error {
	i, err := a.locate(column, r, t)
	if err == nil && i >= 0 && !t.Columns[i].Type.MayBeLarge() {
		err = fmt.Errorf("column %s is written in pieces, but the table's definition at that point has it as a %s",
			t.Columns[i].Name, t.Columns[i].Type)
	}
	var others []int
	if err == nil && i < 0 {
		others = storedHidden(t, r.op)
		if len(others) == 0 {
			err = fmt.Errorf("a large value is written to the hidden column %q, and nothing says which column that stands for", column)
		} else {
			i, others = others[0], others[1:]
		}
	}
	var row schema.Row
	if err == nil {
		row, err = a.before(r, t)
	}
	if _, failed := errors.AsType[lookupError](err); err != nil && !failed {
		return tableError{err}
	}
	a.locator = &locator{table: t, column: i, others: others, row: row, byPosition: a.byPosition}
	return err
}

// storedHidden returns the columns whose values an operation may write to a column of Oracle's own.
func storedHidden(t *schema.Table, op operation) (columns []int) {
	for i, c := range t.Columns {
		if c.Type.Kind == schema.XML || op != opXMLBegin && (c.Type.Kind == schema.Other || c.Type.IsEncoded()) {
			columns = append(columns, i)
		}
	}
	return columns
}

// act applies a call to the locator's value.
func (a *assembler) act(n int64, r *record, t *schema.Table, act action, located bool) error {
	l, v := a.locator, a.current
	if l != nil && v != nil && (v.column != l.column || a.announced && l.lasting) {
		v = nil // the locator has had no piece yet
	}
	switch {
	case located:
	case l == nil || l.table != t:
		return a.addStray(n, r, t, act, false)
	case v != nil && act.verb == verbWrite && (v.trimmed || act.offset != v.length+1 || !l.lasting && !v.written):
		if l.lasting {
			v.abandon()
		}
		a.locator = nil
		return a.addStray(n, r, t, act, l.lasting)
	}
	return a.addPiece(n, r, t, act)
}

// addPiece applies a call that belongs to the current locator. It joins the open statement if it can, or begins another.
func (a *assembler) addPiece(n int64, r *record, t *schema.Table, act action) error {
	l := a.locator
	rowID := a.rowID
	if r.hasRowID() {
		rowID = r.rowID
	}
	s := &a.open
	pieced := s.value(l.column)
	joins := s.concerns(t, rowID, l.row) && len(s.units) < maxUnits
	if pieced != nil {
		joins = joins && !pieced.restartedBy(act)
	} else if joins && s.Row.After[l.column].Text != "" { // to which only a call can add
		joins = rowID != "" && act.offset != 1
	}
	goesOn := joins && pieced != nil && pieced == a.current && (!a.announced || rowID == "")
	switch {
	case goesOn:
	case joins && (rowID != "" || !s.sealed):
		s.join(rowID, l.row)
	default:
		if err := a.beginUpdate(r, rowID); err != nil {
			return err
		}
	}
	if goesOn {
		u := &s.units[len(s.units)-1]
		u.to, u.several = n+1, u.several || u.call
	} else {
		a.beginUnit(n, rowID != "", rowID == "" && act.verb == verbWrite && act.offset == 1)
	}
	if rowID != "" {
		s.RowID, s.sealed = rowID, true
	}
	a.writeTo(s.begin(l.column))
	a.current.apply(&a.db, act, t.Columns[l.column].Type, s.room())
	return nil
}

// beginUpdate opens a statement that has no record but its pieces.
func (a *assembler) beginUpdate(r *record, rowID string) error {
	l := a.locator
	if err := a.close(); err != nil {
		return err
	}
	a.open, a.locator = newStatement(r, l.table), l
	a.open.Row, a.open.RowID = schema.RowChange{Op: schema.Update, Before: l.row, After: slices.Clone(l.row)}, rowID
	return nil
}

// beginUnit accounts for the first piece of a call, or of a value, which it may write from its start.
func (a *assembler) beginUnit(n int64, call, fromStart bool) {
	u := unit{from: n, to: n + 1, kind: kindLarge, open: true, call: call, touched: setOf(a.open.Table, a.locator.column)}
	if fromStart && len(a.locator.others) == 0 {
		u.written = u.touched
	}
	a.open.units = append(a.open.units, u)
}

// writeTo makes the locator's value the one that pieces go to.
func (a *assembler) writeTo(v *large) {
	a.current = v
	a.announced = false
	a.rowID = ""
	a.open.ByPosition = a.open.ByPosition || a.locator.byPosition
	for _, other := range a.locator.others {
		v.abandon()
		a.open.fetch(other)
	}
}

// beginDocument starts an XMLTYPE or long string, which is always written whole.
func (a *assembler) beginDocument(n int64, r *record, rowID string) error {
	s, l := &a.open, a.locator
	joins := s.concerns(l.table, rowID, l.row) && s.value(l.column) == nil
	if !joins || s.sealed && (s.Row.Op != schema.Insert || s.Row.After[l.column].Text != "") {
		if err := a.beginUpdate(r, rowID); err != nil {
			return err
		}
	} else {
		s.join(rowID, l.row)
	}
	a.beginUnit(n, false, true)
	v := &large{column: l.column, bound: -1, document: true}
	if l.byPosition && r.op == opStringBegin {
		v.abandon() // LogMiner does not know the type, so its text may be anything
	}
	s.values = append(s.values, v)
	a.writeTo(v)
	return nil
}

// continueDocument takes a write to an XMLTYPE or long string, or the end of one.
func (a *assembler) continueDocument(n int64, r *record, t *schema.Table) error {
	s, v := &a.open, a.current
	if v == nil || !v.document || v.trimmed || s.Table != t {
		if r.op == opStringEnd && s.Table == t && len(s.values) > 0 {
			return nil // the string was whole without it
		}
		return tableError{source.Unclear(errors.New("part of a large value was written, but the redo that was read lacks its beginning"))}
	}
	switch typ := t.Columns[v.column].Type; {
	case r.op == opXMLWrite && typ.Kind == schema.XML:
		v.addXML(&a.db, r.sql, s.room())
	case r.op == opStringWrite && isString(typ):
		v.addString(&a.db, r.sql, typ, s.room())
	case r.op == opXMLEnd, r.op == opStringEnd:
		v.endDocument(typ)
	default:
		v.abandon()
	}
	s.units[len(s.units)-1].to = n + 1
	return nil
}

package orasim

import (
	"cmp"
	"slices"
	"strings"
)

// This file has the calls of DBMS_LOB, which change part of a value.

// WriteLOB is DBMS_LOB.WRITE on the rows that match where. The offset counts
// bytes or code points from 1, and may be just past the end.
func (tx *Tx) WriteLOB(table, column string, where Values, offset int, text string) error {
	return tx.callLOB(table, column, tx.matching(where), lobCall{op: opWrite, offset: offset, text: text})
}

// AppendLOB is DBMS_LOB.WRITEAPPEND.
func (tx *Tx) AppendLOB(table, column string, where Values, text string) error {
	return tx.callLOB(table, column, tx.matching(where), lobCall{op: opWrite, appends: true, text: text})
}

// TrimLOB is DBMS_LOB.TRIM.
func (tx *Tx) TrimLOB(table, column string, where Values, length int) error {
	return tx.callLOB(table, column, tx.matching(where), lobCall{op: opTrim, amount: length, offset: 1})
}

// EraseLOB is DBMS_LOB.ERASE, which leaves spaces or zero bytes.
func (tx *Tx) EraseLOB(table, column string, where Values, offset, amount int) error {
	return tx.callLOB(table, column, tx.matching(where), lobCall{op: opErase, amount: amount, offset: offset})
}

type lobCall struct {
	op             operation
	amount, offset int
	text           string
	appends        bool
}

// result returns what the call makes of a value, and settles where it does so.
func (c *lobCall) result(t Type, value string) (string, error) {
	if !t.isLOB() || t.family == xmlType || value == "" {
		return "", refuse(22275, "invalid LOB locator specified")
	}
	units := t.units(value)
	if c.appends {
		c.offset = len(units) + 1
	}
	var written []string
	switch _, err := t.admit(c.text); {
	case err != nil:
		return "", err
	case c.offset < 1 || c.amount < 0 || c.op == opWrite && len(t.units(c.text)) == 0:
		return "", refuse(21560, "argument is null, invalid, or out of range")
	case c.op == opTrim && c.amount > len(units):
		return "", refuse(22926, "specified trim length is greater than current LOB value's length")
	case c.op == opTrim:
		return cmp.Or(strings.Join(units[:c.amount], ""), EmptyLOB), nil
	case c.offset > len(units)+1:
		return "", notSimulated("a call beyond the end of a LOB")
	case c.op == opErase:
		c.amount = min(c.amount, len(units)+1-c.offset)
		written = slices.Repeat([]string{when(t.isBinary(), "00", " ")}, c.amount)
	default:
		written = t.units(c.text)
	}
	units = slices.Replace(units, c.offset-1, min(c.offset-1+len(written), len(units)), written...)
	return cmp.Or(strings.Join(units, ""), EmptyLOB), nil
}

// callLOB makes one call for each row, as a loop in PL/SQL would.
func (tx *Tx) callLOB(name, columnName string, choose selector, call lobCall) error {
	return tx.locked(func() error {
		t, err := tx.catalog.find(name)
		if err != nil {
			return err
		}
		c, err := t.def.column(columnName)
		if err != nil {
			return err
		}
		rows, err := choose(t)
		for _, r := range rows {
			call := call
			value, err := call.result(c.Type, c.in(r.seenBy(tx)))
			if err != nil {
				return err
			}
			e := tx.overlay(r, cells{c.id: value})
			if err := tx.checkRow(t.def, e); err != nil {
				return err
			}
			tx.enter(t)
			l, f := lobLog{Tx: tx, table: t, edit: e, placed: true}, tx.db.image(t.def, cells{c.id: call.text}, e.given.has)[0]
			if call.op == opWrite {
				l.write(f, call.offset)
			} else {
				l.locate(f)
				l.log(call.op, &piece{field: f, amount: call.amount, offset: call.offset})
			}
			tx.logInternal(t, r)
			tx.keep(t, e, tx.undoOfUpdate(t, e))
		}
		return err
	})
}

package logminer

import (
	"errors"
	"slices"

	"github.com/redoline/redoline/schema"
)

var locatorKinds = map[string]schema.Kind{"loc_c": schema.Clob, "loc_nc": schema.NClob, "loc_b": schema.Blob}

// addStray keeps a call without a locator for the row that follows.
func (a *assembler) addStray(n int64, r *record, t *schema.Table, act action, accounted bool) error {
	if a.stray != nil && a.stray.Table != t {
		if err := a.close(); err != nil {
			return err
		}
	}
	typ := schema.Type{Kind: locatorKinds[act.locator]}
	if a.stray == nil {
		a.stray = &stray{statement: newStatement(r, t), typ: typ, accounted: accounted}
		a.stray.units = []unit{{from: n, kind: kindLarge, open: true}}
	}
	s := a.stray
	s.units[0].to = n + 1
	if typ != s.typ || s.accounted {
		s.value.abandon()
	}
	s.value.apply(&a.db, act, typ, maxLargeBytes-s.value.text.Len())
	return nil
}

// longData takes part of a LONG, whose form is not documented. The value is
// fetched, for the row before and for the row after if the ROW_ID allows both.
func (a *assembler) longData(n int64, r *record, t *schema.Table) error {
	column := slices.IndexFunc(t.Columns, isLong)
	if column < 0 {
		return tableError{errors.New("a LONG value is written, but the table's definition at that point has no such column")}
	}
	s := &a.open
	before := s.Table == t && s.Row.After != nil && (s.RowID == "" || !r.hasRowID() || s.RowID == r.rowID)
	if before {
		s.fetch(column)
		if s.RowID == r.rowID {
			s.units[len(s.units)-1].to = n + 1
			return nil
		}
	}
	return a.addStray(n, r, t, action{verb: verbOther}, before)
}

func isLong(c schema.Column) bool { return c.Type.Kind == schema.Long || c.Type.Kind == schema.LongRaw }

// adoptEarlier gives an insert or update the pieces that were logged ahead of it.
func (a *assembler) adoptEarlier(s *statement, u *unit) {
	// Pieces for a row that is inserted only now.
	if early := &a.open; s.Row.Op == schema.Insert && len(s.Table.Key) > 0 && len(early.values) > 0 &&
		early.Row.Op == schema.Update && early.units[0].kind == kindLarge && early.concerns(s.Table, s.RowID, s.Row.After) {
		for _, v := range early.values {
			s.fetch(v.column)
		}
		if s.Table.KeyMayCollide() { // they may as well be for another row that has the key
			early.Doubted = true
		} else {
			u.from, *early = early.units[0].from, statement{}
		}
	}

	stray := a.stray
	if stray == nil || stray.Table != s.Table {
		return
	}
	a.stray = nil
	var fitting, empty []int
	for i, c := range s.Table.Columns {
		if c.Type.IsLarge() && (stray.typ.Kind == "" || c.Type.Kind == stray.typ.Kind || c.Type.Kind == schema.XML) {
			fitting = append(fitting, i)
			if s.Row.After[i] == schema.Text("") {
				empty = append(empty, i)
			}
		}
	}
	switch {
	case len(fitting) == 0:
		a.stray = stray
		return
	case len(empty) == 1 && stray.value.whole():
		v := newLarge(empty[0], schema.Text(stray.value.text.String()), stray.typ)
		v.written = true
		s.values = append(s.values, v)
	default:
		for _, i := range fitting {
			s.fetch(i)
		}
	}
	if !stray.accounted {
		u.from = stray.units[0].from
	}
}

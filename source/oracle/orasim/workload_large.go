package orasim

import (
	"fmt"
	"slices"
	"strings"
)

// This file has the workload's statements on large values.

func (d *definition) lobs() []column { return slices.DeleteFunc(d.ordinary(), notLOB) }

// leaveNoDoubt mends an update of LOBs alone, since the redo need not show where
// such a statement begins: neither how far an undo goes, nor whether an empty
// LOB stands for the pieces before it.
func (w *Load) leaveNoDoubt(tx *openTx, d *definition, values Values) {
	others := slices.DeleteFunc(d.ordinary(), func(c column) bool { return !notLOB(c) })
	switch {
	case slices.ContainsFunc(others, func(c column) bool { _, set := values[c.Name]; return set }):
	case tx.saved && len(others) > 0:
		values[others[0].Name] = w.valueOrNull(others[0])
	default:
		for name, value := range values {
			values[name] = when(value == EmptyLOB, "", value)
		}
	}
}

// secondThoughts changes one row's large values a few times, and rolls back some of that.
func (w *Load) secondThoughts(tx *openTx, s *subject) error {
	d := s.definition()
	var chosen []*row
	sameRow := func(t *table) (rows []*row, err error) {
		if chosen == nil {
			chosen, err = w.sample(tx, 1)(t)
		}
		return chosen, err
	}
	change := func() error {
		if w.dice.oneIn(5) {
			return w.callLOB(tx, s, pick(w.dice, d.lobs()...), sameRow)
		}
		values := when(w.dice.oneIn(4), w.newValues(tx, d), Values{})
		for range 1 + w.dice.IntN(2) {
			c := pick(w.dice, d.lobs()...)
			values[c.Name] = when(w.dice.oneIn(2), w.dice.longValue(c.Type), w.valueOrNull(c))
		}
		return errOf(tx.update(s.String(), values, sameRow))
	}
	savepoint := func() error { return tx.Savepoint("AGAIN") }
	rollback := func() error { return tx.RollbackTo("AGAIN") }

	kept := slices.Repeat([]func() error{change}, w.dice.IntN(3))
	undone := slices.Repeat([]func() error{change}, 1+w.dice.IntN(2))
	for _, step := range slices.Concat(kept, []func() error{savepoint}, undone, []func() error{rollback}) {
		if err := unlessRefused(step(), 1, 54, 1438); err != nil {
			return err
		}
	}
	return nil
}

// callLOB changes part of a value, unless that is NULL, no LOB, or too short for the call.
func (w *Load) callLOB(tx *openTx, s *subject, c column, among selector) error {
	if !c.Type.hasLocator() {
		return nil
	}
	call := lobCall{op: pick(w.dice, opWrite, opWrite, opTrim, opErase), offset: pick(w.dice, 1, 2), amount: w.dice.IntN(4)}
	if call.op == opWrite {
		call.appends, call.text = w.dice.oneIn(2), when(w.dice.oneIn(3), w.dice.long(c.Type), w.dice.value(c.Type))
	}
	choose := func(t *table) ([]*row, error) {
		rows, err := among(t)
		return slices.DeleteFunc(slices.Clone(rows), func(r *row) bool { return call.offset > 1 && c.in(r.latest()) == EmptyLOB }), err
	}
	return unlessRefused(tx.callLOB(s.String(), c.Name, choose, call), 21560, 22275, 22926)
}

// longValue returns a large value that is logged in pieces, if its type has room for that.
func (d dice) longValue(t Type) string {
	switch {
	case t.family == xmlType:
		return d.document(100)
	case t.isExtended():
		const unit = "漢'; ''é😀"
		return strings.Repeat(unit, t.size/t.length(unit)-d.IntN(20))
	}
	return d.long(t)
}

// document returns XML with up to that many elements in its root.
func (d dice) document(elements int) string {
	element := fmt.Sprintf(`<v n="%d">%s</v>`, d.IntN(1000), pick(d, "nut", "it's", "Жук"))
	return "<spec>" + strings.Repeat(element, 1+d.IntN(elements)) + "</spec>"
}

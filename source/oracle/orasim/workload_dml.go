package orasim

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
)

const (
	// keySpace is small so that keys are dense, and come back after a delete.
	keySpace = 60
	// crowded is how many rows a table has before deletes outweigh inserts.
	crowded = 40
)

func (w *Load) change(tx *openTx, s *subject) error {
	d, name := s.definition(), s.String()
	existing, count := w.peek(tx, s)
	roll := w.dice.IntN(20)
	switch {
	case count == 0 || roll < 9 && count < crowded:
		if len(d.keys) == 0 && count > 0 && w.dice.oneIn(2) {
			return tx.Insert(name, existing)
		}
		if w.dice.oneIn(15) {
			return w.insertInVain(tx, s, d)
		}
		return tx.Insert(name, w.newRow(d))
	case roll >= 17 && len(d.keys) > 0 && (d.imagesAreWhole() || w.fetches && d.logging != Minimal):
		return w.changeKey(tx, s, d)
	case roll >= 14 && w.fetches && len(d.lobs()) > 0:
		return w.callLOB(tx, s, pick(w.dice, d.lobs()...), w.sample(tx, 1))
	case roll >= 11 && (w.fetches || !tx.saved || len(d.lobs()) < len(d.ordinary())):
		return errOf(tx.update(name, w.newValues(tx, d), w.sample(tx, pick(w.dice, 1, 1, 1, 3))))
	}
	return errOf(tx.delete(name, w.sample(tx, pick(w.dice, 1, 1, 2, 4))))
}

// insertInVain inserts a few rows and rolls them back, as an array insert that fails does.
func (w *Load) insertInVain(tx *openTx, s *subject, d *definition) error {
	err := tx.Savepoint("ARRAY")
	for n := 2 + w.dice.IntN(3); n > 0 && err == nil; n-- {
		err = unlessRefused(tx.Insert(s.String(), w.newRow(d)), 1, 54)
	}
	return cmp.Or(err, tx.RollbackTo("ARRAY"))
}

func (w *Load) changeKey(tx *openTx, s *subject, d *definition) error {
	c := d.columnByID(pick(w.dice, d.identity()...))
	if c.Type.isDecimal() && w.dice.oneIn(2) {
		return tx.Increment(s.String(), c.Name)
	}
	set := when(w.dice.oneIn(2), w.newValues(tx, d), Values{})
	set[c.Name] = w.keyValue(c.Type)
	return errOf(tx.update(s.String(), set, w.sample(tx, 1)))
}

// sample selects up to n rows that no other transaction has locked.
func (w *Load) sample(tx *openTx, n int) selector {
	return func(t *table) ([]*row, error) {
		free := slices.DeleteFunc(slices.Clone(t.rows), func(r *row) bool {
			return r.seenBy(tx.Tx) == nil || r.holder != nil && r.holder != tx.Tx
		})
		w.dice.Shuffle(len(free), func(i, j int) { free[i], free[j] = free[j], free[i] })
		return free[:min(n, len(free))], nil
	}
}

// peek returns one of the rows that the transaction could change, and their number.
func (w *Load) peek(tx *openTx, s *subject) (Values, int) {
	s.db.mu.Lock()
	defer s.db.mu.Unlock()
	t, err := s.catalog.find(s.String())
	if err != nil {
		return nil, 0
	}
	rows, _ := w.sample(tx, len(t.rows))(t)
	values := Values{}
	for _, r := range rows[:min(1, len(rows))] {
		for _, c := range t.def.visible() {
			values[c.Name] = c.in(r.latest())
		}
	}
	return values, len(rows)
}

func (w *Load) newRow(d *definition) Values {
	values := Values{}
	for _, c := range d.visible() {
		switch {
		case c.id == d.partitionBy:
			top := atoi(d.segments[len(d.segments)-1].Below)
			values[c.Name] = strconv.Itoa(pick(w.dice, top-1, w.dice.IntN(top)))
		case d.isKey(c):
			values[c.Name] = w.keyValue(c.Type)
		case (c.Default != "" || !c.NotNull) && w.dice.oneIn(8):
		default:
			values[c.Name] = w.valueOrNull(c)
		}
	}
	if len(d.keys) > 0 && w.dice.oneIn(3) {
		all := w.dice.oneIn(3)
		for _, c := range d.lobs() {
			if all || w.dice.oneIn(2) {
				values[c.Name] = w.dice.longValue(c.Type)
			}
		}
	}
	return values
}

func (w *Load) newValues(tx *openTx, d *definition) Values {
	values, columns := Values{}, d.ordinary()
	for range 1 + w.dice.IntN(3) {
		c := pick(w.dice, columns...)
		values[c.Name] = w.valueOrNull(c)
	}
	for i, c := range d.lobs() {
		if (i == 0 || w.fetches) && w.dice.oneIn(3) {
			values[c.Name] = w.dice.longValue(c.Type)
		}
	}
	if !w.fetches {
		w.leaveNoDoubt(tx, d, values)
	}
	return values
}

func (w *Load) valueOrNull(c column) string {
	if !c.NotNull && w.dice.oneIn(6) {
		return ""
	}
	if c.Type.family == xmlType {
		return w.dice.document(1)
	}
	return w.dice.value(c.Type)
}

func (w *Load) keyValue(t Type) string {
	n := 1 + w.dice.IntN(keySpace)
	switch {
	case t.isDecimal():
		return strconv.Itoa(n)
	case t.isBinary():
		return fmt.Sprintf("00%02xff", n)
	}
	return fmt.Sprint(pick(w.dice, "k", "K", "O'", "ж|", " "), n)
}

// canBeKey reports whether keyValue can fill a column of the type, and
// Increment raise the values that it already has.
func canBeKey(t Type) bool {
	return t.family == number && t.scale == 0 && t.size >= 4 || t.family == varchar2 && t.size >= 8 && t.size <= 200
}

package orasim

import "slices"

// AddDeferredKeys adds tables whose keys are deferred, for ShareKey. It needs AllowFetches.
func (w *Load) AddDeferredKeys() error {
	id := Column{Name: "ID", Type: Number(9, 0), NotNull: true}
	flag := Column{Name: "FLAG", Type: Number(1, 0)}
	keys := []Key{{Columns: []string{"ID"}, Deferrable: true}}
	for _, b := range []blueprint{
		{"TICKETS", Spec{Keys: keys, Columns: []Column{id, flag}}},
		{"SEATS", Spec{Keys: keys, Logging: PrimaryKey, Columns: []Column{id, flag, {Name: "HOLDER", Type: Varchar2(20)}}}},
		{"POSTERS", Spec{Keys: keys, Columns: []Column{id, flag, {Name: "TEXT", Type: CLOB}}}},
	} {
		s := &subject{Container: w.subjects[0].Container, owner: "APP", name: b.name}
		if err := w.create(s, b.Spec); err != nil {
			return err
		}
		w.subjects = append(w.subjects, s)
	}
	return nil
}

// ShareKey is a Step in which two rows hold one deferred key for a few statements.
func (w *Load) ShareKey() error {
	able := slices.DeleteFunc(slices.Clone(w.subjects), func(s *subject) bool {
		d := s.definition()
		return s.away || d == nil || len(d.keys) != 1 || !d.keys[0].deferrable || d.logging == Minimal
	})
	if len(able) == 0 {
		return nil
	}
	s := pick(w.dice, able...)
	tx := w.txFor(s)
	values := w.newRow(s.definition())
	err := tx.locked(func() error {
		t, err := tx.catalog.find(s.String())
		if err != nil {
			return err
		}
		rows, _ := w.sample(tx, 2)(t)
		if len(rows) < 2 {
			return nil
		}
		return sharing{w, tx.Tx, t}.play(rows[0], rows[1], values)
	})
	if err != nil {
		return err
	}
	return unlessRefused(w.change(tx, s), 1, 54, 1438)
}

// A sharing runs statements whose keys are checked only once all have run, by when they hold.
type sharing struct {
	*Load
	tx *Tx
	t  *table
}

// play has a second row, or a new one of those values, come to the key of an incumbent.
func (s sharing) play(incumbent, second *row, values Values) error {
	shared, free := s.keyOf(incumbent), s.keyOf(second)
	if s.dice.oneIn(2) {
		s.run(s.tx.overlay(second, shared))
		leaver := pick(s.dice, incumbent, second)
		s.run(pick(s.dice, edit{row: leaver}, s.tx.overlay(leaver, free)))
		return nil
	}

	given, err := s.t.def.admit(values)
	if err != nil {
		return err
	}
	for id, value := range shared {
		given[id] = value
	}
	duplicate, err := s.t.def.newRow(given)
	if err != nil {
		return err
	}
	if err := s.tx.checkRow(s.t.def, duplicate); err != nil {
		return err
	}
	s.run(duplicate)
	s.run(edit{row: pick(s.dice, incumbent, duplicate.row)})
	return nil
}

func (s sharing) keyOf(r *row) cells {
	key := cells{}
	for _, id := range s.t.def.keys[0].columns {
		key[id] = s.t.def.columnByID(id).in(r.seenBy(s.tx))
	}
	return key
}

func (s sharing) run(e edit) {
	s.tx.enter(s.t)
	s.tx.apply(s.t, []edit{e})
}

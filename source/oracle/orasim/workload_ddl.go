package orasim

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
)

// An alteration is one kind of DDL. It returns errUnsuited, having changed no
// definition, if the table does not lend itself to it.
type alteration func(w *Load, s *subject, d *definition) error

var errUnsuited = errors.New("the table does not suit this DDL")

func alterations() []alteration {
	return []alteration{
		(*Load).addColumn, (*Load).addDefaulted, (*Load).addMandatory, (*Load).dropColumn, (*Load).setUnused,
		(*Load).dropUnused, (*Load).replaceColumn, (*Load).renameColumn, (*Load).widen, (*Load).pad,
		(*Load).changeFamily, (*Load).changeConstraints,
		(*Load).replaceKey, (*Load).renameTable, (*Load).swapNames, (*Load).truncate, (*Load).recreate,
		(*Load).flashBack, (*Load).addTable, (*Load).addPartition, (*Load).tidyUp,
	}
}

// alter deals the kinds of DDL from a shuffled deck, so that each comes once
// in a round. The noise gets DDL on top of that.
func (w *Load) alter() error {
	if len(w.deck) == 0 {
		w.deck = append(alterations(), w.home().unlogged...)
		w.dice.Shuffle(len(w.deck), func(i, j int) { w.deck[i], w.deck[j] = w.deck[j], w.deck[i] })
	}
	next := w.deck[0]
	w.deck = w.deck[1:]
	err := w.try(next, false)
	if err == nil && w.dice.oneIn(3) {
		err = w.try(pick(w.dice, alterations()...), true)
	}
	return err
}

func (w *Load) try(alter alteration, noise bool) error {
	for _, i := range w.dice.Perm(len(w.subjects)) {
		s := w.subjects[i]
		if s.away || s.noise != noise {
			continue
		}
		if err := w.settle(s); err != nil {
			return err
		}
		if err := alter(w, s, s.definition()); !errors.Is(err, errUnsuited) {
			return err
		}
	}
	return nil
}

// replaceKey drops a table's key and adds one, at once or a little later.
func (w *Load) replaceKey(s *subject, d *definition) error {
	if len(d.keys) == 0 || !d.imagesAreWhole() {
		return errUnsuited
	}
	old := d.keys[0]
	dropped := Key{Unique: !old.primary, Columns: d.names(old.columns)}
	if !old.generated && w.dice.oneIn(2) {
		dropped.Name = old.name
	}
	if _, err := s.DropKey(s.String(), dropped); err != nil {
		return err
	}
	if w.dice.oneIn(2) {
		return w.addKey(s, old.columns)
	}
	w.later = append(w.later, func() error { return w.addKey(s, old.columns) })
	return nil
}

// addKey keys a table on what is left of its former key, and perhaps another
// column. If the rows no longer allow that, the table stays without.
func (w *Load) addKey(s *subject, former []int) error {
	if s.away {
		return nil
	}
	d := s.definition()
	if len(d.keys) > 0 {
		return nil
	}
	k := Key{Name: pick(w.dice, "", w.fresh("KEY_", "Key ")), Unique: w.dice.oneIn(2)}
	spare := 0
	for _, c := range d.ordinary() {
		if canBeKey(c.Type) && c.backfill == "" && (slices.Contains(former, c.id) || c.NotNull && w.dice.oneIn(2)) {
			k.Columns = append(k.Columns, c.Name)
			k.Unique = k.Unique && c.NotNull
		} else {
			spare++
		}
	}
	if k.Columns == nil || spare == 0 {
		return nil
	}
	if err := w.settle(s); err != nil {
		return err
	}
	return unlessRefused(errOf(s.AddKey(s.String(), k)), 1449, 2299, 2437)
}

func (w *Load) rename(s *subject, to string) error {
	_, err := s.RenameTable(s.String(), to)
	s.name = to
	return err
}

func (w *Load) renameTable(s *subject, _ *definition) error { return w.rename(s, w.freshTable()) }

func (w *Load) swapNames(a *subject, _ *definition) error {
	b := pick(w.dice, w.subjects...)
	if b == a || b.away || b.catalog != a.catalog || b.owner != a.owner {
		return errUnsuited
	}
	nameA, nameB := a.name, b.name
	return cmp.Or(w.settle(b), w.rename(a, "SWAP_TMP"), w.rename(b, nameA), w.rename(a, nameB))
}

func (w *Load) truncate(s *subject, _ *definition) error { return errOf(s.Truncate(s.String())) }

// dropUntil drops a table, and leaves bringing it back for a later step.
func (w *Load) dropUntil(s *subject, purge bool, bringBack func() error) error {
	s.away = true
	w.later = append(w.later, func() error {
		s.away = false
		return bringBack()
	})
	return errOf(s.DropTable(s.String(), purge))
}

// recreate gives the name to a new table, with the first shape or another.
func (w *Load) recreate(s *subject, _ *definition) error {
	all := blueprints()
	spec := pick(w.dice, all...).Spec
	if i := slices.IndexFunc(all, func(b blueprint) bool { return b.name == s.name }); i >= 0 && w.dice.oneIn(2) {
		spec = all[i].Spec
	}
	return w.dropUntil(s, w.dice.oneIn(2), func() error { return w.create(s, spec) })
}

func (w *Load) flashBack(s *subject, _ *definition) error {
	renameTo := pick(w.dice, "", "", w.freshTable())
	return w.dropUntil(s, false, func() error {
		_, err := s.FlashbackDrop(s.String(), renameTo)
		s.name = cmp.Or(renameTo, s.name)
		return err
	})
}

func (w *Load) addTable(s *subject, _ *definition) error {
	added := s.neighbour(w.freshTable())
	return cmp.Or(w.create(added, pick(w.dice, blueprints()...).Spec), w.adopt(added, s))
}

// adopt starts work on a table that was made beside s. In a full schema, s then goes for good.
func (w *Load) adopt(added, s *subject) error {
	const maxSubjects = 18
	w.subjects = append(w.subjects, added)
	if len(w.subjects) <= maxSubjects {
		return nil
	}
	s.away = true
	w.subjects = slices.DeleteFunc(w.subjects, func(other *subject) bool { return other == s })
	return errOf(s.DropTable(s.String(), w.dice.oneIn(2)))
}

func (w *Load) addPartition(s *subject, d *definition) error {
	if d.partitionBy == 0 {
		return errUnsuited
	}
	below := atoi(d.segments[len(d.segments)-1].Below) + 10
	return errOf(s.AddPartition(s.String(), Partition{w.fresh("PART_"), strconv.Itoa(below)}))
}

// tidyUp runs the DDL that changes neither shape nor rows.
func (w *Load) tidyUp(s *subject, d *definition) error {
	name, indexed := s.String(), pick(w.dice, d.ordinary()...).Name
	return cmp.Or(
		errOf(s.Comment(name, "don't DROP TABLE x; ask first")),
		unlessRefused(errOf(s.Move(name)), 14511),
		unlessRefused(errOf(s.CreateIndex(name, w.fresh("IX_"), indexed)), 1408, 2329))
}

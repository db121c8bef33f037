package orasim

import (
	"cmp"
	"errors"
	"slices"

	"github.com/sijms/go-ora/v2/network"
)

const (
	stepsPerDDL = 25
	maxOpen     = 5
)

// A Load is a random workload of DML and DDL. Its tables are in the schema
// APP, with namesakes as noise in OTHER and, in a CDB, in APP of SecondPDB.
//
// Unless it is allowed fetches, it keeps to what redo alone can replicate:
//   - Defaults are constants.
//   - A key, or a key's value, changes only in a table that logs all columns
//     and has no LOB and no nullable column that was added with a default.
//   - A table without a key meets the same conditions.
//   - A LOB is written whole, and only a table's first is updated to a long value.
//   - An update of LOBs that may be rolled back to a savepoint sets another column too.
//   - There is no XMLTYPE and no 32K string.
//   - No two names differ only in letter case.
//
// Its choices depend on its seed alone, whatever the faults and sessions do.
// One goroutine at a time may use it.
type Load struct {
	dice     dice
	subjects []*subject
	open     []*openTx
	deck     []alteration // those still to come in this round
	later    []func() error
	serial   int
	fetches  bool
}

// AllowFetches adds the changes whose redo leaves a value open, so that it must
// be read from the table: new keys for rows that are not logged whole, writes
// to part of a LOB, and rollbacks whose extent the redo does not show. The next
// steps also create a table with every kind of large value.
func (w *Load) AllowFetches() {
	home := w.subjects[0]
	home.db.AllowFetches()
	w.fetches = true
	w.later = append(w.later, func() error {
		s := &subject{Container: home.Container, owner: home.owner, name: w.fresh("CONTRACTS_")}
		w.subjects = append(w.subjects, s)
		return w.create(s, contracts())
	})
}

// A subject is a table that the workload works on.
type subject struct {
	*Container
	owner, name string
	noise       bool
	away        bool // dropped, and due to come back
}

func (s *subject) String() string { return s.owner + "." + s.name }

// definition returns the table's present definition, or nil if it has none.
func (s *subject) definition() *definition {
	s.db.mu.Lock()
	defer s.db.mu.Unlock()
	if t, err := s.catalog.find(s.String()); err == nil {
		return t.def
	}
	return nil
}

type openTx struct {
	*Tx
	subjects []*subject
	saved    bool
}

// Workload creates a Load's tables, empty.
func Workload(db *DB, seed int64) (*Load, error) {
	w := &Load{dice: newDice(seed, 3)}
	sloppy := func(c *Container) *Container {
		return &Container{db: db, catalog: c.catalog, typist: typist{dice: w.dice}}
	}
	home := sloppy(db.Container)
	places := []subject{{Container: home, owner: "APP"}, {Container: home, owner: "OTHER", noise: true}}
	if second := db.PDB(SecondPDB); second != nil {
		places = append(places, subject{Container: sloppy(second), owner: "APP", noise: true})
	}
	for _, place := range places {
		all := blueprints()
		for _, b := range when(place.noise, all[:3], all) {
			s := place
			s.name = b.name
			if err := w.create(&s, b.Spec); err != nil {
				return nil, err
			}
			w.subjects = append(w.subjects, &s)
		}
	}
	return w, nil
}

// Step runs one statement, ends one transaction, or runs a DDL or a few that
// belong together. An error is a defect: a statement that meets a lock or a
// duplicate key is simply given up.
func (w *Load) Step() error {
	switch {
	case len(w.later) > 0 && w.dice.oneIn(8):
		return w.catchUp()
	case w.dice.oneIn(stepsPerDDL):
		return w.alter()
	case len(w.open) > 0 && w.dice.oneIn(4):
		return w.control(pick(w.dice, w.open...))
	}
	s := w.choose()
	if s.away {
		return nil
	}
	if w.fetches && len(s.definition().lobs()) > 0 && w.dice.oneIn(3) {
		return w.secondThoughts(w.txFor(s), s)
	}
	return unlessRefused(w.change(w.txFor(s), s), 1, 54, 1438)
}

// Finish ends the open transactions, and brings back the tables that are away.
// Step may follow it.
func (w *Load) Finish() error {
	err := w.settle(w.subjects...)
	for err == nil && len(w.later) > 0 {
		err = w.catchUp()
	}
	return err
}

func (w *Load) catchUp() error {
	due := w.later[0]
	w.later = w.later[1:]
	return due()
}

// choose favours the tables that are not noise.
func (w *Load) choose() *subject {
	if s := pick(w.dice, w.subjects...); !s.noise || w.dice.oneIn(2) {
		return s
	}
	return pick(w.dice, w.subjects...)
}

func (w *Load) txFor(s *subject) *openTx {
	usable := slices.DeleteFunc(slices.Clone(w.open), func(tx *openTx) bool { return tx.catalog != s.catalog })
	if len(usable) == 0 || len(w.open) < maxOpen && w.dice.oneIn(4) {
		usable = []*openTx{{Tx: s.Begin()}}
		w.open = append(w.open, usable[0])
	}
	tx := pick(w.dice, usable...)
	tx.subjects = append(tx.subjects, s)
	return tx
}

func (w *Load) control(tx *openTx) error {
	switch {
	case tx.saved && w.dice.oneIn(2):
		tx.saved = w.dice.oneIn(3)
		return tx.RollbackTo("S")
	case w.dice.oneIn(3):
		tx.saved = true
		return tx.Savepoint("S")
	}
	return w.end(tx)
}

func (w *Load) end(tx *openTx) error {
	w.open = slices.DeleteFunc(w.open, func(other *openTx) bool { return other == tx })
	if w.dice.oneIn(5) {
		return tx.Rollback()
	}
	return tx.Commit()
}

// settle ends the transactions that have worked on any of these tables.
func (w *Load) settle(subjects ...*subject) error {
	var err error
	for _, tx := range slices.Clone(w.open) {
		if slices.ContainsFunc(tx.subjects, func(s *subject) bool { return slices.Contains(subjects, s) }) {
			err = cmp.Or(err, w.end(tx))
		}
	}
	return err
}

func oraCode(err error) int {
	if oracle, ok := errors.AsType[*network.OracleError](err); ok {
		return oracle.ErrCode
	}
	return 0
}

func unlessRefused(err error, codes ...int) error {
	return when(slices.Contains(codes, oraCode(err)), nil, err)
}

// errOf drops the first result of a call.
func errOf[T any](_ T, err error) error { return err }

// imagesAreWhole reports whether the redo of an update gives the whole row.
func (d *definition) imagesAreWhole() bool {
	return d.logging == AllColumns &&
		!slices.ContainsFunc(d.columns, func(c column) bool { return c.backfill != "" && !c.NotNull || !c.unused && !notLOB(c) })
}

func (d *definition) isKey(c column) bool {
	return slices.ContainsFunc(d.keys, func(k key) bool { return slices.Contains(k.columns, c.id) })
}

// ordinary returns the visible columns that are in no key and place no row.
func (d *definition) ordinary() []column {
	return slices.DeleteFunc(d.visible(), func(c column) bool { return d.isKey(c) || c.id == d.partitionBy })
}

package logminer

import (
	"errors"
	"slices"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
)

// An undo record reverses one statement's change to one row, newest first. It
// names the row's real ROW_ID even where that change had none, and it sets a
// column that is not large just if the change did.
//
// Nothing marks where a statement with large values begins. So a record is left
// out only if it is certainly undone, and is doubted if it may be. The row of a
// doubted change is read from the table.

// A recordSet has a bit for each record of a run.
type recordSet []uint64

func (s recordSet) has(n int64) bool {
	return n/64 < int64(len(s)) && s[n/64]&(1<<(n%64)) != 0
}

func (s *recordSet) add(from, to int64) {
	if missing := int(to/64) + 1 - len(*s); missing > 0 {
		*s = append(*s, make([]uint64, missing)...)
	}
	for n := from; n < to; n++ {
		(*s)[n/64] |= 1 << (n % 64)
	}
}

// remove takes out records that have been added.
func (s recordSet) remove(from, to int64) {
	for n := from; n < to; n++ {
		s[n/64] &^= 1 << (n % 64)
	}
}

// A rollback is what the undo records of a run have done.
type rollback struct {
	undone, doubted recordSet
	// doubtedTables holds those of which any change may have been undone.
	doubtedTables map[int64]bool
	problems      []source.Change
}

func (b *rollback) doubts(s *statement) bool {
	if b.doubtedTables[s.Table.ID] {
		return true
	}
	if b.doubted == nil {
		return false
	}
	for _, u := range s.units {
		for n := u.from; n < u.to; n++ {
			if b.doubted.has(n) {
				return true
			}
		}
	}
	return false
}

// An undoReader takes a run's records to a matcher.
type undoReader struct {
	assembler
	*matcher
	ddl *record // that ends the run, if any
	// lone is the last record's unit, if that is the locator of a call.
	lone *unit
	// unmatched holds the problem of each table with an undo record that the matcher has put aside.
	unmatched map[int64]source.Change
}

// matchUndo reads a run for what is undone in it. It takes two bits of memory for each
// record, some bytes for each presumption, and time in proportion to the records.
func (d *decoder) matchUndo(tx *transaction, span run) (*rollback, error) {
	m := newMatcher(tx.store)
	defer m.discard()
	u := undoReader{
		assembler: assembler{decoder: d, unitsOnly: true, emit: m.push},
		matcher:   m, ddl: span.ddl, unmatched: map[int64]source.Change{},
	}
	var n int64
	for r, err := range tx.records(span) {
		if err == nil {
			err = u.read(n, r)
		}
		if err != nil {
			return nil, err
		}
		n++
	}
	if err := u.close(); err != nil {
		return nil, err
	}
	if err := m.doubtContested(); err != nil || len(u.unmatched) == 0 {
		return &m.rollback, err
	}
	tables, err := m.cancelByRow(tx.store)
	for _, id := range tables {
		if problem, ok := u.unmatched[id]; ok {
			m.doubtedTables[id] = true
			m.problems = append(m.problems, problem)
		}
	}
	return &m.rollback, err
}

var (
	errUnmatched   = source.Unclear(errors.New("a partial rollback reverses a change that is not in the redo that was read"))
	errUnsupported = source.Unclear(errors.New("LogMiner reports a change as UNSUPPORTED, in a transaction that was partly rolled back"))
)

func (u *undoReader) read(n int64, r *record) error {
	t, _, err := u.tableOf(r)
	if err != nil || t == nil {
		return err
	}
	if err := u.noteLocator(n, r, t); err != nil {
		return err
	}
	// A DDL's own work on the rows is not published, so its undo need not be understood.
	matters := !u.tables.Stopped(t) && (u.ddl == nil || !r.sameSegment(u.ddl))
	if !r.undo {
		// The undo of a chained row may lack its flag as well as its statement.
		if r.op == opUnsupported && matters && !u.doubtedTables[t.ID] {
			u.doubtedTables[t.ID] = true
			u.problems = append(u.problems, source.Change{SCN: r.scn, Table: t, Problem: errUnsupported})
		}
		return u.take(n, r)
	}

	if err := u.close(); err != nil || u.tables.Stopped(t) {
		return err
	}
	if !slices.Contains([]operation{opInsert, opUpdate, opDelete}, r.op) {
		// It does not say what it reverses, and it may come long after its turn.
		u.doubtedTables[t.ID] = u.doubtedTables[t.ID] || matters
		return nil
	}
	undo := u.undoUnit(n, r, t)
	if found, err := u.cancel(&undo); err != nil || found || !matters {
		return err
	}
	u.unmatched[t.ID] = source.Change{SCN: r.scn, Table: t, Problem: errUnmatched}
	return u.left.push(undo)
}

// noteLocator makes a unit of a call's locator that no piece follows, as it may have an undo of its own.
func (u *undoReader) noteLocator(n int64, r *record, t *schema.Table) error {
	if r.op == opInternal {
		return nil
	}
	lone := u.lone
	u.lone = nil
	if r.op == opLocator && r.hasRowID() {
		u.lone = &unit{from: n, to: n, table: t.ID, row: hashOf(r.rowID), placed: true, kind: kindLarge, suspect: true}
	}
	if lone == nil || r.op.isPiece() && r.op != opLocator && !r.undo {
		return nil
	}
	if err := u.close(); err != nil {
		return err
	}
	return u.live.push(*lone)
}

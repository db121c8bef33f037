package logminer

// Any ROW_ID fits a change that has none. So an undo that is matched to such a
// change may instead have been logged ahead of its own, as some releases of
// Oracle 19 do. The match holds if no later change that fits the undo is left
// standing. Otherwise both changes are doubted.

// An undoClass is the undo records of one kind on one table.
type undoClass struct {
	table int64
	kind  kind
}

// A presumption sums up the undo records of a class that no ROW_ID ties to their targets.
type presumption struct {
	// first is the number of the first such record.
	first int64
	// rows holds the ROW_IDs that they name, and keys the keys of the updates that they were matched to.
	rows, keys map[uint64]bool
}

// presumptions are the matches of a run that a later change can put in doubt.
type presumptions struct {
	byClass map[undoClass]*presumption
	// undone holds, by table, the records that they have reversed.
	undone map[int64][]recordRange
}

type recordRange struct{ from, to int64 }

func newPresumptions() presumptions {
	return presumptions{byClass: map[undoClass]*presumption{}, undone: map[int64][]recordRange{}}
}

// add notes that an undo was matched to a target without its ROW_ID.
func (ps *presumptions) add(undo, target *unit) {
	class := undoClass{undo.table, undo.kind}
	p := ps.byClass[class]
	if p == nil {
		p = &presumption{first: undo.from, rows: map[uint64]bool{}, keys: map[uint64]bool{}}
		ps.byClass[class] = p
	}
	p.rows[undo.row] = true
	if undo.kind != kindInsert {
		p.keys[target.key] = true
	}
}

// contestedBy reports whether one of the undo records may be that of a unit.
func (ps *presumptions) contestedBy(u *unit) bool {
	return ps.byClass[undoClass{u.table, u.kind}].contestedBy(u) ||
		u.kind == kindUpdate && ps.byClass[undoClass{u.table, kindLarge}].contestedBy(u)
}

func (p *presumption) contestedBy(u *unit) bool {
	if p == nil || u.from < p.first {
		return false
	}
	// Between two updates of one row, an undo is the first one's, with a ROW_ID or without.
	if len(p.keys) == 1 && p.keys[u.key] {
		return false
	}
	return !u.placed || p.rows[u.row]
}

// doubtContested doubts each unit that a presumed undo may reverse, and all that was presumed undone in its table.
func (m *matcher) doubtContested() error {
	if len(m.presumed.byClass) == 0 {
		return nil
	}
	return m.live.each(func(u *unit) {
		if !m.presumed.contestedBy(u) {
			return
		}
		m.doubted.add(u.from, u.to)
		for _, r := range m.presumed.undone[u.table] {
			m.undone.remove(r.from, r.to)
			m.doubted.add(r.from, r.to)
		}
		delete(m.presumed.undone, u.table)
	})
}

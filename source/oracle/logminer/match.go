package logminer

import (
	"errors"
	"slices"
)

// A matcher finds the units that each undo record reverses.
//
// Its stack holds every unit that is not undone. Those among them that are
// undone all the same are suspect, and their records are doubted.
type matcher struct {
	rollback
	live stack
	// left are the undo records that reverse none of the newest units.
	left     stack
	presumed presumptions
	// anonymous holds the tables that have a change of which no record names the ROW_ID.
	anonymous map[int64]bool
}

func newMatcher(s *store) *matcher {
	return &matcher{
		rollback: rollback{doubtedTables: map[int64]bool{}}, live: stack{log: s.Log()}, left: stack{log: s.Log()},
		presumed: newPresumptions(), anonymous: map[int64]bool{},
	}
}

func (m *matcher) discard() {
	m.live.log.Truncate(0)
	m.left.log.Truncate(0)
}

func (m *matcher) push(s *statement) error {
	if s.units[0].row == 0 {
		m.anonymous[s.Table.ID] = true
	}
	key := s.key()
	for _, u := range s.units {
		u.key = key
		if err := m.live.push(u); err != nil {
			return err
		}
	}
	return nil
}

func (m *matcher) suspect(u *unit) {
	u.suspect = true
	m.doubted.add(u.from, u.to)
}

// cancel removes what an undo reverses, and reports whether that is among the newest units.
func (m *matcher) cancel(undo *unit) (bool, error) {
	units, err := m.live.newest()
	at := findTarget(units, undo)
	if at < 0 {
		return false, err
	}
	target := units[at]
	presumed := undo.placed && target.row != undo.row
	if presumed {
		m.presumed.add(undo, &target)
	}
	if target.suspect {
		m.suspectOlder(units[:at], undo)
	}
	first := m.traceBack(units, at, undo)

	// What the row has had since goes too, and so does all that is newer and was in doubt.
	goesToo := func(u unit) bool {
		sameRow := u.placed && u.row == undo.row || !u.placed && u.key == target.key
		return u.suspect || u.table == target.table && u.kind != kindInsert && sameRow
	}
	// An UPDATE that is a whole statement cannot be undone ahead of what followed it.
	outOfTurn := target.kind == kindUpdate && !target.open && target.emptied == 0 &&
		slices.ContainsFunc(units[at+1:], func(u unit) bool { return !u.suspect && u.kind == kindLarge && goesToo(u) })
	certain := target.kind == undo.kind && !target.several && !outOfTurn

	kept := units[:first]
	for i, u := range units[first:] {
		switch reversed := i == 0 || first+i == at || goesToo(u); {
		case !reversed:
			kept = append(kept, u)
		case certain && presumed:
			m.undone.add(u.from, u.to)
			m.presumed.undone[undo.table] = append(m.presumed.undone[undo.table], recordRange{u.from, u.to})
		case certain:
			m.undone.add(u.from, u.to)
		default:
			m.suspect(&u)
			kept = append(kept, u)
		}
	}
	m.live.drop(len(units) - len(kept))
	return true, nil
}

// findTarget returns the place of the newest unit that fits an undo, or -1. As an array
// is undone oldest first, an insert with the undo's ROW_ID comes before newer ones without any.
func findTarget(units []unit, undo *unit) int {
	at := -1
	for i := len(units) - 1; i >= 0; i-- {
		u := &units[i]
		ofRow := u.placed && undo.placed && u.row == undo.row && u.table == undo.table
		switch fits := u.fits(undo); {
		case fits && (ofRow || undo.kind != kindInsert || !undo.placed):
			return i
		case ofRow && undo.kind == kindInsert && u.kind == kindDelete && !u.suspect:
			return at // an insert is not undone while its row's delete stands
		case fits && at < 0:
			at = i
		case at >= 0 && u.table == undo.table && (u.kind == kindDelete || u.kind == kindUpdate):
			return at // no array reaches back past it
		}
	}
	return at
}

// traceBack suspects the units before an undone one that may be of its statement.
// It returns the place of the first unit that certainly is.
func (m *matcher) traceBack(units []unit, at int, undo *unit) (first int) {
	last := units[at]
	if last.kind != kindLarge {
		return at
	}
	var later laterUnits
	later.add(&last)
	var chain []*unit
	for i := at - 1; i >= 0; i-- {
		u := &units[i]
		if u.table != last.table {
			continue // a trigger's
		}
		// A head is the UPDATE that begins a statement by emptying the LOBs that it goes on to fill.
		isHead := u.emptied&later.touched != 0
		isUpdate := u.kind == kindUpdate || u.kind == kindLarge
		// A statement gives a column one value.
		if u.key != last.key || !isUpdate || !u.open && !isHead || u.written&later.written != 0 {
			break
		}
		// Had the head been left standing, the undo would have restored an empty LOB.
		if u.kind == kindLarge && !u.suspect && u.emptied&later.setOnce()&undo.written != 0 {
			for _, between := range chain {
				between.suspect = true
			}
			return i
		}
		chain = append(chain, u)
		if isHead || u.kind == kindUpdate {
			break
		}
		later.add(u)
	}
	for _, u := range chain {
		m.suspect(u)
		if undo.placed && !u.placed && !last.suspect {
			u.row, u.placed = undo.row, true
		}
	}
	return at
}

// laterUnits sums up what the units that follow one do to large columns.
type laterUnits struct {
	touched, written columnSet
	// reworked may have had a value between that unit's and their last.
	reworked columnSet
}

func (l *laterUnits) add(u *unit) {
	l.reworked |= l.touched & u.touched
	if u.call {
		l.reworked |= u.touched
	}
	l.touched |= u.touched
	l.written |= u.written
}

func (l *laterUnits) setOnce() columnSet { return l.touched &^ l.reworked }

// suspectOlder allows for an undo whose newest fit was undone already, and which then reverses the next.
func (m *matcher) suspectOlder(units []unit, undo *unit) {
	at := len(units) - 1
	for at >= 0 && (units[at].suspect || !units[at].fits(undo)) {
		at--
	}
	if at < 0 {
		m.doubtedTables[undo.table] = m.doubtedTables[undo.table] || m.live.isDeep()
		return
	}
	m.suspect(&units[at])
	for i := m.traceBack(units, at, undo); i < len(units); i++ {
		if units[i].table == undo.table && units[i].key == units[at].key {
			m.suspect(&units[i])
		}
	}
}

// cancelByRow matches the undo records that are left by ROW_ID alone: to an
// older unit, or else to the next one, since some releases of Oracle 19 log an
// undo before its change. It returns the tables of those that fit nothing.
func (m *matcher) cancelByRow(s *store) (tables []int64, err error) {
	byRow := s.Sorter()
	defer byRow.Close()
	if err := errors.Join(m.live.sortInto(byRow, false), m.left.sortInto(byRow, true)); err != nil {
		return nil, err
	}

	// Of each kind, the row's units so far and the number of undo records that wait for one.
	var older [kindLarge + 1][]unit
	var waiting [kindLarge + 1]int
	var row unit
	endRow := func() {
		if waiting != [len(waiting)]int{} && !slices.Contains(tables, row.table) {
			tables = append(tables, row.table)
		}
		for k := range older {
			older[k], waiting[k] = older[k][:0], 0
		}
	}
	cancel := func(u unit) {
		if u.kind == kindLarge || u.suspect || m.anonymous[u.table] {
			m.doubtedTables[u.table] = true
		} else {
			m.undone.add(u.from, u.end)
		}
	}
	for entry, err := range byRow.Sorted() {
		if err != nil {
			return nil, err
		}
		u, isUndo := sortedUnit(entry)
		if u.table != row.table || u.row != row.row {
			endRow()
			row = u
		}
		last := len(older[u.kind]) - 1
		isDeleted := u.kind == kindInsert && endsLater(older[kindDelete], older[kindInsert])
		switch {
		case isUndo && last >= 0 && !isDeleted:
			cancel(older[u.kind][last])
			older[u.kind] = older[u.kind][:last]
		case isUndo:
			waiting[u.kind]++
		case m.undone.has(u.from):
		case waiting[u.kind] > 0:
			waiting[u.kind]--
			cancel(u)
		default:
			older[u.kind] = append(older[u.kind], u)
		}
	}
	endRow()
	slices.Sort(tables)
	return tables, nil
}

// endsLater reports whether the last of some units follows the last of others, if both have any.
func endsLater(units, others []unit) bool {
	return len(units) > 0 && len(others) > 0 && units[len(units)-1].from > others[len(others)-1].from
}

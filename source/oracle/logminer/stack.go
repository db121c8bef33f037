package logminer

import (
	"encoding/binary"
	"slices"

	"github.com/redoline/redoline/source/internal/spill"
)

// pageUnits is how far back an undo record is matched at once. It is several
// times the 255 rows of an array, which may be undone in any order.
const pageUnits = 1024

// A stack holds units: the newest in memory, and the rest as pages in a log.
type stack struct {
	top   []unit
	log   *spill.Log
	pages []int64 // their offsets
}

func (s *stack) push(u unit) error {
	s.top = append(s.top, u)
	if len(s.top) < 3*pageUnits {
		return nil
	}
	var page []byte
	for i := range pageUnits {
		page = appendUnit(page, &s.top[i])
	}
	s.pages, s.top = append(s.pages, s.log.Size()), slices.Delete(s.top, 0, pageUnits)
	return s.log.Add(page)
}

// newest returns up to a page of units, oldest first, which may be changed in place.
func (s *stack) newest() ([]unit, error) {
	if last := len(s.pages) - 1; len(s.top) < pageUnits && last >= 0 {
		page, err := s.log.Entry(s.pages[last])
		if err != nil {
			return nil, err
		}
		s.log.Truncate(s.pages[last])
		units := make([]unit, 0, 3*pageUnits)
		for f := spill.Fields(page); f != ""; {
			units = append(units, takeUnit(&f))
		}
		s.top, s.pages = append(units, s.top...), s.pages[:last]
	}
	return s.top[max(len(s.top)-pageUnits, 0):], nil
}

// each visits every unit, oldest first.
func (s *stack) each(visit func(*unit)) error {
	for _, at := range s.pages {
		page, err := s.log.Entry(at)
		if err != nil {
			return err
		}
		for f := spill.Fields(page); f != ""; {
			u := takeUnit(&f)
			visit(&u)
		}
	}
	for _, u := range s.top {
		visit(&u)
	}
	return nil
}

// isDeep reports whether it holds more than its newest units.
func (s *stack) isDeep() bool { return len(s.top) > pageUnits || len(s.pages) > 0 }

func (s *stack) drop(n int) { s.top = s.top[:len(s.top)-n] }

// sortInto empties the stack into a sorter, by row and then in the order of the redo.
func (s *stack) sortInto(sorter *spill.Sorter, isUndo bool) error {
	var entry []byte
	for {
		units, err := s.newest()
		if len(units) == 0 {
			return err
		}
		for i := range units {
			entry = entry[:0]
			for _, n := range [...]uint64{units[i].row, uint64(units[i].table), uint64(units[i].from)} {
				entry = binary.BigEndian.AppendUint64(entry, n)
			}
			entry = appendUnit(spill.AppendNumbers(entry, flags(isUndo)), &units[i])
			if err := sorter.Add(entry); err != nil {
				return err
			}
		}
		s.drop(len(units))
	}
}

func sortedUnit(entry []byte) (u unit, isUndo bool) {
	f := spill.Fields(entry[24:])
	isUndo = f.Number() != 0
	return takeUnit(&f), isUndo
}

func appendUnit(entry []byte, u *unit) []byte {
	return spill.AppendNumbers(entry, u.from, u.to, u.end, u.table, int64(u.row), int64(u.key), int64(u.kind),
		int64(u.touched), int64(u.written), int64(u.emptied), flags(u.placed, u.open, u.call, u.several, u.suspect))
}

func takeUnit(f *spill.Fields) unit {
	u := unit{
		from: f.Number(), to: f.Number(), end: f.Number(), table: f.Number(),
		row: uint64(f.Number()), key: uint64(f.Number()), kind: kind(f.Number()),
		touched: columnSet(f.Number()), written: columnSet(f.Number()), emptied: columnSet(f.Number()),
	}
	bits := f.Number()
	for i, flag := range [...]*bool{&u.placed, &u.open, &u.call, &u.several, &u.suspect} {
		*flag = bits&(1<<i) != 0
	}
	return u
}

// flags packs truths into a number, the first in its lowest bit.
func flags(truths ...bool) (bits int64) {
	for i, set := range truths {
		if set {
			bits |= 1 << i
		}
	}
	return bits
}

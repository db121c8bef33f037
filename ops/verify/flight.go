package verify

import (
	"encoding/binary"
	"errors"
	"slices"

	"github.com/redoline/redoline/schema"
)

// maxFlightBytes bounds the changes that are kept in memory.
const maxFlightBytes = 128 << 20

var errFarBehind = errors.New("the sink is too far behind on it; try again when redoline status shows less lag")

// A flight is the changes that are on their way to a target, each key's in order.
type flight struct {
	// key holds the places of the key's columns, or nothing.
	key     []int
	changes []schema.RowChange
	bytes   int
}

func (f *flight) add(before, after schema.Row) error {
	f.changes = append(f.changes, schema.RowChange{Before: before, After: after})
	f.bytes += sizeOf(before) + sizeOf(after)
	if f.bytes > maxFlightBytes {
		return errFarBehind
	}
	return nil
}

func sizeOf(row schema.Row) int {
	const valueBytes = 24
	n := valueBytes * len(row)
	for _, v := range row {
		n += len(v.Text)
	}
	return n
}

// appendValues appends bytes that are equal for rows whose values at those places are.
func appendValues(b []byte, row schema.Row, places []int) []byte {
	for _, i := range places {
		b = append(binary.AppendUvarint(append(b, byte(row[i].State)), uint64(len(row[i].Text))), row[i].Text...)
	}
	return b
}

func places(n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	return all
}

var unknown = schema.Value{State: schema.Unknown}

// A bunch is equal rows.
type bunch struct {
	row schema.Row
	n   int
}

// apply returns a function to pass each of the target's rows, and one to call
// after the last. Together they visit the rows as the changes will leave them,
// each with the number of its copies. Only rows that a change concerns are held back.
func (f *flight) apply(visit func(schema.Row, int)) (pass func(schema.Row), finish func()) {
	by, held := f.matchOn(), map[string][]bunch{}
	identity := func(row schema.Row) string { return string(appendValues(nil, row, by)) }
	for _, c := range f.changes {
		if c.Before != nil {
			held[identity(c.Before)] = nil
		}
		if c.After != nil && len(f.key) > 0 {
			held[identity(c.After)] = nil
		}
	}
	put := func(row schema.Row) {
		id := identity(row)
		if i := slices.IndexFunc(held[id], func(b bunch) bool { return slices.Equal(b.row, row) }); i >= 0 {
			held[id][i].n++
		} else {
			held[id] = append(held[id], bunch{row, 1})
		}
	}

	// byKey does what sink.Batch promises of a table with a key, and byValues of one without.
	byKey := func(c schema.RowChange) {
		if c.Before != nil && (c.After == nil || identity(c.Before) != identity(c.After)) {
			held[identity(c.Before)] = nil
		}
		if c.After == nil {
			return
		}
		there := held[identity(c.After)]
		for _, b := range there {
			b.row.Overlay(c.After)
		}
		if len(there) == 0 && !slices.Contains(c.After, unknown) {
			put(slices.Clone(c.After))
		}
	}
	byValues := func(c schema.RowChange) {
		row := slices.Clone(c.After)
		if c.Before != nil {
			there := held[identity(c.Before)]
			i := slices.IndexFunc(there, func(b bunch) bool { return b.n > 0 && matches(c.Before, b.row) })
			if i < 0 { // the target lacks it, and the sink will stop there
				visit(c.Before, -1)
			} else {
				there[i].n--
				if row != nil {
					row = slices.Clone(there[i].row)
					row.Overlay(c.After)
				}
			}
		}
		if row != nil {
			put(row)
		}
	}

	var scratch []byte
	pass = func(row schema.Row) {
		scratch = appendValues(scratch[:0], row, by)
		if _, concerned := held[string(scratch)]; concerned {
			put(row)
		} else {
			visit(row, 1)
		}
	}
	return pass, func() {
		for _, c := range f.changes {
			if len(f.key) > 0 {
				byKey(c)
			} else {
				byValues(c)
			}
		}
		for _, bunches := range held {
			for _, b := range bunches {
				visit(b.row, b.n)
			}
		}
	}
}

// matchOn returns the places by which changes find their rows: the key, or without one all that each knows.
func (f *flight) matchOn() []int {
	if len(f.key) > 0 || len(f.changes) == 0 {
		return f.key
	}
	by := places(max(len(f.changes[0].Before), len(f.changes[0].After)))
	for _, c := range f.changes {
		if c.Before != nil {
			by = slices.DeleteFunc(by, func(i int) bool { return c.Before[i] == unknown })
		}
	}
	return by
}

func matches(image, row schema.Row) bool {
	for i, v := range image {
		if v != unknown && v != row[i] {
			return false
		}
	}
	return true
}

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
		b = append(b, byte(row[i].State))
		b = binary.AppendUvarint(b, uint64(len(row[i].Text)))
		b = append(b, row[i].Text...)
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

// copies are equal rows.
type copies struct {
	row schema.Row
	n   int
}

// An overlay is passed each of the target's rows, and then finished. It visits the rows as the changes
// in flight will leave them, each with the number of its copies. Only rows that a change concerns are held back.
type overlay struct {
	flight *flight
	visit  func(schema.Row, int)
	// by holds the places that identify a row, and held has an entry for each identity that a change concerns.
	by      []int
	held    map[string][]copies
	scratch []byte
}

func (f *flight) overlay(visit func(schema.Row, int)) *overlay {
	o := &overlay{flight: f, visit: visit, by: f.matchOn(), held: map[string][]copies{}}
	for _, c := range f.changes {
		if c.Before != nil {
			o.held[o.identity(c.Before)] = nil
		}
		if c.After != nil && len(f.key) > 0 {
			o.held[o.identity(c.After)] = nil
		}
	}
	return o
}

func (o *overlay) identity(row schema.Row) string { return string(appendValues(nil, row, o.by)) }

func (o *overlay) pass(row schema.Row) {
	o.scratch = appendValues(o.scratch[:0], row, o.by)
	if _, concerned := o.held[string(o.scratch)]; concerned {
		o.hold(row)
	} else {
		o.visit(row, 1)
	}
}

func (o *overlay) hold(row schema.Row) {
	id := o.identity(row)
	if i := slices.IndexFunc(o.held[id], func(c copies) bool { return slices.Equal(c.row, row) }); i >= 0 {
		o.held[id][i].n++
	} else {
		o.held[id] = append(o.held[id], copies{row, 1})
	}
}

func (o *overlay) finish() {
	for _, c := range o.flight.changes {
		if len(o.flight.key) > 0 {
			o.applyByKey(c)
		} else {
			o.applyByValues(c)
		}
	}
	for _, rows := range o.held {
		for _, c := range rows {
			o.visit(c.row, c.n)
		}
	}
}

// applyByKey does what sink.Batch promises of a table with a key.
func (o *overlay) applyByKey(c schema.RowChange) {
	if c.Before != nil && (c.After == nil || o.identity(c.Before) != o.identity(c.After)) {
		o.held[o.identity(c.Before)] = nil
	}
	if c.After == nil {
		return
	}
	there := o.held[o.identity(c.After)]
	for _, held := range there {
		held.row.Overlay(c.After)
	}
	if len(there) == 0 && !slices.Contains(c.After, unknown) {
		o.hold(slices.Clone(c.After))
	}
}

// applyByValues does what it promises of one without.
func (o *overlay) applyByValues(c schema.RowChange) {
	row := slices.Clone(c.After)
	if c.Before != nil {
		there := o.held[o.identity(c.Before)]
		i := slices.IndexFunc(there, func(held copies) bool { return held.n > 0 && matches(c.Before, held.row) })
		if i < 0 { // the target lacks it, and the sink will stop there
			o.visit(c.Before, -1)
		} else {
			there[i].n--
			if row != nil {
				row = slices.Clone(there[i].row)
				row.Overlay(c.After)
			}
		}
	}
	if row != nil {
		o.hold(row)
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

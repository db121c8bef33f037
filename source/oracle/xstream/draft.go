package xstream

import (
	"fmt"
	"maps"
	"slices"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source/internal/untangle"
)

// A draft is a change whose large values the next records may still alter.
type draft struct {
	untangle.Change
	// piece is the draft's own operation, until it has been applied to lobs.
	piece *piece
	lobs  map[int]*lob
}

// A piece is a piecewise operation on a column of the row.
type piece struct {
	*lcr
	column int
}

// absorb takes in the next change, if that only alters large values of the same row.
// Oracle makes several records of one statement that stores a LOB.
func (d *draft) absorb(next *draft) bool {
	if d.Problem != nil || next.Problem != nil || d.Table != next.Table || d.Row.Op == schema.Delete || next.Row.Op != schema.Update ||
		next.piece == nil && d.Row.Op != schema.Insert || d.RowID != "" && next.RowID != "" && d.RowID != next.RowID {
		return false
	}
	// Equal rows of a table without a key may differ in their LOBs, but one that
	// has just been inserted is filled before any other is.
	if len(d.Table.Key) == 0 && d.Row.Op != schema.Insert && (d.RowID == "" || next.RowID == "") {
		return false
	}
	row, before, after := d.Row.After, next.Row.Before, next.Row.After
	var set []int
	for i, c := range d.Table.Columns {
		switch large := c.Type.IsLarge(); {
		case large && (after[i] != before[i] || slices.Contains(next.Fetch, i)):
			set = append(set, i)
		case large:
		case after[i] != before[i], slices.Contains(next.Fetch, i),
			before[i].State != schema.Unknown && row[i].State != schema.Unknown && before[i] != row[i],
			(before[i].State == schema.Unknown || row[i].State == schema.Unknown) && slices.Contains(d.Table.Key, c.ID):
			return false
		}
	}
	if len(set) == 0 && next.piece == nil {
		return false
	}
	d.apply(d.piece)
	for _, i := range set {
		row[i] = after[i]
		delete(d.lobs, i)
		d.Fetch = slices.DeleteFunc(d.Fetch, func(other int) bool { return other == i })
		if slices.Contains(next.Fetch, i) {
			d.Fetch = append(d.Fetch, i)
		}
	}
	d.apply(next.piece)
	return true
}

func (d *draft) apply(p *piece) {
	d.piece = nil
	if p == nil {
		return
	}
	t := d.Table.Columns[p.column].Type
	v := d.lobs[p.column]
	if v == nil {
		v = newLOB(t, d.Row.After[p.column])
		if d.lobs == nil {
			d.lobs = map[int]*lob{}
		}
		d.lobs[p.column] = v
	}
	switch {
	case p.command == cmdTrim:
		v.trim(p.amount)
	case p.offset < 1:
		v.forget()
	case p.command == cmdErase:
		v.erase(p.offset-1, p.amount)
	default:
		if data, ok := p.written(t); ok {
			v.write(p.offset-1, data)
		} else {
			v.forget()
		}
	}
}

// written returns the units that a write stores, if they can be told.
func (p *piece) written(t schema.Type) ([]byte, bool) {
	i := slices.IndexFunc(p.new, func(c column) bool { return c.chunked && c.name == p.lob })
	if i < 0 {
		return nil, false
	}
	c := &p.new[i]
	if t.IsBinary() || c.isUTF16() {
		return c.data, !c.oversize
	}
	v, err := c.value(t)
	return units(v.Text), err == nil && !c.isForeignText(t)
}

// finish settles each large value, or lists it to be fetched.
func (d *draft) finish() untangle.Change {
	d.apply(d.piece)
	for _, i := range slices.Sorted(maps.Keys(d.lobs)) {
		d.Fetch = slices.DeleteFunc(d.Fetch, func(other int) bool { return other == i })
		c := d.Table.Columns[i]
		text, err := d.lobs[i].text(c.Type)
		switch {
		case !d.lobs[i].whole, c.Type.IsEncoded(), err != nil && c.LeftOut:
			d.Row.After[i] = schema.Value{State: schema.Unknown}
			d.Fetch = append(d.Fetch, i)
		case err != nil:
			d.Problem = fmt.Errorf("column %s: %w", c.Name, err)
		default:
			d.Row.After[i] = schema.Text(text)
		}
	}
	slices.Sort(d.Fetch)
	return d.Change
}

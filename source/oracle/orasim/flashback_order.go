package orasim

import (
	"slices"
	"sort"

	"github.com/redoline/redoline/source/oracle/orasim/query"
)

// A keyOrder is the index of a key over all of a table's past. It is brought
// up to date when a query needs it.
type keyOrder struct {
	columns []column
	entries []orderEntry
}

type orderEntry struct {
	values []any
	stamp  *stamp
}

// seek returns the versions that may lie in the boxes, and whether they are in that order.
func (t *table) seek(boxes []query.Box, order []string) (stamps []*stamp, sorted bool) {
	for _, k := range t.def.keys {
		names := t.def.names(k.columns)
		sorted = len(order) > 0 && len(order) <= len(names) && slices.Equal(order, names[:len(order)])
		narrows := boxes != nil && !slices.ContainsFunc(boxes, func(b query.Box) bool {
			_, limited := b[names[0]]
			return !limited
		})
		if sorted || narrows {
			return t.orderOf(k).within(when(narrows, boxes, []query.Box{nil})), sorted
		}
	}
	return t.past.stamps, false
}

func (t *table) orderOf(k key) *keyOrder {
	p := &t.past
	if p.orders == nil {
		p.orders = map[string]*keyOrder{}
	}
	o := p.orders[k.name]
	if o == nil {
		o = &keyOrder{}
		for _, id := range k.columns {
			o.columns = append(o.columns, *t.def.columnByID(id))
		}
		p.orders[k.name] = o
	}
	o.add(p.stamps[len(o.entries):])
	return o
}

func (o *keyOrder) add(stamps []*stamp) {
	if len(stamps) == 0 {
		return
	}
	added := make([]orderEntry, len(stamps))
	for i, s := range stamps {
		added[i].stamp = s
		for _, c := range o.columns {
			added[i].values = append(added[i].values, c.Type.load(c.in(s.version)))
		}
	}
	compare := func(a, b orderEntry) int { return comparePrefix(a.values, b.values) }
	slices.SortFunc(added, compare)
	old, merged := o.entries, make([]orderEntry, 0, len(o.entries)+len(added))
	for _, e := range added {
		i, _ := slices.BinarySearchFunc(old, e, compare)
		merged, old = append(append(merged, old[:i]...), e), old[i:]
	}
	o.entries = append(merged, old...)
}

// comparePrefix compares as many of the values as the prefix has.
func comparePrefix(values, prefix []any) int {
	for i := range prefix {
		if order, _ := query.Compare(values[i], prefix[i]); order != 0 {
			return order
		}
	}
	return 0
}

func (o *keyOrder) within(boxes []query.Box) (stamps []*stamp) {
	var ranges [][2]int
	for _, box := range boxes {
		low, high := o.ends(box)
		ranges = append(ranges, [2]int{
			sort.Search(len(o.entries), func(i int) bool { return comparePrefix(o.entries[i].values, low) >= 0 }),
			sort.Search(len(o.entries), func(i int) bool { return comparePrefix(o.entries[i].values, high) > 0 }),
		})
	}
	slices.SortFunc(ranges, func(a, b [2]int) int { return a[0] - b[0] })
	next := 0
	for _, r := range ranges {
		for next = max(next, r[0]); next < r[1]; next++ {
			stamps = append(stamps, o.entries[next].stamp)
		}
	}
	return stamps
}

// ends returns the prefixes between which a box lies: its single values, then the limits of one more column.
func (o *keyOrder) ends(box query.Box) (low, high []any) {
	for i, c := range o.columns {
		usable := func(limit any) bool {
			at := slices.IndexFunc(o.entries, func(e orderEntry) bool { return e.values[i] != nil })
			if limit == nil || at < 0 {
				return false
			}
			_, ok := query.Compare(o.entries[at].values[i], limit)
			return ok
		}
		span := box[c.Name]
		if usable(span.Low) {
			low = append(low, span.Low)
		}
		if usable(span.High) {
			high = append(high, span.High)
		}
		if len(low) <= i || len(high) <= i || comparePrefix(low, high) != 0 {
			break
		}
	}
	return low, high
}

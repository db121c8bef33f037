package query

import (
	"maps"
	"math"
	"reflect"
	"strconv"
	"strings"
)

// A Box holds the rows whose columns lie within their spans. A list of boxes
// holds every row that passes a condition, and perhaps more. Nil holds all rows.
type Box map[string]Span

// A Span includes both its ends. Nil is no limit.
type Span struct{ Low, High any }

const maxBoxes = 64

func boxOf(column, operator string, value any) []Box {
	switch operator {
	case "=":
		return []Box{{column: {value, value}}}
	case ">", ">=":
		return []Box{{column: {Low: value}}}
	case "<", "<=":
		return []Box{{column: {High: value}}}
	}
	return nil
}

func either(a, b []Box) []Box {
	if a == nil || b == nil {
		return nil
	}
	return append(a, b...)
}

func both(a, b []Box) (boxes []Box) {
	if a == nil {
		return b
	}
	if b == nil || len(a)*len(b) > maxBoxes {
		return a
	}
	for _, x := range a {
		for _, y := range b {
			box := maps.Clone(x)
			for column, span := range y {
				if span.Low == nil {
					span.Low = x[column].Low
				}
				if span.High == nil {
					span.High = x[column].High
				}
				box[column] = span
			}
			boxes = append(boxes, box)
		}
	}
	return boxes
}

// sortColumns returns the columns of ORDER BY, if it names only columns, all ascending.
func (p *plan) sortColumns() (names []string) {
	for _, key := range p.order {
		if key.column == "" || key.descending {
			return nil
		}
		names = append(names, key.column)
	}
	return names
}

// Compare orders two values as an index does, with NULL above all others. It
// is not ok if one must be converted first, which an index cannot do.
func Compare(a, b any) (order int, ok bool) {
	switch {
	case a == nil && b == nil:
		return 0, true
	case a == nil:
		return 1, true
	case b == nil:
		return -1, true
	case isNumber(a) != isNumber(b), !isNumber(a) && reflect.TypeOf(a) != reflect.TypeOf(b):
		return 0, false
	}
	var f frame
	return f.compare(a, b), f.err == nil
}

// rank returns what orders a binary float, of which NaN is the greatest, or an interval in ISO 8601.
func (o Opaque) rank() (rank []float64) {
	if strings.HasPrefix(o.Type, "BINARY_") {
		f, _ := strconv.ParseFloat(o.Text, 64)
		if math.IsNaN(f) {
			return []float64{1}
		}
		return []float64{0, f}
	}
	for field := range strings.FieldsFuncSeq(o.Text, func(r rune) bool { return r >= 'A' || r == '-' }) {
		f, _ := strconv.ParseFloat(field, 64)
		if o.Text[0] == '-' {
			f = -f
		}
		rank = append(rank, f)
	}
	return rank
}

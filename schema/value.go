package schema

// A State says whether a Value has content.
type State int

// The states of a value. The zero Value is Null.
const (
	Null State = iota
	Known
	// Unknown is a value that the source did not log, such as an unchanged
	// LOB. Whoever applies the change leaves that column as it is.
	Unknown
)

// A Value is one column of one row.
//
// Its text is canonical, so two values of a type are the same if their texts are:
//
//	NUMBER, FLOAT      -42.5, 0.05, 1200: no exponent, no needless zeros
//	BINARY_FLOAT, …    the shortest text that reads back exactly; NaN, Infinity, -Infinity
//	DATE, TIMESTAMP    2026-03-29T01:30:00.5, in ISO 8601 years (1 BC is 0000)
//	… WITH TIME ZONE   2026-03-29T01:30:00.5+05:30
//	… LOCAL TIME ZONE  2026-03-29T01:30:00.5Z
//	intervals          P12Y3M, -P5DT4H3M2.5S, with every field present
//	BOOLEAN            1 or 0
//	VECTOR             [1.5,-2,1e-07], or if it is sparse [5,[2,4],[1.5,-2]]: dimensions, indexes, values
//	RAW, BLOB          lower-case hexadecimal
//	text               itself, in UTF-8
//
// From PostgreSQL a number may also be NaN, Infinity or -Infinity, and a time
// infinity, -infinity or of a later year than 9999: see Type.IsSpecial. A numeric
// that is carried as a NUMBER without limits keeps its scale: see Type.KeepsScale.
type Value struct {
	State State  `json:"state"`
	Text  string `json:"text"`
}

// Text returns the Known value with that canonical text.
func Text(s string) Value { return Value{State: Known, Text: s} }

// A Row holds one value for each column of a definition, in its order.
type Row []Value

// An Op is what a change does to a row. Its value is Debezium's letter.
type Op byte

// The operations on a row.
const (
	Insert Op = 'c'
	Update Op = 'u'
	Delete Op = 'd'
)

// A RowChange is one change to one row. An insert has no Before, and a delete
// no After.
type RowChange struct {
	Op            Op
	Before, After Row
}

// Overlay copies into r each value of another image that is not Unknown.
func (r Row) Overlay(values Row) {
	for i, v := range values {
		if v.State != Unknown {
			r[i] = v
		}
	}
}

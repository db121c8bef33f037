package oracle

import (
	"regexp"
	"strconv"

	"github.com/redoline/redoline/schema"
)

// stored returns the type of a column that we create: the source's own, unless
// that is obsolete, or needs a later release, a setting or a declaration.
func stored(t schema.Type) schema.Type {
	switch {
	case t.Kind == schema.RowID:
		return schema.Type{Kind: schema.Varchar, Length: 4000}
	case !t.IsLarge():
		return t.WithoutBoolean()
	case t.IsBinary():
		return schema.Type{Kind: schema.Blob}
	case isNational(t):
		return schema.Type{Kind: schema.NClob}
	}
	return schema.Type{Kind: schema.Clob}
}

func (*dialect) Type(t schema.Type) string { return stored(t).String() }

func isNational(t schema.Type) bool {
	return t.Kind == schema.NChar || t.Kind == schema.NVarchar || t.Kind == schema.NClob
}

func isPadded(t schema.Type) bool { return t.Kind == schema.Char || t.Kind == schema.NChar }

func isLOB(t schema.Type) bool {
	return t.Kind == schema.Clob || t.Kind == schema.NClob || t.Kind == schema.Blob
}

func isLong(t schema.Type) bool { return t.Kind == schema.Long || t.Kind == schema.LongRaw }

// isUnbounded reports whether values can have any length, and so cannot be compared in SQL.
func isUnbounded(t schema.Type) bool { return t.IsLarge() && t.Length == 0 }

func (d *dialect) Holds(spelled string, t schema.Type) bool {
	switch real := d.types[spelled]; {
	case isPadded(real), isPadded(t): // any other column would lose the padding, or add to it
		return real == t
	case isLOB(real), isLong(real):
		return real.IsBinary() && t.IsBinary() || real.IsText() && (t.IsText() || t.Kind == schema.Other)
	case real.Length > 0:
		return t.Length > 0 && real.Length >= t.Length && real.IsText() == t.IsText() && (real.Chars || !t.Chars)
	case real.IsText(), real.Kind == schema.Other:
		return real.Kind == t.Kind
	default:
		return real == t || t.WithoutBoolean().ConversionTo(real) == schema.Keep
	}
}

// modifiable reports whether ALTER TABLE MODIFY makes a change of type.
func modifiable(from, to schema.Type, empty bool) bool {
	switch {
	case isUnbounded(from) || isUnbounded(to):
		return isLong(from) && isLOB(to) && from.IsBinary() == to.IsBinary()
	case from.IsText() && to.IsText():
		return empty || isNational(from) == isNational(to)
	}
	return empty || from.Kind == to.Kind || to.Kind == schema.Number || to.Kind == schema.Timestamp
}

const typeColumns = "DATA_TYPE, DATA_LENGTH, DATA_PRECISION, DATA_SCALE, CHAR_LENGTH, CHAR_USED"

var precisions = regexp.MustCompile(`\(\d+\)`)

// catalogType reads the typeColumns of ALL_TAB_COLS.
func catalogType(row []string) schema.Type {
	number := func(i int) int {
		n, _ := strconv.Atoi(row[i]) // NULL is 0
		return n
	}
	t := schema.Type{Kind: schema.Kind(precisions.ReplaceAllString(row[0], ""))}
	switch t.Kind {
	case schema.Number, schema.Float, schema.IntervalYM, schema.IntervalDS:
		t.Precision, t.Scale = number(2), number(3)
		if row[2] == "" && row[3] != "" {
			t.Precision = 38 // INTEGER, or NUMBER(*, s)
		}
	case schema.Timestamp, schema.TimestampTZ, schema.TimestampLTZ:
		t.Scale = number(3)
	case schema.Char, schema.Varchar, schema.NChar, schema.NVarchar:
		t.Length, t.Chars = number(4), row[5] == "C"
	case schema.Raw:
		t.Length = number(1)
	case "UROWID":
		t.Kind = schema.RowID
	case schema.BinaryFloat, schema.BinaryDouble, schema.Date, schema.Long, schema.LongRaw,
		schema.Clob, schema.NClob, schema.Blob, schema.XML, schema.JSON, schema.RowID, schema.Boolean, schema.Vector:
	default:
		return schema.Type{Kind: schema.Other, Name: row[0]}
	}
	return t
}

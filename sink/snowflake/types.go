package snowflake

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink"
)

const (
	textType = "VARCHAR"
	// maxValue is the most bytes of a journal's value.
	maxValue = 16 << 20

	localFormat = `'YYYY-MM-DD HH24:MI:SS.FF9'`
	zonedFormat = `'YYYY-MM-DD HH24:MI:SS.FF9 TZH:TZM'`
)

// Type gives text to whatever no type of Snowflake's holds exactly.
func (*dialect) Type(t schema.Type) string {
	switch digits := max(t.Precision-min(t.Scale, 0), t.Scale); {
	case t.Kind == schema.Number && t.Precision > 0 && digits <= 38 && t.Scale <= 37:
		return numberType(digits, max(t.Scale, 0))
	case t.Kind == schema.BinaryFloat, t.Kind == schema.BinaryDouble:
		return "FLOAT"
	case t.Kind == schema.Date, t.Kind == schema.Timestamp:
		return "TIMESTAMP_NTZ"
	case t.Kind == schema.TimestampTZ:
		return "TIMESTAMP_TZ"
	case t.Kind == schema.TimestampLTZ:
		return "TIMESTAMP_LTZ"
	case t.Kind == schema.Boolean:
		return "BOOLEAN"
	case t.IsBinary():
		return "BINARY"
	}
	return textType
}

func numberType(digits, scale int) string { return fmt.Sprintf("NUMBER(%d,%d)", digits, scale) }

func parseNumberType(real string) (digits, scale int, ok bool) {
	_, err := fmt.Sscanf(real, "NUMBER(%d,%d)", &digits, &scale)
	return digits, scale, err == nil
}

func (d *dialect) Holds(real string, t schema.Type) bool {
	digits, scale, ok := parseNumberType(real)
	if wantDigits, wantScale, number := parseNumberType(d.Type(t)); ok && number {
		return scale >= wantScale && digits-scale >= wantDigits-wantScale
	}
	return real == d.Type(t)
}

// Bound implements sqltarget.Orderer.
func (d *dialect) Bound(_, real string, t schema.Type, text string) (literal, exception string) {
	if _, _, ok := parseNumberType(real); ok && t.IsDecimal() {
		return text, ""
	}
	if real == "TIMESTAMP_NTZ" && real == d.Type(t) {
		literal, _ = d.literal(schema.Column{Type: t}, text) // none if it cannot be spelled
	}
	return literal, ""
}

// spell returns a value as cast reads it.
func (d *dialect) spell(c schema.Column, text string) (string, error) {
	switch real := d.Type(c.Type); {
	case len(text) >= maxValue:
		return "", sink.Refuse("the value of %s has %d bytes as text, and must stay below %d; "+
			"leave the column out with COLSEXCEPT", c.Name, len(text), maxValue)
	case real != textType && c.Type.IsSpecial(text):
		return "", sink.Refuse("the value of %s is NaN, infinite or after the year 9999, which %s cannot hold; "+
			"correct it in the source, or leave the column out", c.Name, real)
	case real == "FLOAT":
		bits := 64
		if c.Type.Kind == schema.BinaryFloat {
			bits = 32
		}
		f, err := strconv.ParseFloat(text, bits)
		if math.IsInf(f, 0) {
			return strings.Replace(text, "Infinity", "inf", 1), err
		}
		return strconv.FormatFloat(f, 'g', -1, 64), err
	case strings.HasPrefix(real, "TIMESTAMP"):
		at, err := c.Type.ParseTime(text)
		if err != nil || at.Year() < 1 {
			return "", sink.Refuse("the value of %s lies before the year 1, which Snowflake cannot hold; "+
				"correct it in the source, or leave the column out", c.Name)
		}
		if real == "TIMESTAMP_NTZ" {
			return at.Format("2006-01-02 15:04:05.000000000"), nil
		}
		return at.Format("2006-01-02 15:04:05.000000000 -07:00"), nil
	}
	return text, nil
}

// cast turns an expression of text into a type. It names formats, as those of the session are the account's choice.
func cast(expression, real string) string {
	switch real {
	case textType:
		return expression
	case "BINARY":
		return "TO_BINARY(" + expression + ", 'HEX')"
	case "TIMESTAMP_NTZ":
		return "TO_TIMESTAMP_NTZ(" + expression + ", " + localFormat + ")"
	case "TIMESTAMP_TZ", "TIMESTAMP_LTZ":
		return "TO_" + real + "(" + expression + ", " + zonedFormat + ")"
	}
	return "CAST(" + expression + " AS " + real + ")"
}

var escapes = strings.NewReplacer(`\`, `\\`, `'`, `''`, "\x00", `\x00`)

func (d *dialect) literal(c schema.Column, text string) (string, error) {
	text, err := d.spell(c, text)
	if err != nil {
		return "", err
	}
	return cast("'"+escapes.Replace(text)+"'", d.Type(c.Type)), nil
}

// convert returns a column's values as another type that holds them.
func convert(column, from, to string) string {
	if _, scale, number := parseNumberType(from); number && scale > 0 && to == textType {
		return "REGEXP_REPLACE(CAST(" + column + " AS VARCHAR), '[.]?0+$', '')"
	}
	return "CAST(" + column + " AS " + to + ")"
}

// padded returns a column with blanks up to its type's length, in that type's unit.
func padded(column string, t schema.Type) string {
	length := "OCTET_LENGTH(" + column + ")"
	if t.Kind == schema.NChar {
		length = "LENGTH(REGEXP_REPLACE(" + column + ", '[\U00010000-\U0010FFFF]', 'xx'))"
	} else if t.Chars {
		length = "LENGTH(" + column + ")"
	}
	return fmt.Sprintf("%s || REPEAT(' ', %d - %s)", column, t.Length, length)
}

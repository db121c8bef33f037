package oracle

import (
	"fmt"
	"math"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	ora "github.com/redoline/redoline/internal/oracle"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink"
	"github.com/redoline/redoline/sink/internal/sqltarget"
)

// conversions holds the expression that makes a value of each kind from its spelling.
var conversions = map[schema.Kind]string{
	schema.Number: "TO_NUMBER(%s)", schema.Float: "TO_NUMBER(%s)",
	schema.BinaryFloat: "TO_BINARY_FLOAT(%s)", schema.BinaryDouble: "TO_BINARY_DOUBLE(%s)",
	schema.Date: "TO_DATE(%s, " + ora.DateMask + ")", schema.Timestamp: "TO_TIMESTAMP(%s, " + ora.TimestampMask + ")",
	schema.TimestampTZ: "TO_TIMESTAMP_TZ(%s, " + ora.ZonedMask + ")", schema.TimestampLTZ: "TO_TIMESTAMP_TZ(%s, " + ora.ZonedMask + ")",
	schema.IntervalYM: "TO_YMINTERVAL(%s)", schema.IntervalDS: "TO_DSINTERVAL(%s)",
	schema.XML: "XMLTYPE(%s)", schema.Boolean: "TO_BOOLEAN(%s)",
}

func convert(t schema.Type, operand string) string {
	if format, ok := conversions[t.Kind]; ok {
		return fmt.Sprintf(format, operand)
	}
	return operand
}

// spell turns canonical text into what convert reads. It refuses a value that
// the column would not give back as it is, and does not quote it.
func (d *dialect) spell(name string, t schema.Type, text string) (string, error) {
	problem := ""
	switch {
	case text == "" && !isLOB(t):
		problem = "is empty, which Oracle would turn into NULL"
	case t.IsSpecial(text):
		problem = "is NaN, infinite or after the year 9999, which " + t.String() + " cannot hold"
	case t.IsDecimal() && !keepsDigits(t, text), t.Length == 0 && !t.Holds(text): // Oracle itself refuses what is too long
		problem = "does not fit " + t.String() + " exactly"
	case t.IsText() && d.loses(t, text):
		problem = "has a character that the database's character set lacks"
	}
	if problem != "" {
		return "", sink.Refuse("a value of %s %s; change the column, or skip the row", sqltarget.Quote(name), problem)
	}
	switch t.Kind {
	case schema.BinaryFloat, schema.BinaryDouble:
		return strings.Replace(text, "Infinity", "INF", 1), nil
	case schema.Date, schema.Timestamp, schema.TimestampTZ, schema.TimestampLTZ:
		at, err := t.ParseTime(text)
		if err != nil {
			return "", sink.Refuse("a value of %s is %v", sqltarget.Quote(name), err)
		}
		return ora.SpellTime(t.Kind, at), nil
	}
	return t.Pad(text), nil
}

// keepsDigits reports whether a NUMBER's twenty pairs of digits, or a FLOAT's bits, hold a decimal.
func keepsDigits(t schema.Type, text string) bool {
	whole, fraction, _ := strings.Cut(strings.TrimPrefix(text, "-"), ".")
	digits := strings.TrimLeft(whole+fraction, "0")
	point, count := len(digits)-len(fraction), len(strings.TrimRight(digits, "0"))
	if t.Kind == schema.Float && count > int(math.Ceil(float64(t.Precision)*math.Log10(2))) {
		return false
	}
	return count+point&1 <= 40 && point > -130
}

// literal returns a value as a constant, for DDL, where nothing can be bound.
func (d *dialect) literal(name string, t schema.Type, text string) (string, error) {
	spelled, err := d.spell(name, t, text)
	switch {
	case err != nil:
		return "", err
	case text == "":
		return emptyLOB(t), nil
	case t.IsBinary():
		return "HEXTORAW(" + sqltarget.Literal(text) + ")", nil
	case t.IsDecimal() && strings.Trim(text, "-.0123456789") == "":
		return text, nil
	case strings.Contains(text, "\x00"), d.lacks(text), d.encoded(t, text) != text: // a statement is in the database's character set
		return unistr(spelled), nil
	}
	return convert(t, sqltarget.Literal(spelled)), nil
}

func emptyLOB(t schema.Type) string {
	if t.IsBinary() {
		return "EMPTY_BLOB()"
	}
	return "EMPTY_CLOB()"
}

func unistr(text string) string {
	var escaped []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		if unit == 0 || unit == '\\' || unit >= utf8.RuneSelf {
			escaped = fmt.Appendf(escaped, `\%04X`, unit)
		} else {
			escaped = append(escaped, byte(unit))
		}
	}
	return "UNISTR(" + sqltarget.Literal(string(escaped)) + ")"
}

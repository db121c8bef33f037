package orasim

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// maxPlainNumber is the longest number that LogMiner writes without an exponent.
const maxPlainNumber = 40

// literal returns a value as LogMiner writes it in SQL_REDO.
func (n nls) literal(t Type, text string) string {
	switch {
	case text == "":
		return "NULL"
	case t.family == jsonType:
		return "/* JSON */ " + n.literal(BLOB, when(text == EmptyLOB, text, hex.EncodeToString(osonBytes(text))))
	case t.isOpaque():
		return "Unsupported Type"
	case text == EmptyLOB && t.family == blob:
		return "EMPTY_BLOB()"
	case text == EmptyLOB:
		return "EMPTY_CLOB()"
	case t.isDecimal():
		return quote(strings.Replace(numberLiteral(text), ".", n.point, 1))
	case t.isIEEE():
		return quote(strings.Replace(t.floatLiteral(text), ".", n.point, 1))
	case t.isTime():
		return n.timeLiteral(t, text)
	case t.family == intervalYM:
		return "TO_YMINTERVAL(" + quote(t.intervalFields(text)) + ")"
	case t.family == intervalDS:
		return "TO_DSINTERVAL(" + quote(t.intervalFields(text)) + ")"
	case t.isBinary():
		return "HEXTORAW(" + quote(text) + ")"
	case t.isNational() && utf8.RuneCountInString(text) != len(text):
		return unistr(text)
	}
	return quote(text)
}

func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

func numberLiteral(text string) string {
	d := readDecimal(text)
	switch {
	case len(text) > maxPlainNumber:
		return d.scientific()
	case d.digits != "" && d.point <= 0:
		return strings.Replace(text, "0.", ".", 1)
	}
	return text
}

func (d decimal) scientific() string {
	return fmt.Sprintf("%s%s.%sE%+04d", minus(d.negative), d.digits[:1], cmp.Or(d.digits[1:], "0"), d.point-1)
}

func (t Type) floatLiteral(text string) string {
	f := t.readFloat(text)
	switch {
	case f == 0:
		return "0"
	case math.IsNaN(f):
		return "Nan"
	case math.IsInf(f, 0):
		return minus(f < 0) + "Inf"
	}
	digits := 17
	if t.family == binaryFloat {
		digits = 9
	}
	mantissa, exponent, _ := strings.Cut(strconv.FormatFloat(f, 'e', digits-1, 64), "e")
	d := readDecimal(mantissa)
	d.point += atoi(exponent)
	return d.scientific()
}

func (n nls) timeLiteral(t Type, text string) string {
	at := readTime(text)
	switch t.family {
	case date:
		return fmt.Sprintf("TO_DATE(%s, %s)", quote(n.format(at, n.date, 0)), quote(n.date.String()))
	case timestamp:
		return "TO_TIMESTAMP(" + quote(n.format(at, n.timestamp, t.scale)) + ")"
	case timestampTZ:
		return "TO_TIMESTAMP_TZ(" + quote(n.format(at, n.timestampTZ, t.scale)) + ")"
	default:
		return "TO_TIMESTAMP_TZ(" + quote(n.format(at.In(n.zone), n.timestamp, t.scale)) + ")"
	}
}

func (t Type) intervalFields(text string) string {
	v := readInterval(text)
	lead := fmt.Sprintf("%s%0*d", cmp.Or(minus(v.negative), "+"), t.size, v.lead)
	if t.family == intervalYM {
		return fmt.Sprintf("%s-%02d", lead, v.months)
	}
	fraction := strings.TrimSuffix(fmt.Sprintf(".%09d", v.nanos)[:1+t.scale], ".")
	return fmt.Sprintf("%s %02d:%02d:%02d%s", lead, v.hours, v.minutes, v.seconds, fraction)
}

func unistr(text string) string {
	var b strings.Builder
	for _, unit := range utf16.Encode([]rune(text)) {
		switch {
		case unit == '\\':
			b.WriteString(`\\`)
		case unit < utf8.RuneSelf:
			b.WriteByte(byte(unit))
		default:
			fmt.Fprintf(&b, `\%04X`, unit)
		}
	}
	return "UNISTR(" + quote(b.String()) + ")"
}

// constant returns a value as a person writes it in a DEFAULT clause.
func (t Type) constant(text string) string {
	switch {
	case text == "" || text == EmptyLOB:
	case t.family == boolean:
		return when(text == "1", "TRUE", "FALSE")
	case t.isOpaque():
		return quote(text)
	case t.isDecimal():
		return text
	case t.isIEEE() && strings.ContainsAny(text, "0123456789"):
		return text
	case t.isNational():
		return "N" + quote(text)
	case t.isTime() && readTime(text).Year() > 0:
		day, midnight := strings.CutSuffix(text, "T00:00:00")
		if midnight && t.family == date {
			return "DATE " + quote(day)
		}
		plain := strings.NewReplacer("T", " ", "Z", " +00:00").Replace(text)
		if t.family == date {
			return "TO_DATE(" + quote(plain) + ", 'YYYY-MM-DD HH24:MI:SS')"
		}
		if t.family == timestampTZ {
			offset := len(plain) - len("+00:00")
			plain = plain[:offset] + " " + plain[offset:]
		}
		return "TIMESTAMP " + quote(plain)
	}
	return losslessNLS().literal(t, text)
}

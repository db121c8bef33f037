package orasim

import (
	"encoding/hex"
	"fmt"
	"math"
	"strings"
	"unicode/utf8"
)

// Values holds canonical texts by column name. As in Oracle, the empty string
// is NULL. Nothing is rounded: a value with more digits than its column keeps
// is an error.
type Values map[string]string

// EmptyLOB is the value of a LOB that has no content and is not NULL.
const EmptyLOB = "\xff"

// maxInlineLOB is the most bytes that a LOB can keep inside its row.
const maxInlineLOB = 3964

// admit checks a value, and returns it as a column of this type stores it.
func (t Type) admit(text string) (string, error) {
	if text == "" || t.isLOB() && text == EmptyLOB {
		return text, nil
	}
	if t.canonical(text) != text {
		return "", fmt.Errorf("%q is not the canonical text of a value of type %s", text, t)
	}
	if err := t.holds(text); err != nil {
		return "", err
	}
	if t.isPadded() {
		text += strings.Repeat(" ", t.size-t.length(text))
	}
	return text, nil
}

func (t Type) canonical(text string) string {
	switch {
	case t.isDecimal():
		return readDecimal(text).String()
	case t.isIEEE():
		return t.floatText(t.readFloat(text))
	case t.isTime():
		return t.timeText(readTime(text))
	case t.isInterval():
		return t.intervalText(readInterval(text))
	case t.family == boolean:
		return when(text == "0", "0", "1")
	case t.family == vector:
		return respellVector(text, BinaryDouble.floatText)
	case t.isBinary():
		b, _ := hex.DecodeString(text)
		return hex.EncodeToString(b)
	}
	return strings.ToValidUTF8(text, "")
}

func (t Type) holds(text string) error {
	exact := true
	switch {
	case t.isDecimal():
		d := readDecimal(text)
		fixed := t.family == number || t.family == integer
		if d.digits != "" && (d.point > 126 || fixed && d.point > t.size-t.scale) {
			return refuse(1438, "value %s larger than specified precision allowed for %s", text, t)
		}
		exact = d.digits == "" || t.keepsDigits(d)
	case t.isTime():
		at := readTime(text)
		if oracleYear(at) < -4712 {
			return refuse(1841, "(full) year must be between -4713 and +9999, and not be 0")
		}
		exact = at.Nanosecond()%pow10(9-t.scale) == 0
	case t.isInterval():
		v := readInterval(text)
		if v.lead >= pow10(t.size) {
			return refuse(1873, "the leading precision of the interval is too small")
		}
		exact = v.nanos%pow10(9-t.scale) == 0
	case t.isLOB(), t.family == boolean:
	case !t.isIEEE() && t.length(text) > t.size:
		return refuse(12899, "value too large for %s (actual: %d)", t, t.length(text))
	}
	if !exact {
		return notSimulated(fmt.Sprintf("the rounding of %s to %s", text, t))
	}
	return nil
}

func (t Type) keepsDigits(d decimal) bool {
	switch t.family {
	case anyNumber:
		return d.point >= -129 && len(d.digits)+d.point&1 <= 40
	case float:
		return d.point >= -129 && len(d.digits) <= t.floatDigits()
	default:
		return len(d.digits)-d.point <= t.scale
	}
}

// floatDigits returns how many decimal digits a FLOAT keeps.
func (t Type) floatDigits() int { return int(math.Ceil(float64(t.size) * math.Log10(2))) }

// length measures a string, RAW or LOB in the units of its type's limit.
func (t Type) length(text string) int {
	switch {
	case t.isOpaque():
		return 1 // none is logged in pieces
	case t.isBinary():
		return len(text) / 2
	case t.isLOB():
		return len(utf16Bytes(text))
	case t.isNational():
		return len(utf16Bytes(text)) / 2
	case t.inChars:
		return utf8.RuneCountInString(text)
	}
	return len(text)
}

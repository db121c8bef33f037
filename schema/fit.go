package schema

import (
	"strings"
	"unicode/utf8"
)

// Holds reports whether a column of this type can store a value, given as the
// type's canonical text, without rounding or cutting it.
func (t Type) Holds(text string) bool {
	t = t.withLimits()
	if t.IsSpecial(text) {
		return t.hasSpecials() && (t.Precision == 0 || text == "NaN") && fractionDigits(text) <= max(t.Scale, 0)
	}
	switch t.Kind {
	case Number:
		return t.Precision == 0 || t.holdsDecimal(text)
	case Char, NChar, Varchar, NVarchar:
		return t.size(text) <= t.Length
	case Raw:
		return len(text) <= 2*t.Length
	case Date, Timestamp, TimestampTZ, TimestampLTZ:
		return fractionDigits(text) <= t.Scale
	case IntervalYM, IntervalDS:
		leading, _ := cutDigits(strings.TrimLeft(text, "-P0"))
		return len(leading) <= t.Precision && fractionDigits(text) <= t.Scale
	}
	return true
}

func (t Type) holdsDecimal(text string) bool {
	if text == "0" {
		return true
	}
	whole, fraction, _ := strings.Cut(strings.TrimPrefix(text, "-"), ".")
	// The powers of ten that lie just above the first significant digit, and at the last.
	top, bottom := len(whole), -len(fraction)
	if whole == "0" {
		top = len(strings.TrimLeft(fraction, "0")) - len(fraction)
	}
	if fraction == "" {
		bottom = len(whole) - len(strings.TrimRight(whole, "0"))
	}
	return top <= t.Precision-t.Scale && bottom >= -t.Scale
}

func fractionDigits(text string) int {
	_, after, _ := strings.Cut(text, ".")
	digits, _ := cutDigits(after)
	return len(digits)
}

// size measures text in the unit of the type's Length.
func (t Type) size(text string) int {
	if !t.Chars {
		return len(text)
	}
	n := utf8.RuneCountInString(text)
	if t.Kind == NChar || t.Kind == NVarchar { // these count UTF-16 units
		for _, r := range text {
			if r > 0xFFFF {
				n++
			}
		}
	}
	return n
}

// Pad fills text with blanks to the length of a CHAR or NCHAR, as Oracle does.
// For other types it returns the text as it is.
func (t Type) Pad(text string) string {
	if t.Kind != Char && t.Kind != NChar {
		return text
	}
	return text + strings.Repeat(" ", max(0, t.Length-t.size(text)))
}

// A Conversion says what a change of type does to the values in a column.
// The source logs no row change for it.
type Conversion int

// The conversions.
const (
	// Keep leaves every value as it is.
	Keep Conversion = iota
	// Padded fills every value with blanks, as Type.Pad does.
	Padded
	// Undefined has no result that we can work out. Oracle allows most such
	// changes only while the column holds nothing but NULL.
	Undefined
)

// ConversionTo says what becomes of values of type t when their column is retyped.
func (t Type) ConversionTo(to Type) Conversion {
	t, to = t.withLimits(), to.withLimits()
	wallClock := func(t Type) bool { return t.Kind == Date || t.Kind == Timestamp }
	switch {
	case t == to:
		return Keep
	case t.IsText() && (to.Kind == Char || to.Kind == NChar):
		return Padded
	case t.IsText() && to.IsText(), t.IsBinary() && to.IsBinary():
		return Keep
	case t.IsDecimal() && to.Kind == Number && to.Precision == 0:
		return Keep
	case t.Kind == Number && to.Kind == Number:
		if t.Precision != 0 && to.Scale >= t.Scale && to.Precision-to.Scale >= t.Precision-t.Scale {
			return Keep
		}
	case t.Kind == Number && to.Kind == Float:
		if t.Precision != 0 && t.Precision <= to.Precision*3/10 { // ten bits hold three digits
			return Keep
		}
	case t.Kind == to.Kind, wallClock(t) && wallClock(to):
		if to.Precision >= t.Precision && to.Scale >= t.Scale && (t.Kind != Other || t.Name == to.Name) {
			return Keep
		}
	}
	return Undefined
}

// Takes reports whether a column of this type can store exactly a value of
// another type, given as that type's canonical text.
func (t Type) Takes(from Type, text string) bool {
	if t.IsBinary() != from.IsBinary() {
		return false
	}
	if t.IsDecimal() {
		text = from.TrimScale(text)
	}
	own, err := t.Parse(text)
	return err == nil && own == text && t.Holds(text)
}

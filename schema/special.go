package schema

import (
	"strconv"
	"strings"
	"time"
)

// PostgreSQL's numbers and times have values that Oracle's lack: NaN, infinities
// and years after 9999. Its numeric also keeps the scale that a number was given.
// Such a type is known by its Name, which only PostgreSQL spells in lower case.

// The canonical texts of the times that lie before and after all others.
const (
	EarliestTime = "-infinity"
	LatestTime   = "infinity"
)

// IsNumeric reports whether the type is PostgreSQL's numeric, with or without limits.
func (t Type) IsNumeric() bool { return t.Kind == Number && strings.HasPrefix(t.Name, "numeric") }

// KeepsScale reports whether canonical texts keep the zeros at the end of a fraction, as in 19.90.
func (t Type) KeepsScale() bool { return t.Precision == 0 && t.IsNumeric() }

// withLimits fills in Precision and Scale from the Name of a numeric that is too wide for a NUMBER.
func (t Type) withLimits() Type {
	limits, limited := strings.CutPrefix(t.Name, "numeric(")
	if !limited || !t.KeepsScale() {
		return t
	}
	precision, scale, _ := strings.Cut(strings.TrimSuffix(limits, ")"), ",")
	t.Precision, _ = strconv.Atoi(precision)
	t.Scale, _ = strconv.Atoi(scale)
	return t
}

// TrimScale removes the zeros at the end of a fraction, so that equal numbers have equal texts.
func (t Type) TrimScale(text string) string {
	if !t.KeepsScale() || !strings.Contains(text, ".") {
		return text
	}
	return strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
}

// IsTime reports whether values are dates or timestamps.
func (t Type) IsTime() bool {
	return t.Kind == Date || t.Kind == Timestamp || t.Kind == TimestampTZ || t.Kind == TimestampLTZ
}

// IsSpecial reports whether a text is a decimal that is NaN or infinite, or a time
// that is infinite or after the year 9999. It goes by the type's kind alone.
func (t Type) IsSpecial(text string) bool {
	switch {
	case t.IsDecimal():
		return text == "NaN" || text == "Infinity" || text == "-Infinity"
	case !t.IsTime():
		return false
	case text == EarliestTime, text == LatestTime:
		return true
	}
	_, late := t.ParseLateTime(text)
	return late
}

// Rank orders special values as PostgreSQL does. It is 0 for any other, and the same for all late years.
func (t Type) Rank(text string) int {
	switch {
	case !t.IsSpecial(text):
		return 0
	case text[0] == '-':
		return -1
	case text == "NaN":
		return 3
	case text == "Infinity", text == LatestTime:
		return 2
	}
	return 1
}

// hasSpecials reports whether the type is one that has special values.
func (t Type) hasSpecials() bool {
	return t.IsNumeric() || t.IsTime() && (t.Name == "date" || strings.HasPrefix(t.Name, "timestamp"))
}

// ParseLateTime reads the canonical text of a time after the year 9999, which ParseTime refuses.
func (t Type) ParseLateTime(text string) (at time.Time, ok bool) {
	const mostDigits = 7 // PostgreSQL's dates end in 5874897
	digits, rest := cutDigits(text)
	if len(digits) <= 4 || len(digits) > mostDigits || digits[0] == '0' {
		return at, false
	}
	year, _ := strconv.Atoi(digits)
	sameCalendar := 2000 + year%400
	at, err := t.ParseTime(strconv.Itoa(sameCalendar) + rest)
	return at.AddDate(year-sameCalendar, 0, 0), err == nil
}

// parseScaled is parseDecimal for a type that keeps its scale.
func parseScaled(text string) (string, error) {
	trimmed, err := parseDecimal(text)
	_, fraction, _ := strings.Cut(text, ".")
	if err != nil || strings.ContainsAny(fraction, "eE") {
		return trimmed, err
	}
	return WithScale(trimmed, len(fraction)), nil
}

// WithScale returns a finite decimal's text with at least that many fractional digits.
func WithScale(text string, scale int) string {
	missing := scale - fractionDigits(text)
	switch {
	case missing <= 0:
		return text
	case missing == scale:
		text += "."
	}
	return text + strings.Repeat("0", missing)
}

package orasim

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// This file reads and writes the canonical texts of values. Its readers
// forgive anything: text is canonical if writing it back gives the same.

// A decimal is 0.digits × 10^point. Its digits neither start nor end with a
// zero, and zero has none.
type decimal struct {
	negative bool
	digits   string
	point    int
}

func readDecimal(text string) decimal {
	text, negative := strings.CutPrefix(text, "-")
	whole, fraction, _ := strings.Cut(text, ".")
	digits := strings.TrimLeft(whole+fraction, "0")
	if digits == "" || strings.Trim(digits, "0123456789") != "" {
		return decimal{}
	}
	return decimal{negative, strings.TrimRight(digits, "0"), len(digits) - len(fraction)}
}

func (d decimal) String() string {
	switch {
	case d.digits == "":
		return "0"
	case d.point <= 0:
		return minus(d.negative) + "0." + strings.Repeat("0", -d.point) + d.digits
	case d.point >= len(d.digits):
		return minus(d.negative) + d.digits + strings.Repeat("0", d.point-len(d.digits))
	}
	return minus(d.negative) + d.digits[:d.point] + "." + d.digits[d.point:]
}

func minus(negative bool) string {
	if negative {
		return "-"
	}
	return ""
}

func (t Type) bits() int {
	if t.family == binaryFloat {
		return 32
	}
	return 64
}

func (t Type) readFloat(text string) float64 {
	f, _ := strconv.ParseFloat(text, t.bits())
	return f
}

func (t Type) floatText(f float64) string {
	switch {
	case math.IsInf(f, 0):
		return minus(f < 0) + "Infinity"
	case f == 0: // Oracle keeps no negative zero
		return "0"
	}
	return strconv.FormatFloat(f, 'g', -1, t.bits())
}

var vectorElements = regexp.MustCompile(`[^][,]+`)

// respellVector writes each element of a dense vector anew.
func respellVector(text string, spell func(float64) string) string {
	return vectorElements.ReplaceAllStringFunc(text, func(element string) string {
		return spell(BinaryDouble.readFloat(strings.TrimSpace(element)))
	})
}

// vectorElement spells an element as VECTOR_SERIALIZE does.
func vectorElement(f float64) string { return BinaryDouble.floatLiteral(BinaryDouble.floatText(f)) }

var timePattern = regexp.MustCompile(`^(-?\d{4})-(\d\d)-(\d\d)T(\d\d):(\d\d):(\d\d)(?:\.(\d{1,9}))?(?:Z|([-+]\d\d:\d\d))?$`)

func readTime(text string) time.Time {
	m := timePattern.FindStringSubmatch(text)
	if m == nil {
		return time.Time{}
	}
	return time.Date(atoi(m[1]), time.Month(atoi(m[2])), atoi(m[3]),
		atoi(m[4]), atoi(m[5]), atoi(m[6]), nanoseconds(m[7]), readZone(m[8]))
}

// readZone reads an offset such as -03:30. Anything else is UTC.
func readZone(offset string) *time.Location {
	t, err := time.Parse("-07:00", offset)
	if err != nil {
		return time.UTC
	}
	_, seconds := t.Zone()
	return time.FixedZone("", seconds)
}

func (t Type) timeText(at time.Time) string {
	const layout = "2006-01-02T15:04:05.999999999"
	switch t.family {
	case timestampTZ:
		return at.Format(layout + "-07:00")
	case timestampLTZ:
		return at.UTC().Format(layout) + "Z"
	default:
		return at.Format(layout)
	}
}

// YearZero stands in a canonical text for the year 0000, which Oracle can store though it is not 1 BC.
const YearZero = "-9996"

// oracleYear returns the year as Oracle counts: -1 is 1 BC.
func oracleYear(at time.Time) int {
	switch {
	case at.Year() == atoi(YearZero):
		return 0
	case at.Year() <= 0:
		return at.Year() - 1
	}
	return at.Year()
}

// An interval has either years and months, or days and the rest.
type interval struct {
	negative                       bool
	lead                           int // years or days
	months                         int
	hours, minutes, seconds, nanos int
}

var intervalPattern = regexp.MustCompile(`^(-?)P(\d+)(?:Y(\d+)M|DT(\d+)H(\d+)M(\d+)(?:\.(\d{1,9}))?S)$`)

func readInterval(text string) interval {
	m := intervalPattern.FindStringSubmatch(text)
	if m == nil {
		return interval{}
	}
	return interval{m[1] == "-", atoi(m[2]), atoi(m[3]) % 12, atoi(m[4]) % 24, atoi(m[5]) % 60, atoi(m[6]) % 60, nanoseconds(m[7])}
}

func (t Type) intervalText(v interval) string {
	sign := minus(v.negative && v != interval{negative: true})
	if t.family == intervalYM {
		return fmt.Sprintf("%sP%dY%dM", sign, v.lead, v.months)
	}
	fraction := strings.TrimRight(fmt.Sprintf(".%09d", v.nanos), ".0")
	return fmt.Sprintf("%sP%dDT%dH%dM%d%sS", sign, v.lead, v.hours, v.minutes, v.seconds, fraction)
}

func atoi(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

func nanoseconds(fraction string) int { return atoi((fraction + "000000000")[:9]) }

func pow10(n int) int { return int(math.Pow10(n)) }

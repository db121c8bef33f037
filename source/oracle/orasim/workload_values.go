package orasim

import (
	"encoding/hex"
	"fmt"
	"math"
	"strings"
	"time"
)

// value returns a value of the type that is not NULL, and often an extreme one.
func (d dice) value(t Type) string {
	switch {
	case t.isDecimal():
		return d.decimal(t).String()
	case t.isIEEE():
		return t.floatText(d.float(t))
	case t.isTime():
		return t.timeText(d.time(t))
	case t.isInterval():
		return t.intervalText(d.interval(t))
	case t.family == boolean:
		return pick(d, "0", "1")
	case t.family == jsonType:
		return pick(d, "null", `"it's Жук"`, fmt.Sprintf(`{"n":[%d]}`, d.IntN(1000)))
	case t.family == vector:
		return fmt.Sprintf("[%d,%s]", d.IntN(100), BinaryDouble.floatText(d.NormFloat64()))
	case t.isLOB() && d.oneIn(8):
		return EmptyLOB
	case t.isBinary():
		b := make([]byte, 1+d.IntN(when(t.isLOB(), pick(d, 20, 20, maxInlineLOB), t.size)))
		for i := range b {
			b[i] = byte(d.Uint32())
		}
		return hex.EncodeToString(b)
	}
	return d.text(t)
}

func (d dice) decimal(t Type) decimal {
	if d.oneIn(12) {
		return decimal{}
	}
	precision := when(t.family == anyNumber, 38, t.size)
	if t.family == float {
		precision = t.floatDigits()
	}
	digits := make([]byte, pick(d, precision, 1+d.IntN(precision), 1+d.IntN(min(precision, 4))))
	nines := d.oneIn(6)
	for i := range digits {
		digits[i] = when(nines, '9', byte('0'+d.IntN(10)))
	}
	digits[0] = max(digits[0], '1')
	point := len(digits) - t.scale
	if t.family == anyNumber || t.family == float {
		point = pick(d, len(digits), d.IntN(len(digits)+1), -d.IntN(5), d.IntN(256)-129, pick(d, -129, 126))
	}
	return decimal{d.oneIn(3), strings.TrimRight(string(digits), "0"), point}
}

func (d dice) float(t Type) float64 {
	sign := pick(d, 1.0, -1.0)
	f := pick(d, d.NormFloat64()*1000, d.NormFloat64()*math.Pow10(d.IntN(60)-30), float64(d.IntN(100)), sign*0.1)
	if d.oneIn(4) {
		largest := when(t.family == binaryFloat, math.MaxFloat32, math.MaxFloat64)
		smallest := when(t.family == binaryFloat, math.SmallestNonzeroFloat32, math.SmallestNonzeroFloat64)
		f = pick(d, math.NaN(), sign*math.Inf(1), sign*largest, sign*smallest, 0)
	}
	return when(t.family == binaryFloat, float64(float32(f)), f)
}

// time keeps clear of the ends of months, where the Julian calendar that Oracle
// uses before 1582 has other days than ISO 8601.
func (d dice) time(t Type) time.Time {
	zoned := t.family == timestampTZ || t.family == timestampLTZ
	if !zoned && d.oneIn(10) {
		return pick(d, time.Date(-4711, 1, 1, 0, 0, 0, 0, time.UTC),
			time.Date(9999, 12, 31, 23, 59, 59, 1e9-pow10(9-t.scale), time.UTC))
	}
	year := 1950 + d.IntN(150)
	if d.oneIn(5) {
		year = pick(d, -d.IntN(4700), -43, 0, 1, 99, 1500, 1900, 9998)
	}
	zone := time.UTC
	if zoned {
		zone = readZone(pick(d, "+00:00", "+05:30", "-03:30", "-00:30", "+14:00", "-12:00"))
	}
	return time.Date(year, time.Month(1+d.IntN(12)), 3+d.IntN(23), d.IntN(24), d.IntN(60), d.IntN(60), d.nanos(t), zone)
}

func (d dice) nanos(t Type) int {
	digits := pick(d, t.scale, d.IntN(t.scale+1))
	return d.IntN(pow10(digits)) * pow10(9-digits)
}

func (d dice) interval(t Type) interval {
	v := interval{negative: d.oneIn(2), lead: pick(d, 0, d.IntN(pow10(t.size)), pow10(t.size)-1)}
	if t.family == intervalYM {
		v.months = d.IntN(12)
	} else {
		v.hours, v.minutes, v.seconds, v.nanos = d.IntN(24), d.IntN(60), d.IntN(60), d.nanos(t)
	}
	return v
}

// textPieces has no NUL, which PostgreSQL cannot store.
var textPieces = []string{
	"nut", "Bolt", "7", " ", "'", "''", `"`, "|", " || ", "\n", "\t", `\`, `\N`, `\0041`, ",", ";", ")", "%",
	"NULL", "' and ", " where ", "--", "é", "Жук", "漢字", "😀", "👩‍🔧",
}

func (d dice) text(t Type) string {
	limit := when(t.isLOB(), maxInlineLOB, t.size)
	if !d.oneIn(when(t.isLOB(), 6, 2)) {
		limit = min(limit, 4+d.IntN(30))
	}
	var b strings.Builder
	for length := 0; ; {
		piece := pick(d, textPieces...)
		length += t.length(piece)
		if length > limit {
			break
		}
		b.WriteString(piece)
	}
	return when(b.Len() == 0, "x", b.String())
}

// long returns a LOB that does not fit in its row.
func (d dice) long(t Type) string {
	if t.isOpaque() {
		return d.value(t) // none is logged in pieces
	}
	var b strings.Builder
	for length := 0; length <= maxInlineLOB; {
		if piece := d.value(t); piece != EmptyLOB {
			b.WriteString(piece)
			length += t.length(piece)
		}
	}
	return b.String()
}

// Package orabytes reads values in Oracle's storage formats. Each function
// returns a text for schema.Type's Parse, or refuses: none rounds or replaces.
package orabytes

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"unicode/utf16"

	"github.com/redoline/redoline/schema"
)

// Number reads an exponent byte and up to 20 digits in base 100.
func Number(b []byte) (string, bool) {
	if len(b) < 2 || len(b) > 21 {
		return "0", bytes.Equal(b, []byte{0x80})
	}
	text, exponent, digits := []byte("0."), int(b[0])-193, b[1:]
	negative := b[0] < 0x80
	if negative {
		text, exponent, digits = []byte("-0."), 62-int(b[0]), bytes.TrimSuffix(digits, []byte{102})
	}
	for _, stored := range digits {
		digit := int(stored) - 1
		if negative {
			digit = 101 - int(stored)
		}
		if digit < 0 || digit > 99 {
			return "", false // infinity, too
		}
		text = append(text, byte('0'+digit/10), byte('0'+digit%10))
	}
	return string(text) + "e" + strconv.Itoa(2*exponent+2), len(digits) > 0
}

// Float reads IEEE 754, changed so that the bytes sort as the values do.
func Float(b []byte, t schema.Type) (string, bool) {
	b = slices.Clone(b)
	if len(b) > 0 && b[0]&0x80 != 0 {
		b[0] &^= 0x80
	} else {
		for i := range b {
			b[i] = ^b[i]
		}
	}
	switch {
	case t.Kind == schema.BinaryFloat && len(b) == 4:
		return t.FormatFloat(float64(math.Float32frombits(binary.BigEndian.Uint32(b)))), true
	case t.Kind == schema.BinaryDouble && len(b) == 8:
		return t.FormatFloat(math.Float64frombits(binary.BigEndian.Uint64(b))), true
	}
	return "", false
}

// Interval reads fields that each carry the sign, and a bias.
func Interval(b []byte, t schema.Type) (string, bool) {
	wide := func(b []byte) int64 { return int64(binary.BigEndian.Uint32(b)) - 1<<31 }
	var fields []int64
	var layout string
	switch {
	case t.Kind == schema.IntervalYM && len(b) == 5:
		layout, fields = "P%dY%dM", []int64{wide(b), int64(b[4]) - 60}
	case t.Kind == schema.IntervalDS && len(b) == 11:
		layout, fields = "P%dDT%dH%dM%d.%09dS", []int64{wide(b), int64(b[4]) - 60, int64(b[5]) - 60, int64(b[6]) - 60, wide(b[7:])}
	default:
		return "", false
	}
	if slices.Min(fields) < 0 {
		layout = "-" + layout
	}
	sizes := make([]any, len(fields))
	for i, n := range fields {
		sizes[i] = max(n, -n)
	}
	return fmt.Sprintf(layout, sizes...), slices.Min(fields) >= 0 || slices.Max(fields) <= 0
}

// UTF16 decodes big-endian UTF-16. Unlike a lenient decoder, it replaces nothing.
func UTF16(b []byte) (string, error) {
	units := make([]uint16, len(b)/2)
	for i := range units {
		units[i] = binary.BigEndian.Uint16(b[2*i:])
	}
	runes := utf16.Decode(units)
	if len(b)%2 != 0 || !slices.Equal(utf16.Encode(runes), units) {
		return "", errors.New("the text is not valid UTF-16")
	}
	return string(runes), nil
}

package schema

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"
)

// maxExponent is beyond the range of NUMBER, which ends at 1e126 and 1e-130.
const maxExponent = 200

// Parse returns the canonical text of a value of this type: a number in any
// usual spelling, an ISO 8601 time or duration, hexadecimal bytes, or text.
// It checks the form and never rounds; Holds checks the size. Its errors do
// not quote the value, which may be confidential.
func (t Type) Parse(text string) (string, error) {
	if t.hasSpecials() && t.IsSpecial(text) {
		return text, nil
	}
	switch t.Kind {
	case Number, Float:
		if t.KeepsScale() {
			return parseScaled(text)
		}
		return parseDecimal(text)
	case BinaryFloat, BinaryDouble:
		f, err := strconv.ParseFloat(text, t.bits())
		if err != nil {
			return "", fmt.Errorf("not a %s", t)
		}
		return t.FormatFloat(f), nil
	case Date, Timestamp, TimestampTZ, TimestampLTZ:
		at, err := t.ParseTime(text)
		if err != nil {
			return "", err
		}
		var buf [40]byte
		if canonical := t.AppendTime(buf[:0], at); string(canonical) != text {
			return string(canonical), nil
		}
		return text, nil
	case IntervalYM, IntervalDS:
		return t.parseInterval(text)
	case Raw, LongRaw, Blob:
		if len(text)%2 != 0 || strings.Trim(text, "0123456789abcdefABCDEF") != "" {
			return "", errors.New("not hexadecimal bytes")
		}
		return strings.ToLower(text), nil
	case Boolean:
		return parseBoolean(text)
	case Vector:
		return parseVector(text)
	}
	if !utf8.ValidString(text) {
		return "", errors.New("the text is not valid UTF-8")
	}
	return text, nil
}

// parseBoolean takes the spellings that Oracle does.
func parseBoolean(text string) (string, error) {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "1", "true", "t", "yes", "y", "on":
		return "1", nil
	case "0", "false", "f", "no", "n", "off":
		return "0", nil
	}
	return "", errors.New("neither true nor false")
}

func (t Type) bits() int {
	if t.Kind == BinaryFloat {
		return 32
	}
	return 64
}

// FormatFloat returns the canonical text of a BINARY_FLOAT or BINARY_DOUBLE.
func (t Type) FormatFloat(f float64) string {
	switch {
	case math.IsInf(f, 1):
		return "Infinity"
	case math.IsInf(f, -1):
		return "-Infinity"
	}
	return strconv.FormatFloat(f, 'g', -1, t.bits())
}

var errDecimal = errors.New("not a decimal number with a point as its separator")

func parseDecimal(text string) (string, error) {
	rest, negative := strings.CutPrefix(text, "-")
	if !negative {
		rest = strings.TrimPrefix(rest, "+")
	}
	whole, rest := cutDigits(rest)
	var fraction string
	if after, ok := strings.CutPrefix(rest, "."); ok {
		fraction, rest = cutDigits(after)
	}
	if whole == "" && fraction == "" {
		return "", errDecimal
	}
	exponent := 0
	if rest != "" {
		var err error
		exponent, err = strconv.Atoi(rest[1:])
		if rest[0]|0x20 != 'e' || err != nil || exponent < -maxExponent || exponent > maxExponent {
			return "", errDecimal
		}
	} else if last := text[len(text)-1]; whole != "" && whole[0] != '0' && text[0] != '+' &&
		last != '.' && (fraction == "" || last != '0') {
		return text, nil // already canonical, as most are
	}
	return plainDecimal(negative, whole+fraction, len(whole)+exponent), nil
}

// plainDecimal spells the number whose point stands after that many digits.
func plainDecimal(negative bool, digits string, point int) string {
	significant := strings.TrimLeft(digits, "0")
	point -= len(digits) - len(significant)
	digits = strings.TrimRight(significant, "0")
	sign := ""
	if negative {
		sign = "-"
	}
	switch {
	case digits == "":
		return "0"
	case point <= 0:
		return sign + "0." + strings.Repeat("0", -point) + digits
	case point >= len(digits):
		return sign + digits + strings.Repeat("0", point-len(digits))
	}
	return sign + digits[:point] + "." + digits[point:]
}

// cutDigits splits s after its leading digits.
func cutDigits(s string) (digits, rest string) {
	i := 0
	for i < len(s) && s[i]-'0' <= 9 {
		i++
	}
	return s[:i], s[i:]
}

package schema

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var errTime = errors.New("not a valid date and time in the Gregorian calendar")

// ParseTime reads an ISO 8601 date and time, which must have an offset if the
// type has a time zone and must have none otherwise. A time without a zone is
// returned as that wall-clock time in UTC. Unlike package time, it reads years
// before 0.
func (t Type) ParseTime(text string) (time.Time, error) {
	s, negative := strings.CutPrefix(text, "-")
	if len(s) < 19 || s[4] != '-' || s[7] != '-' || s[10] != 'T' || s[13] != ':' || s[16] != ':' {
		return time.Time{}, errTime
	}
	valid := true
	field := func(digits string, limit int) (n int) {
		for i := range len(digits) {
			valid = valid && digits[i]-'0' <= 9
			n = n*10 + int(digits[i]-'0')
		}
		valid = valid && n <= limit
		return n
	}
	year, month, day := field(s[:4], 9999), field(s[5:7], 12), field(s[8:10], 31)
	hour, minute, second := field(s[11:13], 23), field(s[14:16], 59), field(s[17:19], 59)
	if negative {
		year = -year
	}

	nanos, rest := 0, s[19:]
	if after, ok := strings.CutPrefix(rest, "."); ok {
		var digits string
		digits, rest = cutDigits(after)
		if len(digits) > 9 {
			return time.Time{}, errTime
		}
		nanos = field(digits, 999_999_999)
		for range 9 - len(digits) {
			nanos *= 10
		}
	}

	zone := time.UTC
	switch zoned := t.Kind == TimestampTZ || t.Kind == TimestampLTZ; {
	case !zoned && rest == "", zoned && rest == "Z":
	case zoned && len(rest) == 6 && (rest[0] == '+' || rest[0] == '-') && rest[3] == ':':
		offset := field(rest[1:3], 23)*3600 + field(rest[4:], 59)*60
		if rest[0] == '-' {
			offset = -offset
		}
		zone = time.FixedZone("", offset)
	default:
		return time.Time{}, errTime
	}

	at := time.Date(year, time.Month(month), day, hour, minute, second, nanos, zone)
	if !valid || month == 0 || at.Day() != day {
		return time.Time{}, errTime
	}
	return at, nil
}

// AppendTime appends the canonical text of a date or timestamp of this type.
func (t Type) AppendTime(dst []byte, at time.Time) []byte {
	if t.Kind == TimestampLTZ {
		at = at.UTC()
	}
	// RFC 3339 has a fast path in package time; it ends in Z or an offset.
	dst = at.AppendFormat(dst, time.RFC3339Nano)
	utc := dst[len(dst)-1] == 'Z'
	switch {
	case t.Kind == TimestampTZ && utc:
		return append(dst[:len(dst)-1], "+00:00"...)
	case t.Kind == TimestampTZ, t.Kind == TimestampLTZ:
		return dst
	case utc:
		return dst[:len(dst)-1]
	}
	return dst[:len(dst)-len("+00:00")]
}

var (
	yearsToMonths = regexp.MustCompile(`^(-?)P(\d{1,9})Y(\d{1,2})M$`)
	daysToSeconds = regexp.MustCompile(`^(-?)P(\d{1,9})DT(\d{1,2})H(\d{1,2})M(\d{1,2})(\.\d{0,9})?S$`)
)

func (t Type) parseInterval(text string) (string, error) {
	form := daysToSeconds
	if t.Kind == IntervalYM {
		form = yearsToMonths
	}
	m := form.FindStringSubmatch(text)
	if m == nil {
		return "", fmt.Errorf("not an %s", t.Kind)
	}
	n := func(i int) int {
		v, _ := strconv.Atoi(m[i]) // the pattern admits only short runs of digits
		return v
	}

	var body string
	switch {
	case t.Kind == IntervalYM && n(3) < 12:
		body = fmt.Sprintf("P%dY%dM", n(2), n(3))
	case t.Kind == IntervalDS && n(3) < 24 && n(4) < 60 && n(5) < 60:
		fraction := strings.TrimSuffix(strings.TrimRight(m[6], "0"), ".")
		body = fmt.Sprintf("P%dDT%dH%dM%d%sS", n(2), n(3), n(4), n(5), fraction)
	default:
		return "", fmt.Errorf("a field of the %s is out of range", t.Kind)
	}
	if !strings.ContainsAny(body, "123456789") {
		return body, nil // zero has no sign
	}
	return m[1] + body, nil
}

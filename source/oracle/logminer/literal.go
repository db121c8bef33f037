package logminer

import (
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/redoline/redoline/internal/oracle/orabytes"
	"github.com/redoline/redoline/schema"
)

// value returns a literal as a value of a column's type.
func (db *database) value(l literal, t schema.Type) (schema.Value, error) {
	text := l.text
	var err error
	switch isTime := strings.HasPrefix(string(t.Kind), "TIMESTAMP") || t.Kind == schema.Date; {
	case l.form == formUnsupported, l.form != formNull && isOpaque(l, t):
		return schema.Value{State: schema.Unknown}, nil
	case l.form == formEmptyLOB && t.IsLarge():
		return schema.Text(""), nil
	case l.form == formNull, text == "" && l.form <= formHex && !t.IsLarge():
		return schema.Value{}, nil
	case l.form == formHex && t.IsBinary():
	case l.form == formText && t.Kind == schema.Boolean:
	case l.form == formText && t.IsText():
		if db.Charset == "UTF8" { // which the driver passes on as it is
			text = orabytes.JoinSurrogates(text)
		}
	case l.form == formHex:
		text, err = db.internal(text, t)
	case l.form == formText && (t.IsDecimal() || t.Kind == schema.BinaryFloat || t.Kind == schema.BinaryDouble):
		// LogMiner never groups digits, so a comma is the session's decimal separator.
		text = strings.Replace(text, ",", ".", 1)
	case l.form == formTime && isTime:
		text, err = isoTime(l, t)
	case l.form == formYearsToMonths && t.Kind == schema.IntervalYM:
		text = yearsToMonths.ReplaceAllString(text, "${1}P${2}Y${3}M")
	case l.form == formDaysToSeconds && t.Kind == schema.IntervalDS:
		text = daysToSeconds.ReplaceAllString(text, "${1}P${2}DT${3}H${4}M${5}.${6}S")
	default:
		err = fmt.Errorf("the value is not spelled as a %s", t)
	}
	if err == nil {
		text, err = t.Parse(text)
	}
	return schema.Text(text), err
}

// isOpaque reports whether a literal that is not NULL leaves its value for a query to tell.
func isOpaque(l literal, t schema.Type) bool {
	switch t.Kind {
	case schema.JSON: // the others are OSON, or make room for it
		return l.form != formText || !json.Valid([]byte(l.text))
	case schema.Boolean: // no source confirms how one is stored
		return l.form != formText
	}
	return t.Kind == schema.Vector || t.Kind == schema.Other
}

var (
	yearsToMonths = regexp.MustCompile(`^(?:\+|(-))?(\d+)-(\d+)$`)
	daysToSeconds = regexp.MustCompile(`^(?:\+|(-))?(\d+) (\d+):(\d+):(\d+)[.,]?(\d*)$`)
)

var errTimeFormat = errors.New("the date is spelled in a way that loses its century or time of day, or is ambiguous; " +
	"mine with NLS_DATE_FORMAT='SYYYY-MM-DD HH24:MI:SS', NLS_TIMESTAMP_FORMAT='SYYYY-MM-DD HH24:MI:SS.FF9' " +
	"and NLS_TIMESTAMP_TZ_FORMAT='SYYYY-MM-DD HH24:MI:SS.FF9 TZH:TZM'")

// isoTime respells a date or timestamp in ISO 8601.
func isoTime(l literal, t schema.Type) (string, error) {
	text, bc := strings.CutPrefix(strings.TrimSpace(l.text), "-")
	if l.mask != "" && !strings.HasPrefix(strings.TrimPrefix(l.mask, "S"), "YYYY-MM-DD HH24:MI:SS") {
		return byMask(l)
	}
	if len(text) < 19 || text[4] != '-' || text[10] != ' ' {
		return "", errTimeFormat
	}
	year := text[:4]
	if bc || year == "0000" {
		n, err := strconv.ParseUint(year, 10, 16)
		if err != nil {
			return "", errTimeFormat
		}
		year, err = orabytes.ISOYear(-int(n))
		if err != nil {
			return "", err
		}
	}
	clock, zone, _ := strings.Cut(text[11:], " ")
	zone = strings.TrimSpace(zone)
	switch {
	case zone == "UTC", zone == "GMT", zone == "" && t.Kind == schema.TimestampLTZ:
		zone = "Z" // a local-time-zone value is shown in the session's zone, which is UTC
	case zone != "" && zone[0] != '+' && zone[0] != '-':
		return "", errTimeFormat // a region's name leaves the hour open when clocks go back
	}
	return year + text[4:10] + "T" + strings.Replace(clock, ",", ".", 1) + zone, nil
}

var maskToLayout = strings.NewReplacer(
	"SYYYY", "2006", "YYYY", "2006", "RRRR", "2006", "MON", "Jan", "MM", "01", "DD", "02",
	"HH24", "15", "HH12", "03", "HH", "03", "MI", "04", "SS", "05", "AM", "PM", `"`, "")

// byMask reads a date in another format than ours, provided that it is complete.
func byMask(l literal) (string, error) {
	layout := maskToLayout.Replace(strings.ToUpper(l.mask))
	probe := time.Date(1867, time.November, 23, 19, 48, 57, 0, time.UTC)
	if back, err := time.Parse(layout, probe.Format(layout)); err != nil || !back.Equal(probe) {
		return "", errTimeFormat
	}
	at, err := time.Parse(layout, strings.TrimSpace(l.text))
	if err != nil {
		return "", errTimeFormat
	}
	if at.Year() == 0 {
		return "", orabytes.ErrYearZero
	}
	return at.Format("2006-01-02T15:04:05.999999999"), nil
}

// unescapeUnistr reads UNISTR's argument, in which \XXXX is a UTF-16 unit and \\ a backslash.
func unescapeUnistr(s string) (string, bool) {
	var out strings.Builder
	for {
		plain, _, escaped := strings.Cut(s, `\`)
		out.WriteString(plain)
		if !escaped {
			return out.String(), true
		}
		s = s[len(plain):]
		if strings.HasPrefix(s, `\\`) {
			out.WriteByte('\\')
			s = s[2:]
			continue
		}
		var units []byte
		for len(s) >= 5 && s[0] == '\\' && s[1] != '\\' {
			var err error
			units, err = hex.AppendDecode(units, []byte(s[1:5]))
			if err != nil {
				return "", false
			}
			s = s[5:]
		}
		text, err := orabytes.UTF16(units)
		if err != nil || len(units) == 0 {
			return "", false
		}
		out.WriteString(text)
	}
}

package orasim

import (
	"cmp"
	"strings"
	"time"
)

// literalMask is that of DATE '…' and TIMESTAMP '…'.
var literalMask = splitMask("SYYYY-MM-DD HH24:MI:SS.FF TZH:TZM")

var fieldWidths = map[string]int{"SYYYY": 4, "YYYY": 4, "MM": 2, "DD": 2, "HH24": 2, "MI": 2, "SS": 2, "FF": 9, "TZH": 2, "TZM": 2}

// parseTime is TO_DATE and its kin. As in Oracle, punctuation may be missing,
// and the text may end before the mask does.
func parseTime(text string, m mask) (time.Time, error) {
	fields, signs := map[string]string{}, map[string]string{}
	for _, element := range m {
		name := strings.ToUpper(element)
		if strings.HasPrefix(name, "FF") {
			name = "FF"
		}
		text = strings.TrimLeft(text, " ")
		width, isField := fieldWidths[name]
		switch {
		case text == "":
		case isField:
			if (name == "SYYYY" || name == "TZH") && (text[0] == '-' || text[0] == '+') {
				signs[name], text = text[:1], text[1:]
			}
			n := min(width, len(text)-len(strings.TrimLeft(text, "0123456789")))
			if n == 0 {
				return time.Time{}, refuse(1858, "a non-numeric character was found where a numeric was expected")
			}
			fields[name], text = text[:n], text[n:]
		case len(name) == 1 && name != "X" || name[0] == '"':
			text = strings.TrimPrefix(text, strings.Trim(element, `"`))
		default:
			return time.Time{}, notSimulated("reading the format element " + element)
		}
	}

	year, zone := atoi(cmp.Or(fields["SYYYY"], fields["YYYY"])), time.UTC
	switch {
	case text != "":
		return time.Time{}, refuse(1830, "date format picture ends before converting entire input string")
	case year == 0:
		return time.Time{}, refuse(1841, "(full) year must be between -4713 and +9999, and not be 0")
	case signs["SYYYY"] == "-":
		year = 1 - year
	}
	if fields["TZH"] != "" {
		offset := atoi(fields["TZH"])*3600 + atoi(fields["TZM"])*60
		zone = time.FixedZone("", when(signs["TZH"] == "-", -offset, offset))
	}
	month, day, minute := time.Month(atoi(fields["MM"])), atoi(fields["DD"]), atoi(fields["MI"])
	at := time.Date(year, month, day, atoi(fields["HH24"]), minute, atoi(fields["SS"]), nanoseconds(fields["FF"]), zone)
	if at.Month() != month || at.Day() != day || at.Minute() != minute {
		return time.Time{}, refuse(1839, "date not valid for month specified")
	}
	return at, nil
}

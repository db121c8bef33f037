package orasim

import (
	"fmt"
	"regexp"
	"strings"
	"time"
)

// nls holds the settings of a session that shape values as text.
type nls struct {
	date, timestamp, timestampTZ mask
	point                        string // the decimal character
	zone                         *time.Location
	countsChars                  bool // NLS_LENGTH_SEMANTICS
}

// defaultNLS is what an American client gets unless it asks: no century, no
// time of day in a DATE, and the client's own zone.
func defaultNLS() nls {
	return nls{
		date:        splitMask("DD-MON-RR"),
		timestamp:   splitMask("DD-MON-RR HH.MI.SSXFF AM"),
		timestampTZ: splitMask("DD-MON-RR HH.MI.SSXFF AM TZR"),
		point:       ".",
		zone:        readZone("-07:00"),
	}
}

func losslessNLS() nls {
	return nls{
		date:        splitMask("SYYYY-MM-DD HH24:MI:SS"),
		timestamp:   splitMask("SYYYY-MM-DD HH24:MI:SS.FF9"),
		timestampTZ: splitMask("SYYYY-MM-DD HH24:MI:SS.FF9 TZH:TZM"),
		point:       ".",
		zone:        time.UTC,
	}
}

// set applies one ALTER SESSION parameter.
func (n *nls) set(name, value string) error {
	masks := map[string]*mask{
		"NLS_DATE_FORMAT": &n.date, "NLS_TIMESTAMP_FORMAT": &n.timestamp, "NLS_TIMESTAMP_TZ_FORMAT": &n.timestampTZ,
	}
	if target, ok := masks[name]; ok {
		m, err := readMask(value)
		if err == nil {
			*target = m
		}
		return err
	}
	switch name {
	case "NLS_NUMERIC_CHARACTERS":
		if len(value) != 2 || value[0] == value[1] {
			return refuse(12705, "invalid NLS parameter value %q", value)
		}
		n.point = value[:1]
	case "TIME_ZONE":
		if _, err := time.Parse("-07:00", value); err != nil && value != "UTC" && value != "00:00" {
			return notSimulated("the time zone " + value)
		}
		n.zone = readZone(value)
	case "NLS_CALENDAR":
		return only(name, value, "GREGORIAN")
	case "NLS_LENGTH_SEMANTICS":
		n.countsChars = strings.EqualFold(value, "CHAR")
		if !n.countsChars {
			return only(name, value, "BYTE")
		}
	case "NLS_SORT", "NLS_COMP":
		return only(name, value, "BINARY")
	default:
		return refuse(2248, "invalid option for ALTER SESSION: %s", name)
	}
	return nil
}

func only(name, value, simulated string) error {
	if !strings.EqualFold(value, simulated) {
		return notSimulated(name + " = " + value)
	}
	return nil
}

// A mask is a datetime format, split into its elements.
type mask []string

var maskElement = regexp.MustCompile(
	`(?i)SYYYY|YYYY|RRRR|YY|RR|MON|MM|DD|HH24|HH12|HH|MI|SS|FF[1-9]?|AM|PM|TZH|TZM|TZR|X|"[^"]*"|[-/,.;: ]`)

func splitMask(text string) mask { return maskElement.FindAllString(text, -1) }

func readMask(text string) (mask, error) {
	m := splitMask(text)
	if len(m) == 0 || m.String() != text {
		return nil, refuse(1821, "date format not recognized: %q", text)
	}
	return m, nil
}

func (m mask) String() string { return strings.Join(m, "") }

var elementLayouts = map[string]string{
	"MM": "01", "MON": "Jan", "DD": "02", "HH24": "15", "HH12": "03", "HH": "03",
	"MI": "04", "SS": "05", "AM": "PM", "PM": "PM", "TZR": "-07:00",
}

// format is TO_CHAR. A plain FF stands for that many digits.
func (n nls) format(at time.Time, m mask, digits int) string {
	var b strings.Builder
	year := oracleYear(at)
	unsigned := max(year, -year)
	for _, element := range m {
		switch e := strings.ToUpper(element); {
		case elementLayouts[e] != "":
			b.WriteString(strings.ToUpper(at.Format(elementLayouts[e])))
		case e == "SYYYY":
			fmt.Fprintf(&b, "% 05d", year)
		case e == "YYYY", e == "RRRR":
			fmt.Fprintf(&b, "%04d", unsigned)
		case e == "YY", e == "RR":
			fmt.Fprintf(&b, "%02d", unsigned%100)
		case strings.HasPrefix(e, "FF"):
			if e != "FF" {
				digits = atoi(e[2:])
			}
			fmt.Fprintf(&b, "%.*s", digits, fmt.Sprintf("%09d", at.Nanosecond()))
		case e == "TZH":
			b.WriteString(at.Format("-07:00")[:3])
		case e == "TZM":
			b.WriteString(at.Format("-07:00")[4:])
		case e == "X":
			b.WriteString(n.point)
		default:
			b.WriteString(strings.Trim(element, `"`))
		}
	}
	return b.String()
}

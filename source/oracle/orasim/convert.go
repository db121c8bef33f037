package orasim

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"encoding/json"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/redoline/redoline/source/oracle/orasim/query"
)

// This file converts between the values of SQL and the canonical texts of columns.

// opaqueName returns what package query calls a type that it does not know.
func (t Type) opaqueName() string {
	switch {
	case t.isInterval():
		return when(t.family == intervalYM, "INTERVAL YEAR TO MONTH", "INTERVAL DAY TO SECOND")
	case t.family == nclob:
		return "CLOB"
	}
	return t.catalogName()
}

// load returns a column's value as SQL sees it.
func (t Type) load(text string) any {
	switch {
	case text == "":
		return nil
	case t.isLOB() && text == EmptyLOB:
		return query.Opaque{Type: t.opaqueName()}
	case t.family == vector:
		return query.Opaque{Type: t.opaqueName(), Text: respellVector(text, vectorElement)}
	case t.isDecimal():
		return query.Number(text)
	case t.isString():
		return text
	case t.family == timestampLTZ:
		return readTime(text).In(readZone("+00:00"))
	case t.isTime():
		return readTime(text)
	case t.isBinary():
		b, _ := hex.DecodeString(text) // it has been admitted
		return when[any](t.isLOB(), query.Opaque{Type: t.opaqueName(), Text: string(b)}, b)
	}
	return query.Opaque{Type: t.opaqueName(), Text: text}
}

// store returns a value as a column of that type keeps it.
func (n nls) store(t Type, value any) (string, error) {
	text, err := n.convert(t, value)
	if err != nil || t.isLOB() {
		return text, err
	}
	return t.admit(text)
}

// convert makes Oracle's implicit conversions, and does not yet ask whether the result fits.
func (n nls) convert(t Type, value any) (string, error) {
	opaque, isOpaque := value.(query.Opaque)
	_, isBytes := value.([]byte)
	at, isTime := value.(time.Time)
	text := query.Text(value)
	switch isCLOB, isBLOB := opaque.Type == "CLOB", opaque.Type == "BLOB"; {
	case value == nil:
		return "", nil
	case t.isBinary() && isBLOB:
		return cmp.Or(hex.EncodeToString([]byte(text)), when(t.isLOB(), EmptyLOB, "")), nil
	case t.family == vector && (isCLOB || opaque.Type == "VECTOR"),
		t.family == jsonType && isCLOB,
		t.isDecimal() && opaque.Type == "BOOLEAN":
		return n.parse(t, text)
	case isOpaque && opaque.Type == t.opaqueName():
		return cmp.Or(text, EmptyLOB), nil
	case t.isString() && isCLOB:
		return text, nil
	case isTime && t.isTime():
		return t.timeText(n.zoned(at, t.family >= timestampTZ)), nil
	case isOpaque, isTime, isBytes && !t.isBinary():
		return "", refuse(932, "inconsistent datatypes: expected %s", t.catalogName())
	}
	return n.parse(t, text)
}

// zoned gives a time that has no zone the session's, if it needs one.
func (n nls) zoned(at time.Time, needed bool) time.Time {
	if !needed || at.Location() != time.UTC {
		return at
	}
	_, offset := at.In(n.zone).Zone()
	return at.Add(-time.Duration(offset) * time.Second).In(time.FixedZone("", offset))
}

var (
	numberText = regexp.MustCompile(`^\s*([-+]?)(\d+\.?\d*|\.\d+)(?:[eE]([-+]?\d{1,3}))?\s*$`)
	nonFinite  = regexp.MustCompile(`(?i)^([-+]?INF|NAN)$`)
	// An interval is in ISO 8601, or in SQL's own spelling.
	sqlInterval = regexp.MustCompile(`^(?:\+|(-))?(\d+)(?:-(\d+)| (\d+):(\d+):([\d.]+))$`)
)

var truths = map[string]string{"1": "1", "TRUE": "1", "0": "0", "FALSE": "0"}

// parse reads text as a value of a type.
func (n nls) parse(t Type, text string) (string, error) {
	switch {
	case t.isIEEE() && (nonFinite.MatchString(text) || numberText.MatchString(text)):
		return t.floatText(t.readFloat(text)), nil
	case t.isDecimal(), t.isIEEE():
		m := numberText.FindStringSubmatch(text)
		if m == nil {
			return "", refuse(1722, "invalid number")
		}
		d := readDecimal(m[2])
		d.negative, d.point = m[1] == "-", d.point+atoi(m[3])
		return d.String(), nil
	case t.isTime():
		at, err := parseTime(text, n.maskFor(t))
		return t.timeText(n.zoned(at, t.family >= timestampTZ)), err
	case t.isInterval():
		if m := sqlInterval.FindStringSubmatch(text); m != nil {
			text = m[1] + "P" + m[2] + when(m[3] != "", "Y"+m[3]+"M", "DT"+m[4]+"H"+m[5]+"M"+m[6]+"S")
		}
		if !intervalPattern.MatchString(text) || strings.Contains(text, "Y") != (t.family == intervalYM) {
			return "", refuse(1867, "the interval is invalid")
		}
		return t.intervalText(readInterval(text)), nil
	case t.family == boolean:
		truth, ok := truths[strings.ToUpper(text)]
		return truth, when(ok, nil, refuse(61800, "invalid boolean literal"))
	case t.family == jsonType:
		var compact bytes.Buffer
		err := json.Compact(&compact, []byte(text))
		return compact.String(), when(err == nil, nil, refuse(40441, "JSON syntax error"))
	case t.family == vector:
		return t.canonical(text), nil
	case t.isBinary():
		b, err := hex.DecodeString(strings.Repeat("0", len(text)%2) + text)
		return hex.EncodeToString(b), when(err != nil, refuse(1465, "invalid hex number"), nil)
	}
	return text, nil
}

func (n nls) maskFor(t Type) mask {
	return when(t.family == date, n.date, when(t.family == timestamp, n.timestamp, n.timestampTZ))
}

// conversion returns a function that makes a value of some type.
func (s *session) conversion(name string) (query.Function, bool) {
	if t, ok := conversions[name]; ok {
		return strict(when(t.isTime(), 2, 1), func(args []any) (_ any, err error) {
			n := s.nls
			if len(args) == 2 {
				n.date, err = readMask(query.Text(args[1]))
				if err != nil {
					return nil, err
				}
				n.timestamp, n.timestampTZ = n.date, n.date
			}
			text, err := n.convert(t, args[0])
			return t.load(text), err
		}), true
	}
	switch name {
	case "DATE LITERAL", "TIMESTAMP LITERAL":
		return strict(1, func(args []any) (any, error) { return parseTime(query.Text(args[0]), literalMask) }), true
	case "EMPTY_CLOB", "EMPTY_BLOB":
		return pseudocolumn(query.Opaque{Type: strings.TrimPrefix(name, "EMPTY_")}), true
	case "TRUE", "FALSE":
		return pseudocolumn(Boolean.load(truths[name])), true
	case "TO_CLOB":
		return strict(2, blobToCLOB), true
	case "TO_NCLOB":
		return strict(1, func(args []any) (any, error) { return query.Opaque{Type: "CLOB", Text: query.Text(args[0])}, nil }), true
	case "ROWIDTOCHAR", "CHARTOROWID":
		return ofText(strings.TrimSpace), true
	case "UNISTR":
		return ofText(fromUnistr), true
	}
	return query.Function{}, false
}

func blobToCLOB(args []any) (any, error) {
	lob, _ := args[0].(query.Opaque)
	if lob.Type != "BLOB" || len(args) < 2 || query.Text(args[1]) != strconv.Itoa(lcrAL32UTF8) {
		return nil, notSimulated("TO_CLOB of anything but a BLOB in AL32UTF8")
	}
	return query.Opaque{Type: "CLOB", Text: lob.Text}, nil
}

var conversions = map[string]Type{
	"TO_NUMBER": AnyNumber, "TO_BINARY_FLOAT": BinaryFloat, "TO_BINARY_DOUBLE": BinaryDouble, "HEXTORAW": Raw(2000),
	"TO_DATE": Date, "TO_TIMESTAMP": Timestamp(9), "TO_TIMESTAMP_TZ": TimestampTZ(9),
	"TO_YMINTERVAL": IntervalYM(9), "TO_DSINTERVAL": IntervalDS(9, 9), "TO_BOOLEAN": Boolean, "XMLTYPE": XMLType,
}

// strict returns a function of up to so many arguments, which gives NULL for NULL.
func strict(most int, call func([]any) (any, error)) query.Function {
	return query.Function{Min: 1, Max: most, Call: func(args []any) (any, error) {
		if args[0] == nil {
			return nil, nil
		}
		return call(args)
	}}
}

var unistrEscapes = regexp.MustCompile(`\\\\|(?:\\[0-9A-Fa-f]{4})+`)

func fromUnistr(text string) string {
	return unistrEscapes.ReplaceAllStringFunc(text, func(run string) string {
		if run == `\\` {
			return `\`
		}
		var units []uint16
		for digits := range strings.SplitSeq(run[1:], `\`) {
			unit, _ := strconv.ParseUint(digits, 16, 16) // the pattern admits nothing else
			units = append(units, uint16(unit))
		}
		return string(utf16.Decode(units))
	})
}

package oradb

import (
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	goora "github.com/sijms/go-ora/v2"

	"github.com/redoline/redoline/internal/oracle"
	"github.com/redoline/redoline/internal/oracle/orabytes"
	"github.com/redoline/redoline/schema"
)

// spellings select as text what the driver would get wrong or cannot read.
// The session's zone is UTC, so a local-time-zone value needs no offset.
var spellings = map[schema.Kind]string{
	schema.Date: "TO_CHAR(%s, " + oracle.DateMask + ")", schema.Timestamp: "TO_CHAR(%s, " + oracle.TimestampMask + ")",
	schema.TimestampTZ: "TO_CHAR(%s, " + oracle.ZonedMask + ")", schema.TimestampLTZ: "TO_CHAR(%s, " + oracle.TimestampMask + ")",
	schema.IntervalYM: "TO_CHAR(%s)", schema.IntervalDS: "TO_CHAR(%s)",
	schema.XML: "XMLSERIALIZE(CONTENT %s AS CLOB NO INDENT)", schema.RowID: "CAST(%s AS VARCHAR2(4000))",
	schema.Boolean: "TO_NUMBER(%s)", schema.Vector: "VECTOR_SERIALIZE(%s RETURNING CLOB)",
	schema.JSON: "JSON_SERIALIZE(%s RETURNING BLOB)", // in UTF-8, whatever the database's character set
}

// spelled returns the expression that selects a column of a type.
func spelled(t schema.Type, column string) string {
	if oracle.MayBeTiny(t) {
		return apply(oracle.ExactNumber, column)
	}
	return apply(spellings[t.Kind], column)
}

// conversions give a bound text a type that does not outrank its column's.
// Otherwise Oracle would convert the column, and pass over its index.
var conversions = map[schema.Kind]string{
	schema.Number: "TO_NUMBER(%s)", schema.Float: "TO_NUMBER(%s)",
	schema.BinaryFloat: "TO_BINARY_FLOAT(%s)", schema.BinaryDouble: "TO_BINARY_DOUBLE(%s)",
	schema.Date:         "TO_DATE(%s, " + oracle.DateMask + ")",
	schema.Timestamp:    "TO_TIMESTAMP(%s, " + oracle.TimestampMask + ")",
	schema.TimestampTZ:  "TO_TIMESTAMP_TZ(%s, " + oracle.ZonedMask + ")",
	schema.TimestampLTZ: "TO_TIMESTAMP(%s, " + oracle.TimestampMask + ")",
	schema.IntervalYM:   "TO_YMINTERVAL(%s)",
	schema.IntervalDS:   "TO_DSINTERVAL(%s)",
	schema.Boolean:      "TO_BOOLEAN(%s)",
}

func convert(t schema.Type, placeholder string) string {
	return apply(conversions[t.Kind], placeholder)
}

func apply(format, operand string) string {
	if format == "" {
		return operand
	}
	return fmt.Sprintf(format, operand)
}

// operand returns what to bind for a canonical text, or nil for NULL.
func operand(t schema.Type, text string) (any, error) {
	if text == "" {
		return nil, nil
	}
	text, err := t.Parse(text)
	if err != nil {
		return nil, err
	}
	switch t.Kind {
	case schema.Raw:
		return hex.DecodeString(text)
	case schema.NChar, schema.NVarchar:
		return goora.NVarChar(t.Pad(text)), nil
	case schema.BinaryFloat, schema.BinaryDouble:
		return strings.Replace(text, "Infinity", "INF", 1), nil
	case schema.Date, schema.Timestamp, schema.TimestampTZ, schema.TimestampLTZ:
		at, err := t.ParseTime(text)
		kind := t.Kind
		if kind == schema.TimestampLTZ {
			kind = schema.Timestamp
		}
		return oracle.SpellTime(kind, at.UTC()), err
	}
	return t.Pad(text), nil // a bound text is compared without padding
}

var (
	yearsToMonths = regexp.MustCompile(`^(?:\+|(-))(\d+)-(\d+)$`)
	daysToSeconds = regexp.MustCompile(`^(?:\+|(-))(\d+) (\d+):(\d+):(\d+)\.?(\d*)$`)
)

// canonical respells what the select list gave for a value that is not NULL.
func canonical(t schema.Type, text string) (string, error) {
	switch t.Kind {
	case schema.Raw, schema.LongRaw, schema.Blob:
		return hex.EncodeToString([]byte(text)), nil
	case schema.IntervalYM:
		text = yearsToMonths.ReplaceAllString(text, "${1}P${2}Y${3}M")
	case schema.IntervalDS:
		text = daysToSeconds.ReplaceAllString(text, "${1}P${2}DT${3}H${4}M${5}.${6}S")
	case schema.Date, schema.Timestamp, schema.TimestampTZ, schema.TimestampLTZ:
		var err error
		text, err = isoTime(text)
		if err != nil {
			return "", err
		}
		if t.Kind == schema.TimestampLTZ {
			text += "Z"
		}
	}
	return t.Parse(text)
}

// isoTime respells the result of one of the masks in ISO 8601.
func isoTime(text string) (string, error) {
	text, bc := strings.CutPrefix(strings.TrimSpace(text), "-")
	day, clock, _ := strings.Cut(text, " ")
	digits, rest, _ := strings.Cut(day, "-")
	year, err := strconv.Atoi(digits)
	if err != nil {
		return "", errors.New("not a valid date")
	}
	if bc {
		year = -year
	}
	// Oracle shows the year 0000 for a date whose stored bytes are invalid, too.
	digits, err = orabytes.ISOYear(year)
	if err != nil {
		return "", err
	}
	return digits + "-" + rest + "T" + strings.Replace(clock, " ", "", 1), nil
}

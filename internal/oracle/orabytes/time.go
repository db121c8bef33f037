package orabytes

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // regions must resolve in an image without a zone database

	"github.com/sijms/go-ora/v2/converters"

	"github.com/redoline/redoline/schema"
)

// ErrYearZero refuses a date in the year that Oracle's arithmetic and some of its
// clients put between 1 BC and AD 1. Any year that we gave it would be another date's.
var ErrYearZero = errors.New("the date is in the year 0000, which Oracle can store but no calendar has; " +
	"correct it, or leave the column out with COLSEXCEPT")

var errTime = errors.New("its bytes are not those of a valid date and time")

// ISOYear spells one of Oracle's years as ISO 8601 counts it, where 0000 is 1 BC.
func ISOYear(year int) (string, error) {
	switch {
	case year == 0:
		return "", ErrYearZero
	case year < -1:
		return fmt.Sprintf("-%04d", -year-1), nil
	}
	return fmt.Sprintf("%04d", max(year, 0)), nil
}

// Time reads 7 bytes of date, 4 of nanoseconds unless those are zero, and 2 of zone.
// A local-time-zone value is stored in zone, which is DBTIMEZONE; nil means UTC.
func Time(b []byte, t schema.Type, zone *time.Location) (string, error) {
	zoned := t.Kind == schema.TimestampTZ
	if zoned != (len(b) == 13) || !zoned && len(b) != 7 && len(b) != 11 {
		return "", errTime
	}
	year, yearErr := ISOYear((int(b[0])-100)*100 + int(b[1]) - 100)
	if yearErr != nil {
		year = "0000" // the first hours of AD 1 are stored so, if their zone is ahead of the stored one
	}
	var nanos uint32
	if len(b) > 7 {
		nanos = binary.BigEndian.Uint32(b[7:])
	}
	text := fmt.Sprintf("%s-%02d-%02dT%02d:%02d:%02d.%09d", year, b[2], b[3], b[4]-1, b[5]-1, b[6]-1, nanos)
	at, err := schema.Type{Kind: schema.Timestamp}.ParseTime(text)
	switch {
	case err != nil:
		return "", cmp.Or(yearErr, errTime)
	case zoned:
		at, err = inStoredZone(at, b)
		if err != nil {
			return "", err
		}
	case t.Kind == schema.TimestampLTZ && zone != nil:
		at = time.Date(at.Year(), at.Month(), at.Day(), at.Hour(), at.Minute(), at.Second(), at.Nanosecond(), zone).UTC()
	}
	if yearErr != nil && at.Year() < 1 {
		return "", yearErr
	}
	return string(t.AppendTime(nil, at)), nil
}

// inStoredZone moves a time to the offset or region that the last two of its bytes give.
func inStoredZone(at time.Time, b []byte) (time.Time, error) {
	if b[11]&0x80 == 0 {
		return at.In(time.FixedZone("", (int(b[11])-20)*3600+(int(b[12])-60)*60)), nil
	}
	// The driver has Oracle's table of regions, and makes up an offset for one that it lacks.
	driven, err := converters.DecodeDate(b)
	region := driven.Location()
	at = at.In(region)
	if _, offset := at.Zone(); err != nil || region == time.UTC || strings.Contains(region.String(), ":") || offset%60 != 0 {
		return at, errors.New("its time zone's offset cannot be worked out")
	}
	return at, nil
}

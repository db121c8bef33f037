package logminer

import (
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"

	"github.com/redoline/redoline/internal/oracle/orabytes"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source/oracle/oradb"
)

// A database is what decoding must know of the source. The zero value is a
// UTF-8 database in UTC, which a replay assumes.
type database oradb.Database

// internal reads a value in Oracle's storage format, given in hex. That is how
// LogMiner shows a row once the catalog no longer describes it. The result is
// a text for t.Parse.
func (db *database) internal(text string, t schema.Type) (string, error) {
	b, err := hex.DecodeString(text)
	if err != nil {
		return "", errors.New("not hexadecimal bytes")
	}
	ok := false
	switch t.Kind {
	case schema.Number, schema.Float:
		text, ok = orabytes.Number(b)
	case schema.BinaryFloat, schema.BinaryDouble:
		text, ok = orabytes.Float(b, t)
	case schema.Date, schema.Timestamp, schema.TimestampTZ, schema.TimestampLTZ:
		return orabytes.Time(b, t, db.Zone)
	case schema.IntervalYM, schema.IntervalDS:
		text, ok = orabytes.Interval(b, t)
	case schema.Char, schema.Varchar, schema.Long:
		return orabytes.Text(b, db.Charset)
	case schema.NChar, schema.NVarchar:
		return orabytes.Text(b, cmp.Or(db.NationalCharset, orabytes.AL16UTF16))
	case schema.Clob, schema.NClob:
		return orabytes.Text(b, db.lobCharset(t))
	}
	if !ok {
		return "", fmt.Errorf("its %d bytes cannot be decoded as a stored %s", len(b), t)
	}
	return text, nil
}

// lobCharset names the set in which a CLOB or NCLOB is stored: the database's
// own only if that has one byte for each character.
func (db *database) lobCharset(t schema.Type) string {
	if t.Kind == schema.Clob && orabytes.IsSingleByte(db.Charset) {
		return db.Charset
	}
	return orabytes.AL16UTF16
}

// isLocator recognises, in hex, the length and version with which a LOB locator begins.
func isLocator(text string) bool {
	return len(text) >= 40 && (text[:4] == "0054" || text[:4] == "0070") && (text[4:8] == "0001" || text[4:8] == "0002")
}

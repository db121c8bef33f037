package oracle

import (
	"github.com/sijms/go-ora/v2/converters"

	"github.com/redoline/redoline/internal/oracle/orabytes"
	"github.com/redoline/redoline/schema"
)

// Oracle's ids of character sets.
const (
	cesu8     = 871 // which Oracle calls UTF8
	al32UTF8  = 873
	al16UTF16 = 2000
)

// clobOfBytes has the server make a CLOB of a BLOB in AL32UTF8.
const clobOfBytes = "TO_CLOB(%s, 873)"

// charsets makes up for what the driver does to text in a database's character
// sets. The zero value is for Oracle's defaults, AL32UTF8 and AL16UTF16.
type charsets struct {
	// converter is the driver's for the database's set, or nil if that is Unicode.
	converter converters.IStringConverter
	// splits and splitsNational are set where the set is UTF8.
	splits, splitsNational bool
}

func newCharsets(database, national int) charsets {
	c := charsets{splits: database == cesu8, splitsNational: national == cesu8}
	if database != al32UTF8 && database != cesu8 {
		c.converter = converters.NewStringConverter(database)
	}
	return c
}

// lacks reports whether the database's set lacks a character, which the driver would replace.
func (c charsets) lacks(text string) bool {
	return c.converter != nil && c.converter.Decode(c.converter.Encode(text)) != text
}

// spoilsLOBs reports whether the driver sends a bound CLOB or NCLOB in the wrong
// encoding. It needs UTF-16, and has that only if it is the national set.
func (c charsets) spoilsLOBs() bool { return c.splitsNational }

// loses reports whether a text would lose a character on its way into a column of a type.
func (c charsets) loses(t schema.Type, text string) bool {
	passesAsCLOB := t.Kind == schema.NClob && c.spoilsLOBs() && len(text) > maxShortLOB
	return (!isNational(t) || passesAsCLOB) && c.lacks(text)
}

// encoded returns a text as it must be bound for a type, since the driver takes UTF8 for AL32UTF8.
func (c charsets) encoded(t schema.Type, text string) string {
	if isNational(t) && c.splitsNational || !isNational(t) && c.splits {
		return orabytes.SplitSurrogates(text)
	}
	return text
}

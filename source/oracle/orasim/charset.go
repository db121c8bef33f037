package orasim

import (
	"cmp"
	"database/sql/driver"
	"fmt"
	"slices"
	"unicode/utf16"
	"unicode/utf8"

	goora "github.com/sijms/go-ora/v2"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"

	"github.com/redoline/redoline/source/oracle/orasim/query"
)

// The character sets decide which texts can be stored, and their raw bytes in
// redo. Lengths are counted, and statements cut, as in UTF-8 whatever the set.

var charsetViews = map[string]view{
	"NLS_DATABASE_PARAMETERS": {"PARAMETER VALUE", func(s *session) []query.Tuple {
		return []query.Tuple{
			{"NLS_CHARACTERSET", cmp.Or(s.db.charset, "AL32UTF8")},
			{"NLS_NCHAR_CHARACTERSET", cmp.Or(s.db.nationalCharset, "AL16UTF16")},
			{"NLS_LENGTH_SEMANTICS", "BYTE"},
			{"NLS_CALENDAR", "GREGORIAN"},
			{"NLS_DATE_FORMAT", "DD-MON-RR"},
			{"NLS_NUMERIC_CHARACTERS", ".,"},
		}
	}},
}

var encodings = map[string]encoding.Encoding{
	"WE8MSWIN1252": charmap.Windows1252, "WE8ISO8859P15": charmap.ISO8859_15, "EE8MSWIN1250": charmap.Windows1250,
	"CL8MSWIN1251": charmap.Windows1251, "JA16SJIS": japanese.ShiftJIS, "JA16EUC": japanese.EUCJP,
	"ZHS16GBK": simplifiedchinese.GBK, "ZHT16MSWIN950": traditionalchinese.Big5, "KO16MSWIN949": korean.EUCKR,
}

// charsetOf names the set in which a column stores its text, or is empty if it has none.
func (db *DB) charsetOf(t Type) string {
	_, singleByte := encodings[db.charset].(*charmap.Charmap)
	switch {
	case t.family == nclob, t.family == clob && !singleByte:
		return "AL16UTF16"
	case t.isNational():
		return cmp.Or(db.nationalCharset, "AL16UTF16")
	case t.isString(), t.family == clob:
		return cmp.Or(db.charset, "AL32UTF8")
	}
	return ""
}

func encode(text, charset string) ([]byte, error) {
	switch charset {
	case "", "AL32UTF8":
		return []byte(text), nil
	case "AL16UTF16":
		return utf16Bytes(text), nil
	case "UTF8": // each UTF-16 unit by itself
		var b []byte
		for _, unit := range utf16.Encode([]rune(text)) {
			if utf16.IsSurrogate(rune(unit)) {
				b = append(b, 0xe0|byte(unit>>12), 0x80|byte(unit>>6)&0x3f, 0x80|byte(unit)&0x3f)
			} else {
				b = append(b, string(rune(unit))...)
			}
		}
		return b, nil
	}
	if e := encodings[charset]; e != nil {
		if b, err := e.NewEncoder().Bytes([]byte(text)); err == nil {
			return b, nil
		}
	}
	return nil, notSimulated(fmt.Sprintf("the text %.40q in the character set %s", text, charset))
}

// checkCharset refuses a text in which Oracle would replace a character.
func (db *DB) checkCharset(t Type, text string) error {
	if db.charset == "" || text == EmptyLOB || t.isNational() || db.charsetOf(t) == "" {
		return nil
	}
	_, err := encode(text, db.charset)
	return err
}

// decodeBinds reads a query's bound texts as a database does whose set is UTF8. The driver
// sends them as they are, and that set has no four-byte form of a character.
func (db *DB) decodeBinds(binds []driver.NamedValue) []driver.NamedValue {
	binds = slices.Clone(binds)
	for i, bind := range binds {
		if text, ok := bind.Value.(string); ok && db.charset == "UTF8" {
			binds[i].Value = decodeUnits(text)
		}
		if text, ok := bind.Value.(goora.NVarChar); ok && db.nationalCharset == "UTF8" {
			binds[i].Value = goora.NVarChar(decodeUnits(string(text)))
		}
	}
	return binds
}

func decodeUnits(text string) string {
	var units []uint16
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case size == 4:
			r = utf8.RuneError
		case r == utf8.RuneError && len(text) >= 3 && text[0] == 0xed:
			r, size = 0xd000|rune(text[1]&0x3f)<<6|rune(text[2]&0x3f), 3
		}
		units = append(units, uint16(r))
		text = text[size:]
	}
	return string(utf16.Decode(units))
}

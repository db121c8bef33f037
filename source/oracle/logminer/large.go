package logminer

import (
	"encoding/hex"
	"strings"
	"unicode/utf8"

	"github.com/redoline/redoline/internal/oracle/orabytes"
	"github.com/redoline/redoline/schema"
)

// maxLargeBytes is the most text that is put together for one row. A value that
// would pass it is left to be fetched. Bytes count twice, as they are held in hex.
const maxLargeBytes = 64 << 20

// A large is a value that comes in pieces. It keeps only an unbroken start of it.
type large struct {
	column int
	text   strings.Builder
	// length is that of text in Oracle's units, and bound the most that the value can have, or -1.
	length, bound int64
	// written is set by a write, trimmed by a trim after that, and broken by any doubt.
	written, trimmed, broken bool
	// document is set for an XMLTYPE or long string, which has a record to end it.
	document bool
	// null is set for an XMLTYPE that is written as NULL.
	null bool
}

// newLarge starts from what is known of a column. A NULL has been replaced by an empty LOB.
func newLarge(column int, now schema.Value, t schema.Type) *large {
	v := &large{column: column, bound: -1}
	if now.State != schema.Unknown {
		v.text.WriteString(now.Text)
		v.length = lengthOf(now.Text, t)
		v.bound = v.length
	}
	return v
}

func lengthOf(text string, t schema.Type) int64 {
	if t.IsBinary() {
		return int64(len(text) / 2)
	}
	return int64(utf8.RuneCountInString(text))
}

func (v *large) whole() bool { return !v.broken && v.bound >= 0 && v.length >= v.bound }

// result returns the value, if the pieces tell it.
func (v *large) result(db *database, t schema.Type) (value schema.Value, ok bool) {
	switch {
	case !v.whole(), t.IsEncoded(), t.Kind == schema.Other:
		return schema.Value{}, false
	case v.null:
		return schema.Value{}, v.text.Len() == 0
	case isString(t):
		return db.wholeString(v.text.String(), t)
	}
	return schema.Text(v.text.String()), true
}

func (v *large) abandon() {
	v.text.Reset()
	v.broken = true
}

// restartedBy reports whether an action cannot belong to the statement that has written the value so far.
func (v *large) restartedBy(a action) bool {
	return v.trimmed || v.written && (a.verb == verbWrite && a.offset == 1 || a.verb == verbTrim && a.amount != v.length)
}

// apply carries out a call, for which text may grow by room bytes.
func (v *large) apply(db *database, a action, t schema.Type, room int) {
	switch a.verb {
	case verbWrite:
		text, ok := db.buffer(a, t)
		if !ok || a.offset != v.length+1 {
			v.abandon()
		}
		v.add(text, room)
		v.length, v.written = a.offset-1+a.amount, true
	case verbTrim:
		if a.amount == 0 {
			*v = large{column: v.column}
		} else if a.amount < v.length {
			v.abandon()
		}
		v.bound, v.trimmed = a.amount, v.written
	default:
		v.abandon()
	}
}

func (v *large) add(text string, room int) {
	if len(text) > room {
		v.abandon()
	} else if !v.broken {
		v.text.WriteString(text)
	}
}

// buffer returns the canonical text of what a write writes, if that has the length that it should.
func (db *database) buffer(a action, t schema.Type) (text string, ok bool) {
	if a.buffer.form != formHex || t.IsBinary() {
		v, err := db.value(a.buffer, t)
		return v.Text, err == nil && v.State == schema.Known && lengthOf(v.Text, t) == a.amount
	}
	// The bytes are those that the LOB stores, or those of a string of its kind.
	b, err := hex.DecodeString(a.buffer.text)
	if err != nil {
		return "", false
	}
	charsets := []string{db.lobCharset(t), db.Charset}
	if t.Kind == schema.NClob || t.Kind == schema.NVarchar {
		charsets = charsets[:1]
	}
	for _, charset := range charsets {
		if reading, err := orabytes.Text(b, charset); err == nil && lengthOf(reading, t) == a.amount {
			if ok && reading != text {
				return "", false
			}
			text, ok = reading, true
		}
	}
	return text, ok
}

// addXML takes an XML DOC WRITE. Its bytes may end inside a character.
func (v *large) addXML(db *database, sql string, room int) {
	l, ok := xmlPiece(sql)
	v.null = v.null || ok && l.form == formNull
	if l.form == formHex {
		b, err := hex.DecodeString(l.text)
		l.text = string(b)
		// Another set's bytes could not be told from the text of other pieces.
		ok = ok && err == nil && (db.Charset == "" || !strings.ContainsFunc(l.text, func(r rune) bool { return r >= utf8.RuneSelf }))
	}
	v.written = true
	if !ok {
		v.abandon()
	}
	v.add(l.text, room)
}

// endDocument ends an XMLTYPE or long string.
func (v *large) endDocument(t schema.Type) {
	if t.Kind == schema.XML && !v.null && !isXMLText(v.text.String()) {
		v.abandon()
	}
	v.bound = v.length
	v.trimmed = true
}

// isXMLText is false for binary XML, which only the database can read. That has
// control characters that text cannot have.
func isXMLText(text string) bool {
	isControl := func(r rune) bool { return r < ' ' && r != '\t' && r != '\n' && r != '\r' }
	trimmed := strings.TrimSpace(text)
	return utf8.ValidString(text) && !strings.ContainsFunc(text, isControl) &&
		strings.HasPrefix(trimmed, "<") && strings.HasSuffix(trimmed, ">")
}

package xstream

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"unicode/utf16"

	"github.com/redoline/redoline/internal/oracle/orabytes"
	"github.com/redoline/redoline/schema"
)

// A lob is the known beginning of a large value: bytes, or big-endian UTF-16.
//
// Offsets count code points, which in Oracle's manuals may also mean units of
// UTF-16. So text in which the two differ is followed only while it is written
// from end to end, and after anything else it is fetched.
type lob struct {
	known []byte
	whole bool
	// blank is the unit that fills a gap.
	blank []byte
	// pairs counts the characters that take two units.
	pairs    int64
	appended bool // by the last operation
}

func newLOB(t schema.Type, value schema.Value) *lob {
	v := &lob{whole: value.State == schema.Known, blank: []byte{0}}
	if t.IsBinary() {
		v.known, _ = hex.DecodeString(value.Text) // it is canonical
	} else {
		v.known, v.blank = units(value.Text), []byte{0, ' '}
		v.pairs = v.pairsIn(v.known)
	}
	return v
}

// text returns the canonical text of what is known.
func (v *lob) text(t schema.Type) (string, error) {
	if t.IsBinary() {
		return hex.EncodeToString(v.known), nil
	}
	return orabytes.UTF16(v.known)
}

func units(text string) []byte {
	b := make([]byte, 0, 2*len(text))
	for _, unit := range utf16.Encode([]rune(text)) {
		b = binary.BigEndian.AppendUint16(b, unit)
	}
	return b
}

func (v *lob) pairsIn(data []byte) (n int64) {
	const lowSurrogate = 0xdc
	for i := 0; i < len(data) && len(v.blank) == 2; i += 2 {
		if data[i]&^3 == lowSurrogate {
			n++
		}
	}
	return n
}

func (v *lob) length() int64 { return int64(len(v.known)/len(v.blank)) - v.pairs }

func (v *lob) forget() { *v = lob{blank: v.blank} }

// bytes turns units into bytes, up to just past the most that is kept.
func (v *lob) bytes(units int64) int { return int(min(units*int64(len(v.blank)), maxValueBytes+2)) }

func (v *lob) write(offset int64, data []byte) {
	at, pairs := v.bytes(offset), v.pairsIn(data)
	v.appended = offset == v.length()
	switch gap := at - len(v.known); {
	case max(at, len(v.known))+len(data) > maxValueBytes, len(data)%len(v.blank) != 0, !v.appended && v.pairs+pairs > 0:
		v.forget()
	case v.appended:
		v.known, v.pairs = append(v.known, data...), v.pairs+pairs
	case gap < 0:
		v.known = append(v.known, data[copy(v.known[at:], data):]...)
	case v.whole:
		v.known = append(append(v.known, bytes.Repeat(v.blank, gap/len(v.blank))...), data...)
	}
}

func (v *lob) trim(length int64) {
	switch {
	case length == v.length() && v.appended:
		v.whole = true
	case length > v.length(), length > 0 && v.pairs > 0:
		v.forget()
	default:
		*v = lob{known: v.known[:v.bytes(length)], whole: true, blank: v.blank}
	}
}

func (v *lob) erase(offset, amount int64) {
	v.appended = false
	if v.pairs > 0 {
		v.forget()
	}
	for at := v.bytes(offset); at < min(v.bytes(offset+amount), len(v.known)); {
		at += copy(v.known[at:], v.blank)
	}
}

//go:build xstream

package xstream

import (
	"bytes"
	"cmp"
	"fmt"
	"strconv"
	"time"
	"unsafe"

	"github.com/redoline/redoline/internal/retry"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
)

const (
	rowRecord = 3
	ddlRecord = 4

	moreRowData = 0x1
	oldSide     = 0
	newSide     = 1
	newOnly     = 0x1
	nullValue   = -1
	xmlData     = 0x40
)

// A text is memory of the library's, which lasts until the next receive.
type text struct {
	start  *byte
	length uint16
}

func (t text) String() string { return string(view(t.start, t.length)) }

func view[Size uint16 | uint32](start *byte, size Size) []byte {
	if start == nil {
		return nil
	}
	return unsafe.Slice(start, size)
}

// outputs are the arrays that the library fills for a list of columns or attributes.
type outputs struct {
	names, values                         []*byte
	nameLengths, codes, lengths, charsets []uint16
	indicators                            []int16
	forms                                 []uint8
	flags                                 []uint64
}

func (o *outputs) reserve(n int) {
	if n > len(o.names) {
		short := func() []uint16 { return make([]uint16, n) }
		*o = outputs{
			make([]*byte, n), make([]*byte, n), short(), short(), short(), short(),
			make([]int16, n), make([]uint8, n), make([]uint64, n),
		}
	}
}

func (s *session) next() (*lcr, error) {
	var got struct {
		record handle
		kind   uint8
		flags  uint64
		low    [maxPositionBytes]byte
		length uint16
	}
	l := &lcr{}
	result := s.OCIXStreamOutLCRReceive(s.service, s.errs, &got.record, &got.kind, &got.flags, &got.low[0], &got.length, 0)
	idle := !s.inBatch
	s.inBatch = result == stillExecuting
	if !s.inBatch {
		// The fetch low position tells what the server has received. Only a batch
		// that brings nothing proves that it has sent all of that too.
		if s.setUp("OCIXStreamOutLCRReceive", result) && idle && got.length > 0 {
			l.position = bytes.Clone(got.low[:min(got.length, maxPositionBytes)])
			s.scns(l)
		}
		return l, s.err
	}

	ok := s.header(l, got.record) && s.scns(l) && s.attributes(l, got.record)
	switch {
	case !ok:
	case got.kind == ddlRecord:
		s.ddl(l, got.record)
	case got.kind != rowRecord:
		s.err = retry.Permanent(fmt.Errorf("at SCN %d the outbound server sent a record of type %d, which is neither a row nor DDL; "+
			"turn procedural replication off for its capture process", l.scn, got.kind))
	case l.command == cmdInsert:
		s.columns(&l.new, newSide, got.record)
	case l.command == cmdDelete:
		s.columns(&l.old, oldSide, got.record)
	case l.command == cmdUpdate:
		_ = s.columns(&l.old, oldSide, got.record) && s.columns(&l.new, newSide, got.record)
	case l.isPiece():
		_ = s.columns(&l.new, newSide, got.record) && s.piece(l, got.record)
	}
	for more := got.flags&moreRowData != 0; more && s.err == nil; {
		more = s.chunk(l)
	}
	return l, s.err
}

func (s *session) header(l *lcr, record handle) bool {
	var h struct {
		database, command, owner, object, tag, id, position text
		at                                                  [dateBytes]byte
		olds, news                                          uint16
	}
	if !s.ok("OCILCRHeaderGet", s.OCILCRHeaderGet(s.service, s.errs,
		&h.database.start, &h.database.length, &h.command.start, &h.command.length,
		&h.owner.start, &h.owner.length, &h.object.start, &h.object.length, &h.tag.start, &h.tag.length, &h.id.start, &h.id.length,
		&h.at[0], &h.olds, &h.news, &h.position.start, &h.position.length, &l.flags, record, newOnly)) {
		return false
	}
	l.database, l.command, l.transaction = h.database.String(), cmp.Or(h.command.String(), "an empty command"), h.id.String()
	l.name = schema.Name{Owner: h.owner.String(), Table: h.object.String()}
	l.position = bytes.Clone(view(h.position.start, h.position.length))
	if f := dateFields(h.at[:]); f[0] > 0 {
		l.at = time.Date(int(f[0]), time.Month(f[1]), int(f[2]), int(f[3]), int(f[4]), int(f[5]), 0, time.UTC)
	}
	s.out.reserve(max(int(h.olds), int(h.news), maxAttributes))
	return true
}

// maxAttributes is well over the dozen that Oracle has.
const maxAttributes = 64

// scns reads the two SCNs in a record's position.
func (s *session) scns(l *lcr) bool {
	var numbers [2][numberBytes]byte
	if !s.ok("OCILCRSCNsFromPosition", s.OCILCRSCNsFromPosition(s.service, s.errs,
		start(l.position), uint16(len(l.position)), &numbers[0][0], &numbers[1][0], 0)) {
		return false
	}
	for i, into := range [...]*source.SCN{&l.scn, &l.commit} {
		v, _ := (&column{code: codeNumber, data: numbers[i][:]}).value(schema.Type{Kind: schema.Number}) // then it has no text
		n, err := strconv.ParseInt(v.Text, 10, 64)
		if err != nil {
			s.err = retry.Permanent(fmt.Errorf("the client library finds no SCN in position %x; "+
				"install one as new as the database", []byte(l.position)))
			return false
		}
		*into = source.SCN(n)
	}
	return true
}

func (s *session) attributes(l *lcr, record handle) bool {
	var count uint16
	o := &s.out
	if !s.ok("OCILCRAttributesGet", s.OCILCRAttributesGet(s.service, s.errs, &count,
		&o.names[0], &o.nameLengths[0], &o.codes[0], &o.values[0],
		&o.indicators[0], &o.lengths[0], record, uint16(len(o.names)), 0)) {
		return false
	}
	for i := range int(count) {
		switch string(view(o.names[i], o.nameLengths[i])) {
		case "USERNAME":
			l.user = string(s.column(i).data)
		case "ROW_ID":
			l.rowID = string(s.column(i).data)
		}
	}
	return s.err == nil
}

func (s *session) columns(into *[]column, side uint16, record handle) bool {
	mode := uint32(defaultMode)
	if side == newSide { // the old side has no other mode
		mode = newOnly
	}
	var count uint16
	o := &s.out
	if !s.ok("OCILCRRowColumnInfoGet", s.OCILCRRowColumnInfoGet(s.service, s.errs, side, &count,
		&o.names[0], &o.nameLengths[0], &o.codes[0], &o.values[0],
		&o.indicators[0], &o.lengths[0], &o.forms[0], &o.flags[0], &o.charsets[0], record, uint16(len(o.names)), mode)) {
		return false
	}
	*into = make([]column, count)
	for i := range *into {
		c := s.column(i)
		c.flags = o.flags[i]
		c.charset = charsetOf(c.flags, o.charsets[i])
		(*into)[i] = c
	}
	return s.err == nil
}

// charsetOf returns a value's character set, which the library gives only for XML.
func charsetOf(flags uint64, given uint16) uint16 {
	if flags&xmlData == 0 {
		return 0
	}
	return given
}

// column copies one value out of the arrays.
func (s *session) column(i int) column {
	o := &s.out
	value := o.values[i]
	c := column{name: string(view(o.names[i], o.nameLengths[i])), code: o.codes[i], null: o.indicators[i] == nullValue || value == nil}
	if c.null {
		return c
	}
	switch c.code {
	case codeNumber:
		c.data = bytes.Clone(view(value, 1+min(uint16(*value), numberBytes-1)))
	case codeDate:
		c.data = bytes.Clone(view(value, uint16(dateBytes-1)))
	case codeTimestamp, codeTimestampTZ, codeTimestampLTZ:
		c.fields = s.timestamp(value, c.code != codeTimestamp)
	case codeIntervalYM:
		f := make([]int32, 2)
		s.ok("OCIIntervalGetYearMonth", s.OCIIntervalGetYearMonth(s.env, s.errs, &f[0], &f[1], value))
		c.fields = f
	case codeIntervalDS:
		f := make([]int32, 5)
		s.ok("OCIIntervalGetDaySecond", s.OCIIntervalGetDaySecond(s.env, s.errs, &f[0], &f[1], &f[2], &f[3], &f[4], value))
		c.fields = f
	case codeRowID:
		var buffer [5400]byte // a UROWID has up to 4000 bytes, in base 64
		length := uint16(len(buffer))
		if s.ok("OCIRowidToChar", s.OCIRowidToChar(value, &buffer[0], &length, s.errs)) {
			c.data = bytes.Clone(buffer[:length])
		}
	default:
		c.data = bytes.Clone(view(value, o.lengths[i]))
	}
	return c
}

func (s *session) timestamp(at *byte, zoned bool) []int32 {
	var t struct {
		year                             int16
		month, day, hour, minute, second uint8
		nanos                            uint32
		hours, minutes                   int8
	}
	_ = s.ok("OCIDateTimeGetDate", s.OCIDateTimeGetDate(s.env, s.errs, at, &t.year, &t.month, &t.day)) &&
		s.ok("OCIDateTimeGetTime", s.OCIDateTimeGetTime(s.env, s.errs, at, &t.hour, &t.minute, &t.second, &t.nanos)) &&
		zoned && s.ok("OCIDateTimeGetTimeZoneOffset", s.OCIDateTimeGetTimeZoneOffset(s.env, s.errs, at, &t.hours, &t.minutes))
	return []int32{
		int32(t.year), int32(t.month), int32(t.day),
		int32(t.hour), int32(t.minute), int32(t.second), int32(t.nanos), int32(t.hours), int32(t.minutes),
	}
}

func (s *session) ddl(l *lcr, record handle) {
	var d struct {
		kind, user, schema, baseOwner, base text
		statement                           *byte
		length                              uint32
		flags                               uint64
	}
	if s.ok("OCILCRDDLInfoGet", s.OCILCRDDLInfoGet(s.service, s.errs,
		&d.kind.start, &d.kind.length, &d.statement, &d.length, &d.user.start, &d.user.length,
		&d.schema.start, &d.schema.length, &d.baseOwner.start, &d.baseOwner.length, &d.base.start, &d.base.length, &d.flags, record, 0)) {
		l.command, l.statement = cmdDDL, string(view(d.statement, d.length))
		l.schema = d.schema.String()
		l.user = cmp.Or(l.user, d.user.String())
	}
}

func (s *session) piece(l *lcr, record handle) bool {
	var p struct {
		name           text
		code           uint16
		flags          uint64
		offset, amount uint32
	}
	ok := s.ok("OCILCRLobInfoGet", s.OCILCRLobInfoGet(s.service, s.errs,
		&p.name.start, &p.name.length, &p.code, &p.flags, &p.offset, &p.amount, record, 0))
	l.lob, l.offset, l.amount = p.name.String(), int64(p.offset), int64(p.amount)
	return ok
}

// chunk adds the next chunk to a record, and reports whether more follow.
func (s *session) chunk(l *lcr) bool {
	var c struct {
		column
		label    text
		start    *byte
		size     uint32
		rowFlags uint64
	}
	result := s.OCIXStreamOutChunkReceive(s.service, s.errs,
		&c.label.start, &c.label.length, &c.code, &c.flags, &c.charset, &c.size, &c.start, &c.rowFlags, 0)
	if result != stillExecuting && !s.ok("OCIXStreamOutChunkReceive", result) {
		return false
	}
	c.name, c.data = c.label.String(), view(c.start, c.size)
	c.charset = charsetOf(c.flags, c.charset)
	if c.name != "" { // or the record has no chunks after all
		l.addChunk(c.column)
	}
	return c.rowFlags&moreRowData != 0
}

package xstream

import (
	"time"

	"github.com/redoline/redoline/internal/kafka"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
)

// An attacher logs in, and attaches to the outbound server. Its ORA- errors,
// and those of the attachment, are known to oracle.Code.
type attacher func(from origin) (attachment, error)

// An origin is where a stream begins: above a position, or else with the
// commits at an SCN, or else above the server's processed low watermark.
type origin struct {
	position lcrID
	scn      source.SCN
	version  int // of the server's positions
}

// An attachment is a session of the outbound server. All its calls come from
// the thread that attached. After an error only detach is called.
type attachment interface {
	// next returns a record with all its chunks, or within about a second the end of a batch.
	next() (*lcr, error)
	// acknowledge lets the server forget all up to a position, which must never fall.
	acknowledge(lcrID) error
	// detach ends the session, whatever state it is in.
	detach()
}

// An lcr is a logical change record. It shares no memory with the library.
type lcr struct {
	command string
	// At the end of a batch, position is the fetch low position, if the server has one.
	position    lcrID
	scn, commit source.SCN

	database, transaction string
	name                  schema.Name
	flags                 uint64
	// at is the wall clock of the database's host.
	at time.Time
	// user and rowID are there if the capture process is set to include them.
	user, rowID string

	// old and new lack the columns that the redo does not tell. Chunked ones come last in new.
	old, new []column
	// statement and schema are set for a DDL.
	statement, schema string
	// lob, offset and amount are set for a piecewise operation.
	lob            string
	offset, amount int64
}

// The commands. Oracle has one for each kind of DDL, and none for the end of a batch.
const (
	cmdEndOfBatch = ""
	cmdDDL        = "DDL"
	cmdInsert     = "INSERT"
	cmdUpdate     = "UPDATE"
	cmdDelete     = "DELETE"
	cmdWrite      = "LOB WRITE"
	cmdTrim       = "LOB TRIM"
	cmdErase      = "LOB ERASE"
	cmdCommit     = "COMMIT"
	cmdRollback   = "ROLLBACK"
	cmdStart      = "START_TX"
	cmdControl    = "CONTROL INFO"
)

// The flags of a record.
const (
	keyOnly  = 0x1
	sequence = 0x10
	inFlight = 0x20
)

func (l *lcr) isPiece() bool {
	return l.command == cmdWrite || l.command == cmdTrim || l.command == cmdErase
}

// through is the highest SCN whose commits may have been sent up to this record.
func (l *lcr) through() source.SCN {
	if l.command == cmdEndOfBatch {
		return l.commit - 1
	}
	return l.commit
}

// weight is about the memory that a record takes.
func (l *lcr) weight() int64 {
	n := 400 + len(l.statement)
	for _, side := range [...][]column{l.old, l.new} {
		for i := range side {
			n += 128 + len(side[i].data)
		}
	}
	return int64(n)
}

// A column is one value as the library gives it.
type column struct {
	name          string
	code, charset uint16
	flags         uint64
	null, chunked bool
	// oversize is set if the value is over maxValueBytes, and data has been let go.
	oversize bool
	data     []byte
	// fields is what a descriptor holds: year to second, nanoseconds, and the
	// zone's hours and minutes; years and months; or days to nanoseconds.
	fields []int32
}

// The types of a value.
const (
	codeText         = 1
	codeNumber       = 6
	codeFloat        = 21
	codeDouble       = 22
	codeBytes        = 23
	codePadded       = 96
	codeRowID        = 104
	codeDate         = 156
	codeTimestamp    = 187
	codeTimestampTZ  = 188
	codeIntervalYM   = 189
	codeIntervalDS   = 190
	codeTimestampLTZ = 232
	codeBoolean      = 252
)

// The flags of a column.
const (
	emptyLOB  = 0x4
	lastChunk = 0x8
	inUTF16   = 0x10
	xmlDiff   = 0x80
	updated   = 0x200
)

// Oracle's ids of character sets.
const (
	usASCII   = 1
	al32UTF8  = 873
	al16UTF16 = 2000
)

// maxValueBytes is past what fits a Kafka record, even for text that comes as UTF-16.
const maxValueBytes = 2 * kafka.MaxMessageBytes

// addChunk copies a chunk to the end of its column. A column's chunks come together.
func (l *lcr) addChunk(chunk column) {
	n := len(l.new)
	if n == 0 || !l.new[n-1].chunked || l.new[n-1].flags&lastChunk != 0 {
		l.new = append(l.new, column{name: chunk.name, code: chunk.code, charset: chunk.charset, chunked: true})
	}
	c := &l.new[len(l.new)-1]
	c.oversize = c.oversize || len(c.data)+len(chunk.data) > maxValueBytes
	if c.oversize {
		c.data = nil
	} else {
		c.data = append(c.data, chunk.data...)
	}
	c.flags |= chunk.flags
	c.null = len(c.data) == 0 && !c.oversize && c.flags&emptyLOB == 0
}

// Package logminer turns the rows of V$LOGMNR_CONTENTS into committed
// transactions, in commit order. Live takes those rows from a database and
// Replay from a file; all that follows is shared.
//
// A restart rereads from the oldest transaction still open at the last
// checkpoint and skips the commits that it covers, so each change leaves once.
package logminer

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/redoline/redoline/internal/oracle/oranames"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/internal/spill"
)

// An operation is a value of OPERATION_CODE.
type operation int

const (
	opInternal    operation = 0
	opInsert      operation = 1
	opDelete      operation = 2
	opUpdate      operation = 3
	opDDL         operation = 5
	opStart       operation = 6
	opCommit      operation = 7
	opMissingSCN  operation = 34
	opRollback    operation = 36
	opUnsupported operation = 255
)

// The operations on a large value.
const (
	opLocator     operation = 9
	opWrite       operation = 10
	opTrim        operation = 11
	opLong        operation = 24
	opOldErase    operation = 28
	opErase       operation = 29
	opXMLBegin    operation = 68
	opXMLWrite    operation = 70
	opXMLEnd      operation = 71
	opStringBegin operation = 91
	opStringWrite operation = 92
	opStringEnd   operation = 93
)

// pieceOperations write part of a large value: a LOB, LONG, XMLTYPE or 32K string.
var pieceOperations = []operation{
	opLocator, opWrite, opTrim, opLong, opOldErase, opErase, opXMLBegin, opXMLWrite, opXMLEnd, opStringBegin, opStringWrite, opStringEnd,
}

func (op operation) isPiece() bool { return op >= opLocator && slices.Contains(pieceOperations, op) }

// changesRows reports whether the operation changes a table's data.
func (op operation) changesRows() bool {
	return op >= opInsert && op <= opUpdate || op == opUnsupported || op.isPiece()
}

// The values of STATUS that say something of SQL_REDO.
const (
	statusInvalid    = 2 // it names columns by position, or is a piece of a large value
	statusInaccurate = 3
)

// A record is a row of V$LOGMNR_CONTENTS.
type record struct {
	at        address
	scn       source.SCN
	time      time.Time
	xid       string
	container int64
	op        operation
	undo      bool // ROLLBACK = 1: it reverses an earlier record
	continued bool // CSF = 1: sql goes on in the next row
	status    int
	info      string
	// name is the table's name when it was mined, not when the row changed.
	name   schema.Name
	object int64
	rowID  string
	user   string
	sql    string
	// torn encodes where in sql those of its rows begin and end that are not UTF-8 by themselves.
	torn string
}

// hasRowID is false for the placeholder that stands in while a row has no address yet.
func (r *record) hasRowID() bool {
	return r.rowID != "" && !strings.HasSuffix(r.rowID, "AAAAAAAAAAAA")
}

func (r *record) sameSegment(other *record) bool {
	if r.object != 0 && other.object != 0 {
		return r.object == other.object
	}
	return r.name == other.name
}

// nameless reports whether the row's table had been dropped when it was mined.
func (r *record) nameless() bool {
	return r.name.Table == "" || r.name.Owner == "UNKNOWN" || oranames.InRecycleBin(r.name)
}

// isTemporary reports whether the row is a change to a temporary table, of which LogMiner tells nothing.
func (r *record) isTemporary() bool {
	return strings.HasPrefix(r.sql, "/* No SQL_REDO for temporary tables")
}

// relevant reports whether the record could bear on a user's table.
func (r *record) relevant() bool {
	switch r.op {
	case opCommit, opRollback, opMissingSCN:
		return true
	case opInternal:
		// It may bring the ROW_ID of an insert whose LOBs are all long.
		return r.hasRowID() && r.name.Table != "" && !oranames.IsMaintained(r.name.Owner)
	case opDDL:
		// DROP USER belongs to no schema of its own.
		return !strings.HasPrefix(r.info, "INTERNAL DDL") && (r.name.Table == "" || !oranames.IsMaintained(r.name.Owner))
	}
	return r.op.changesRows() && (!oranames.IsMaintained(r.name.Owner) || oranames.IsOurs(r.name))
}

// maxStatementBytes is past the longest row that Oracle can log: 1000 columns of 32 KiB, in hex.
const maxStatementBytes = 128 << 20

// A joiner joins continuation rows. It joins bytes, since a cut can fall inside a character.
type joiner struct {
	first record
	sql   strings.Builder
	torn  []byte
	open  bool
}

// add takes the next row, and reports whether that has made *r a whole record.
func (j *joiner) add(r *record) (bool, error) {
	if !j.open && !r.continued {
		return true, nil
	}
	if !j.open {
		j.first, j.open = *r, true
	}
	if r.xid != j.first.xid || r.op != j.first.op {
		return false, fmt.Errorf("the statement at SCN %d has CSF=1, but the next row does not continue it", j.first.scn)
	}
	if r.continued && !utf8.ValidString(r.sql) {
		j.torn = spill.AppendNumbers(j.torn, int64(j.sql.Len()), int64(j.sql.Len()+len(r.sql)))
	}
	j.sql.WriteString(r.sql)
	if j.sql.Len() > maxStatementBytes {
		return false, fmt.Errorf("the statement at SCN %d is longer than %d MiB", j.first.scn, maxStatementBytes>>20)
	}
	if r.continued {
		return false, nil
	}
	*r = j.first
	r.sql, r.torn, r.continued = j.sql.String(), string(j.torn), false
	*j = joiner{}
	return true, nil
}

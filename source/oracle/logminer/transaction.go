package logminer

import (
	"container/list"
	"strings"
	"time"

	"github.com/redoline/redoline/internal/oracle/oranames"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/internal/spill"
)

// A transaction is the records of one XID. What its undo records reverse is
// worked out only once it has committed.
type transaction struct {
	slot     slot
	xid      string
	firstSCN source.SCN
	began    time.Time
	user     string
	place    *list.Element

	store *store
	log   *spill.Log // of all records but DDL
	summary
	// unattributed are changes without an XID that were logged while it was open, one for each segment.
	unattributed []record

	readState
}

// A summary is what is known of a transaction's records without reading its log.
type summary struct {
	ended []run // by a DDL
	// done counts the records that change something, and undone those that reverse one.
	done, undone int64
	// replicated is set if it writes to one of our targets' own tables, and
	// leavesKeys if it has a delete or update.
	replicated, leavesKeys bool
	// unplaced is set while its last record is a piece of a row without a ROW_ID.
	unplaced bool
	// mayHaveEnded is set after a ROLLBACK with a partial XID, which a savepoint can give too.
	mayHaveEnded bool
}

func (s summary) count() int64 { return s.done + s.undone }

// A slot is an entry of an undo segment's transaction table: the first half of
// an XID. Oracle gives out XIDs per container. A slot has one transaction at a time.
type slot struct {
	container int64
	id        string
}

func slotOf(r *record) slot { return slot{r.container, slotID(r.xid)} }

func slotID(xid string) string { return xid[:min(8, len(xid))] }

// isPartial reports whether LogMiner could tell only the slot of an XID.
func isPartial(xid string) bool { return len(xid) == 16 && strings.HasSuffix(xid, "FFFFFFFF") }

// isEmpty reports whether nothing is known of it that could be published.
func (tx *transaction) isEmpty() bool {
	return tx.count() == 0 && len(tx.unattributed) == 0 && !tx.lacksRecords
}

// keep adds a record that is neither a COMMIT nor a ROLLBACK that ends it. After an error it is as it was.
func (tx *transaction) keep(r record, scratch *[]byte) error {
	switch {
	case r.op == opRollback:
		tx.mayHaveEnded = true
		return nil
	case r.op == opStart, r.op == opInternal && !tx.unplaced, r.undo && (r.op == opInternal || r.op == opLocator):
		return nil
	}
	if r.op.isPiece() && r.status == statusInvalid && r.info != "" && !strings.Contains(r.info, "Mismatch") {
		r.status = 0 // it cannot be executed, but it does name its columns
	}
	if r.op == opDDL {
		runs, ddl := tx.runs(), r
		runs[len(runs)-1].ddl = &ddl
		tx.ended = runs
	} else {
		*scratch = appendRecord((*scratch)[:0], &r)
		if err := tx.log.Add(*scratch); err != nil {
			return err
		}
	}
	if r.undo {
		tx.undone++
	} else {
		tx.done++
	}
	tx.replicated = tx.replicated || oranames.IsOurs(r.name)
	tx.leavesKeys = tx.leavesKeys || r.op == opDelete || r.op == opUpdate
	tx.unplaced = r.op.isPiece() && !r.hasRowID()
	tx.mayHaveEnded = false
	return nil
}

// discard frees a transaction that has ended, whether or not its changes were drawn.
func (tx *transaction) discard() { tx.log.Truncate(0) }

package logminer

import (
	"fmt"
	"hash/maphash"
	"slices"

	"github.com/redoline/redoline/source"
)

// An exportCheck notices an export that was sorted, or pieced together in another order or
// with an overlap. In a sound one an SCN can go back, and so can an address. But LogMiner
// does not put a commit after another, or a change after its transaction's, if it is lower in both.
type exportCheck struct {
	seed maphash.Seed
	// committed holds the SCN of each commit, and open the latest rows of the other transactions.
	committed map[transactionKey]source.SCN
	open      map[transactionKey]*recentRows
	// lastCommits holds each thread's commit of the greatest address.
	lastCommits map[int64]place
}

// A transactionKey is a hash of a container and an XID.
type transactionKey uint64

// A place is where a row is in a thread's redo. Its address is zero in an export without RS_ID.
type place struct {
	at  address
	scn source.SCN
}

func (p place) isBelow(q place) bool { return p.at.before(q.at) && p.scn < q.scn }

// before goes by address, or else by SCN.
func (p place) before(q place) bool { return p.at.before(q.at) || p.at == q.at && p.scn < q.scn }

func (p place) String() string {
	if p.at == (address{}) {
		return fmt.Sprint("SCN ", p.scn)
	}
	return "RS_ID " + p.at.String()
}

// maxRecentRows is how far back among its transaction's rows a repeat is looked for.
const maxRecentRows = 1 << 16

type recentRows struct {
	// Addresses of different threads cannot be compared.
	thread int64
	rows   []seenRow
	// forgotten is the greatest address of the rows before those.
	forgotten address
	// lastChange and lastRowID are those of the last insert, update or delete.
	lastChange place
	lastRowID  string
}

type seenRow struct {
	place
	// greatest is that of all the transaction's rows up to this one.
	greatest place
	hash     uint64
}

const exportAgain = "export each log once, in one query, and without ORDER BY"

func newExportCheck() exportCheck {
	return exportCheck{maphash.MakeSeed(), map[transactionKey]source.SCN{}, map[transactionKey]*recentRows{}, map[int64]place{}}
}

// check takes the next row, with its thread. That is 0 if the export has no THREAD#, and below 0 if the row has none.
func (c *exportCheck) check(r *record, thread int64) error {
	if !r.relevant() || r.lacksXID() || isPartial(r.xid) {
		return nil
	}
	key := transactionKey(maphash.Comparable(c.seed, slot{r.container, r.xid}))
	if scn, found := c.committed[key]; found && r.scn <= scn {
		return fmt.Errorf("transaction %s has committed on an earlier line, so rows are repeated or out of order; %s", r.xid, exportAgain)
	}
	if r.op == opRollback {
		delete(c.open, key)
		return nil
	}
	if c.open[key] == nil || c.open[key].thread != thread {
		c.open[key] = &recentRows{thread: thread}
	}
	if err := c.open[key].add(r, c.hash(r)); err != nil || r.op != opCommit {
		return err
	}
	c.committed[key] = r.scn
	delete(c.open, key)
	return c.checkCommit(place{r.at, r.scn}, thread)
}

func (c *exportCheck) checkCommit(commit place, thread int64) error {
	switch last := c.lastCommits[thread]; {
	case thread < 0, commit.at == address{}:
	case commit.isBelow(last), commit.at.sequence < last.at.sequence:
		return fmt.Errorf("RS_ID goes back from %s to %s between commits, so rows are out of order; %s, and with THREAD#",
			last.at, commit.at, exportAgain)
	case last.before(commit):
		c.lastCommits[thread] = commit
	}
	return nil
}

func (c *exportCheck) hash(r *record) uint64 {
	type identity struct {
		op         operation
		undo       bool
		rowID, sql string
	}
	return maphash.Comparable(c.seed, identity{r.op, r.undo, r.rowID, r.sql})
}

func (t *recentRows) add(r *record, hash uint64) error {
	here := place{r.at, r.scn}
	row := seenRow{here, here, hash}
	if n := len(t.rows); n > 0 {
		if greatest := t.rows[n-1].greatest; here.before(greatest) {
			row.greatest = greatest
		}
		if err := t.compare(r, row); err != nil {
			return err
		}
	}
	if r.isPlainChange() {
		t.lastChange, t.lastRowID = here, r.rowID
	}
	if len(t.rows) == 2*maxRecentRows {
		t.forgotten = t.rows[maxRecentRows-1].greatest.at
		t.rows = slices.Delete(t.rows, 0, maxRecentRows)
	}
	t.rows = append(t.rows, row)
	return nil
}

func (r *record) isPlainChange() bool { return r.op >= opInsert && r.op <= opUpdate && !r.undo }

// compare holds a row against the earlier ones that can have its place.
func (t *recentRows) compare(r *record, row seenRow) error {
	switch r.op {
	case opLocator, opStringBegin, opStringEnd, opXMLBegin, opXMLEnd, opInternal, opUnsupported:
		return nil // those of one statement can be alike in all, and carry no value
	}
	// The rows of an array share a place, and only a ROW_ID tells equal ones apart. Many statements can share an SCN.
	mayBeTwin := t.rows[len(t.rows)-1].place == row.place && (!r.hasRowID() || r.op.isPiece() || r.at == address{})
	if mayBeTwin {
		return nil
	}
	sharesAddress := false
	for _, earlier := range slices.Backward(t.rows) {
		if earlier.greatest.at.before(r.at) || r.at == (address{}) && earlier.greatest.scn < r.scn {
			break
		}
		if earlier.place == row.place && earlier.hash == row.hash {
			return fmt.Errorf("the row at %s is on an earlier line too; %s", row.place, exportAgain)
		}
		sharesAddress = sharesAddress || earlier.at == r.at
	}
	if !sharesAddress && r.at != (address{}) && t.comesTooLate(r, row) {
		return fmt.Errorf("RS_ID goes back from %s to %s within transaction %s, so rows are out of order or repeated; %s",
			row.greatest.at, r.at, r.xid, exportAgain)
	}
	return nil
}

// comesTooLate reports whether a row with an address of its own belongs before the earlier ones.
func (t *recentRows) comesTooLate(r *record, row seenRow) bool {
	if r.at.sequence < row.greatest.at.sequence || r.at.before(t.forgotten) {
		return true
	}
	// ORDER BY SCN can swap two changes to one row at one SCN.
	sameRow := r.hasRowID() && r.rowID == t.lastRowID
	return r.isPlainChange() && (row.isBelow(t.lastChange) || sameRow && r.scn == t.lastChange.scn && r.at.before(t.lastChange.at))
}

package logminer

import (
	"fmt"
	"hash/maphash"
	"slices"

	"github.com/redoline/redoline/source"
)

// repeats notices an export that was sorted, or pieced together with an
// overlap. Addresses go back in a sound one too, so it goes by what rows are.
type repeats struct {
	seed maphash.Seed
	// committed holds the SCN of each commit, and open the latest rows of the other transactions.
	committed map[transactionKey]source.SCN
	open      map[transactionKey]*recentRows
}

// A transactionKey is a hash of a container and an XID.
type transactionKey uint64

// maxRecentRows is how far back among its transaction's rows an address may go.
const maxRecentRows = 1 << 16

type recentRows struct {
	// Addresses of different threads cannot be compared.
	thread int64
	rows   []seenRow
	// forgotten is the greatest address of the rows before those.
	forgotten address
}

type seenRow struct {
	at address
	// greatest is that of all the transaction's rows up to this one.
	greatest address
	hash     uint64
}

const exportAgain = "export each log once, in one pass, and without ORDER BY"

func (s *repeats) check(r *record, thread int64) error {
	if !r.relevant() || r.lacksXID() || isPartial(r.xid) {
		return nil
	}
	if s.committed == nil {
		*s = repeats{maphash.MakeSeed(), map[transactionKey]source.SCN{}, map[transactionKey]*recentRows{}}
	}
	key := transactionKey(maphash.Comparable(s.seed, slot{r.container, r.xid}))
	if scn, found := s.committed[key]; found && r.scn <= scn {
		return fmt.Errorf("transaction %s has committed on an earlier line, so rows are repeated or out of order; %s", r.xid, exportAgain)
	}
	if r.at != (address{}) {
		if s.open[key] == nil || s.open[key].thread != thread {
			s.open[key] = &recentRows{thread: thread}
		}
		if err := s.open[key].add(r, s.hash(r)); err != nil {
			return err
		}
	}
	if r.op == opCommit {
		s.committed[key] = r.scn
	}
	if r.ends() {
		delete(s.open, key)
	}
	return nil
}

func (s *repeats) hash(r *record) uint64 {
	type identity struct {
		op         operation
		undo       bool
		rowID, sql string
	}
	return maphash.Comparable(s.seed, identity{r.op, r.undo, r.rowID, r.sql})
}

func (t *recentRows) add(r *record, hash uint64) error {
	row := seenRow{r.at, r.at, hash}
	if n := len(t.rows); n > 0 {
		row.greatest = t.rows[n-1].greatest.max(r.at)
		if err := t.compare(r, row); err != nil {
			return err
		}
	}
	if len(t.rows) == 2*maxRecentRows {
		t.forgotten = t.rows[maxRecentRows-1].greatest
		t.rows = slices.Delete(t.rows, 0, maxRecentRows)
	}
	t.rows = append(t.rows, row)
	return nil
}

// compare holds a row against the earlier ones that can have its address.
func (t *recentRows) compare(r *record, row seenRow) error {
	switch r.op {
	case opLocator, opStringBegin, opStringEnd, opXMLBegin, opXMLEnd, opInternal, opUnsupported:
		return nil // those of one statement can be alike in all, and carry no value
	}
	// The rows of an array share one too. Without a ROW_ID, nothing tells equal ones apart.
	mayBeTwin := (!r.hasRowID() || r.op.isPiece()) && t.rows[len(t.rows)-1].at == r.at
	known := false
	for _, earlier := range slices.Backward(t.rows) {
		if earlier.greatest.before(r.at) {
			break
		}
		if earlier.at == r.at && earlier.hash == row.hash && !mayBeTwin {
			return fmt.Errorf("the row at RS_ID %s is on an earlier line too; %s", r.at, exportAgain)
		}
		known = known || earlier.at == r.at
	}
	inEarlierLog := r.at.sequence < row.greatest.sequence
	if !known && (inEarlierLog || r.at.before(t.forgotten)) {
		return fmt.Errorf("RS_ID goes back from %s to %s within transaction %s, so rows are out of order or repeated; %s", row.greatest, r.at, r.xid, exportAgain)
	}
	return nil
}

package logminer

import (
	"slices"

	"github.com/redoline/redoline/internal/oracle"
	"github.com/redoline/redoline/source"
)

// A transaction that shows nothing may have a hidden statement, or may be idle
// or at work on other tables. Its locks tell these apart: it holds one on each
// table that it has changed or is changing. That spares the second scan of all
// the logs that a long batch or a forgotten session has outlasted.

// A lockList is the tables that each open transaction had locked at one time.
type lockList struct {
	// objects holds their ids, by the slot of every open transaction.
	objects map[string][]int64
	// sequences holds, by thread, a log that is no later than the one that was current.
	sequences map[int64]uint32
}

func readLocks(s *oracle.Session, c *census, before status) (lockList, error) {
	locks := lockList{objects: map[string][]int64{}, sequences: map[int64]uint32{}}
	for _, t := range before.threads {
		locks.sequences[t.number] = t.sequence
	}
	slotIDs := map[slotNumber]string{}
	for id, number := range c.slots {
		slotIDs[number] = id
		locks.objects[id] = nil
	}
	err := s.Query(`SELECT XIDUSN, XIDSLOT, OBJECT_ID FROM GV$LOCKED_OBJECT`, nil, func(r oracle.Row) error {
		if id, open := slotIDs[slotNumber{r.Int(0), r.Int(1)}]; open {
			locks.objects[id] = append(locks.objects[id], r.Int(2))
		}
		return nil
	})
	return locks, err
}

// moveTails brings up to a census the tail of each transaction that had locked no table
// with large columns by then. All the redo up to that census must have been read.
func (c *census) moveTails(threads []*thread, tables source.Catalog) {
	var large map[int64]bool
	for _, t := range threads {
		log := c.locks.sequences[t.number]
		for tx := range t.buffer.all() {
			locked, listed := c.locks.objects[tx.slot.id]
			if !listed || t.midPass || !tx.canMoveTail(c.begun, log) {
				continue
			}
			if large == nil {
				large = objectsWithLargeColumns(tables)
			}
			if !slices.ContainsFunc(locked, func(id int64) bool { return large[id] }) {
				tx.moveTail(log)
			}
		}
	}
}

func objectsWithLargeColumns(tables source.Catalog) map[int64]bool {
	large := map[int64]bool{}
	for t := range tables.Tables() {
		for _, id := range t.Storage.Objects {
			large[id] = hasLargeColumns(t)
		}
	}
	return large
}

// canMoveTail reports whether its tail lies before a log, and all its records before an SCN.
func (tx *transaction) canMoveTail(scn source.SCN, log uint32) bool {
	return tx.tail.log < log && !tx.lacksRecords && max(tx.firstSCN, tx.trail.greatestSCN) < scn
}

// moveTail puts the tail after its last record, given that no statement that began before a log is hidden.
func (tx *transaction) moveTail(log uint32) {
	tx.trail.statementLog = log
	tx.tail = tx.markHere(max(tx.firstSCN, tx.trail.greatestSCN)+1, log)
	tx.kept = tx.tail
	tx.stale = false
	if tx.isEmpty() {
		tx.origin = tx.tail
		tx.hasStart = false
		tx.dormant = true
	}
}

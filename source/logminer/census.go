package logminer

import (
	"github.com/redoline/redoline/internal/oracle"
	"github.com/redoline/redoline/internal/oradb"
	"github.com/redoline/redoline/source"
)

// A census is what the instances say of their open transactions.
type census struct {
	// It was begun at one SCN, and none of them began before another.
	begun, oldest source.SCN
	slots         map[string]bool
	// end is an SCN by which every other transaction from before oldest had ended.
	end source.SCN
}

// takeCensus reads the clock first, for a transaction that begins while it reads the view.
func takeCensus(s *oracle.Session) (c census, err error) {
	if c.oldest, err = oradb.CurrentSCN(s); err != nil {
		return c, err
	}
	c.begun = c.oldest
	c.slots = map[string]bool{}
	err = s.Query(`SELECT START_SCN, RAWTOHEX(XID) FROM GV$TRANSACTION`, nil, func(r oracle.Row) error {
		if c.slots[slotID(r[1])] = true; r.Int(0) > 0 { // 0 is bogus
			c.oldest = min(c.oldest, source.SCN(r.Int(0)))
		}
		return nil
	})
	if err == nil {
		c.end, err = oradb.CurrentSCN(s)
	}
	return c, err
}

// A transaction can end without a ROLLBACK in its own thread, as when its
// instance fails, or with one that may as well be a savepoint's. It would keep the position in its first log for ever. So it
// is dropped once the database no longer had it, by its age and by its XID, at
// an SCN up to which no thread has its COMMIT.

// countOpen takes a census for forgetDead, unless one is waiting or a transaction is in doubt.
func (m *miner) countOpen() error {
	if m.census != nil || m.now.successor != nil {
		return nil
	}
	return m.catalog.Do("looking at the open transactions", func(s *oracle.Session) error {
		c, err := takeCensus(s)
		if err != nil {
			return err
		}
		inDoubt, err := s.All(`SELECT LOCAL_TRAN_ID FROM DBA_2PC_PENDING WHERE STATE = 'prepared'`)
		if err == nil && len(inDoubt) == 0 {
			m.census = &c
		}
		return err
	})
}

func (m *miner) forgetDead(through source.SCN) {
	c := m.census
	if c == nil || through < c.end {
		return
	}
	m.census = nil
	for _, t := range m.threads {
		for tx := range t.buffer.all() {
			if !c.lacks(tx) {
				continue
			}
			if tx.count() > 0 && !tx.mayHaveEnded {
				m.log.Info("a transaction ended without a commit, and without a rollback in its thread", "xid", tx.xid, "thread", t.number, "scn", tx.firstSCN)
			}
			t.buffer.drop(tx)
		}
	}
}

// lacks reports whether a transaction had ended by the census. For one that is empty, its XID is proof enough.
func (c *census) lacks(tx *transaction) bool {
	if tx.isEmpty() && !tx.midPass {
		return tx.firstSCN < c.begun && !c.slots[tx.slot.id]
	}
	return tx.firstSCN < c.oldest && !c.slots[tx.slot.id]
}

package logminer

import (
	"log/slog"
	"slices"

	"github.com/redoline/redoline/internal/oracle"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/oracle/oradb"
)

// A census is what the instances say of their open transactions.
type census struct {
	// It was begun at one SCN, and none of them began before another.
	begun, oldest source.SCN
	// slots holds the slot of each, by its id.
	slots map[string]slotNumber
	locks lockList
	// buffered are the transactions that had shown rows by then. Another may have been in a private strand, and not listed.
	buffered map[*transaction]bool
	// end is an SCN by which every other transaction from before oldest had ended.
	end source.SCN
}

// A slotNumber is a slot as the views give it, whatever the order of an XID's bytes.
type slotNumber struct{ segment, slot int64 }

// takeCensus reads the clock first, for a transaction that begins while it reads the view.
func takeCensus(s *oracle.Session) (c census, err error) {
	c.oldest, err = oradb.CurrentSCN(s)
	if err != nil {
		return c, err
	}
	c.begun = c.oldest
	if err := c.list(s); err != nil {
		return c, err
	}
	c.end, err = oradb.CurrentSCN(s)
	return c, err
}

// list reads the slots, and lowers oldest to the beginning of each transaction.
func (c *census) list(s *oracle.Session) error {
	c.slots = map[string]slotNumber{}
	return s.Query(`SELECT START_SCN, RAWTOHEX(XID), XIDUSN, XIDSLOT FROM GV$TRANSACTION`, nil, func(r oracle.Row) error {
		c.slots[slotID(r[1])] = slotNumber{r.Int(2), r.Int(3)}
		if r.Int(0) > 0 { // 0 is bogus
			c.oldest = min(c.oldest, source.SCN(r.Int(0)))
		}
		return nil
	})
}

// A transaction can end without a ROLLBACK in its own thread, as when its
// instance fails, or with one that may as well be a savepoint's. It would keep
// the position in its first log for ever. So it is dropped once the database no
// longer had it, by its age and by its XID, at an SCN up to which no thread has its COMMIT.

// countOpen takes a census for applyCensus, unless one is waiting, no transaction is open, or one is in doubt.
func (m *merge) countOpen(catalog *oradb.Conn) error {
	anyOpen := slices.ContainsFunc(m.threads, func(t *thread) bool { return t.buffer.open.Len() > 0 })
	if !anyOpen || m.census != nil || m.now.successor != nil {
		return nil
	}
	return catalog.Do("looking at the open transactions", func(s *oracle.Session) error {
		c, err := takeCensus(s)
		if err != nil {
			return err
		}
		inDoubt, err := s.All(`SELECT LOCAL_TRAN_ID FROM DBA_2PC_PENDING WHERE STATE = 'prepared'`)
		if err != nil || len(inDoubt) > 0 {
			return err
		}
		c.locks, err = readLocks(s, &c, m.now)
		if err != nil {
			return err
		}
		// A transaction that has let go of its locks meanwhile has its COMMIT up to here.
		c.end, err = oradb.CurrentSCN(s)
		if err == nil {
			c.buffered = m.buffered()
			m.census = &c
		}
		return err
	})
}

func (m *merge) buffered() map[*transaction]bool {
	buffered := map[*transaction]bool{}
	for _, t := range m.threads {
		for tx := range t.buffer.all() {
			buffered[tx] = true
		}
	}
	return buffered
}

// applyCensus uses the census that is waiting, once every commit up to its end has been passed on.
func (m *merge) applyCensus(through source.SCN, tables source.Catalog) {
	c := m.census
	if c == nil || through < c.end {
		return
	}
	m.census = nil
	c.forgetDead(m.threads, m.log)
	c.moveTails(m.threads, tables)
}

func (c *census) forgetDead(threads []*thread, log *slog.Logger) {
	for _, t := range threads {
		for tx := range t.buffer.all() {
			if !c.lacks(tx) {
				continue
			}
			if tx.count() > 0 && !tx.mayHaveEnded {
				log.Info("a transaction ended without a commit, and without a rollback in its thread",
					"xid", tx.xid, "thread", t.number, "scn", tx.firstSCN)
			}
			t.buffer.drop(tx)
		}
	}
}

// lacks reports whether a transaction had ended by the census. For one that is empty, its XID is proof enough.
func (c *census) lacks(tx *transaction) bool {
	if _, open := c.slots[tx.slot.id]; open || !c.buffered[tx] {
		return false
	}
	if tx.isEmpty() && !tx.midPass {
		return tx.firstSCN < c.begun
	}
	return tx.firstSCN < c.oldest
}

package logminer

import (
	"fmt"
	"math"
	"slices"

	"github.com/redoline/redoline/internal/retry"
	"github.com/redoline/redoline/source"
)

// Each thread's commits keep the order in which LogMiner shows them. Among the threads' next
// ones the lowest SCN goes first, once no other thread can bring a lower. That
// is sound because a transaction commits at a higher SCN than all that was in
// any thread's redo when a transaction that it depends on committed.

// defaultMaxHeld is how many commits of one thread may wait for the others. Its
// pass is cut there, and the next has to read that log from the cursor again.
const defaultMaxHeld = 100_000

// A commit waits for its turn.
type commit struct {
	record
	tx *transaction // nil if its thread has none of its records
	// lastLog is the last that can hold any of those.
	lastLog uint32
	// elsewhere is set if they are in another thread than the COMMIT.
	elsewhere bool
}

// release passes on the commits whose turn has come.
func (m *miner) release() error {
	for {
		t := m.nextInTurn()
		if t == nil {
			return nil
		}
		if err := m.passOn(t); err != nil {
			return retry.Permanent(err)
		}
	}
}

// nextInTurn returns the thread whose first held commit is due, or nil.
func (m *miner) nextInTurn() (next *thread) {
	limit := m.now.scn // a thread may have joined since
	for _, t := range m.threads {
		switch {
		case m.isBack(t):
		case len(t.held) == 0:
			limit = min(limit, t.passed)
		case next == nil || t.held[0].scn < next.held[0].scn:
			next = t
		}
	}
	if next == nil || next.held[0].scn > limit {
		return nil
	}
	return next
}

// passOn publishes a thread's first held commit, unless it is not wanted.
func (m *miner) passOn(t *thread) error {
	c, rewind := t.held[0], m.base.Rewind
	if rewind == nil && c.scn > m.foundAt {
		if err := m.introduce(m.foundAt); err != nil {
			return err
		}
	}
	after := m.base.Since
	if rewind != nil {
		after = rewind.To
	}
	doubt, err := m.takeHeld(t, c.scn > after)
	if err != nil {
		return err
	}
	m.scn = max(m.scn, c.scn)
	if c.tx == nil {
		return nil
	}
	defer c.tx.discard()
	if c.scn <= after || c.tx.isEmpty() && doubt == nil {
		return nil
	}
	m.base.Highest = max(m.base.Highest, c.scn)
	tx := m.decoder.transaction(c.tx, &c.record, m.position())
	tx.Again = rewind != nil
	if len(c.tx.unattributed) > 0 {
		tx.Changes = followedBy(tx.Changes, m.decoder.unattributedProblems(c.tx))
	}
	if doubt != nil {
		tx.Changes = followedBy(tx.Changes, m.largeValueProblems(c.scn, doubt))
	}
	if err := m.publish(tx); err != nil {
		return fmt.Errorf("transaction %s, committed at SCN %d: %w", tx.ID, c.scn, err)
	}
	return nil
}

// takeHeld counts a thread's first held commit as dealt with. If its transaction
// is wanted, it makes that whole first, and returns what complete does.
func (m *miner) takeHeld(t *thread, wanted bool) (doubt, err error) {
	c := t.held[0]
	home, err := m.claim(t, c)
	if err == nil && wanted && c.tx != nil {
		doubt, err = m.complete(home, c)
	}
	if err != nil {
		return nil, err
	}
	t.pop()
	m.progress++
	return doubt, nil
}

// claim looks for a commit's transaction in the other threads: one that was
// prepared on an instance that failed is committed by another. It returns the
// thread that has its records.
func (m *miner) claim(t *thread, c *commit) (*thread, error) {
	home := t
	for _, other := range m.threads {
		if other == t || isPartial(c.xid) {
			continue
		}
		tx := other.buffer.end(other.buffer.find(&c.record), &c.record)
		switch {
		case tx == nil:
			continue
		case c.tx != nil && !c.tx.isEmpty():
			if tx.isEmpty() && !tx.midPass {
				continue
			}
			return nil, fmt.Errorf("transaction %s has changes in threads %d and %d, and their order is not known; please report this", c.xid, t.number, other.number)
		}
		tx.stale = true // no pass has shown it together with its COMMIT
		home = other
		c.tx, c.lastLog, c.elsewhere = tx, other.lastRead(), true
	}
	return home, nil
}

// furthestBehind returns the thread to read next in this round, or nil. One
// that holds commits is ahead, so no thread holds more than one pass's.
func (m *miner) furthestBehind() (behind *thread) {
	for _, t := range m.threads {
		if !t.visited && len(t.held) == 0 && !m.isBack(t) && (behind == nil || t.passed < behind.passed) {
			behind = t
		}
	}
	return behind
}

// through returns an SCN up to which every commit has been passed on.
func (m *miner) through() source.SCN {
	if len(m.threads) == 0 {
		return 0
	}
	through := source.SCN(math.MaxInt64)
	for _, t := range m.threads {
		through = min(through, t.passed, m.now.scn)
		for _, c := range t.held {
			through = min(through, c.scn-1)
		}
	}
	return through
}

// drained reports whether all that the threads have is read and passed on.
func (m *miner) drained() bool {
	return m.base.Rewind == nil && !slices.ContainsFunc(m.threads, func(t *thread) bool { return !t.atEnd || len(t.held) > 0 })
}

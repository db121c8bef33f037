package logminer

import (
	"fmt"
	"log/slog"
	"math"
	"slices"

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
	// missed is set if it stands in for commits that were not read.
	missed bool
}

// A merge holds the threads, with their open and their waiting transactions, and decides whose commit goes next.
type merge struct {
	// base is the position, but for its threads and orphans.
	base    livePosition
	threads []*thread // by number
	now     status
	// progress rises with each commit that is dealt with, and each move of a cursor.
	progress int64
	// census, if set, waits until every commit up to its end has been passed on.
	census *census

	store    *store
	newStore func() *store
	writers  writerWatch
	log      *slog.Logger
}

// load forgets all that has been read, and sets the cursors to a position.
func (m *merge) load(p livePosition) {
	m.close()
	m.store = m.newStore()
	m.base = p
	m.threads = nil
	m.census = nil
	for _, t := range p.Threads {
		m.track(t)
	}
}

func (m *merge) close() {
	if m.store != nil {
		m.store.close()
	}
}

// position returns where to carry on, without the orphans.
func (m *merge) position() livePosition {
	p := m.base
	p.Threads = make([]threadPosition, len(m.threads))
	for i, t := range m.threads {
		p.Threads[i] = t.safe
	}
	return p
}

func (m *merge) isRewinding() bool { return m.base.Rewind != nil }

// nextInTurn returns the thread whose first held commit is due, or nil.
func (m *merge) nextInTurn() (next *thread) {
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

// takeHeld counts a thread's first held commit as dealt with. If its transaction
// is wanted, it makes that whole first, and returns what complete does.
func (m *merge) takeHeld(t *thread, wanted bool, tails rereader) (doubt, err error) {
	c := t.held[0]
	home, err := m.claim(t, c)
	if err == nil && wanted && c.tx != nil {
		doubt, err = tails.complete(m.now, home, c, m.isRewinding())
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
func (m *merge) claim(t *thread, c *commit) (*thread, error) {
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
			return nil, fmt.Errorf("transaction %s has changes in threads %d and %d, and their order is not known; "+
				"please report this", c.xid, t.number, other.number)
		}
		tx.stale = true // no pass has shown it together with its COMMIT
		home = other
		c.tx = tx
		c.lastLog = other.lastRead()
		c.elsewhere = true
	}
	return home, nil
}

// furthestBehind returns the thread to read next in this round, or nil. One
// that holds commits is ahead, so no thread holds more than one pass's.
func (m *merge) furthestBehind() (behind *thread) {
	for _, t := range m.threads {
		if !t.visited && len(t.held) == 0 && !m.isBack(t) && (behind == nil || t.passed < behind.passed) {
			behind = t
		}
	}
	return behind
}

// through returns an SCN up to which every commit has been passed on.
func (m *merge) through() source.SCN {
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

// oldestOpen returns the first SCN of the oldest transaction in the buffers, or else that of the last look.
func (m *merge) oldestOpen() source.SCN {
	oldest := m.now.scn
	for _, t := range m.threads {
		for tx := range t.buffer.all() {
			oldest = min(oldest, tx.firstSCN)
		}
	}
	return oldest
}

// drained reports whether all that the threads have is read and passed on.
func (m *merge) drained() bool {
	return m.base.Rewind == nil && !slices.ContainsFunc(m.threads, func(t *thread) bool { return !t.atEnd || len(t.held) > 0 })
}

package logminer

import (
	"cmp"
	"slices"
	"time"

	"github.com/redoline/redoline/internal/oracle"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/oracle/oradb"
)

// A thread is the redo of one instance, and how far it has been read.
type thread struct {
	threadStatus
	// former is set while V$THREAD does not list it.
	former bool
	buffer buffer

	// cursor is the greatest address of the last pass that ran to its end, or the beginning of the next log.
	cursor address
	// floors are where a narrow pass can begin, and unchecked is what only such passes have read.
	floors    floors
	unchecked tally
	// midPass is set from the beginning of a pass until one has run to its end.
	midPass bool
	// passed is an SCN up to which all its commits have been read.
	passed source.SCN
	// held are the commits that have been read and not passed on, in LogMiner's order.
	// The first has had that place since waiting.
	held    []*commit
	waiting time.Time
	// safe is its position.
	safe threadPosition

	// logs lists the cursor's log and the one before, while the database writes to the former.
	logs redoLogs
	// retained lists all its logs, as the last report of health found them.
	retained redoLogs
	// atEnd is set if the last window read all the redo that there was.
	atEnd bool
	// visited is set if it has nothing more to give in this round.
	visited  bool
	failures failures
}

// next returns the sequence of the log to read. All before it have been read to their end.
func (t *thread) next() uint32 { return t.cursor.sequence }

func (t *thread) leaveLog() {
	if t.unchecked.covers(t.next()) { // the log is gone
		t.unchecked = tally{}
	}
	t.cursor = address{sequence: t.next() + 1}
}

// lastRead returns the sequence of the last log of which anything has been read.
func (t *thread) lastRead() uint32 {
	if t.cursor == (address{sequence: t.next()}) {
		return t.next() - 1
	}
	return t.next()
}

func (t *thread) hold(c *commit) {
	t.held = append(t.held, c)
	if len(t.held) == 1 {
		t.waiting = time.Now()
	}
}

// pop counts the first held commit as dealt with.
func (t *thread) pop() {
	if c := t.held[0]; !c.lacksXID() {
		t.safe.add(&c.record)
	}
	t.held[0] = nil
	t.held = t.held[1:]
	t.waiting = time.Now()
}

// advance moves the position up to the cursor, if all that lies before that has been passed on.
func (t *thread) advance() {
	if t.midPass || len(t.held) > 0 {
		return
	}
	t.safe.advance(t.cursor)
	t.safe.Restart = t.cursor
	t.safe.Unchecked = t.unchecked
	if !t.unchecked.isEmpty() && t.unchecked.After.before(t.cursor) {
		t.safe.Restart = t.unchecked.After
	}
	t.safe.Dormant = nil
	for tx := range t.buffer.all() {
		if (tx.stale || tx.dormant) && tx.isEmpty() {
			tx.dormant = true
			tx.after = t.cursor
		}
		if tx.dormant {
			t.safe.Dormant = append(t.safe.Dormant, dormant{tx.xid, tx.slot.container, tx.origin.scn, tx.origin.log})
		}
		if tx.after.before(t.safe.Restart) {
			t.safe.Restart = tx.after
		}
	}
}

func (m *merge) track(p threadPosition) *thread {
	p.published = p.done()
	p.Commits = slices.Clip(p.Commits)
	t := &thread{threadStatus: threadStatus{number: p.Thread}, safe: p}
	t.buffer.store = m.store
	t.restart()
	m.threads = append(m.threads, t)
	slices.SortFunc(m.threads, func(a, b *thread) int { return cmp.Compare(a.number, b.number) })
	return t
}

// restart forgets the open transactions, and sets the cursor to the position.
func (t *thread) restart() {
	for tx := range t.buffer.all() {
		t.buffer.drop(tx)
	}
	t.cursor = t.safe.Restart
	t.unchecked = t.safe.Unchecked
	t.floors = floors{}
	for _, d := range t.safe.Dormant {
		start := record{op: opStart, xid: d.XID, container: d.Container, scn: d.SCN}
		tx := t.buffer.begin(&start)
		tx.startReading(&start, address{sequence: d.Log})
		tx.after = t.cursor
		tx.isNew, tx.stale, tx.dormant = false, true, true
	}
}

// hasTailIn reports whether the next pass needs a log for an open transaction's last statement.
func (t *thread) hasTailIn(sequence uint32) bool {
	for tx := range t.buffer.all() {
		if !tx.stale && !tx.isNew && tx.tail.log == sequence {
			return true
		}
	}
	return false
}

// look brings the status of the database and of each thread up to date.
func (m *merge) look(s *oracle.Session, db oradb.Database) error {
	now, err := readStatus(s, db, m.base.identity)
	if err != nil {
		return err
	}
	if now.successor != nil {
		if err := m.checkBranch(now); err != nil {
			return err
		}
		if m.now.successor == nil { // some of what was read may be from past the branch
			m.load(m.position())
		}
	}
	if err := m.writers.settle(s, &now); err != nil {
		return err
	}
	if err := m.refreshThreads(s, &now); err != nil {
		return err
	}
	if err := m.trackNewThreads(s, now); err != nil {
		return err
	}
	m.now = now
	return nil
}

// refreshThreads gives each thread its status. It adds those to the database's that it no longer lists.
func (m *merge) refreshThreads(s *oracle.Session, now *status) error {
	for _, t := range m.threads {
		listed := now.thread(t.number) != nil
		t.visited = false
		if !listed && !t.former {
			if err := now.addFormer(t.number)(s); err != nil {
				return err
			}
		}
		if state := now.thread(t.number); state != nil {
			t.atEnd = t.atEnd && t.threadStatus == *state
			t.threadStatus = *state
		}
		t.former = !listed
	}
	return nil
}

func (m *merge) trackNewThreads(s *oracle.Session, now status) error {
	for _, state := range now.threads {
		if slices.ContainsFunc(m.threads, func(t *thread) bool { return t.number == state.number }) {
			continue
		}
		logs, err := listLogs(s, now, state.number, 1, lastSequence)
		if err != nil {
			return err
		}
		// If the log is missing, the thread's first window will say so.
		sequence, _ := logs.holding(state, max(m.base.Since, now.Resetlogs))
		t := m.track(threadPosition{Thread: state.number, Restart: address{sequence: sequence}})
		t.threadStatus = state
		m.log.Info("mining a new redo thread", "thread", state.number, "sequence", sequence)
	}
	return nil
}

package logminer

import (
	"fmt"

	"github.com/redoline/redoline/internal/oracle"
	"github.com/redoline/redoline/internal/retry"
	"github.com/redoline/redoline/source"
)

// A miner publishes a database's commits as their turn comes. It is the state of one Read.
type miner struct {
	*liveSource
	publish func(source.Transaction) error
	scn     source.SCN // of the highest commit so far, captured or not

	// found are the tables that were there at the start, at SCN foundAt. They are
	// introduced when mining gets there, by when it has met any that are just new.
	found   []source.Found
	foundAt source.SCN

	orphans orphanWatch
	health  healthWatch
	pacer   pacer
}

// run mines until it fails.
func (m *miner) run() error {
	for {
		caughtUp, err := m.mine()
		if err != nil {
			return err
		}
		if err := m.report(); err != nil {
			return err
		}
		if caughtUp {
			if err := m.pause(); err != nil {
				return err
			}
		}
		m.windows.recycle()
	}
}

func (m *miner) pause() error {
	oldest := m.merge.oldestOpen()
	if listed := m.windows.oldestOpen; listed != 0 {
		oldest = min(oldest, listed)
	}
	return retry.Sleep(m.mining.Ctx, m.pacer.pause(oldest))
}

// mine runs a round. The wait between tries grows only while they get nowhere.
func (m *miner) mine() (caughtUp bool, err error) {
	err = m.mining.Do("mining", func(s *oracle.Session) (err error) {
		before := m.merge.progress
		caughtUp, err = m.round(s)
		if err == nil || m.merge.progress == before || retry.IsPermanent(err) || m.mining.Ctx.Err() != nil {
			return err
		}
		m.log.Warn("mining was interrupted; going on in a new session", "error", err)
		m.mining.Close()
		return nil
	})
	return caughtUp, err
}

// round looks at the database, and reads a window of each thread that the
// merge waits for, the furthest behind first. After an error it can simply be
// called again.
func (m *miner) round(s *oracle.Session) (caughtUp bool, err error) {
	if err := m.merge.look(s, *m.db); err != nil {
		return false, err
	}
	m.pacer.look(m.merge.now.scn)
	if err := m.findOldestOpen(); err != nil {
		return false, err
	}
	for {
		if err := m.release(); err != nil {
			return false, err
		}
		t := m.merge.furthestBehind()
		if t == nil {
			break
		}
		t.visited, err = m.windows.read(s, t)
		if err != nil {
			return false, err
		}
		if !t.visited {
			return false, m.release()
		}
	}
	if m.merge.endRewind() {
		m.log.Info("the rewind is back where the source was", "scn", m.scn)
		return false, nil
	}
	if next := m.merge.now.successor; next != nil && m.merge.drained() {
		m.merge.enter(*next)
		return false, nil
	}
	return true, nil
}

// findOldestOpen lets passes be narrow, if one instance is open. With more, a transaction
// can commit in another thread than its own, where no pass would miss its START.
func (m *miner) findOldestOpen() error {
	if m.merge.now.openThreads() != 1 || m.merge.isRewinding() || m.mining.archiveOnly {
		m.windows.oldestOpen = 0
		return nil
	}
	if m.pacer.isIdle() && m.windows.oldestOpen != 0 {
		return nil
	}
	open := census{oldest: m.merge.now.scn}
	if err := m.catalog.Do("looking at the open transactions", open.list); err != nil {
		return err
	}
	m.windows.oldestOpen = open.oldest
	return nil
}

// release passes on the commits whose turn has come.
func (m *miner) release() error {
	for {
		t := m.merge.nextInTurn()
		if t == nil {
			return nil
		}
		if err := m.passOn(t); err != nil {
			return retry.Permanent(err)
		}
	}
}

// passOn publishes a thread's first held commit, unless it is not wanted.
func (m *miner) passOn(t *thread) error {
	c := t.held[0]
	rewind := m.merge.base.Rewind
	if rewind == nil && c.scn > m.foundAt {
		if err := m.introduce(m.foundAt); err != nil {
			return err
		}
	}
	after := m.merge.base.Since
	if rewind != nil {
		after = rewind.To
	}
	doubt, err := m.merge.takeHeld(t, c.scn > after, m.tails)
	if err != nil {
		return err
	}
	m.scn = max(m.scn, c.scn)
	if c.tx == nil {
		return nil
	}
	defer c.tx.discard()
	if c.scn <= after || c.tx.isEmpty() && doubt == nil && !c.missed {
		return nil
	}
	m.merge.base.Highest = max(m.merge.base.Highest, c.scn)
	tx := m.decoder.transaction(c.tx, &c.record, m.position())
	tx.Again = rewind != nil
	if len(c.tx.unattributed) > 0 {
		tx.Changes = followedBy(tx.Changes, m.decoder.unattributedProblems(c.tx))
	}
	if doubt != nil {
		tx.Changes = followedBy(tx.Changes, m.tails.largeValueProblems(c.scn, doubt))
	}
	if c.missed {
		tx.Changes = followedBy(tx.Changes, missedCommitProblems(m.decoder.tables, c.scn))
	}
	m.pacer.hadCommits = true
	if err := m.publish(tx); err != nil {
		return fmt.Errorf("transaction %s, committed at SCN %d: %w", tx.ID, c.scn, err)
	}
	return nil
}

// report publishes the position, and how far it has come.
func (m *miner) report() error {
	tx := source.Transaction{SCN: m.scn, Again: m.merge.isRewinding()}
	if !tx.Again {
		tx.Through = m.merge.through()
	}
	if tx.Through >= m.foundAt {
		if err := m.introduce(m.foundAt); err != nil {
			return err
		}
	}
	if m.orphans.areSettled(len(m.decoder.orphans), m.merge.now.scn, tx.Through) {
		m.decoder.orphans = nil
	}
	m.merge.applyCensus(tx.Through, m.decoder.tables)
	for _, t := range m.merge.threads {
		t.advance()
	}
	if m.health.isDue() {
		health, err := m.health.report(m.mining, m.merge)
		if err != nil {
			return err
		}
		health.Mined = m.windows.mined
		tx.Health = health
		if err := m.merge.countOpen(m.catalog.Conn); err != nil {
			return err
		}
	}
	tx.Position = m.position()
	return m.publish(tx)
}

// introduce publishes the tables that were found at the start, once.
func (m *miner) introduce(scn source.SCN) error {
	found := m.found
	m.found = nil
	if found == nil {
		return nil
	}
	tx := discovery(found, scn, m.position())
	tx.Container = m.db.PDB
	return m.publish(tx)
}

func (m *miner) position() livePosition {
	p := m.merge.position()
	p.Orphans = m.decoder.orphans
	return p
}

// An orphanWatch tells when the decoder's orphans can be forgotten.
type orphanWatch struct {
	// count is how many there were at the SCN at.
	count int
	at    source.SCN
}

// areSettled reports whether the statements that dropped their segments have all been read.
func (w *orphanWatch) areSettled(count int, now, through source.SCN) bool {
	switch {
	case count != w.count:
		*w = orphanWatch{count: count}
	case w.at == 0:
		w.at = now
	default:
		return through >= w.at
	}
	return false
}

package logminer

import (
	"encoding/json"
	"fmt"

	"github.com/redoline/redoline/internal/oracle"
	"github.com/redoline/redoline/source"
)

// start reads the catalog, and sets the cursors.
func (m *miner) start(position json.RawMessage) (err error) {
	var p livePosition
	if position != nil {
		p, m.now, err = m.openPosition(position)
	} else {
		m.now, err = m.status(m.mining, identity{})
	}
	if err != nil {
		return err
	}
	// Transactions that are open now will commit later, and began in older redo.
	var open census
	err = m.catalog.Do("reading the catalog", func(s *oracle.Session) (err error) {
		open, err = takeCensus(s)
		return err
	})
	if err == nil {
		m.found, m.foundAt, err = m.server.DiscoverAll(m.catalog.Conn, m.decoder.captured)
	}
	if err != nil {
		return err
	}
	if position != nil {
		m.decoder.tables.Preview(m.found)
		return m.resume(p, open.oldest)
	}

	if !source.HasCaptured(m.found) {
		m.log.Warn("no table matches REDOLINE_TABLES yet; one that is created later will be captured")
	}
	p = livePosition{Reader: liveReader, identity: m.now.identity, Since: m.foundAt, Owners: m.ownersDigest()}
	if m.Start == 0 {
		p.Threads, err = m.threadsAt(open.oldest)
	} else {
		p.Since, p.Threads, err = m.startInPast(open.oldest)
	}
	if err != nil {
		return err
	}
	m.load(p)
	return m.introduce(p.Since)
}

// resume goes further back than the position if that selected other owners,
// for the sake of the transactions that are open on the new ones' tables.
func (m *miner) resume(p livePosition, oldestOpen source.SCN) error {
	owners := m.ownersDigest()
	if p.Owners != owners && m.now.successor == nil {
		needed, err := m.threadsAt(oldestOpen)
		if err != nil {
			return err
		}
		reachBack(p.Threads, needed)
		if p.Rewind != nil {
			reachBack(p.Rewind.Marks, needed)
		}
		p.Owners = owners
	}
	m.load(p)
	return nil
}

// reachBack has threads restart no later than is needed, and leaves their commits dealt with.
func reachBack(threads, needed []threadPosition) {
	for i, t := range threads {
		for _, n := range needed {
			if n.Thread == t.Thread && n.Restart.before(t.Restart) {
				threads[i].published = t.done()
				threads[i].Restart = n.Restart
			}
		}
	}
}

// threadsAt returns the beginning of the log that holds the oldest open transaction's SCN, in each thread.
func (m *miner) threadsAt(scn source.SCN) (threads []threadPosition, err error) {
	for _, t := range m.now.threads {
		logs, err := m.allLogs(m.mining, m.now, t.number)
		if err != nil {
			return nil, err
		}
		sequence, found := logs.holding(t, scn)
		if !found || logs[sequence] != nil && len(logs[sequence].copies) == 0 {
			return nil, errOpenTooLong(scn, t.number, sequence)
		}
		threads = append(threads, threadPosition{Thread: t.number, Restart: address{sequence: sequence}})
	}
	return threads, nil
}

func errOpenTooLong(since source.SCN, thread int64, sequence uint32) error {
	return fmt.Errorf("a transaction has been open since SCN %d, and redo log %d of thread %d is gone; "+
		"end that transaction, or restore the archived logs", since, sequence, thread)
}

func (m *miner) startInPast(oldestOpen source.SCN) (since source.SCN, threads []threadPosition, err error) {
	if m.Start > m.foundAt || m.Start < Earliest {
		return 0, nil, fmt.Errorf("cannot start at SCN %d, as the database is at SCN %d; change REDOLINE_START", m.Start, m.foundAt)
	}
	for i := range m.found {
		m.found[i].Filled, m.found[i].Empty, m.found[i].At = true, false, m.foundAt
	}
	// A transaction that the census missed has ended, so its COMMIT is in the redo up to now.
	now, _, err := m.awaitWritten(m.mining, 0)
	if err == nil && m.ArchiveOnly {
		err = m.awaitArchived(now)
	}
	if err != nil {
		return 0, nil, err
	}
	if now.identity != m.now.identity {
		return 0, nil, fmt.Errorf("the source changed from %s to %s during the start; start again", m.now.identity, now.identity)
	}
	since, threads, err = m.reach(now, max(m.Start, 0), oldestOpen, nil)
	if err != nil {
		return 0, nil, fmt.Errorf("REDOLINE_START: %w", err)
	}
	m.log.Info("capturing the commits after an SCN in the past", "scn", since)
	return since, threads, nil
}

// awaitArchived waits for the logs that are current in a status.
func (m *miner) awaitArchived(now status) error {
	for _, t := range now.threads {
		for told := false; t.open; told = true {
			var logs redoLogs
			err := m.mining.Do("listing the redo logs", func(s *oracle.Session) (err error) {
				logs, err = listLogs(s, now, t.number, 1, t.sequence)
				return err
			})
			if err != nil {
				return err
			}
			if !logs.awaitArchiver() {
				break
			}
			if !told {
				m.log.Info("waiting for the current log to be archived; ALTER SYSTEM ARCHIVE LOG CURRENT does that", "thread", t.number, "sequence", t.sequence)
			}
			if err := m.pause(); err != nil {
				return err
			}
		}
	}
	return nil
}

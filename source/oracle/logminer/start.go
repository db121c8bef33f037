package logminer

import (
	"encoding/json"
	"fmt"

	"github.com/redoline/redoline/internal/oracle"
	"github.com/redoline/redoline/source"
)

// start reads the catalog, and sets the cursors: to a position, or else as Live.Start says.
func (m *miner) start(position json.RawMessage, after source.SCN) (err error) {
	var p livePosition
	if position != nil {
		p, m.merge.now, err = openPosition(m.mining, position)
	} else {
		m.merge.now, err = m.mining.status(identity{})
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
		m.found, m.foundAt, err = m.db.DiscoverAll(m.catalog.Conn, m.decoder.captured)
	}
	if err != nil {
		return err
	}
	if position != nil {
		m.decoder.tables.Preview(m.found)
		m.decoder.orphans = p.Orphans
		return m.resume(p, open.oldest)
	}

	if !source.HasCaptured(m.found) {
		m.log.Warn("no table matches REDOLINE_TABLES yet; one that is created later will be captured")
	}
	p = livePosition{Reader: liveReader, identity: m.merge.now.identity, Since: m.foundAt, Owners: ownersDigest(m.mining.owners)}
	if after == 0 {
		p.Threads, err = m.seeker().threadsAt(open.oldest)
	} else {
		p.Since, p.Threads, err = m.startInPast(after, open.oldest)
	}
	if err != nil {
		return err
	}
	m.merge.load(p)
	return m.introduce(p.Since)
}

// resume goes further back than the position if that selected other owners,
// for the sake of the transactions that are open on the new ones' tables.
func (m *miner) resume(p livePosition, oldestOpen source.SCN) error {
	owners := ownersDigest(m.mining.owners)
	if p.Owners != owners && m.merge.now.successor == nil {
		needed, err := m.seeker().threadsAt(oldestOpen)
		if err != nil {
			return err
		}
		reachBack(p.Threads, needed)
		if p.Rewind != nil {
			reachBack(p.Rewind.Marks, needed)
		}
		p.Owners = owners
	}
	m.merge.load(p)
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

func (m *miner) startInPast(after, oldestOpen source.SCN) (since source.SCN, threads []threadPosition, err error) {
	if after > m.foundAt || after < Earliest {
		return 0, nil, fmt.Errorf("cannot start at SCN %d, as the database is at SCN %d; change REDOLINE_START", after, m.foundAt)
	}
	for i := range m.found {
		m.found[i].Filled = true
		m.found[i].Empty = false
		m.found[i].At = m.foundAt
	}
	// A transaction that the census missed has ended, so its COMMIT is in the redo up to now.
	now, _, err := m.mining.awaitWritten(0)
	if err == nil && m.mining.archiveOnly {
		err = m.mining.awaitArchived(now)
	}
	if err != nil {
		return 0, nil, err
	}
	if now.identity != m.merge.now.identity {
		return 0, nil, fmt.Errorf("the source changed from %s to %s during the start; start again", m.merge.now.identity, now.identity)
	}
	since, threads, err = seeker{m.mining, now}.reach(max(after, 0), oldestOpen, nil)
	if err != nil {
		return 0, nil, fmt.Errorf("REDOLINE_START: %w", err)
	}
	m.log.Info("capturing the commits after an SCN in the past", "scn", since)
	return since, threads, nil
}

package logminer

import (
	"cmp"
	"context"
	"database/sql/driver"
	"encoding/json"
	"log/slog"
	"time"

	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/internal/oracle"
	"github.com/redoline/redoline/internal/retry"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/internal/steps"
	"github.com/redoline/redoline/source/oracle/interpret"
	"github.com/redoline/redoline/source/oracle/oradb"
)

// Live is a source.Reader that mines a running database, with the online
// catalog. It never writes to that database.
type Live struct {
	Connector driver.Connector
	// PDB is the pluggable database to capture, if Connector leads to a CDB's root.
	PDB    string
	Tables filter.Tables
	// Start is the SCN after which commits are captured, or Earliest. Zero means
	// the present. It counts only for a Read without a position.
	Start source.SCN
	// ArchiveOnly leaves the online logs alone, so a commit waits until its log is archived.
	ArchiveOnly bool
	// Poll is the pause between two looks at the current log. Zero means 250 ms.
	Poll time.Duration
	// Open transactions spill to SpillDir once they take MemoryBytes. Zero means the default.
	SpillDir    string
	MemoryBytes int64
	Log         *slog.Logger

	maxHeld int // in place of defaultMaxHeld
}

// Earliest is the Start that captures every commit that the logs still hold whole.
const Earliest source.SCN = -1

// windowsPerSession recycles the mining session, whose memory on the server only grows.
const windowsPerSession = 2000

// A miner is the state of one Read.
type miner struct {
	*Live
	ctx     context.Context
	log     *slog.Logger
	publish func(source.Transaction) error
	decoder *decoder
	store   *store

	server   oradb.Database
	mining   *oradb.Conn
	added    addedLogs
	windows  int
	progress int64 // rises with each commit that is dealt with, and each move of a cursor
	catalog  *liveCatalog

	// base is the position, but for its threads and orphans.
	base    livePosition
	threads []*thread // by number
	now     status
	writers writerWatch
	scn     source.SCN // of the highest commit so far, captured or not

	// found are the tables that were there at the start, at SCN foundAt. They are
	// introduced when mining gets there, by when it has met any that are just new.
	found   []source.Found
	foundAt source.SCN

	// orphans is how many the decoder had at the SCN orphansAt.
	orphans   int
	orphansAt source.SCN

	health healthWatch
	census *census
}

// open looks at the database. The caller closes the miner, even after an error.
func (l *Live) open(ctx context.Context, tables source.Catalog) (*miner, error) {
	m := &miner{Live: l, ctx: ctx, decoder: newDecoder(tables, l.Tables, l.Log)}
	m.log = m.decoder.log
	db, catalog, err := oradb.Open(oradb.Conn{Ctx: ctx, Connector: l.Connector, Log: m.log}, l.PDB)
	if err != nil {
		return m, err
	}
	m.server, m.decoder.db, m.decoder.captured = db, database(db), l.Tables.In(db.PDB)
	m.mining, m.catalog = m.connect(), newLiveCatalog(catalog, &m.server, m.decoder)
	m.decoder.dictionary, m.catalog.laterDDL = m.catalog, m.laterDDL
	return m, nil
}

// connect returns a connection that can mine.
func (m *miner) connect() *oradb.Conn {
	return &oradb.Conn{Ctx: m.ctx, Connector: m.Connector, Log: m.log, Container: m.server.Root}
}

func (m *miner) close() {
	if m.mining != nil {
		m.mining.Close()
		m.catalog.Close()
	}
	if m.store != nil {
		m.store.close()
	}
}

// Dialect implements source.Reader.
func (*Live) Dialect() source.Dialect { return interpret.Dialect() }

// Read implements source.Reader.
func (l *Live) Read(ctx context.Context, position json.RawMessage, tables source.Catalog, publish func(source.Transaction) error) error {
	m, err := l.open(ctx, tables)
	defer m.close()
	if err != nil {
		return err
	}
	m.publish = steps.ByTable(func(tx source.Transaction) error { return retry.Permanent(publish(tx)) })
	if err := m.start(position); err != nil {
		return err
	}
	for {
		caughtUp, err := m.mine()
		if err == nil {
			err = m.report()
		}
		if err == nil && caughtUp {
			err = m.pause()
		}
		if err != nil {
			return err
		}
		if m.windows >= windowsPerSession {
			m.windows = 0
			m.mining.Close()
		}
	}
}

// mine runs a round. The wait between tries grows only while they get nowhere.
func (m *miner) mine() (caughtUp bool, err error) {
	err = m.mining.Do("mining", func(s *oracle.Session) (err error) {
		before := m.progress
		caughtUp, err = m.round(s)
		if err == nil || m.progress == before || retry.IsPermanent(err) || m.ctx.Err() != nil {
			return err
		}
		m.log.Warn("mining was interrupted; going on in a new session", "error", err)
		m.mining.Close()
		return nil
	})
	return caughtUp, err
}

func (m *miner) pause() error { return retry.Sleep(m.ctx, cmp.Or(m.Poll, 250*time.Millisecond)) }

// round looks at the database, and reads a window of each thread that the
// merge waits for, the furthest behind first. After an error it can simply be
// called again.
func (m *miner) round(s *oracle.Session) (caughtUp bool, err error) {
	if err := m.look(s); err != nil {
		return false, err
	}
	for {
		if err := m.release(); err != nil {
			return false, err
		}
		t := m.furthestBehind()
		if t == nil {
			break
		}
		t.visited, err = m.window(s, t)
		if err != nil {
			return false, err
		} else if !t.visited {
			return false, m.release()
		}
	}
	if m.endRewind() {
		return false, nil
	}
	if m.now.successor != nil && m.drained() {
		m.enter(*m.now.successor)
		return false, nil
	}
	return true, nil
}

// report publishes the position, and how far it has come.
func (m *miner) report() error {
	tx := source.Transaction{SCN: m.scn, Again: m.base.Rewind != nil}
	if !tx.Again {
		tx.Through = m.through()
	}
	if tx.Through >= m.foundAt {
		if err := m.introduce(m.foundAt); err != nil {
			return err
		}
	}
	if n := len(m.decoder.orphans); n != m.orphans {
		m.orphans, m.orphansAt = n, 0
	} else if m.orphansAt == 0 {
		m.orphansAt = m.now.scn
	} else if tx.Through >= m.orphansAt {
		m.decoder.orphans = nil // the statements that dropped those segments have all been read
	}
	m.applyCensus(tx.Through)
	for _, t := range m.threads {
		t.advance()
	}
	var err error
	tx.Health, err = m.checkHealth()
	if err != nil {
		return err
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
	tx.Container = m.server.PDB
	return m.publish(tx)
}

package logminer

import (
	"cmp"
	"context"
	"database/sql/driver"
	"encoding/json"
	"log/slog"
	"time"

	"github.com/redoline/redoline/filter"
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
	// Poll is the pause after a look at the current log that found no commit. Zero means 250 ms.
	Poll time.Duration
	// Open transactions spill to SpillDir once they take MemoryBytes. Zero means the default.
	SpillDir    string
	MemoryBytes int64
	Log         *slog.Logger

	maxHeld int // in place of defaultMaxHeld
}

// Earliest is the Start that captures every commit that the logs still hold whole.
const Earliest source.SCN = -1

// Dialect implements source.Reader.
func (*Live) Dialect() source.Dialect { return interpret.Dialect() }

// Read implements source.Reader.
func (l *Live) Read(ctx context.Context, position json.RawMessage, tables source.Catalog, publish func(source.Transaction) error) error {
	src, err := l.open(ctx, tables)
	if err != nil {
		return err
	}
	defer src.close()
	m := &miner{liveSource: src, pacer: pacer{interval: src.mining.poll}}
	m.publish = steps.ByTable(func(tx source.Transaction) error { return retry.Permanent(publish(tx)) })
	m.windows.onCommit = m.release
	if err := m.start(position, l.Start); err != nil {
		return err
	}
	return m.run()
}

// A liveSource is an open database, with the parts that read and decode its redo. A miner or a recorder drives them.
type liveSource struct {
	db      *oradb.Database
	mining  *miningConn
	catalog *liveCatalog
	merge   *merge
	windows *windowReader
	tails   rereader
	decoder *decoder
	log     *slog.Logger
}

// open looks at the database, and sets no cursors yet.
func (l *Live) open(ctx context.Context, tables source.Catalog) (*liveSource, error) {
	log := cmp.Or(l.Log, slog.Default())
	db, catalogConn, err := oradb.Open(oradb.Conn{Ctx: ctx, Connector: l.Connector, Log: log}, l.PDB)
	if err != nil {
		return nil, err
	}
	mining := &miningConn{
		Conn: &oradb.Conn{Ctx: ctx, Connector: l.Connector, Log: log, Container: db.Root},
		db:   &db, owners: l.Tables.Owners(), archiveOnly: l.ArchiveOnly, poll: cmp.Or(l.Poll, 250*time.Millisecond),
	}
	threads := &merge{log: log, newStore: func() *store { return newStore(l.SpillDir, l.MemoryBytes) }}

	decoder := newDecoder(tables, l.Tables.In(db.PDB), log)
	decoder.db = database(db)
	catalog := newLiveCatalog(catalogConn, &db, decoder)
	catalog.laterDDL = func(r *record) ([]string, bool, error) { return mining.laterDDL(threads.base.identity, r) }
	decoder.dictionary = catalog

	return &liveSource{
		db: &db, mining: mining, catalog: catalog, merge: threads, decoder: decoder, log: log,
		windows: &windowReader{conn: mining, merge: threads, maxHeld: cmp.Or(l.maxHeld, defaultMaxHeld)},
		tails:   rereader{conn: mining, tables: tables},
	}, nil
}

func (s *liveSource) close() {
	s.mining.Close()
	s.catalog.Close()
	s.merge.close()
}

// seeker returns one for the database as it was last seen.
func (s *liveSource) seeker() seeker { return seeker{s.mining, s.merge.now} }

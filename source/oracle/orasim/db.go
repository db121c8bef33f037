// Package orasim simulates an Oracle database, as far as a LogMiner client or
// a target can tell.
//
// A test or a demo changes it through a typed API, and the production SQL reads
// and changes it through database/sql. Both ways write the same redo.
// Tables returns what a faithful copy must hold. The package shares no parsing
// or encoding code with the rest of Redoline, so that a mistake there cannot
// cancel itself here.
//
// A table is named "OWNER.TABLE", in the letter case of the catalog. Each DDL
// method returns the statement that it logged. Whatever Oracle would refuse
// is refused with Oracle's code, as a *network.OracleError, and changes
// nothing. Where Oracle would wait for a lock, the answer is ORA-00054: at
// once for the typed API and for DDL, and after a short wait for other SQL.
package orasim

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/redoline/redoline/source/oracle/orasim/query"
)

// The names of a container database's containers.
const (
	Root      = "CDB$ROOT"
	FirstPDB  = "PDB1"
	SecondPDB = "PDB2"
)

const databaseName = "ORASIM"

// Options describe a database. The zero value is a well-behaved non-CDB.
type Options struct {
	// Seed decides when faults strike. With a fixed Now and no session
	// open, the same seed and calls give the same redo.
	Seed int64
	// CDB makes a container database with two pluggable ones.
	CDB    bool
	Faults Faults
	// Threads is the number of RAC instances, over which the seed spreads the transactions. Zero means one.
	Threads int
	// SilentWhenIdle leaves a thread's LAST_REDO_SCN at its last record. Otherwise
	// that keeps up with the clock, as if the database's own jobs wrote all the time.
	SilentWhenIdle bool
	// UnlistedStrands leaves a transaction out of GV$TRANSACTION while its redo is in a
	// private strand. No source shows that, and none rules it out.
	UnlistedStrands bool
	// RecordPadding is the bytes of undo and index entries that go with each record. A log holds 20,000 records.
	RecordPadding int
	// HostOffset is the zone of SYSDATE and of the redo's timestamps, and
	// DBOffset is DBTIMEZONE, both east of UTC.
	HostOffset, DBOffset time.Duration
	// Charset and NationalCharset default to AL32UTF8 and AL16UTF16.
	Charset, NationalCharset string
	// Now is the clock. The default is time.Now.
	Now func() time.Time
}

// A DB is a database, and a driver.Connector to it. In a CDB its sessions
// start in the root, and the methods of its Container act on FirstPDB.
// It is safe for concurrent use.
type DB struct {
	*Container

	clock            func() time.Time
	hostZone, dbZone *time.Location
	catalogs         []*catalog // the root, or the only one, comes first

	charset, nationalCharset string
	unlistedStrands          bool
	recordPadding            int
	traffic                  trafficMeter

	mu       sync.Mutex
	outbound outbound
	triggers []*trigger // of all containers
	faults   Faults
	fired    Counts
	// fetches lets the faults strike that leave a reader no choice but to read the table.
	fetches bool
	// Sessions roll dice of their own, so that how often they poll does not
	// decide which faults the redo gets.
	redoDice, sessionDice dice
	threadDice, noiseDice dice
	orderDice             dice

	scn                     int64
	sealed                  int64 // no later redo may take an SCN up to this one
	lastCommit              int64
	open                    []*Tx
	incarnation             *incarnation
	threads                 []*thread
	silentWhenIdle, standby bool
	logs                    []*redoLog // of every incarnation, oldest first
}

// A Container is where tables live: a pluggable database, or a whole non-CDB.
type Container struct {
	db      *DB
	catalog *catalog
	typist  typist
	script  *script // set while its methods carry out a DDL that came as text
}

// New returns a database with one user, APP, and no tables. Other users
// appear with their first table.
func New(opts Options) *DB {
	db := &DB{
		clock:           opts.Now,
		hostZone:        time.FixedZone("", int(opts.HostOffset.Seconds())),
		dbZone:          time.FixedZone("", int(opts.DBOffset.Seconds())),
		charset:         opts.Charset,
		nationalCharset: opts.NationalCharset,
		unlistedStrands: opts.UnlistedStrands,
		recordPadding:   opts.RecordPadding,
		faults:          opts.Faults,
		redoDice:        newDice(opts.Seed, 1),
		sessionDice:     newDice(opts.Seed, 2),
		threadDice:      newDice(opts.Seed, 11),
		noiseDice:       newDice(opts.Seed, 12),
		orderDice:       newDice(opts.Seed, 21),
		silentWhenIdle:  opts.SilentWhenIdle,
		scn:             2_000_000,
	}
	if db.clock == nil {
		db.clock = time.Now
	}
	home := newCatalog(0, databaseName)
	db.catalogs = []*catalog{home}
	if opts.CDB {
		home = newCatalog(3, FirstPDB)
		db.catalogs = []*catalog{newCatalog(1, Root), newCatalog(2, "PDB$SEED"), home, newCatalog(4, SecondPDB)}
	}
	home.users = []string{"APP"}
	db.Container = &Container{db: db, catalog: home}
	db.startHistory(max(opts.Threads, 1))
	return db
}

// PDB returns the container of that name, or nil if there is none.
func (db *DB) PDB(name string) *Container {
	for _, c := range db.catalogs {
		if c.name == name {
			return &Container{db: db, catalog: c}
		}
	}
	return nil
}

// SCN returns the current SCN. Every later change has a higher one.
func (db *DB) SCN() int64 {
	db.mu.Lock()
	defer db.mu.Unlock()
	db.sealed = db.scn
	return db.scn
}

func (db *DB) isCDB() bool { return len(db.catalogs) > 1 }

func (db *DB) sysdate() time.Time {
	return query.WallClock(db.clock().In(db.hostZone)).Truncate(time.Second)
}

// refuse returns the error with which Oracle turns a statement down.
func refuse(code int, format string, args ...any) error {
	return query.Errorf(code, format, args...)
}

// notSimulated reports something that Oracle can do and this package cannot.
func notSimulated(what string) error {
	return fmt.Errorf("orasim does not simulate %s: %w", what, errors.ErrUnsupported)
}

type dice struct{ *rand.Rand }

func newDice(seed int64, stream uint64) dice {
	return dice{rand.New(rand.NewPCG(uint64(seed), stream))}
}

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

func pick[T any](d dice, from ...T) T { return from[d.IntN(len(from))] }

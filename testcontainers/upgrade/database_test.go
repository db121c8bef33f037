package upgrade

import (
	"context"
	"net"
	"testing"

	"github.com/redoline/redoline/source/oracle/orasim"
	"github.com/redoline/redoline/source/oracle/orasim/bridge"
)

// A database is a pipeline's source, and the model of its targets.
type database interface {
	// settings lead a source task to it.
	settings() settings
	// exec runs a statement whose tables are named without their owner.
	exec(statement string) error
	// createTable makes a table whose rows are logged whole.
	createTable(name, columns string) error
	// variety returns columns of many types, and a value for each by its name.
	variety() (columns string, values orasim.Values)
	begin() (transaction, error)
	// orderCommits makes sure that all later commits are published after all earlier ones.
	orderCommits()
	// compare returns nil if a target holds exactly the committed rows.
	compare(ctx context.Context, to target) error
}

// A transaction has the methods of the simulator's, and names tables as OWNER.TABLE.
type transaction interface {
	Insert(table string, values orasim.Values) error
	Update(table string, set, where orasim.Values) (int, error)
	Delete(table string, where orasim.Values) (int, error)
	Savepoint(name string) error
	RollbackTo(name string) error
	Commit() error
	Rollback() error
}

// owner has all the tables.
const owner = "APP"

// releasedFaults are those of the simulator's faults in the redo that every release copes with.
var releasedFaults = orasim.Faults{
	PrivateStrands: true, LowCommits: true, Ties: true, Jumps: true, ArrayDeletes: true, ZeroAddresses: true,
	PartialXIDs: true, RollbackUndo: true, BareUndo: true, DictionaryRows: true, InternalDDL: true,
	LogSwitches: true, Holes: true, EmptyCommits: true, ForUpdateRows: true, LOBPlaceholders: true,
}

// An oracleDatabase is a simulator that other processes can reach.
type oracleDatabase struct {
	*orasim.DB
	url string
}

func newOracle(t *testing.T, options orasim.Options) *oracleDatabase {
	db := orasim.New(options)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() { _ = bridge.Serve(db, listener) }() // until the listener closes
	return &oracleDatabase{db, "oracle://redoline:unused@" + listener.Addr().String() + "/SIMULATOR"}
}

func newOracleSource(t *testing.T, threads int, seed int64) *oracleDatabase {
	return newOracle(t, orasim.Options{Seed: seed, Threads: threads, CDB: threads > 1, Faults: releasedFaults})
}

func (o *oracleDatabase) settings() settings {
	s := settings{"SOURCE": o.url, "TABLES": owner + ".*"}
	if o.PDB(orasim.FirstPDB) != nil {
		s["SOURCE"] += "?pdb=" + orasim.FirstPDB
	}
	return s
}

func (o *oracleDatabase) exec(statement string) error { return o.Exec(owner, statement) }

func (o *oracleDatabase) createTable(name, columns string) error {
	return o.exec("CREATE TABLE " + name + " (" + columns + ", SUPPLEMENTAL LOG DATA (ALL) COLUMNS)")
}

func (*oracleDatabase) variety() (string, orasim.Values) {
	const columns = `price NUMBER(12,2) NOT NULL, ratio NUMBER, weight BINARY_DOUBLE, label VARCHAR2(8 CHAR) NOT NULL, code CHAR(3),
		title NVARCHAR2(20), state VARCHAR2(10) DEFAULT 'new' NOT NULL, made DATE, seen TIMESTAMP(6), body CLOB`
	return columns, orasim.Values{
		"PRICE": "12.75", "RATIO": "-0.125", "WEIGHT": "2.5", "LABEL": "größer", "CODE": "abc", "TITLE": "東京",
		"MADE": "2026-03-29T01:30:00", "SEEN": "2026-03-29T01:30:00.5", "BODY": "it's a text",
	}
}

func (o *oracleDatabase) begin() (transaction, error) { return o.Begin(), nil }

// orderCommits looks at the SCN, as no commit goes below one that has been seen.
func (o *oracleDatabase) orderCommits() { o.SCN() }

func (o *oracleDatabase) compare(ctx context.Context, to target) error {
	return to.compare(ctx, to.address, o.Tables())
}

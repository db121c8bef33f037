package xstream

import (
	"log/slog"
	"testing"

	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/oracle/orasim"
)

// Patience is how long a test waits before it fails.
const Patience = patience

// A Simulated is a container database with the outbound server OUT, for tests outside this package.
type Simulated struct {
	DB     *orasim.DB
	PDB    string
	Server *orasim.Outbound
	// Open returns a reader of Server.
	Open func(tables filter.Tables, spillDir string, log *slog.Logger) (source.Reader, error)
}

// Simulate returns a database whose outbound server sends the changes of one schema.
func Simulate(t *testing.T, schema string) Simulated {
	w := newWorld(t, orasim.Options{CDB: true}, schema)
	open := func(tables filter.Tables, _ string, _ *slog.Logger) (source.Reader, error) {
		w.tables = tables
		return w.reader(0), nil
	}
	return Simulated{DB: w.db, PDB: w.pdb, Server: w.server, Open: open}
}

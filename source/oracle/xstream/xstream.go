// Package xstream reads an Oracle database's changes from an XStream outbound
// server, through the user's own Oracle client library.
//
// The server hears that a position is processed only once Kafka has committed
// it, so it keeps the redo for everything that a restart would ask for.
//
// The binding to the library needs the build tag xstream. It has been tested
// against a stand-in for that library, and never against Oracle's.
package xstream

import (
	"cmp"
	"database/sql/driver"
	"fmt"
	"log/slog"
	"time"

	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/source"
)

// Earliest is the Start of a reader that takes all that the outbound server still has to send.
const Earliest source.SCN = -1

// A Config says what to read.
type Config struct {
	// URL is of the form oracle+xstream://user:password@host:1521/service?server=NAME.
	URL    string
	Tables filter.Tables
	// Start is the SCN after which the first Read begins. Zero means the present.
	Start source.SCN
	// What must be held of a transaction spills to SpillDir once it takes MemoryBytes. Zero means the default.
	SpillDir    string
	MemoryBytes int64
	Log         *slog.Logger
}

// A Reader is a source.Reader and a source.Rewinder.
type Reader struct {
	config    Config // without the URL
	connector driver.Connector
	pdb       string
	server    string
	attach    attacher

	// checkEvery is the time between two looks at the server's views.
	checkEvery time.Duration
	// busyTries is how often in a row another client may be found attached.
	busyTries int
}

// New checks the URL and loads the client library. It does not connect.
func New(c Config) (*Reader, error) {
	a, err := parseAddress(c.URL)
	if err != nil {
		return nil, err
	}
	attach, err := loadLibrary(a)
	if err != nil {
		return nil, fmt.Errorf("XStream: %w", err)
	}
	return newReader(c, a, attach), nil
}

func newReader(c Config, a address, attach attacher) *Reader {
	c.URL, c.Log = "", cmp.Or(c.Log, slog.Default())
	return &Reader{
		config: c, connector: a.connector, pdb: a.pdb, server: a.server, attach: attach,
		checkEvery: 10 * time.Second, busyTries: 25, // about four minutes, for a dead client's session to end
	}
}

// Server returns the name of the outbound server.
func (r *Reader) Server() string { return r.server }

// Database returns the way to the same database for SQL, and the URL's option pdb.
func (r *Reader) Database() (connector driver.Connector, pdb string) { return r.connector, r.pdb }

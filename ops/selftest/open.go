package selftest

import (
	"log/slog"
	"net/url"
	"strings"

	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/internal/oracle"
	"github.com/redoline/redoline/internal/usage"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/oracle/xstream"
)

// A Place is where to play.
type Place struct {
	// Source is REDOLINE_SOURCE, and Writer is REDOLINE_SELFTEST_LOGIN, which may be empty.
	Source, Writer string
	Schema         string
}

// Open returns the Database of a place. It connects to nothing.
func Open(p Place) (Database, error) {
	switch source.Scheme(p.Source) {
	case "oracle":
		return openLogMiner(p)
	case "oracle+xstream":
		return openXStream(p)
	case "postgres", "postgresql":
		_, rest, _ := strings.Cut(p.Source, ":")
		return &Postgres{Source: "postgres:" + rest, Writer: p.Writer, Schema: p.Schema}, nil
	}
	return nil, usage.Errorf("redoline selftest needs REDOLINE_SOURCE to be " +
		"oracle://user:password@host:1521/service, oracle+xstream://… or postgres://…")
}

func openLogMiner(p Place) (Database, error) {
	address, err := oracle.ParseAddress(p.Source, "oracle")
	if err != nil {
		return nil, usage.Errorf("REDOLINE_SOURCE: %w", err)
	}
	return withLogins(p, &Oracle{Source: address.Connector(), PDB: address.PDB, Schema: p.Schema})
}

func openXStream(p Place) (Database, error) {
	reader, err := xstream.New(xstream.Config{URL: p.Source})
	if err != nil {
		return nil, usage.Errorf("REDOLINE_SOURCE: %w", err)
	}
	open := func(tables filter.Tables, spillDir string, log *slog.Logger) (source.Reader, error) {
		return xstream.New(xstream.Config{URL: p.Source, Tables: tables, SpillDir: spillDir, Log: log})
	}
	db := &Oracle{Schema: p.Schema, XStream: &XStream{Server: reader.Server(), Open: open}}
	db.Source, db.PDB = reader.Database()
	return withLogins(p, db)
}

// withLogins adds what both of Oracle's readers have in common.
func withLogins(p Place, db *Oracle) (Database, error) {
	u, _ := url.Parse(p.Source) // the reader has accepted it
	db.User = strings.ToUpper(u.User.Username())
	db.Hosts = []string{u.Hostname()}
	if p.Writer == "" {
		return db, nil
	}
	connector, pdb, err := oracle.Connector(p.Writer)
	if err != nil {
		return nil, usage.Errorf("REDOLINE_SELFTEST_LOGIN: %w", err)
	}
	u, _ = url.Parse(p.Writer)
	db.Hosts = append(db.Hosts, u.Hostname())
	db.Writer = oracle.InContainer(connector, pdb)
	return db, nil
}

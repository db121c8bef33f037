package main

import (
	"net/url"
	"strings"

	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/internal/oracle"
	"github.com/redoline/redoline/ops/check"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/oracle/flashback"
	"github.com/redoline/redoline/source/oracle/logminer"
	"github.com/redoline/redoline/source/oracle/oracheck"
	"github.com/redoline/redoline/source/oracle/xstream"
)

func init() {
	sourceKinds["replay"] = sourceKind{openReplay, checkOracle}
	sourceKinds["oracle"] = sourceKind{openLogMiner, checkOracle}
	sourceKinds["oracle+xstream"] = sourceKind{openXStream, checkOracle}
}

func openReplay(s *settings) (source.Reader, source.Scanner, error) {
	_, path, _ := strings.Cut(s.Source, ":")
	err := checkFile("REDOLINE_SOURCE", path)
	if err == nil && s.ReplaySchema != "" {
		err = checkFile("REDOLINE_REPLAY_SCHEMA", s.ReplaySchema)
	}
	return &logminer.Replay{Path: path, SchemaPath: s.ReplaySchema, Tables: s.captured(),
		SpillDir: s.spillDir(), MemoryBytes: int64(s.MemoryMB) << 20, Log: s.log}, nil, err
}

func openLogMiner(s *settings) (source.Reader, source.Scanner, error) {
	connector, pdb, err := oracle.Connector(s.Source)
	if err != nil {
		return nil, nil, usagef("REDOLINE_SOURCE: %w", err)
	}
	if !s.captured().Listed() {
		return nil, nil, errNoTables
	}
	return &logminer.Live{Connector: connector, PDB: pdb, Tables: s.captured(), Start: s.start, ArchiveOnly: s.ArchiveOnly,
		SpillDir: s.spillDir(), MemoryBytes: int64(s.MemoryMB) << 20, Log: s.log}, flashback.New(connector, pdb), nil
}

func openXStream(s *settings) (source.Reader, source.Scanner, error) {
	r, err := xstream.New(xstream.Config{
		URL: s.Source, Tables: s.captured(), Start: s.start, SpillDir: s.spillDir(), MemoryBytes: int64(s.MemoryMB) << 20, Log: s.log,
	})
	if err != nil {
		return nil, nil, usagef("REDOLINE_SOURCE: %w", err)
	}
	if !s.captured().Listed() {
		return nil, nil, errNoTables
	}
	return r, flashback.New(r.Database()), nil
}

func checkOracle(s *settings, reader source.Reader, p *check.Plan) error {
	db := oracheck.Source{Rules: s.rules[filter.Source].With(s.listed), ArchiveOnly: s.ArchiveOnly}
	switch r := reader.(type) {
	case *logminer.Replay:
		p.Database = check.Replay{Reader: *r, Source: s.sourceConfig()}
		return nil
	case *logminer.Live:
		db.Connector, db.PDB = r.Connector, r.PDB
	case *xstream.Reader:
		db.Connector, db.PDB = r.Database()
	}
	u, _ := url.Parse(s.Source) // as the reader has
	db.User = strings.ToUpper(u.User.Username())
	for name, values := range u.Query() {
		if _, streams := reader.(*xstream.Reader); streams && strings.EqualFold(name, "server") {
			db.Outbound = strings.ToUpper(values[0])
		}
	}
	p.Database, p.Container = db, db.PDB
	return nil
}

package main

import (
	"strings"

	"github.com/redoline/redoline/ops/check"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/postgres"
)

func init() {
	kind := sourceKind{openPostgres, func(_ *settings, r source.Reader, p *check.Plan) error {
		p.Database = r.(*postgres.Reader)
		return nil
	}}
	sourceKinds["postgres"], sourceKinds["postgresql"] = kind, kind
}

func openPostgres(s *settings) (source.Reader, source.Scanner, error) {
	if s.start != 0 {
		return nil, nil, usagef("REDOLINE_START must be latest for PostgreSQL, which keeps no changes from before its slot was made")
	}
	if !s.captured().Listed() {
		return nil, nil, errNoTables
	}
	_, rest, _ := strings.Cut(s.Source, ":")
	slot := strings.NewReplacer(".", "_", "-", "_").Replace(strings.ToLower(string(s.Prefix)))
	r, scanner, err := postgres.New(postgres.Config{
		URL: "postgres:" + rest, Tables: s.captured(), Slot: slot, SpillDir: s.spillDir(), MemoryBytes: int64(s.MemoryMB) << 20, Log: s.log,
	})
	if err != nil {
		return nil, nil, usagef("REDOLINE_SOURCE: %w", err)
	}
	return r, scanner, nil
}

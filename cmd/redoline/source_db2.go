package main

import (
	"context"

	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/internal/report"
	"github.com/redoline/redoline/ops/check"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/db2"
)

func init() { sourceKinds["db2"] = sourceKind{open: openDb2, check: checkDb2} }

func openDb2(s *settings) (source.Reader, source.Scanner, error) {
	tables := s.captured()
	r, scanner, err := db2.New(db2.Config{
		URL: s.Source, Tables: tables, Start: s.start, SpillDir: s.spillDir(), MemoryBytes: int64(s.MemoryMB) << 20, Log: s.log,
	})
	if err != nil {
		return nil, nil, usagef("REDOLINE_SOURCE: %w", err)
	}
	if !tables.Listed() {
		scanner.Close()
		return nil, nil, errNoTables
	}
	return r, scanner, nil
}

func checkDb2(s *settings, r source.Reader, p *check.Plan) error {
	p.Database = checkedDb2{r.(*db2.Reader), s.rules[filter.Source].With(s.listed)}
	return nil
}

type checkedDb2 struct {
	reader *db2.Reader
	rules  filter.Rules
}

func (c checkedDb2) Check(ctx context.Context, to *report.Report) []*schema.Table {
	return c.reader.Check(ctx, c.rules, to)
}

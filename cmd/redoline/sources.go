package main

import (
	"strings"

	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/ops/check"
	"github.com/redoline/redoline/source"
)

// A sourceKind is what stands behind a scheme of REDOLINE_SOURCE.
type sourceKind struct {
	// open connects to nothing. The Scanner serves snapshots and redoline verify, and may be nil.
	open func(s *settings) (source.Reader, source.Scanner, error)
	// check gives the plan of redoline check its Database. It gets what open has returned.
	check func(s *settings, r source.Reader, p *check.Plan) error
}

// sourceKinds is filled by each kind's own file.
var sourceKinds = map[string]sourceKind{}

func (s *settings) sourceKind() sourceKind {
	scheme, _, _ := strings.Cut(s.Source, ":")
	return sourceKinds[strings.ToLower(scheme)]
}

// reader returns the reader of REDOLINE_SOURCE.
func (s *settings) reader() (r source.Reader, err error) {
	if err := s.loadRules(filter.Source); err != nil {
		return nil, err
	}
	open := s.sourceKind().open
	if open == nil {
		return nil, usagef("REDOLINE_SOURCE must be oracle://user:password@host:1521/service, oracle+xstream://…, postgres://…, db2://… or replay:FILE; " +
			"to try Redoline without any, run redoline demo")
	}
	r, s.scanner, err = open(s)
	return r, err
}

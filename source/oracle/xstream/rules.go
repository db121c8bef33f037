package xstream

import (
	"fmt"
	"maps"

	"github.com/redoline/redoline/internal/oracle"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
)

// A rule selects the rows ("DML") or the DDL of a table, of a schema, or with no name of all.
// One that was written by hand has no kind either.
type rule struct {
	kind string
	name schema.Name
}

// serverRules are those of an outbound server and its capture process.
type serverRules struct {
	server string
	// sent and captured are the positive rules of each of the two, and negative those of both.
	sent, captured, negative map[rule]bool
}

func readRules(s *oracle.Session, server, capture string) (serverRules, error) {
	rules := serverRules{server: server, sent: map[rule]bool{}, captured: map[rule]bool{}, negative: map[rule]bool{}}
	const query = `SELECT RULE_SET_TYPE, STREAMS_TYPE, RULE_TYPE, SCHEMA_NAME, OBJECT_NAME FROM DBA_XSTREAM_RULES ` +
		`WHERE STREAMS_NAME IN (:1, :2)`
	err := s.Query(query, []any{server, capture}, func(row oracle.Row) error {
		r := rule{row[2], schema.Name{Owner: row[3], Table: row[4]}}
		switch {
		case row[0] == "NEGATIVE":
			rules.negative[r] = true
		case row[1] == "APPLY":
			rules.sent[r] = true
		case row[1] == "CAPTURE":
			rules.captured[r] = true
		}
		return nil
	})
	return rules, err
}

func (r serverRules) equal(other serverRules) bool {
	return maps.Equal(r.sent, other.sent) && maps.Equal(r.captured, other.captured) && maps.Equal(r.negative, other.negative)
}

// problem returns why a table's rows or its DDL would never arrive, or nil.
func (r serverRules) problem(table schema.Name) error {
	switch {
	case r.discard("DML", table), r.discard("DDL", table):
		return fmt.Errorf("a negative rule of outbound server %s or of its capture process discards its rows or its DDL; "+
			"DBA_XSTREAM_RULES lists that rule, and DBMS_XSTREAM_ADM.REMOVE_RULE removes it", r.server)
	case !selects(r.sent, "DML", table), !selects(r.sent, "DDL", table):
		return fmt.Errorf("the rules of outbound server %s leave out its rows or its DDL; "+
			"add its schema with DBMS_XSTREAM_ADM.ALTER_OUTBOUND, as docs/xstream.md shows", r.server)
	case !selects(r.captured, "DML", table), !selects(r.captured, "DDL", table):
		return fmt.Errorf("the rules of the capture process of outbound server %s leave out its rows or its DDL; "+
			"add its schema with DBMS_XSTREAM_ADM.ADD_SCHEMA_RULES", r.server)
	}
	return nil
}

// check gives a Problem to each of the tables found at a start that the rules leave out.
func (r serverRules) check(found []source.Found) {
	for i, f := range found {
		if f.Problem == nil {
			found[i].Problem = r.problem(f.Table.Name)
		}
	}
}

// noteLeftOut holds the tables that the latest rules leave out. Their rows stay missing even if the rules are put back.
func (s *stream) noteLeftOut() {
	rules := s.status.rules
	if s.covering != nil && s.covering.equal(rules) {
		return
	}
	s.covering = &rules
	for t := range s.tables.Tables() {
		if problem := rules.problem(t.Name); problem != nil {
			s.leftOut[t.Name] = problem
			s.covering = nil
		}
	}
}

// stopLeftOut stops those tables. It waits until the reader has passed what a former task, or itself before a rewind, had read.
func (s *stream) stopLeftOut() error {
	if len(s.leftOut) == 0 || s.found != nil || s.position.Mark != nil {
		return nil
	}
	leftOut := s.leftOut
	s.leftOut = map[schema.Name]error{}
	return s.pass(source.Transaction{SCN: s.position.SCN, Changes: func(yield func(source.Change, error) bool) {
		for t := range s.tables.Tables() {
			problem := leftOut[t.Name]
			if problem != nil && !s.tables.Stopped(t) && !yield(source.Change{Table: t, Problem: problem}, nil) {
				return
			}
		}
	}})
}

// selects is true too without positive rules, and with one written by hand, which may cover anything.
func selects(positive map[rule]bool, kind string, table schema.Name) bool {
	return len(positive) == 0 || positive[rule{}] || positive[rule{kind: kind}] || names(positive, kind, table)
}

// discard passes over a global rule, which can only be meant for some tags or users.
func (r serverRules) discard(kind string, table schema.Name) bool {
	return names(r.negative, kind, table)
}

func names(rules map[rule]bool, kind string, table schema.Name) bool {
	return rules[rule{kind, table}] || rules[rule{kind, schema.Name{Owner: table.Owner}}]
}

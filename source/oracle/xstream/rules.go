package xstream

import (
	"fmt"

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
type serverRules struct{ positive, negative map[rule]bool }

// checkRules gives a Problem to each table that the server's rules leave out,
// as its rows or its DDL would never arrive.
func (a *admin) checkRules(found []source.Found) error {
	rules, err := a.readRules()
	if err != nil {
		return err
	}
	for i, f := range found {
		switch name := f.Table.Name; {
		case f.Problem != nil:
		case rules.discard("DML", name), rules.discard("DDL", name):
			found[i].Problem = fmt.Errorf("a negative rule of outbound server %s or of its capture process discards its rows or its DDL; "+
				"DBA_XSTREAM_RULES lists that rule, and DBMS_XSTREAM_ADM.REMOVE_RULE removes it", a.server)
		case !rules.send("DML", name), !rules.send("DDL", name):
			found[i].Problem = fmt.Errorf("the rules of outbound server %s leave out its rows or its DDL; "+
				"add its schema with DBMS_XSTREAM_ADM.ALTER_OUTBOUND, as docs/xstream.md shows", a.server)
		}
	}
	return nil
}

func (a *admin) readRules() (rules serverRules, err error) {
	err = a.Do("reading the outbound server's rules", func(s *oracle.Session) error {
		servers, err := s.All(`SELECT CAPTURE_NAME FROM DBA_XSTREAM_OUTBOUND WHERE SERVER_NAME = :1`, a.server)
		if err != nil || len(servers) == 0 {
			return err
		}
		rules = serverRules{positive: map[rule]bool{}, negative: map[rule]bool{}}
		const query = `SELECT RULE_SET_TYPE, STREAMS_TYPE, RULE_TYPE, SCHEMA_NAME, OBJECT_NAME FROM DBA_XSTREAM_RULES ` +
			`WHERE STREAMS_NAME IN (:1, :2)`
		return s.Query(query, []any{a.server, servers[0][0]}, func(row oracle.Row) error {
			r := rule{row[2], schema.Name{Owner: row[3], Table: row[4]}}
			if row[0] == "NEGATIVE" {
				rules.negative[r] = true
			} else if row[1] == "APPLY" {
				rules.positive[r] = true
			}
			return nil
		})
	})
	return rules, err
}

// send is true too for a server without rules, and for one with a rule written by hand, which may cover anything.
func (r serverRules) send(kind string, table schema.Name) bool {
	return len(r.positive) == 0 || r.positive[rule{}] || r.positive[rule{kind: kind}] || names(r.positive, kind, table)
}

// discard passes over a global rule, which can only be meant for some tags or users.
func (r serverRules) discard(kind string, table schema.Name) bool {
	return names(r.negative, kind, table)
}

func names(rules map[rule]bool, kind string, table schema.Name) bool {
	return rules[rule{kind, table}] || rules[rule{kind, schema.Name{Owner: table.Owner}}]
}

package orasim

import "github.com/redoline/redoline/source/oracle/orasim/query"

// lockedObjects lists the tables that open transactions have changed, or are changing.
func (s *session) lockedObjects() []query.Tuple {
	var rows []query.Tuple
	for _, tx := range s.db.open {
		for _, t := range when(s.sees(tx.catalog), tx.tables, nil) {
			rows = append(rows, query.Tuple{int64(tx.origin.xid.segment), int64(tx.origin.xid.slot), t.id, when(tx.loadsDirectly, 6, 3)})
		}
	}
	return rows
}

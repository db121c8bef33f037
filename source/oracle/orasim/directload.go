package orasim

import (
	"maps"
	"slices"

	"github.com/redoline/redoline/source/oracle/orasim/query"
)

// DirectLoad is Insert by the direct path into a NOLOGGING table. It locks the table
// exclusively, leaves no row in the redo, and marks the tablespace's file as unrecoverable.
func (tx *Tx) DirectLoad(name string, values Values) error {
	return tx.statement(name, func(t *table) ([]edit, error) {
		given, err := t.def.admit(values)
		if err != nil {
			return nil, err
		}
		tx.loadsDirectly = true
		if tx.catalog.unrecoverable == nil {
			tx.catalog.unrecoverable = map[string]int64{}
		}
		tx.catalog.unrecoverable[t.def.tablespace] = tx.db.nextSCN()
		e, err := t.def.newRow(given)
		return []edit{e}, err
	})
}

// Each tablespace that has had such a load has one file, and only those are listed.
var datafileViews = map[string]view{
	"V$DATAFILE":   {"TS# UNRECOVERABLE_CHANGE#", perTablespace(func(_ string, scn int64) any { return scn })},
	"V$TABLESPACE": {"TS# NAME", perTablespace(func(name string, _ int64) any { return name })},
}

func perTablespace(value func(name string, unrecoverable int64) any) func(*session) []query.Tuple {
	return func(s *session) (rows []query.Tuple) {
		for i, name := range slices.Sorted(maps.Keys(s.catalog.unrecoverable)) {
			rows = append(rows, query.Tuple{i, value(name, s.catalog.unrecoverable[name])})
		}
		return rows
	}
}

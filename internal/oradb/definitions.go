package oradb

import (
	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/internal/oracle"
	"github.com/redoline/redoline/schema"
)

// Definitions returns the captured tables as the catalog has them, in the order of their names. It reads none of their rows.
func (db *Database) Definitions(s *oracle.Session, tables filter.Tables) ([]*schema.Table, error) {
	captured, err := db.readCaptured(inSession(s), tables)
	var definitions []*schema.Table
	for _, name := range sortedNames(captured) {
		if t := captured[name]; t.special == "" && t.isWhole() {
			definitions = append(definitions, t.Table)
		}
	}
	return definitions, err
}

// Look is Open for a session that is in the catalog's container already. It tries nothing twice.
func Look(s *oracle.Session, pdb string) (Database, error) {
	db, err := inspect(s, pdb)
	if err == nil {
		err = db.describeContainer(s)
	}
	return db, err
}

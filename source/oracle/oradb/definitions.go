package oradb

import (
	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/internal/oracle"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
)

// Definitions returns the captured tables as the catalog has them, in the order of their names. It reads none of their rows.
func (db *Database) Definitions(s *oracle.Session, tables filter.Tables) ([]*schema.Table, error) {
	captured, _, err := db.readCaptured(inSession(s), tables)
	var definitions []*schema.Table
	for _, name := range sortedNames(captured) {
		if t := captured[name]; t.special == "" && t.isWhole() {
			definitions = append(definitions, t.Table)
		}
	}
	return definitions, err
}

// SpecialTables returns the kinds of the temporary and external tables that are wanted by their own names.
func (db *Database) SpecialTables(s *oracle.Session, tables filter.Tables) (map[schema.Name]source.SpecialTable, error) {
	captured, _, err := db.readCaptured(inSession(s), tables)
	special := map[schema.Name]source.SpecialTable{}
	for name, t := range captured {
		if t.special != "" {
			special[name] = t.special
		}
	}
	return special, err
}

// Look is Open for a session that is in the catalog's container already. It tries nothing twice.
func Look(s *oracle.Session, pdb string) (Database, error) {
	db, err := inspect(s, pdb)
	if err == nil {
		err = db.describeContainer(s)
	}
	return db, err
}

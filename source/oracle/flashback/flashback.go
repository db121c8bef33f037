// Package flashback reads an Oracle database's tables as they were at an SCN,
// for snapshots and for values that the redo leaves out.
//
// It takes no lock and writes nothing. Its user needs SELECT and FLASHBACK on
// each table, and its values are spelled exactly as those from the redo.
package flashback

import (
	"database/sql/driver"

	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/oracle/oradb"
)

// New returns a scanner of the pluggable database pdb, or for an empty name of
// the one in which the connector's sessions start. It connects when first used.
func New(connector driver.Connector, pdb string) source.Scanner {
	return oradb.NewScanner(connector, pdb)
}

// Package oranames knows the objects of an Oracle database that are never
// replicated: Oracle's own, and those in which Redoline keeps its progress.
package oranames

import (
	"regexp"
	"slices"
	"strings"

	"github.com/redoline/redoline/schema"
)

// Maintained are the schemas that Oracle maintains.
var Maintained = []string{
	"SYS", "SYSTEM", "AUDSYS", "APPQOSSYS", "CTXSYS", "DBSFWUSER", "DBSNMP", "DVSYS", "GGSHAREDCAP", "GSMADMIN_INTERNAL",
	"LBACSYS", "MDSYS", "OJVMSYS", "OLAPSYS", "ORDDATA", "ORDSYS", "OUTLN", "VECSYS", "WMSYS", "XDB",
}

// IsMaintained reports whether Oracle maintains a schema.
func IsMaintained(owner string) bool { return slices.Contains(Maintained, owner) }

// InRecycleBin reports whether a name is one that Oracle gives a dropped object.
func InRecycleBin(n schema.Name) bool { return strings.HasPrefix(n.Table, "BIN$") }

// auxiliary matches the tables that Oracle keeps in users' schemas.
var auxiliary = regexp.MustCompile(`^(` + strings.Join([]string{
	// Data Pump's jobs
	`SYS_(EXPORT|IMPORT|SQL_FILE)_(FULL|SCHEMA|TABLE|TABLESPACE|TRANSPORTABLE)_\d+$`,
	`SYS_JOURNAL_\d+$`,           // online index builds
	`SYS_FBA_[A-Z_]+_\d+$`,       // flashback archives
	`CMP\d\$`,                    // the compression advisor
	`(MLOG|RUPD)\$_`,             // materialized view logs
	`DR[$#].+\$`,                 // Text indexes
	`MD[RX]T_[0-9A-F]+(_\w+)?\$`, // Spatial indexes
	`AQ\$`,                       // queues
}, "|") + `)`)

// IsAuxiliary reports whether a table in a user's schema has the name of one of Oracle's own.
func IsAuxiliary(n schema.Name) bool { return auxiliary.MatchString(n.Table) }

// OurPrefix begins the name of every table that an Oracle target makes for itself.
const OurPrefix = "REDOLINE$"

// IsOurs reports whether a name has OurPrefix.
func IsOurs(n schema.Name) bool { return strings.HasPrefix(n.Table, OurPrefix) }

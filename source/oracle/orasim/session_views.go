package orasim

import (
	"cmp"

	"github.com/redoline/redoline/source/oracle/orasim/query"
)

// This file holds the views that redoline selftest reads, and no reader does.

const banner = "Redoline's simulator of Oracle Database Release 23.0.0.0.0"

func init() {
	views["V$VERSION"] = view{"BANNER CON_ID", (*session).version}
	views["DBA_RECYCLEBIN"] = view{"OWNER OBJECT_NAME ORIGINAL_NAME TYPE", perTable(recycleBinRows)}
}

func (s *session) version() []query.Tuple {
	return []query.Tuple{{cmp.Or(s.catalog.prepared().Banner, banner), 0}}
}

func recycleBinRows(t *table) []query.Tuple {
	if t.def.state != binned {
		return nil
	}
	return []query.Tuple{{t.def.owner, t.def.name, t.def.formerName, "TABLE"}}
}

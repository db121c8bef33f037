package source

import (
	"fmt"

	"github.com/redoline/redoline/internal/oracle/ddl"
	"github.com/redoline/redoline/internal/oracle/oranames"
	"github.com/redoline/redoline/schema"
)

// A SpecialTable is the Problem of a table that is never captured. It is the table's kind, such as "temporary".
type SpecialTable string

func (kind SpecialTable) Error() string {
	return fmt.Sprintf("%s tables are not replicated; take this one out of REDOLINE_TABLES and the rules", string(kind))
}

// passOverSpecial warns of a special table only if it was asked for by its name.
func (f *feed) passOverSpecial(name schema.Name, kind SpecialTable) {
	if f.Tables.Names(name) && f.Tables.Match(name) {
		f.Log.Warn(kind.Error(), "table", name)
		return
	}
	f.logPassedOver(name)
}

// logPassedOver tells, once, of a table that is not captured although a wildcard covers it.
func (f *feed) logPassedOver(name schema.Name) {
	if f.passedOver[name] || !f.Tables.Covers(name) || f.tables.byName[name] != nil {
		return
	}
	f.passedOver[name] = true
	if oranames.IsAuxiliary(name) {
		f.Log.Info("a wildcard passes over a table that is named like one of Oracle's own; to capture it, list it by its name", "table", name)
	} else {
		f.Log.Info("a wildcard passes over a temporary, external or Data Pump table", "table", name)
	}
}

// uncaptured holds what a source without a catalog has read of the tables that it
// does not capture. It is lost at a restart, which leaves more in doubt.
type uncaptured struct {
	// tables may lie between a truncated table and a captured one.
	tables  map[schema.Name]*schema.Table
	special map[schema.Name]bool
}

func newUncaptured() uncaptured {
	return uncaptured{tables: map[schema.Name]*schema.Table{}, special: map[schema.Name]bool{}}
}

// follow takes a statement on a table that is not captured, before or after it.
func (u uncaptured) follow(s statement) {
	if s.Effect == ddl.Restore || s.ObjectType != "TABLE" && s.Operation != "RENAME" {
		return
	}
	before, special := u.tables[s.Name], u.special[s.Name]
	u.forget(s.Name)
	if s.Operation == "CREATE" {
		before, special = nil, s.Special != ""
	}
	switch {
	case s.Effect == ddl.Drop:
	case special && s.NewName.Table != "":
		u.special[s.NewName] = true
	case special:
		u.special[s.Name] = true
	default:
		if after, unclear := s.apply(before); unclear == nil {
			u.tables[after.Name] = after
		}
	}
}

func (u uncaptured) forget(name schema.Name) {
	delete(u.tables, name)
	delete(u.special, name)
}

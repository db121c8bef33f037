package interpret

import (
	"errors"

	"github.com/redoline/redoline/internal/oracle/ddl"
	"github.com/redoline/redoline/internal/oracle/oranames"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
)

// uncaptured holds what is known of the tables that are not captured. It is
// lost at a restart, which leaves more in doubt.
type uncaptured struct {
	env source.Env
	// tables may lie between a truncated table and a captured one. Only a source without a catalog has them, and special.
	tables  map[schema.Name]*schema.Table
	special map[schema.Name]bool
	// logged holds the tables that the log has named as left out by a wildcard.
	logged map[schema.Name]bool
}

func newUncaptured(env source.Env) *uncaptured {
	return &uncaptured{env: env, tables: map[schema.Name]*schema.Table{}, special: map[schema.Name]bool{}, logged: map[schema.Name]bool{}}
}

// take notes a table that the reader has found.
func (u *uncaptured) take(found *source.Found) {
	name := found.Table.Name
	kind, special := errors.AsType[source.SpecialTable](found.Problem)
	switch {
	case found.Uncaptured:
		u.tables[name] = found.Table.Clone()
		u.logPassedOver(name)
	case special && !found.PassedOver:
		u.logSpecial(name, kind)
	default:
		u.logPassedOver(name)
	}
}

// logSpecial warns of a special table only if it was asked for by its name.
func (u *uncaptured) logSpecial(name schema.Name, kind source.SpecialTable) {
	if listed := u.env.Moment().Tables; listed.Names(name) && listed.Match(name) {
		u.env.Log.Warn(kind.Error(), "table", name)
		return
	}
	u.logPassedOver(name)
}

// logPassedOver tells, once, of a table that is not captured although a wildcard covers it.
func (u *uncaptured) logPassedOver(name schema.Name) {
	if u.logged[name] || !u.env.Moment().Tables.Covers(name) || u.env.ByName(name) != nil {
		return
	}
	u.logged[name] = true
	if oranames.IsAuxiliary(name) {
		u.env.Log.Info("a wildcard passes over a table that is named like one of Oracle's own; "+
			"to capture it, list it by its name", "table", name)
	} else {
		u.env.Log.Info("a wildcard passes over a temporary, external or Data Pump table", "table", name)
	}
}

// follow takes a statement on an object that is not captured, before or after it.
func (u *uncaptured) follow(s statement) {
	switch {
	case s.Special != "":
		u.logSpecial(s.Name, source.SpecialTable(s.Special))
	case s.creates() && oranames.IsAuxiliary(s.Name):
		u.logPassedOver(s.Name)
	case oranames.IsAuxiliary(s.arrival()):
		u.logPassedOver(s.arrival())
	case s.unreadable != nil && !s.verdict.Pass:
		u.env.Log.Warn("could not read a statement; it names no captured table", "scn", s.scn, "object", s.Name, "error", s.unreadable)
	}
	if !u.env.CanSnapshot {
		u.apply(s)
	}
}

// apply changes the definitions as a statement does.
func (u *uncaptured) apply(s statement) {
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

func (u *uncaptured) forget(name schema.Name) {
	delete(u.tables, name)
	delete(u.special, name)
}

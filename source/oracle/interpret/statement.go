package interpret

import (
	"cmp"
	"fmt"
	"regexp"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/internal/oracle/ddl"
	"github.com/redoline/redoline/internal/oracle/sqltoken"
	"github.com/redoline/redoline/internal/retry"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
)

// A statement is a DDL from the log, as far as it could be read.
type statement struct {
	ddl.Statement
	log        *source.DDL
	scn        source.SCN
	unreadable error
	verdict    filter.Verdict
	depends    []event.Rows
	// ownLogging is set once the statement is known to add supplemental logging to its captured table.
	ownLogging string
}

func parse(scn source.SCN, d *source.DDL) statement {
	s := statement{log: d, scn: scn}
	s.Statement, s.unreadable = ddl.Parse(d.Text, d.Name.Owner)
	if s.unreadable != nil && s.Name.Table == "" {
		s.Name = d.Name
		s.ObjectType = cmp.Or(s.ObjectType, "TABLE")
	}
	return s
}

// creates reports whether the statement makes, or may make, a table with rows of its own.
func (s statement) creates() bool {
	return s.Operation == "CREATE" && s.ObjectType == "TABLE" && (s.Effect == ddl.Create || s.unreadable != nil)
}

// arrival returns the name that the statement gives to a table that has had another, or none.
func (s statement) arrival() schema.Name {
	switch {
	case s.ObjectType != "TABLE":
		return schema.Name{}
	case s.Effect == ddl.Restore:
		return cmp.Or(s.NewName, s.Name)
	}
	return s.NewName
}

// alteration returns a change that the statement makes to a table, which is nil for a new one.
func (s statement) alteration(t *source.TableState, kind event.Kind, after *schema.Table) source.Alteration {
	return source.Alteration{
		Table: idOf(t), SCN: s.scn, Kind: kind, After: after, AddsLogging: s.ownLogging,
		Statement: &source.Statement{
			Operation: s.Operation, ObjectType: s.ObjectType, Object: s.Name, CurrentSchema: s.log.Name.Owner,
			Verdict: s.verdict, Depends: s.depends,
		},
	}
}

func (s statement) changesNothing() bool { return s.Effect == ddl.None && s.unreadable == nil }

// leavesRows reports whether a table's later definition serves for the rows on both sides of the statement.
func (s statement) leavesRows() bool {
	if s.Effect == ddl.Create {
		_, unclear := s.apply(nil)
		return unclear == nil
	}
	return s.changesNothing()
}

func (s statement) addsLogging() bool {
	words := sqltoken.Names(s.Text)
	return words["ADD"] && words["SUPPLEMENTAL"]
}

// apply returns the definition after a statement, or why there is none.
func (s statement) apply(before *schema.Table) (*schema.Table, error) {
	after, err := (*schema.Table)(nil), s.unreadable
	if err == nil {
		after, err = s.Apply(before)
	}
	if err != nil {
		return nil, fmt.Errorf("the effect of a statement could not be worked out (%w)", err)
	}
	return after, nil
}

func (s statement) refine(t *schema.Table) (exists bool, err error) {
	if s.log.Refine == nil {
		return false, nil
	}
	exists, err = s.log.Refine(t)
	return exists, retry.Permanent(err)
}

func (s statement) describe() (*source.Found, error) {
	if s.log.Describe == nil {
		return nil, nil
	}
	found, err := s.log.Describe()
	return found, retry.Permanent(err)
}

// complete adds to the definition after a statement what the catalog can tell
// and the text cannot. before is nil for a new table.
func (s statement) complete(before, after *schema.Table) (problem, err error) {
	exists, err := s.refine(after)
	if !exists || err != nil {
		return nil, err
	}
	if before != nil && s.GuessesNullability(before) {
		found, err := s.describe()
		if err != nil {
			return nil, err
		}
		if found != nil {
			keepNotNulls(before, after, found.Adopt(after))
		}
	}
	return s.settleUnits(before, after)
}

// keepNotNulls takes back the guess that columns have become nullable, where the catalog shows that they have not.
func keepNotNulls(before, after, found *schema.Table) {
	for i, c := range after.Columns {
		was, now := before.Index(c.ID), found.Index(c.ID)
		if was >= 0 && now >= 0 && before.Columns[was].NotNull && found.Columns[now].NotNull {
			after.Columns[i].NotNull = true
		}
	}
	after.Key = after.NaturalKey()
}

// mayTouchRows matches what the catalog cannot clear up, as it shows no change to rows.
var mayTouchRows = regexp.MustCompile(`(?i)\b(TRUNCATE|(SUB)?PARTITION(S|SET)?|ROWS|DROP\s+TABLE)\b`)

// identify returns a table as the catalog has it after a statement that we could
// not follow, with the ids that it had before. It returns nil if a rename could
// be taken for a drop and an add, or a drop and an add for nothing.
func identify(before *schema.Table, found *source.Found) *schema.Table {
	if found == nil {
		return nil
	}
	after := found.Adopt(before)
	added, last := 0, -1
	for i, c := range after.Columns {
		if j := before.Index(c.ID); j < 0 {
			added++
			if c.Default != "" {
				after.Columns[i].Initial = schema.Value{State: schema.Unknown}
			}
		} else if j < last || added > 0 {
			return nil
		} else {
			after.Columns[i].Initial = before.Columns[j].Initial
			last = j
		}
	}
	if added > 0 && len(after.Columns)-added < len(before.Columns) {
		return nil
	}
	return after
}

package source

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/internal/oracle/ddl"
	"github.com/redoline/redoline/internal/oracle/oranames"
	"github.com/redoline/redoline/internal/oracle/sqltoken"
	"github.com/redoline/redoline/internal/retry"
	"github.com/redoline/redoline/schema"
)

// A statement is a DDL from the log, as far as it could be read.
type statement struct {
	ddl.Statement
	log        *DDL
	scn        SCN
	unreadable error
	verdict    filter.Verdict
	depends    []event.Rows
}

func parse(scn SCN, d *DDL) statement {
	s := statement{log: d, scn: scn}
	s.Statement, s.unreadable = ddl.Parse(d.Text, d.Name.Owner)
	if s.unreadable != nil && s.Name.Table == "" {
		s.Name, s.ObjectType = d.Name, cmp.Or(s.ObjectType, "TABLE")
	}
	return s
}

// read judges a statement, and returns the captured table that it concerns, or nil.
func (f *feed) read(s statement) (statement, *table) {
	t := f.tables.concerned(s.Statement)
	switch {
	case s.Effect == ddl.Restore:
		// After online redefinition, the object is the one that we know as the interim table.
		t = f.tables.byObject[s.log.Object]
		if t == nil || !t.dropped || t.def.Name != s.Name && !oranames.InRecycleBin(s.Name) {
			t = f.tables.lastDropped(s.Name)
		}
	case s.Operation == "RENAME" && t == nil && f.Tables.Match(s.Name) && f.unsettled[s.Name] == nil:
		s.ObjectType = "" // we would know such a table, so it is a view, sequence or synonym
	}

	captured := t.definition()
	if t == nil && s.creates() && f.Tables.Match(s.Name) {
		captured = &schema.Table{Name: s.Name}
	}
	f.judge(&s, captured)
	if s.verdict.Pass {
		s.depends = f.mentioned(s.Text, t)
	}
	return s, t
}

// judge has the rules decide on a statement. captured is the table that it concerns, or nil.
func (f *feed) judge(s *statement, captured *schema.Table) {
	s.verdict = f.Rules.Judge(s.Statement, s.log.Name.Owner, captured)
	if s.log.Recursive && s.ObjectType != "TABLE" {
		s.verdict.Pass, s.verdict.Rule, s.verdict.Place = false, "its origin, which is Oracle itself", filter.Place{}
	}
	if f.Rules.Reports() {
		f.Log.Info("DDL is "+s.verdict.String(), "scn", s.scn, "statement", s.Text)
	}
	if f.onVerdict != nil {
		f.onVerdict(s.scn, s.verdict)
	}
}

// mentioned returns the topics of the tables other than t that a text may refer to.
func (f *feed) mentioned(text string, t *table) (rows []event.Rows) {
	names := sqltoken.Names(text)
	for name, other := range f.tables.byName {
		if names[name.Table] && other != t && other.topic != "" {
			rows = append(rows, event.Rows{Topic: other.topic})
		}
	}
	slices.SortFunc(rows, func(a, b event.Rows) int { return cmp.Compare(a.Topic, b.Topic) })
	return rows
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

func (s statement) event(kind event.Kind, after *schema.Table) *event.DDL {
	return &event.DDL{
		Kind: kind, After: after, Depends: slices.Clone(s.depends),
		Statement: s.verdict.Text, Operation: s.Operation, ObjectType: s.ObjectType, Object: s.Name, CurrentSchema: s.log.Name.Owner,
		Excluded: !s.verdict.Pass, Replicated: s.verdict.Replicated,
	}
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

func (s statement) describe() (*Found, error) {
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
			keepNotNulls(before, after, adopt(after, found))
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
func identify(before *schema.Table, found *Found) *schema.Table {
	if found == nil {
		return nil
	}
	after := adopt(before, found)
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
			after.Columns[i].Initial, last = before.Columns[j].Initial, j
		}
	}
	if added > 0 && len(after.Columns)-added < len(before.Columns) {
		return nil
	}
	return after
}

package interpret

import (
	"cmp"
	"context"
	"slices"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/internal/oracle/ddl"
	"github.com/redoline/redoline/internal/oracle/oranames"
	"github.com/redoline/redoline/internal/oracle/sqltoken"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
)

// captured is the task's tables, with what only Oracle's statements need to know of them.
type captured struct {
	source.Env
	dependents dependents
	paddings   paddings
}

func newCaptured(env source.Env) *captured {
	return &captured{
		Env:        env,
		dependents: dependents{},
		paddings:   paddings{needed: !env.CanSnapshot, byTable: env.Checkpoint.Paddings},
	}
}

// publish hands an alteration to the task.
func (c *captured) publish(ctx context.Context, a source.Alteration) error {
	d, err := c.Apply(ctx, a)
	if err != nil {
		return err
	}
	c.dependents.note(d)
	if a.Empty || a.Kind == event.Truncated {
		c.paddings.noteEmpty(d.TableID)
	}
	return nil
}

// publishProblem stops or re-syncs a table because of a statement, and leaves its definition as it is.
func (c *captured) publishProblem(ctx context.Context, s statement, t *source.TableState, problem error) error {
	a := s.alteration(t, event.Stopped, t.Def.Clone())
	a.Problem = problem
	return c.publish(ctx, a)
}

// redefine publishes a definition that no statement on the table has made.
func (c *captured) redefine(ctx context.Context, scn source.SCN, after *schema.Table) error {
	return c.publish(ctx, source.Alteration{Table: after.ID, SCN: scn, Kind: event.Altered, After: after})
}

// isOlder reports whether the transaction in hand is older than the first definition of a table, which may be nil.
func (c *captured) isOlder(t *source.TableState) bool {
	return t != nil && c.Scanner != nil && c.Moment().Commit <= t.Since
}

// judge has the rules decide on a statement. It also returns the captured table that the statement concerns, or nil.
func (c *captured) judge(s statement) (statement, *source.TableState) {
	now := c.Moment()
	t := c.concerned(s)
	if s.Operation == "RENAME" && t == nil && now.Tables.Match(s.Name) && !c.Unsettled(s.Name) {
		s.ObjectType = "" // we would know such a table, so it is a view, sequence or synonym
	}

	var def *schema.Table
	if t != nil {
		def = t.Keyed
	} else if s.creates() && now.Tables.Match(s.Name) {
		def = &schema.Table{Name: s.Name}
	}
	s.verdict = now.Rules.Judge(s.Statement, s.log.Name.Owner, def)
	if s.log.Recursive && s.ObjectType != "TABLE" {
		s.verdict.Pass = false
		s.verdict.Rule = "its origin, which is Oracle itself"
		s.verdict.Place = filter.Place{}
	}
	c.Report(s.scn, s.Text, s.verdict)
	if s.verdict.Pass {
		s.depends = c.mentioned(s.Text, t)
	}
	return s, t
}

// judgeFor returns a statement as it bears on a table that it does not name. No target runs it for that table.
func (c *captured) judgeFor(s statement, t *source.TableState) statement {
	s.verdict = c.Moment().Rules.Judge(s.Statement, s.log.Name.Owner, t.Def)
	s.depends = nil
	return s
}

// concerned returns the table that a statement is on, or whose index, trigger, comment or grant it is on, or nil.
func (c *captured) concerned(s statement) *source.TableState {
	switch {
	case s.Effect == ddl.Restore:
		// After online redefinition, the object is the one that we know as the interim table.
		t := c.ByObject(s.log.Object)
		if t != nil && t.Dropped && (t.Def.Name == s.Name || oranames.InRecycleBin(s.Name)) {
			return t
		}
		return c.LastDropped(s.Name)
	case s.ObjectType == "TABLE", s.Base.Table != "":
		return c.ByName(cmp.Or(s.Base, s.Name))
	}
	if t := c.ByID(c.dependents[dependent{s.ObjectType, s.Name}]); t != nil && !t.Dropped {
		return t
	}
	return nil
}

// mentioned returns the topics of the tables other than own that a text may refer to.
func (c *captured) mentioned(text string, own *source.TableState) (rows []event.Rows) {
	names := sqltoken.Names(text)
	for _, t := range c.All() {
		if names[t.Def.Name.Table] && t.Def.ID != idOf(own) && t.Topic != "" {
			rows = append(rows, event.Rows{Topic: t.Topic})
		}
	}
	slices.SortFunc(rows, func(a, b event.Rows) int { return cmp.Compare(a.Topic, b.Topic) })
	return rows
}

// idOf returns a table's id, or 0 for none.
func idOf(t *source.TableState) int64 {
	if t == nil {
		return 0
	}
	return t.Def.ID
}

// dependents holds the table id of each index and trigger that the history has
// seen made. Later statements on those do not name their table.
type dependents map[dependent]int64

type dependent struct {
	kind string
	name schema.Name
}

func (all dependents) note(d *event.DDL) {
	if d.Kind == event.Other || d.After == nil {
		return
	}
	if d.ObjectType != "INDEX" && d.ObjectType != "TRIGGER" {
		return
	}
	delete(all, dependent{d.ObjectType, d.Object})
	if d.Operation != "DROP" {
		s, _ := ddl.Parse(d.Statement, d.CurrentSchema) // only a rename matters
		all[dependent{d.ObjectType, cmp.Or(s.NewName, d.Object)}] = d.TableID
	}
}

package sink

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/internal/oracle/ddl"
	"github.com/redoline/redoline/schema"
)

// A view is a DDL event as this sink's rules and policy, and an operator, have it.
type view struct {
	*event.DDL
	decision
	// mapped is the event with the definitions that the rules give.
	mapped *event.DDL
	// binding is nil for an event on no table. misfit is why its rule does not fit.
	binding *filter.Binding
	misfit  error

	statement ddl.Statement
	verdict   filter.Verdict
	// passes is false if either side's rules stop the statement.
	passes bool
	// echo is set for a replicator's statement that the source would rather not
	// have passed on. In a two-way pair, this sink's target is where it began.
	echo   bool
	policy Policy
}

func isEcho(e *event.DDL) bool { return e.Excluded && e.Replicated }

func (k *task) view(e *event.DDL, s state, d decision) view {
	v := view{DDL: e, decision: d, mapped: new(*e), policy: k.Policy, passes: true, echo: isEcho(e)}
	rules := k.Rules.In(e.Container)
	if e.Kind != event.Other {
		v.binding, v.misfit = rules.Bind(cmp.Or(e.After, e.Before))
		v.policy, v.mapped.Before = v.policy.of(v.binding), s.Mapped
	}
	if e.After != nil {
		k.conceal(&v, s)
		v.mapped.After, v.misfit = shape(v.binding.Table), cmp.Or(v.misfit, checkOrder(e, v.binding))
		k.trimInitials(v.mapped.After)
	}
	if e.Statement != "" {
		owner := e.CurrentSchema
		if owner == "PUBLIC" { // the redo's owner of a public synonym, which is no schema
			owner = e.User
		}
		v.statement, _ = ddl.Parse(e.Statement, owner) // the source has dealt with what cannot be read
		v.statement.ObjectType = e.ObjectType
		v.verdict = rules.Judge(v.statement, owner, cmp.Or(e.Before, e.After))
		v.passes = v.verdict.Pass && !e.Excluded
	}

	switch {
	case k.passesThru():
		v.policy = Policy{DropTable: Drop}
	case v.echo && k.verbatim:
		v.policy = v.policy.deciding(Follow, true)
	case v.echo: // the applications' rows will have the new shape
		v.policy.Truncate, v.policy.DropTable = Ignore, Wait
	case !v.passes:
		v.policy = v.policy.deciding(Ignore, true)
	}
	switch {
	case d.asked == "", d.asked == event.ActionRetry && d.after == pausePolicy:
	case d.asked == event.ActionIgnore:
		v.policy = v.policy.deciding(Ignore, d.after == pauseRefused)
	default:
		v.policy = v.policy.deciding(Follow, d.asked == event.ActionFollow && d.after == pauseConflict || d.after == pauseRules)
	}
	return v
}

// checkOrder refuses a key whose changes could come on different partitions, and so in any order.
func checkOrder(e *event.DDL, b *filter.Binding) error {
	outside := func(id int) bool { return !slices.Contains(b.Table.Key, id) }
	if e.Encoding != nil && e.Encoding.Partitions > 1 && slices.ContainsFunc(e.After.Key, outside) {
		return fmt.Errorf("%s: the source keeps rows in order only by its own key, which KEYCOLS lacks; put KEYCOLS in the source's rules", b.Place)
	}
	return nil
}

// pausesAt returns the kinds of change in the event at which the policy pauses. s is the state before it.
func (v view) pausesAt(s state, c Change) []string {
	switch {
	case v.Stopped != "" && v.After != nil && s.Target != nil && !s.Detached: // only its name and a TRUNCATE are followed for now
		e := *v.mapped
		e.Before, e.After = c.Before, c.After
		return v.policy.pausesAt(&e)
	case s.Target != nil && !s.Detached:
		return v.policy.pausesAt(v.mapped)
	case c.Statement != "" && v.Operation == "DROP" && v.policy.DropTable != Drop &&
		slices.Contains([]string{"TABLE", "USER", "TABLESPACE", "CLUSTER"}, v.ObjectType):
		return []string{"a statement that may drop tables"}
	}
	return nil
}

// complete adds to a change what the definitions cannot tell: the statement
// itself where that does the same, or else a plain index.
func (k *task) complete(c *Change, t *table, next *state, v view) error {
	if !v.hasStatement() {
		return nil
	}
	if k.verbatim && v.statementFits(*c, t, next.Unmapped) {
		if ddl.Masked(v.verdict.Text) && v.asked != event.ActionDone {
			return &Refusal{Reason: "the statement needs a password, and none ever reaches Kafka; run it by hand, or supply one with DDLSUBST"}
		}
		c.Statement, c.Owner = ddl.WithUnits(v.textFor(c.After), c.After), v.verdict.Owner
		return nil
	}
	if v.ObjectType == "INDEX" && c.After != nil {
		c.Index = v.index(c.After, next)
	}
	return nil
}

// hasStatement reports whether the event has a statement that is to be followed.
func (v view) hasStatement() bool {
	return v.Statement != "" && v.passes && v.asked != event.ActionIgnore && v.Kind != event.Stopped && (v.Stopped == "" || v.After == nil || v.ObjectType == "TABLE")
}

// statementFits reports whether that statement, mapped, can stand for a change.
func (v view) statementFits(c Change, t *table, unmapped bool) bool {
	switch replicated := c.Before != nil || c.After != nil; {
	case v.Inferred():
	case v.Kind == event.Dropped && v.ObjectType != "TABLE": // DROP USER has an event of its own
	case v.isSideEffect():
	case v.ObjectType == "COLUMN" && c.After != nil && !v.hasColumn(c.After):
	case v.Kind == event.Other, unmapped, replicated && v.ObjectType != "TABLE" && v.ObjectType != "INDEX", replicated && v.same(c, t.current):
		return true
	}
	return false
}

// isSideEffect reports whether the event is that of a table which the statement reaches without naming it.
func (v view) isSideEffect() bool {
	return v.statement.Reach != ddl.Nowhere && v.Kind != event.Other && (v.ObjectType != "TABLE" || v.Object != v.Name)
}

// hasColumn reports whether the target's table has the column of a comment, under that name.
func (v view) hasColumn(target *schema.Table) bool {
	here, there := target.IndexOfName(v.statement.Column), v.After.IndexOfName(v.statement.Column)
	if there < 0 { // it is virtual, or the source's rules leave it out
		return v.Whole == nil
	}
	return here >= 0 && target.Columns[here].ID == v.After.Columns[there].ID
}

// textFor returns the mapped statement, with the name that its table has kept if a rename was ignored.
func (v view) textFor(target *schema.Table) string {
	if target == nil || target.Name == v.mapped.After.Name {
		return v.verdict.Text
	}
	mapped, _ := ddl.Parse(v.verdict.Text, v.verdict.Owner)
	return mapped.Rewrite(v.verdict.Owner, func(_ ddl.Role, n schema.Name) schema.Name {
		if n == v.mapped.After.Name {
			return target.Name
		}
		return n
	})
}

// same reports whether the source's statement would make just that change. last is the event before it.
func (v view) same(c Change, last *event.DDL) bool {
	alike := func(target, mapped, source *schema.Table) bool {
		if target == nil || source == nil {
			return target == source
		}
		d := schema.Compare(source, target)
		d.Renamed = mapped.Name != target.Name
		return d.Empty()
	}
	switch {
	case v.Whole != nil, last != nil && last.Whole != nil, c.Truncate != (v.Kind == event.Truncated), v.Kind == event.Restored:
		return false
	case v.Before != nil && v.After != nil && v.statement.LoosensGenerated() && !schema.Compare(v.Before, v.After).Empty():
		return false
	case v.Kind == event.Created:
		_, unclear := v.statement.Apply(nil) // a query would fill it from the target's own tables
		return unclear == nil && alike(c.After, v.mapped.After, v.After)
	case v.After != nil && slices.ContainsFunc(schema.Compare(v.Before, v.After).Added, func(c schema.Column) bool { return c.Initial.State == schema.Unknown }):
		return false // SYSDATE would be another time here
	}
	return alike(c.Before, v.mapped.Before, v.Before) && alike(c.After, v.mapped.After, v.After)
}

// index returns the plain index that the statement creates or drops, or nil.
func (v view) index(target *schema.Table, next *state) *Index {
	index := &Index{Name: cmp.Or(next.Indexes[v.Object.Table], v.Object.Table)}
	if renamed := v.statement.NewName.Table; renamed != "" || v.Operation == "DROP" {
		next.Indexes = maps.Collect(maps.All(next.Indexes))
		delete(next.Indexes, v.Object.Table)
		if renamed == "" {
			return index
		}
		next.Indexes[renamed] = index.Name
	}
	for _, name := range v.statement.IndexColumns {
		i := v.After.IndexOfName(name)
		if i < 0 || target.Index(v.After.Columns[i].ID) < 0 {
			return nil
		}
		index.Columns = append(index.Columns, v.After.Columns[i].ID)
	}
	if index.Columns == nil {
		return nil
	}
	return index
}

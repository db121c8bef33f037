package sink

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/oracle/ddl"
	"github.com/redoline/redoline/schema"
)

// A decision is how to deal with a DDL event. The zero value goes by the rules and the policy.
type decision struct {
	// asked is the operator's action, and after the pause that it ends.
	asked event.Action
	after pauseKind
	// fallback is how rows that went with a partition are removed, now that the better ways have failed.
	fallback removal
	// empties is set once the target has refused the change to a table whose rows are stale anyway.
	empties bool
}

// alter deals with a table's next event, whose way is clear. Either the event
// takes effect or the table pauses; both start from the state s.
func (k *task) alter(ctx context.Context, t *table, s state, d decision) error {
	v := k.view(t.pending[0].DDL, s, d)
	next, c, err := k.decide(ctx, t, s, v)
	if err == nil && d.asked == event.ActionDone {
		err = k.checkDone(ctx, c)
		if k.relays { // whose readers must still hear of the event
			c = Change{Before: c.After, After: c.After}
		} else {
			c = Change{}
		}
	}
	if k.relays && err == nil {
		c.Event = k.retell(t, s, next, c, v)
	} else if k.logs {
		c.Event = v.DDL
	}
	var plan []string
	if err == nil {
		plan, err = k.plan(ctx, c)
	}
	if _, refused := errors.AsType[*Refusal](err); err == nil || refused {
		kinds := v.pausesAt(s, c)
		switch {
		case !v.pausesToEmpty(s, c):
		case v.removes():
			kinds = append(kinds, "the removal of a partition's rows")
		default:
			kinds = append(kinds, "a re-sync, which empties the table first")
		}
		if len(kinds) > 0 {
			reason := "the policy is to pause at " + strings.Join(kinds, " and ")
			if refused {
				reason += "; following it would fail: " + err.Error()
			}
			return k.pauseAt(ctx, t, s, pausePolicy, reason, plan)
		}
	}
	var adopts bool
	if err == nil {
		adopts, err = k.adopts(ctx, c, plan)
	}
	if adopts && !k.mayAlterAdopted(v) {
		return k.pauseAt(ctx, t, s, pauseConflict, reasonToAdopt, plan)
	}
	if err == nil {
		err = k.store(ctx, t, c, next)
	}

	if refusal, ok := errors.AsType[*Refusal](err); ok {
		d.fallback = v.nextRemoval(c)
		if d.fallback != byStatement && !refusal.Busy {
			return k.alter(ctx, t, s, d)
		}
		stale := s.Filling || v.After != nil && v.After.Storage.Details.Unproven
		if stale && s.Target != nil && v.Backfills && !refusal.Busy && !c.Truncate && cmp.Or(v.policy.Truncate, Follow) == Follow {
			k.await(t, &s) // values that the snapshot has yet to replace may be in the way
			return k.alter(ctx, t, s, d)
		}
		if s.Awaiting != 0 && !refusal.Busy && !c.Truncate && !d.empties {
			d.empties = true // which also makes a table that is missing
			return k.alter(ctx, t, s, d)
		}
		if handled, err := k.onDDLError(ctx, t, s, v, refusal); handled || err != nil {
			return err
		}
		return k.pauseAt(ctx, t, s, pauseRefused, "the target cannot take the change: "+refusal.Reason, plan)
	}
	if reason, ok := errors.AsType[conflict](err); ok {
		return k.pauseAt(ctx, t, s, pauseConflict, string(reason)+"; to ignore this is to stop replicating the table", nil)
	}
	if err == nil {
		k.announce(v, next, plan, adopts)
	}
	return err
}

// plan returns the statements for a change as they may be shown: without a password that DDLSUBST has put in.
func (k *task) plan(ctx context.Context, c Change) ([]string, error) {
	if c.Before == nil && c.After == nil && c.Statement == "" {
		return nil, nil
	}
	plan, err := k.target.Plan(ctx, c)
	if c.Statement != "" {
		for i, text := range plan {
			masked, _ := ddl.Parse(text, "")
			plan[i] = masked.Text
		}
	}
	return plan, err
}

func (k *task) announce(v view, s state, plan []string, adopted bool) {
	e := v.DDL
	if k.OnDDL != nil {
		k.OnDDL(e, plan)
	}
	if e.Statement != "" && !e.Excluded && k.Rules.Reports() {
		k.Log.Info("DDL is "+v.verdict.String(), "scn", e.SCN, "statement", e.Statement)
	}
	if e.Before == nil && v.binding != nil {
		for _, warning := range v.binding.Warnings {
			k.Log.Warn(warning)
		}
	}
	switch {
	case s.Detached:
		k.Log.Info("the table is detached, and not replicated", "table", e.Name)
	case adopted:
		k.Log.Warn("altered a table that the target had already, to match the source", "table", e.Name, "target", strings.Join(plan, "; "))
	case k.relays && e.Statement != "" && (s.Target != nil || e.After == nil):
		k.Log.Info("passed DDL on to the copy", "table", e.Name, "source", e.Statement)
	case len(plan) > 0 && e.Statement != "":
		k.Log.Info("applied DDL", "table", e.Name, "source", e.Statement, "target", strings.Join(plan, "; "))
	case len(plan) > 0 && !k.logs:
		k.Log.Info("changed the target", "table", e.Name, "target", strings.Join(plan, "; "))
	case e.Statement != "" && v.passes:
		k.Log.Info("skipped DDL that changes nothing in this target", "table", e.Name, "source", e.Statement)
	}
}

// decide returns a table's state after an event, and the change that leads there.
func (k *task) decide(ctx context.Context, t *table, s state, v view) (state, Change, error) {
	if k.passesThru() {
		return k.forward(s, v)
	}
	next, c, err := k.reshape(ctx, t, s, v)
	switch {
	case err != nil || next.Detached:
		return next, c, err
	case v.echo && k.verbatim:
		return next, Change{}, nil
	}
	if v.removes() && v.fallback != byStatement {
		return next, c, nil
	}
	err = k.complete(&c, t, &next, v)
	if c.Statement != "" {
		c.Remove = nil
	} else if k.verbatim && v.removes() && err == nil {
		v.fallback = byBounds
		return k.decide(ctx, t, s, v)
	}
	return next, c, err
}

// reshape is the part of decide that concerns the table's name, columns, key and rows.
func (k *task) reshape(ctx context.Context, t *table, s state, v view) (state, Change, error) {
	e, was := v.mapped, s
	if e.Stopped != "" && e.After != nil && s.Target != nil {
		// Its rows are stale, and might not take the new shape. That waits for the re-sync.
		e = new(*e)
		e.After = s.Mapped.Clone()
		e.After.Name = v.mapped.After.Name
	}
	s.Version, s.Dropped, s.Mapped = e.Version, e.Kind == event.Dropped, cmp.Or(e.After, s.Mapped)
	c := Change{Before: s.Target}

	switch {
	case e.Kind == event.Other, s.Detached:
		return s, Change{}, nil
	case s.Target == nil && !v.binding.Mapped:
		s.Unmapped = true
		return s, Change{}, nil
	case s.Target == nil && (s.Dropped || e.Stopped != ""):
		return s, Change{}, nil
	case !v.binding.Mapped:
		return s, c, conflict("no MAP lists the table any more")
	case s.Dropped:
		switch cmp.Or(v.policy.DropTable, Pause) {
		case Detach:
			s.Detached, s.Closed = true, &e.Name
		case Drop, Pause:
			s.Target, s.Filling, s.Awaiting = nil, false, 0
			return s, c, nil
		}
		return s, Change{}, nil
	case v.misfit != nil:
		return s, c, conflict(v.misfit.Error())
	case k.find(t, func(other *table) bool { return other.Closed != nil && *other.Closed == e.Name }) != nil:
		s.Detached = true
		return s, Change{}, nil
	case s.Target == nil && s.wants(e):
		c.Truncate = s.Overwrite
		s.Target, s.Unmapped, s.Awaiting, s.Overwrite, s.Filling = e.After, false, 0, false, true
	case s.Target == nil && s.Awaiting != 0 && e.Kind != event.Restored:
		return s, Change{}, nil
	case s.Unmapped && v.asked != event.ActionFollow && v.asked != event.ActionDone:
		return s, c, conflict("a MAP lists the table now, but this sink has passed over its rows; take a snapshot, or load them by hand and follow")
	case s.Unmapped:
		s.Target, s.Unmapped, c.Adopt = e.After, false, true
	case s.Target == nil && e.Kind != event.Created && e.Kind != event.Defined:
		if !e.Backfills {
			return s, c, conflict("the table is back with its rows, but this sink has dropped them, and its source takes no snapshots")
		}
		k.await(t, &s)
		return s, Change{}, nil
	case s.Target == nil:
		s.Target, c.Adopt = e.After, !e.Empty
	default:
		var err error
		s.Target, err = v.policy.next(s.Target, e)
		if err != nil {
			return s, c, err
		}
		if was.Dropped { // it may have been set aside meanwhile
			s.Target.Name = e.After.Name
		}
		c.Truncate = e.Kind == event.Truncated && v.policy.Truncate != Ignore
		if err := k.followSnapshot(&s, &c, v); err != nil {
			return s, c, err
		}
		if err := k.followRemoval(t, &s, &c, v); err != nil {
			return s, c, err
		}
		if was.Dropped && s.Awaiting != 0 { // the source could not answer while the table was gone
			k.await(t, &s)
		}
	}
	c.After = s.Target
	if c.Truncate || c.Before == nil {
		s.Emptied = e.Version
	}
	if c.Before == nil || c.Before.Name != c.After.Name {
		if err := k.claimTable(ctx, t, &c); err != nil {
			return s, c, err
		}
		return s, c, k.vacate(ctx, t, c.After.Name, v.decision)
	}
	return s, c, nil
}

// vacate frees a name in the target for t, if another table holds it.
func (k *task) vacate(ctx context.Context, t *table, name schema.Name, d decision) error {
	wanted := k.target.Name(name)
	holder := k.find(t, func(other *table) bool { return other.Target != nil && k.target.Name(other.Target.Name) == wanted })
	if holder == nil {
		return nil
	}
	s := holder.state
	s.Target = s.Target.Clone()
	switch own := s.Mapped.Name; {
	case s.Dropped:
		s.Target.Name.Table = fmt.Sprintf("%s__%d", s.Target.Name.Table, s.Version)
	case k.target.Name(own) == wanted:
		return conflict(fmt.Sprintf("%s and %s would both be %s in the target", t.name(), holder.name(), wanted))
	case d.asked != event.ActionFollow:
		return conflict(fmt.Sprintf("%s in the target still holds the table that the source has renamed to %s; following renames it", wanted, own))
	default:
		s.Target.Name = own
	}
	k.Log.Info("moving a table aside for another of its name", "from", wanted, "to", k.target.Name(s.Target.Name))
	return k.store(ctx, holder, Change{Before: holder.Target, After: s.Target}, s)
}

// checkDone makes sure that a change has been made by hand, as far as the table's structure can tell.
func (k *task) checkDone(ctx context.Context, c Change) error {
	check := Change{Before: cmp.Or(c.After, c.Before), After: c.After}
	plan, err := k.plan(ctx, check)
	if err == nil && len(plan) > 0 {
		err = &Refusal{Reason: "it is not done yet, and still needs " + strings.Join(plan, "; ")}
	}
	return err
}

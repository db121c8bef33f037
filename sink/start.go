package sink

import (
	"context"
	"errors"
	"fmt"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/schema"
)

// execute runs the rules' SQLEXEC statements for the start of the task, or for its end.
func execute(ctx context.Context, c Config, target Target, onExit bool) error {
	for _, command := range c.Rules.Commands() {
		exec := target.Traits().Exec
		if exec == nil {
			return fmt.Errorf("%s: this target runs no SQL; remove the SQLEXEC", command.Place)
		}
		if command.OnExit == onExit {
			if err := exec(ctx, command.Statement); err != nil {
				return fmt.Errorf("%s: SQLEXEC: %w", command.Place, err)
			}
		}
	}
	return nil
}

// openRegisters prepares those of a Shared target, and reads nothing yet.
func (k *task) openRegisters() {
	if k.traits.As == nil {
		return
	}
	k.sinks = newRegister[identity](k.traits, sinksOwner)
	if !k.relays {
		k.owners = &owners{register: newRegister[ownership](k.traits, tablesOwner), sink: k.Owner()}
		k.otherSinks = map[string]map[string]*otherTable{}
	}
}

// checkTables compares, at the start, each stored definition with what the
// rules give now, and with the target's real table.
func (k *task) checkTables(ctx context.Context) error {
	for _, t := range k.tables {
		var err error
		switch {
		case t.Pause != nil || t.Dropped || t.Detached || t.Awaiting != 0 || t.current == nil || t.current.Encoding == nil:
		case k.rulesDiffer(t, t.state):
			err = k.followRules(ctx, t, t.state, "")
		case t.Target != nil && len(t.pending) == 0: // a pending event makes the same comparison, and may have been done by hand
			err = k.checkDrift(ctx, t, t.state)
		}
		if err = k.pauseIfTaken(ctx, err); err == nil {
			err = k.report(ctx, t)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// checkDrift pauses a table that is not in the target as its state s has it.
func (k *task) checkDrift(ctx context.Context, t *table, s state) error {
	plan, err := k.target.Plan(ctx, Change{Before: s.Target, After: s.Target})
	reason := "the table has been changed in the target"
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		reason += ": " + refusal.Reason
	} else if err != nil || len(plan) == 0 {
		return err
	}
	return k.pause(ctx, t, s, pauseDrift, "", event.Pause{Reason: reason, Plan: plan})
}

// present returns a view of the table as it stands, as of an event that changes nothing.
func (k *task) present(t *table, s state, action event.Action) view {
	e := *t.current
	e.Kind, e.Before, e.Statement, e.Excluded, e.Snapshot = event.Altered, e.After, "", false, nil
	return k.view(&e, s, decision{asked: action, after: pauseRules})
}

func (k *task) rulesDiffer(t *table, s state) bool {
	v := k.present(t, s, "")
	if s.Target == nil {
		return s.Unmapped && v.binding.Mapped && v.Stopped == ""
	}
	return !v.binding.Mapped || v.misfit != nil || !schema.Compare(s.Mapped, v.mapped.After).Empty()
}

// followRules deals with an edit of the rules that reshapes a table. That takes
// an operator's word, since a slip could drop a column or pass over rows.
func (k *task) followRules(ctx context.Context, t *table, s state, action event.Action) error {
	if !k.rulesDiffer(t, s) {
		return k.store(ctx, t, Change{}, s)
	}
	next, c, err := k.decide(ctx, t, s, k.present(t, s, event.ActionFollow))
	var plan []string
	switch {
	case err != nil:
	case action == event.ActionDone:
		c, err = Change{}, k.checkDone(ctx, c)
	default:
		plan, err = k.plan(ctx, c)
	}
	if err == nil && (action == event.ActionFollow || action == event.ActionDone) {
		if err = k.store(ctx, t, c, next); err == nil {
			return nil
		}
	}
	reason := "the rules have been edited"
	_, refused := errors.AsType[*Refusal](err)
	switch _, conflicts := errors.AsType[conflict](err); {
	case refused, conflicts:
		reason += ", and " + err.Error()
	case err != nil:
		return err
	case s.Unmapped:
		reason += " to map the table, whose rows this sink has passed over; take a snapshot, or load them by hand and follow"
	}
	return k.pause(ctx, t, s, pauseRules, "", event.Pause{Reason: reason + "; to ignore this is to stop replicating the table", Plan: plan})
}

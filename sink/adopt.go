package sink

import (
	"context"
	"errors"
	"slices"

	"github.com/redoline/redoline/event"
)

// adopts reports whether a plan for a new table alters one that the target has already.
// It then is the plan that would bring that table into line with its definition.
func (k *task) adopts(ctx context.Context, c Change, plan []string) (bool, error) {
	if c.Before != nil || c.After == nil || c.Statement != "" || c.Truncate || len(plan) == 0 || k.logs {
		return false, nil
	}
	alterations, err := k.plan(ctx, Change{Before: c.After, After: c.After})
	if _, missing := errors.AsType[*Refusal](err); missing {
		return false, nil
	}
	return slices.Equal(alterations, plan), err
}

// mayAlterAdopted reports whether an operator, or else the policy for every change of a column, says to follow.
func (k *task) mayAlterAdopted(v view) bool {
	p := k.Policy.of(v.binding)
	choices := []Choice{p.AddColumn, p.DropColumn, p.RetypeColumn}
	return v.asked == event.ActionFollow || !slices.Contains(choices, Pause) && !slices.Contains(choices, Ignore)
}

const reasonToAdopt = "the target has the table already, with another key or other NOT NULLs, and the policy is not to alter it; " +
	"to ignore this is to stop replicating the table"

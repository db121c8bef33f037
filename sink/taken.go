package sink

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/schema"
)

// A target's table belongs to one sink, which acquires it before it creates
// it, or renames one to its name. Any other sink pauses that table.

// A takenError says that another sink owns the target's table that t needs.
type takenError struct {
	t     *table
	name  string
	owner ownership
}

func (e *takenError) Error() string {
	owner := e.owner.Sink
	if e.owner.place != "" {
		owner += ", whose progress is in " + e.owner.place
	}
	return fmt.Sprintf("the target's table %s belongs to the sink %s. Give this sink another target or MAP, restart it and retry. "+
		"If it is to replace that sink, stop that one: following then takes the table as it is, and a snapshot refills it. "+
		"If both are to write it, list it in REDOLINE_SHARED_TABLES for both, restart them and retry. Ignoring this detaches the table", e.name, owner)
}

// shares reports whether other sinks are meant to write the table too.
func (k *task) shares(t *table) bool {
	e := t.last()
	return e != nil && k.SharedTables.Listed() && k.SharedTables.In(e.Container).Covers(e.Name)
}

// claimTable acquires the name that a change gives a table.
func (k *task) claimTable(ctx context.Context, t *table, c *Change) error {
	if c.Before == nil && k.shares(t) {
		c.Adopt = true
	}
	return k.acquire(ctx, t, k.target.Name(c.After.Name))
}

// acquire returns a *takenError if another sink owns a table. It takes over one that has been dropped by hand.
func (k *task) acquire(ctx context.Context, t *table, name string) error {
	if k.owners == nil {
		return nil
	}
	owner, err := k.owners.acquire(ctx, name, k.shares(t), false)
	if owner == nil || err != nil {
		return err
	}
	other, err := k.otherSinksTable(ctx, *owner, name)
	if err != nil {
		return err
	}
	if other != nil {
		drop, err := other.target.Plan(ctx, Change{Before: other.definition})
		if _, refused := errors.AsType[*Refusal](err); err != nil && !refused {
			return err
		}
		if err == nil && len(drop) == 0 && t.Target == nil {
			return k.takeOver(ctx, t, name)
		}
	}
	return &takenError{t, name, *owner}
}

// takeOver takes a table from its owner. A task of that sink that still runs is fenced, and then finds out.
func (k *task) takeOver(ctx context.Context, t *table, name string) error {
	former := k.owners.of(name)
	if _, err := k.owners.acquire(ctx, name, k.shares(t), true); err != nil {
		return err
	}
	other, err := k.otherSinksTable(ctx, former, name)
	if other == nil || err != nil {
		return err
	}
	k.Log.Info("took the target's table over from another sink", "table", name, "sink", former.Sink)
	next := other.stored
	next.Revision++
	if err := other.target.Alter(ctx, Change{}, next); !errors.Is(err, ErrFenced) {
		return err
	}
	return nil
}

// An otherTable is a table as another sink has it.
type otherTable struct {
	target     Target
	stored     TableState
	definition *schema.Table
}

// otherSinksTable returns nil if the owner has not made the table, or keeps its progress elsewhere.
func (k *task) otherSinksTable(ctx context.Context, owner ownership, name string) (*otherTable, error) {
	if owner.Sink == "" || owner.Sink == k.Owner() || owner.place != "" {
		return nil, nil
	}
	if tables, ok := k.otherSinks[owner.Sink]; ok {
		return tables[name], nil
	}
	target := k.traits.As(owner.Sink)
	progress, err := target.Load(ctx)
	if err != nil {
		return nil, fmt.Errorf("read the progress of the sink %s from the target: %w", owner.Sink, err)
	}
	tables := map[string]*otherTable{}
	for _, stored := range progress.Tables {
		var s state
		if json.Unmarshal([]byte(stored.Data), &s) == nil && s.Target != nil && !s.Detached {
			tables[target.Name(s.Target.Name)] = &otherTable{target, stored, s.Target}
		}
	}
	k.otherSinks[owner.Sink] = tables
	return tables[name], nil
}

// occupies reports whether the sink writes the target's table, or will once a pause has ended.
func (t *table) occupies() bool {
	kind, _ := t.pauseKind()
	return t.Target != nil && !t.Detached && kind != pauseTaken
}

// checkOwners makes sure that the sink owns its tables, whenever one's state has changed.
func (k *task) checkOwners(ctx context.Context) error {
	if k.owners == nil || k.ownersChecked == k.revisions+1 {
		return nil
	}
	if err := k.owners.refresh(ctx); err != nil {
		return err
	}
	clear(k.otherSinks)
	for _, t := range k.tables {
		if t.occupies() && t.last() != nil {
			if err := k.pauseIfTaken(ctx, k.acquire(ctx, t, k.target.Name(t.Target.Name))); err != nil {
				return err
			}
		}
	}
	k.ownersChecked = k.revisions + 1
	return nil
}

// releaseTables gives up those that the sink has dropped, renamed or detached.
func (k *task) releaseTables(ctx context.Context) error {
	if k.owners == nil {
		return nil
	}
	kept := map[string]bool{}
	for _, t := range k.tables {
		if t.Target != nil && !t.Detached {
			kept[k.target.Name(t.Target.Name)] = true
		}
	}
	return k.owners.releaseAllBut(ctx, kept)
}

// pauseIfTaken turns a *takenError into a pause, and returns any other error.
func (k *task) pauseIfTaken(ctx context.Context, err error) error {
	taken, ok := errors.AsType[*takenError](err)
	if !ok {
		return err
	}
	return k.pause(ctx, taken.t, taken.t.state, pauseTaken, taken.name, event.Pause{Reason: taken.Error()})
}

// answerTaken does what an action means for the target's table, before its pause ends.
func (k *task) answerTaken(ctx context.Context, t *table, name string, action event.Action) error {
	if k.owners == nil || action != event.ActionFollow && action != event.ActionSnapshot {
		return nil
	}
	return k.takeOver(ctx, t, name)
}

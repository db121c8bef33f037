package sink

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink/internal/phase"
)

// tableOwners acquires and releases a target's tables for one sink, and sees how other sinks have theirs.
type tableOwners struct {
	// register is nil if the target keeps none, or needs none as it is a Relay. Every table is then free.
	register *ownerRegister
	as       func(owner string) Target
	log      *slog.Logger

	// others holds what has been read of other sinks' progress since the last refresh, by sink and table.
	others map[string]map[string]*otherTable
}

// An otherTable is a table as another sink has it.
type otherTable struct {
	target     Target
	stored     TableState
	definition *schema.Table
}

func newTableOwners(c Config, target Traits) *tableOwners {
	o := &tableOwners{as: target.As, log: c.Log, others: map[string]map[string]*otherTable{}}
	if target.As != nil && !target.Relay {
		o.register = &ownerRegister{register: newRegister[ownership](target, tablesOwner), sink: c.Owner()}
	}
	return o
}

func (o *tableOwners) enabled() bool { return o.register != nil }

func (o *tableOwners) refresh(ctx context.Context) error {
	clear(o.others)
	return o.register.refresh(ctx)
}

// acquire makes a table this sink's, or else describes the sink that has it. It takes over one that has been dropped by hand.
func (o *tableOwners) acquire(ctx context.Context, want phase.Acquire) (owner string, err error) {
	if !o.enabled() {
		return "", nil
	}
	barredBy, err := o.register.acquire(ctx, want.Name, want.Shared, false)
	if barredBy == nil || err != nil {
		return "", err
	}
	dropped, err := o.droppedByHand(ctx, *barredBy, want.Name)
	if err != nil {
		return "", err
	}
	if dropped && want.New {
		return "", o.takeOver(ctx, want.Name, want.Shared)
	}
	return barredBy.String(), nil
}

// droppedByHand reports whether the target lacks a table that its owner has made.
func (o *tableOwners) droppedByHand(ctx context.Context, owner ownership, name string) (bool, error) {
	other, err := o.otherTable(ctx, owner, name)
	if other == nil || err != nil {
		return false, err
	}
	drop, err := other.target.Plan(ctx, Change{Before: other.definition})
	if _, refused := errors.AsType[*Refusal](err); refused {
		return false, nil
	}
	return len(drop) == 0, err
}

// takeOver takes a table from its owner. A task of that sink that still runs is fenced, and then finds out.
func (o *tableOwners) takeOver(ctx context.Context, name string, shared bool) error {
	if !o.enabled() {
		return nil
	}
	former := o.register.of(name)
	if _, err := o.register.acquire(ctx, name, shared, true); err != nil {
		return err
	}
	other, err := o.otherTable(ctx, former, name)
	if other == nil || err != nil {
		return err
	}
	o.log.Info("took the target's table over from another sink", "table", name, "sink", former.Sink)
	next := other.stored
	next.Revision++
	if err := other.target.Alter(ctx, Change{}, next); !errors.Is(err, ErrFenced) {
		return err
	}
	return nil
}

// otherTable returns nil if the owner has not made the table, or keeps its progress elsewhere.
func (o *tableOwners) otherTable(ctx context.Context, owner ownership, name string) (*otherTable, error) {
	if owner.Sink == "" || owner.Sink == o.register.sink || owner.place != "" {
		return nil, nil
	}
	if tables, ok := o.others[owner.Sink]; ok {
		return tables[name], nil
	}
	target := o.as(owner.Sink)
	progress, err := target.Load(ctx)
	if err != nil {
		return nil, fmt.Errorf("read the progress of the sink %s from the target: %w", owner.Sink, err)
	}
	tables := map[string]*otherTable{}
	for _, stored := range progress.Tables {
		s, err := phase.Decode(stored.Data)
		if err == nil && s.Replica() != nil {
			tables[target.Name(s.Replica().Name)] = &otherTable{target, stored, s.Replica()}
		}
	}
	o.others[owner.Sink] = tables
	return tables[name], nil
}

// releaseAllBut gives up this sink's other tables.
func (o *tableOwners) releaseAllBut(ctx context.Context, kept map[string]bool) error {
	return o.register.releaseAllBut(ctx, kept)
}

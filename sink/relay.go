package sink

import (
	"context"
	"fmt"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/kafka"
	"github.com/redoline/redoline/internal/oracle/ddl"
	"github.com/redoline/redoline/schema"
)

func attach(ctx context.Context, c Config, target Target) error {
	if attach := target.Traits().Attach; attach != nil {
		return attach(ctx, c)
	}
	return checkPassThru(c, target)
}

func checkPassThru(c Config, target Planner) error {
	if !target.Traits().Relay && c.passesThru() {
		return fmt.Errorf("%s: PASSTHRU needs a kafka:// target; any other sink reads the source's topics with no data pump, so remove it", c.Rules.PassThru())
	}
	return nil
}

func (c Config) passesThru() bool { return c.Rules.PassThru().Line > 0 }

// forward is decide under PASSTHRU, which leaves every choice to the copy's readers.
func (k *task) forward(s state, v view) (state, Change, error) {
	c := Change{Before: s.Target, After: v.After, Truncate: v.Kind == event.Truncated}
	s.Version, s.Dropped = v.Version, v.Kind == event.Dropped
	if s.wants(v.DDL) && (s.Awaiting != 0 || s.Unmapped) {
		s.Awaiting, s.Unmapped = 0, false
	}
	switch {
	case v.Kind == event.Other, s.Detached:
		return s, Change{}, nil
	case s.Target == nil && !v.binding.Mapped:
		s.Unmapped = true
		return s, Change{}, nil
	case s.Target == nil && (s.Dropped || s.Awaiting != 0):
		return s, Change{}, nil
	case !v.binding.Mapped:
		return s, c, conflict("no TABLE lists the table any more")
	case s.Unmapped && v.asked != event.ActionFollow:
		return s, c, conflict("a TABLE lists the table now, but this sink has passed over its rows; take a snapshot, or follow to go on without them")
	case c.Truncate || s.Target == nil:
		s.Emptied = v.Version
	}
	s.Unmapped = false
	if !s.Dropped { // a dropped table may be restored
		s.Target, s.Mapped = v.mapped.After, v.mapped.After
	}
	return s, c, nil
}

// retell returns an event as a Relay's readers are to hear of it. It takes the table from s to next by c.
func (k *task) retell(t *table, s, next state, c Change, v view) *event.DDL {
	e := *v.DDL
	e.Depends = nil
	for _, rows := range v.Depends {
		holder := k.find(nil, func(other *table) bool {
			return other.Target != nil && other.current != nil && other.current.Encoding != nil && other.current.Encoding.Topic == rows.Topic
		})
		if holder != nil {
			e.Depends = append(e.Depends, event.Rows{Topic: k.target.Name(holder.Target.Name)})
		}
	}

	// The copy's readers need a snapshot whenever this sink has missed rows, whoever it was meant for.
	missed := s.Awaiting != 0 || s.Unmapped || c.Before == nil && v.Before != nil
	switch {
	case v.Snapshot == nil:
	case !k.passesThru() && !next.Filling:
		e.Snapshot = nil
	case !k.passesThru() || missed:
		e.Snapshot = &event.Snapshot{ID: v.Snapshot.ID, Reason: v.Snapshot.Reason, Empties: c.Truncate || missed}
	case v.Snapshot.Sink == k.Name:
		e.Snapshot = new(*v.Snapshot)
		e.Snapshot.Sink = ""
	}
	if next.Awaiting != 0 && e.Stopped == "" {
		e.Snapshot, e.Stopped = nil, fmt.Sprintf("%s stopped at SCN %d: the sink %s, which writes this copy of %s, has missed rows. It waits for a snapshot.",
			e.Name, e.SCN, k.Name, k.Prefix)
	}
	if k.passesThru() {
		return &e
	}

	e.Whole, e.Removed, e.Excluded = nil, nil, v.echo
	if e.Kind == event.Synced && !s.Filling {
		e.Kind = event.Altered
	}
	if v.hasStatement() && v.statementFits(c, t, false) {
		mapped, _ := ddl.Parse(v.textFor(c.After), v.verdict.Owner) // which masks a password that DDLSUBST has put in
		e.Statement, e.Object, e.CurrentSchema = mapped.Text, mapped.Name, v.verdict.Owner
	} else {
		e.Statement, e.Operation, e.ObjectType, e.Object, e.CurrentSchema = "", "", "TABLE", schema.Name{}, ""
	}
	return &e
}

// checkUncut stops a Transactional sink before a part of a copy that has no cuts, where it would wait for ever.
func (k *task) checkUncut(c *event.Checkpoint) error {
	if !kafka.IsCopy(c.Stream) {
		return nil
	}
	for topic, ends := range c.Ends {
		for i, end := range ends {
			if k.offsets[Partition{topic, int32(i)}] < end {
				return fmt.Errorf("the topics under %s are a copy that was written without REDOLINE_CONSISTENCY=transaction, so they do not show "+
					"where transactions end; set that for the sink that writes the copy, and run this one without it until it has caught up", k.Prefix)
			}
		}
	}
	return nil
}

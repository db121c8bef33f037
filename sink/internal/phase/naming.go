package phase

import (
	"fmt"

	"github.com/redoline/redoline/event"
)

// A target's table belongs to one sink, which acquires it before it creates
// it, or renames one to its name. Any other sink pauses that table.

// CheckOwner is the input that another sink may have taken the target's table.
type CheckOwner struct{}

func (CheckOwner) decide(at situation) Decision {
	t := at.table
	if t.Replica() == nil || t.stored.pauseKind() == pauseTaken || t.last() == nil {
		return Decision{}
	}
	return at.acquire(at.TargetName(t.Replica().Name), t.Answered(), func() Decision { return Decision{} })
}

// shares reports whether other sinks are meant to write the table too.
func (at situation) shares() bool {
	e := at.table.last()
	return e != nil && at.SharedTables.Listed() && at.SharedTables.In(e.Container).Covers(e.Name)
}

// acquire goes on with next if no other sink owns a table of the target.
// Otherwise it pauses, and of all that was under way only the answer to a request stands.
func (at situation) acquire(name string, answered int64, next func() Decision) Decision {
	acquired := func(r Result) Decision {
		if r.Owner == "" {
			return next()
		}
		s := at.table.stored
		s.Answered = answered
		reason := fmt.Sprintf("the target's table %s belongs to the sink %s. Give this sink another target or MAP, restart it and retry. "+
			"If it is to replace that sink, stop that one: following then takes the table as it is, and a snapshot refills it. "+
			"If both are to write it, list it in REDOLINE_SHARED_TABLES for both, restart them and retry. "+
			"Ignoring this detaches the table", name, r.Owner)
		return at.pause(s, pauseTaken, name, event.Pause{Reason: reason})
	}
	return Decision{Step: Acquire{Name: name, Shared: at.shares(), New: at.table.stored.Target == nil}, Then: acquired}
}

// A naming gets a table the name that an attempt's proposal gives it.
type naming struct {
	at      situation
	view    view
	attempt attempt
}

// secure goes on with next once neither another sink nor another of this sink's tables has the name.
func (n naming) secure(p proposal, next func(proposal) Decision) Decision {
	before, after := p.change.Before, p.change.After
	if after == nil || before != nil && before.Name == after.Name {
		return next(p)
	}
	name := n.at.TargetName(after.Name)
	vacate := func() Decision { return n.vacate(name, p, next) }
	return n.at.acquire(name, p.next.Answered, vacate).onRefusal(n.refusal(p))
}

// vacate moves aside the table that holds a name in the target, if any does.
func (n naming) vacate(name string, p proposal, next func(proposal) Decision) Decision {
	at := n.at
	holder := at.all.Find(func(other *Table) bool {
		return other != at.table && other.stored.Target != nil && other.nameInTarget(at.TargetName) == name
	})
	if holder == nil {
		return next(p)
	}

	s := holder.stored
	s.Target = s.Target.Clone()
	switch own := s.Mapped.Name; {
	case s.Dropped:
		s.Target.Name.Table = fmt.Sprintf("%s__%d", s.Target.Name.Table, s.Version)
	case at.TargetName(own) == name:
		reason := fmt.Sprintf("%s and %s would both be %s in the target", at.table.Name(), holder.Name(), name)
		return n.attempt.conflicts(conflict(reason))
	case n.view.asked != event.ActionFollow:
		reason := fmt.Sprintf("%s in the target still holds the table that the source has renamed to %s; following renames it", name, own)
		return n.attempt.conflicts(conflict(reason))
	default:
		s.Target.Name = own
	}

	at.table = holder
	return at.store(Change{Before: holder.stored.Target, After: s.Target}, s).
		noting(info("moving a table aside for another of its name", "from", name, "to", at.TargetName(s.Target.Name))).
		then(func() Decision { return next(p) }).
		onRefusal(n.refusal(p))
}

func (n naming) refusal(p proposal) func(*Refusal) Decision {
	return func(refusal *Refusal) Decision { return n.attempt.refused(p, refusal) }
}

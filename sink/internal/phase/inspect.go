package phase

import (
	"slices"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/filter"
)

// These tell explain and verify what Decide goes by.

// Verdict returns that of the sink's rules on the statement of a table's event.
func Verdict(c *Config, all *Tables, t *Table, e *event.DDL) filter.Verdict {
	return situation{Config: c, all: all, table: t}.view(e, t.stored, approach{}).verdict
}

// RulesDiffer reports whether the rules give a table another shape than it has stored, at which Start would pause it.
func RulesDiffer(c *Config, all *Tables, t *Table) bool {
	return situation{Config: c, all: all, table: t}.rulesDiffer(t.stored)
}

// KeepsRemovedRows reports whether the rules or the policy have a table keep rows that the source has removed at one of the events.
func KeepsRemovedRows(c *Config, all *Tables, t *Table, events []*event.DDL) bool {
	at := situation{Config: c, all: all, table: t}
	return slices.ContainsFunc(events, func(e *event.DDL) bool {
		empties := e.BeginsSnapshot() && e.Snapshot.Empties && e.Snapshot.Sink == ""
		removes := e.Kind == event.Truncated || e.Removed != nil || empties
		return removes && e.Version > t.Emptied() && at.view(e, t.stored, approach{}).policy.Truncate == Ignore
	})
}

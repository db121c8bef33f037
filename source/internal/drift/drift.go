// Package drift works out what has become of a table from two of its
// definitions, for readers whose log carries no DDL.
//
// It never takes a drop and an add for a rename. Where values may have changed
// without being logged, the change asks for a re-sync.
package drift

import (
	"fmt"
	"slices"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/schema"
)

// An Identity is what makes two columns the same one.
type Identity int

const (
	// ByName cannot tell a rename from a drop and an add.
	ByName Identity = iota
	// BySlot is for a system that numbers a table's columns, and uses no number twice.
	BySlot
)

// A Change is DDL that is known by its outcome alone.
type Change struct {
	Kind event.Kind
	// Before is the Catalog's definition, or nil for a new table. After is nil for a dropped one.
	Before, After *schema.Table
	// Resync, if set, is why the targets' rows can no longer be trusted.
	Resync string
	// Reread, if set, is why some of their values may be wrong, though no row is missing or left over.
	Reread string
	// Unreadable says that the definition is in doubt too. The table's rows are
	// then passed over, until the Scanner has described it anew.
	Unreadable bool
	// Guessed says that nothing proves which of its columns are which of the former ones.
	Guessed bool
	// SetUp says that the database gives all of the table's changes. One that is stopped for want of that comes back.
	SetUp bool
	// Overtaken says that the changes which came before the table's first snapshot may have left rows that it no longer has.
	Overtaken bool
	// Problem stops the table. It gives the cause and remedy.
	Problem error
}

// Created is a new table, all of whose rows are yet to come from the log.
func Created(t *schema.Table) *Change { return &Change{Kind: event.Created, After: t.Clone()} }

// Appeared is a table that is new to the capture, and may have rows already.
func Appeared(t *schema.Table) *Change {
	return &Change{Kind: event.Defined, After: t.Clone(), Resync: "it may have rows from before its capture began"}
}

// Dropped is the end of a table.
func Dropped(t *schema.Table) *Change { return &Change{Kind: event.Dropped, Before: t} }

// Truncated is the removal of all rows.
func Truncated(t *schema.Table) *Change {
	after := t.Clone()
	for i := range after.Columns {
		after.Columns[i].Initial = schema.Value{} // no row is older than its column now
	}
	return &Change{Kind: event.Truncated, Before: t, After: after}
}

// Resync has a table's rows read anew.
func Resync(t *schema.Table, why string) *Change {
	return &Change{Kind: event.Snapshotting, Before: t, After: t.Clone(), Resync: why}
}

// Doubted is a table that has changed in a way that cannot be told.
func Doubted(t *schema.Table, why string) *Change {
	return &Change{Kind: event.Stopped, Before: t, After: t.Clone(), Resync: why, Unreadable: true}
}

// SetUp is a stopped table whose changes the database gives.
func SetUp(t *schema.Table) *Change { return &Change{Kind: event.Snapshotting, Before: t, SetUp: true} }

// Overtaken is a table whose first snapshot, if it gets one, must not build on the changes so far.
func Overtaken(t *schema.Table) *Change {
	return &Change{Kind: event.Snapshotting, Before: t, Overtaken: true}
}

// Altered returns the change from the Catalog's definition to one that was
// found, or nil if they agree in all that bears on rows. The found table's column ids need
// only agree with its own constraints, which give the key. A new column keeps its Initial.
func Altered(before, found *schema.Table, by Identity) *Change {
	after := Adopt(before, found, by)
	natural := *before
	natural.Key = before.NaturalKey() // the Catalog's is that of the rules
	diff := schema.Compare(&natural, after)
	if diff.Empty() && !detailsDiffer(&natural, after) {
		return nil
	}
	for i, c := range after.Columns {
		if j := before.Index(c.ID); j >= 0 && before.Columns[j].Type == c.Type {
			after.Columns[i].Initial = before.Columns[j].Initial
		}
	}
	change := &Change{Kind: event.Altered, Before: before, After: after, Guessed: by == ByName}
	if i := slices.IndexFunc(diff.Changed, MayChangeValues); i >= 0 {
		change.Resync = fmt.Sprintf("the new type of %s may have changed its values", diff.Changed[i].After.Name)
	}
	if by == ByName && len(diff.Added) > 0 && len(diff.Dropped) > 0 {
		change.Resync = fmt.Sprintf("%s is gone and %s is new, which may be a rename", diff.Dropped[0].Name, diff.Added[0].Name)
	}
	return change
}

// detailsDiffer reports whether the rules or the sinks must hear of a change that leaves a table's shape alone.
func detailsDiffer(before, after *schema.Table) bool {
	was, now := before.Storage.Details, after.Storage.Details
	return len(newAncestors(before, after)) > 0 || was.Unproven != now.Unproven || !slices.Equal(was.Collated, now.Collated)
}

// newAncestors returns those that a table has gained, or that have a new name.
func newAncestors(before, after *schema.Table) []schema.Ancestor {
	known := func(a schema.Ancestor) bool { return slices.Contains(before.Storage.Details.Ancestors, a) }
	return slices.DeleteFunc(slices.Clone(after.Storage.Details.Ancestors), known)
}

// Numbered returns a definition with each column's Slot as its id, and its natural key.
func Numbered(t *schema.Table) *schema.Table {
	n := t.Clone()
	n.Key, n.Storage.Constraints = nil, nil
	for _, id := range t.NaturalKey() {
		n.Key = append(n.Key, t.Columns[t.Index(id)].Slot)
	}
	slots := map[int]int{}
	for i, c := range n.Columns {
		slots[c.ID] = c.Slot
		n.Columns[i].ID = c.Slot
	}
	renumber(&n.Storage.Details, slots)
	return n
}

// MayChangeValues reports whether a column's values may be others under its new type.
func MayChangeValues(c schema.ColumnChange) bool {
	return c.Before.Type.ConversionTo(c.After.Type) != schema.Keep
}

// Adopt returns a table as it was found, with the ids that the same columns had
// before. Those of another object are matched by name.
func Adopt(before, found *schema.Table, by Identity) *schema.Table {
	if was, now := before.Storage.Objects, found.Storage.Objects; len(was) > 0 && len(now) > 0 && was[0] != now[0] {
		by = ByName
	}
	after, ids := found.Clone(), map[int]int{}
	after.Storage.LastColumn, after.Storage.Former = before.Storage.LastColumn, slices.Clone(before.Storage.Former)
	for i, c := range after.Columns {
		j := slices.IndexFunc(before.Columns, func(old schema.Column) bool {
			return by == ByName && old.Name == c.Name || by == BySlot && old.Slot == c.Slot
		})
		if j >= 0 {
			ids[c.ID] = before.Columns[j].ID
			if before.Columns[j].Initial.State != schema.Null {
				after.Columns[i].Initial = schema.Value{State: schema.Unknown}
			}
		} else {
			after.Storage.LastColumn++
			ids[c.ID] = after.Storage.LastColumn
		}
		after.Columns[i].ID = ids[c.ID]
	}
	for _, key := range after.Storage.Constraints {
		for i, id := range key.Columns {
			key.Columns[i] = ids[id]
		}
	}
	renumber(&after.Storage.Details, ids)
	if r := after.Storage.Ranges; r != nil {
		after.Storage.Ranges = &schema.Ranges{Column: ids[r.Column], Partitions: r.Partitions}
	}
	after.Key = after.NaturalKey()
	return after
}

// renumber gives the columns in a table's own details other ids.
func renumber(details *schema.Details, ids map[int]int) {
	for i, c := range details.NotNulls {
		details.NotNulls[i].Column = ids[c.Column]
	}
	var collated []int
	for _, id := range details.Collated {
		if ids[id] != 0 {
			collated = append(collated, ids[id])
		}
	}
	details.Collated = collated
	for i, key := range details.ForeignKeys {
		columns := make([]int, len(key.Columns))
		for j, id := range key.Columns {
			columns[j] = ids[id]
		}
		details.ForeignKeys[i].Columns = columns
	}
}

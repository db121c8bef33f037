package life

import (
	"slices"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source/internal/drift"
)

// An Entry is a table as the database's catalog has it.
type Entry struct {
	Def *schema.Table
	// Numbered is true if each column's Slot is its own for ever.
	Numbered bool
	// Problem keeps the table from streaming. Special is true if that is so for all tables of its kind.
	Problem error
	Special bool
}

// Adopt returns the entry's definition, with the ids that the same columns have in ours.
func (e Entry) Adopt(ours *schema.Table) *schema.Table {
	if e.Numbered {
		return drift.Adopt(ours, e.Def, drift.BySlot)
	}
	return drift.Adopt(ours, e.Def, drift.ByName)
}

// Difference says how the entry differs from our definition in a way that bears on its rows, or returns "".
func (e Entry) Difference(ours *schema.Table) string {
	ourObjects, itsObjects := ours.Storage.Objects, e.Def.Storage.Objects
	if len(ourObjects) > 0 && len(itsObjects) > 0 && ourObjects[0] != itsObjects[0] {
		return ErrReplaced.Error()
	}
	diff := schema.Compare(ours, e.Adopt(ours))
	if diff.Renamed || len(diff.Added)+len(diff.Dropped) > 0 || slices.ContainsFunc(diff.Changed, drift.MayChangeValues) {
		return "its definition has changed without a statement in the log"
	}
	return ""
}

// Reconcile returns our definition with what the entry knows better: types,
// nullability, keys and storage. The two must have no Difference.
func (e Entry) Reconcile(ours *schema.Table) *schema.Table {
	theirs := e.Adopt(ours)
	after := ours.Clone()
	for _, change := range schema.Compare(ours, theirs).Changed {
		column := &after.Columns[after.Index(change.After.ID)]
		column.Type = change.After.Type
		column.NotNull = column.NotNull && change.After.NotNull
	}
	for i, key := range after.Storage.Constraints {
		after.Storage.Constraints[i].Deferrable = slices.ContainsFunc(theirs.Storage.Constraints, func(c schema.Constraint) bool {
			return c.Deferrable && slices.Equal(c.Columns, key.Columns)
		})
	}
	// Of several keys, the catalog cannot tell which is oldest. So ours stays as long as it is enforced.
	enforcesOurKey := func(c schema.Constraint) bool { return !c.Disabled && slices.Equal(c.Columns, ours.Key) }
	if !slices.ContainsFunc(theirs.Storage.Constraints, enforcesOurKey) {
		after.Key, after.Storage.Constraints = theirs.Key, theirs.Storage.Constraints
		for _, id := range theirs.Key { // or the next DDL would find a unique key nullable, and give it up again
			after.Columns[after.Index(id)].NotNull = theirs.Columns[theirs.Index(id)].NotNull
		}
	}
	after.Storage.Ranges, after.Storage.Details = theirs.Storage.Ranges, theirs.Storage.Details
	return after
}

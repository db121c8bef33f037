package interpret

import (
	"cmp"
	"errors"
	"slices"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/oracle/ddl"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/internal/drift"
)

// The first release did not store whether a key is deferrable. Rows are lost if
// such a key is taken for an immediate one, so that is made up for before any
// row is read: from the history's statements, and else from the reader's preview.

// deferrableKeys holds what is only presumed of the keys that the first release stored. Its maps go by table id.
type deferrableKeys struct {
	env source.Env
	// undeclared holds the tables whose history has a key that none of its statements made.
	undeclared map[int64]bool
	// presumed holds the tables whose key only a later catalog shows to be immediate,
	// and inserted those of them that this transaction has inserted into.
	presumed, inserted map[int64]bool
	// shared lists the tables in which rows may have shared a presumed key.
	// It is replaced and never changed, as queued checkpoints share it.
	shared []int64
}

func newDeferrableKeys(env source.Env) *deferrableKeys {
	return &deferrableKeys{
		env: env, shared: env.Checkpoint.SharedKeys,
		undeclared: map[int64]bool{}, presumed: map[int64]bool{}, inserted: map[int64]bool{},
	}
}

// recall completes the keys in an event of the stored history.
func (k *deferrableKeys) recall(d *event.DDL) {
	after := cmp.Or(d.Whole, d.After)
	if after == nil || after.Storage.Details.Complete {
		return
	}
	var before *schema.Table
	if t := k.env.ByID(d.TableID); t != nil {
		before = t.Def
	}
	declared := declaredKeys(d, before)
	for i, key := range after.Storage.Constraints {
		same, found := drift.SameKey(declared, key)
		after.Storage.Constraints[i].Deferrable = key.Deferrable || same.Deferrable
		if !found {
			k.undeclared[d.TableID] = true
		}
	}
}

// declaredKeys returns the keys that an event's statement leaves of a definition, which may be nil.
func declaredKeys(d *event.DDL, before *schema.Table) []schema.Constraint {
	if d.Statement != "" && d.ObjectType == "TABLE" {
		s, _ := ddl.Parse(d.Statement, d.CurrentSchema) // Apply repeats its error
		if after, err := s.Apply(before); err == nil {
			return after.Storage.Constraints
		}
	}
	if before == nil {
		return nil
	}
	return before.Storage.Constraints
}

// preview completes the keys that no statement made from the tables that the reader has found.
func (k *deferrableKeys) preview(found []source.Found) {
	previewed := indexFound(found)
	for _, t := range k.env.All() {
		id := t.Def.ID
		if !k.undeclared[id] || t.Def.Storage.Details.Complete || !t.Streams {
			continue
		}
		var keys []schema.Constraint
		if other := previewed.of(t.Def); other != nil {
			keys = other.Adopt(t.Def).Storage.Constraints
		} else {
			k.env.Log.Warn("neither the history nor the catalog or schema script tells whether a table's key is deferrable, "+
				"so a row that is inserted and deleted in one transaction is not published", "table", t.Def.Name)
		}
		completed := drift.WithDeferrable(t.Keyed, keys)
		k.env.SetConstraints(id, completed.Storage.Constraints)
		k.presumed[id] = k.env.CanSnapshot && !completed.KeyMayCollide()
	}
}

// A database's catalog is later than the backlog, so its key may be the successor of a
// deferrable one. The statement that drops that key shows it, but only after the rows.

var errKeyReplaced = source.Unclear(errors.New("the statement drops a key that may have been deferrable, " +
	"and that rows may have shared since the upgrade from the first release"))

func (k *deferrableKeys) begin() { clear(k.inserted) }

// watch notes a delete that follows an insert in one transaction. Without one, no rows have shared a key.
func (k *deferrableKeys) watch(c source.Change) {
	id := c.Table.ID
	switch {
	case !k.presumed[id]:
	case c.Row.Op == schema.Insert:
		k.inserted[id] = true
	case c.Row.Op == schema.Delete && k.inserted[id] && !slices.Contains(k.shared, id):
		k.shared = append(slices.Clip(k.shared), id)
	}
}

// endPresumption is called once a key is dropped, or the reader has got to the catalog
// that shows it. It reports whether rows may have shared the key meanwhile.
func (k *deferrableKeys) endPresumption(table int64) (shared bool) {
	delete(k.presumed, table)
	i := slices.Index(k.shared, table)
	if i >= 0 {
		k.shared = slices.Delete(slices.Clone(k.shared), i, i+1)
	}
	return i >= 0
}

// followDrop returns the problem of a statement that drops a key which was presumed to be immediate, if it has one.
func (k *deferrableKeys) followDrop(s statement, t *source.TableState) error {
	if !k.presumed[t.Def.ID] && !slices.Contains(k.shared, t.Def.ID) || !dropsKey(t, s) {
		return nil
	}
	if k.endPresumption(t.Def.ID) {
		return errKeyReplaced
	}
	return nil
}

// dropsKey reports whether a statement may drop a constraint that keeps a table's rows apart.
func dropsKey(t *source.TableState, s statement) bool {
	outsideKey := func(id int) bool { return !slices.Contains(t.Keyed.Key, id) }
	// Marked as deferrable, the old keys differ from any that the statement adds.
	before := drift.WithDeferrable(t.Def, nil)
	after, err := s.apply(before)
	return err != nil || slices.ContainsFunc(before.Storage.Constraints, func(key schema.Constraint) bool {
		same, _ := drift.SameKey(after.Storage.Constraints, key)
		return !same.Deferrable && !slices.ContainsFunc(key.Columns, outsideKey)
	})
}

// A foundIndex holds tables that a reader has found.
type foundIndex struct {
	byObject map[int64]*source.Found
	byName   map[schema.Name]*source.Found
}

func indexFound(found []source.Found) foundIndex {
	index := foundIndex{byObject: map[int64]*source.Found{}, byName: map[schema.Name]*source.Found{}}
	for i, f := range found {
		index.byName[f.Table.Name] = &found[i]
		if objects := f.Table.Storage.Objects; len(objects) > 0 {
			index.byObject[objects[0]] = &found[i]
		}
	}
	return index
}

// of returns the table of a definition, or nil. A schema script may tell no object id, and has a table's first name.
func (index foundIndex) of(def *schema.Table) *source.Found {
	if objects := def.Storage.Objects; len(objects) > 0 && index.byObject[objects[0]] != nil {
		return index.byObject[objects[0]]
	}
	name := def.Name
	if i := slices.IndexFunc(def.Storage.Former, func(f schema.FormerName) bool { return f.Column == 0 }); i >= 0 {
		name.Table = def.Storage.Former[i].Name
	}
	found := index.byName[name]
	if found != nil && len(found.Table.Storage.Objects) > 0 && len(def.Storage.Objects) > 0 {
		return nil // another object has the name
	}
	return found
}

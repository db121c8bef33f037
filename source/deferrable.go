package source

import (
	"cmp"
	"errors"
	"slices"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/oracle/ddl"
	"github.com/redoline/redoline/schema"
)

// The first release did not store whether a key is deferrable. Rows are lost if
// such a key is taken for an immediate one, so that is made up for before any
// row is read: from the history's statements, and else from the reader's preview.

// recordStored is record for an event of the stored history, whose keys it completes.
func (c *catalog) recordStored(d *event.DDL) {
	after := cmp.Or(d.Whole, d.After)
	if after == nil || after.Storage.Details.Complete {
		c.record(d)
		return
	}
	var before *schema.Table
	if t := c.byID[d.TableID]; t != nil {
		before = t.def
	}
	declared := declaredKeys(d, before)
	undeclared := false
	for i, key := range after.Storage.Constraints {
		same, found := sameKey(declared, key)
		after.Storage.Constraints[i].Deferrable = key.Deferrable || same.Deferrable
		undeclared = undeclared || !found
	}
	c.record(d)
	if undeclared {
		c.byID[d.TableID].hasUndeclaredKey = true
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

// sameKey finds a key among those of another definition with the same column ids.
func sameKey(keys []schema.Constraint, key schema.Constraint) (same schema.Constraint, found bool) {
	for _, other := range keys {
		if other.Primary == key.Primary && slices.Equal(other.Columns, key.Columns) {
			return other, true
		}
	}
	return schema.Constraint{}, false
}

// withDeferrable returns a copy of a definition whose keys are deferrable
// unless those of another time show that they are not.
func withDeferrable(def *schema.Table, others []schema.Constraint) *schema.Table {
	def = def.Clone()
	for i, key := range def.Storage.Constraints {
		same, found := sameKey(others, key)
		replaced := key.Name != "" && same.Name != "" && key.Name != same.Name
		def.Storage.Constraints[i].Deferrable = key.Deferrable || same.Deferrable || !found || replaced
	}
	return def
}

func (c readersCatalog) Preview(found []Found) {
	previewed := indexFound(found)
	for _, t := range c.f.tables.inOrder() {
		if !t.hasUndeclaredKey || t.def.Storage.Details.Complete || !t.streams() {
			continue
		}
		var keys []schema.Constraint
		if other := previewed.of(t.def); other != nil {
			keys = adopt(t.def, other).Storage.Constraints
		} else {
			c.f.Log.Warn("neither the history nor the catalog or schema script tells whether a table's key is deferrable, "+
				"so a row that is inserted and deleted in one transaction is not published", "table", t.def.Name)
		}
		t.def = withDeferrable(t.def, keys)
		t.readers = withDeferrable(t.readers, keys)
		c.f.presumed[t.def.ID] = c.f.Scanner != nil && !t.readers.KeyMayCollide()
	}
}

// A database's catalog is later than the backlog, so its key may be the successor of a
// deferrable one. The statement that drops that key shows it, but only after the rows.

var errKeyReplaced = curable{error: errors.New("the statement drops a key that may have been deferrable, " +
	"and that rows may have shared since the upgrade from the first release")}

// watchPresumedKey notes a delete that follows an insert in one transaction. Without one, no rows have shared a key.
func (f *feed) watchPresumedKey(c Change) {
	id := c.Table.ID
	switch {
	case !f.presumed[id]:
	case c.Row.Op == schema.Insert:
		f.inserted[id] = true
	case c.Row.Op == schema.Delete && f.inserted[id] && !slices.Contains(f.mark.SharedKeys, id):
		f.mark.SharedKeys = append(slices.Clip(f.mark.SharedKeys), id)
	}
}

// endPresumption is called once a key is dropped, or the reader has got to the catalog
// that shows it. It reports whether rows may have shared the key meanwhile.
func (f *feed) endPresumption(t *table) (shared bool) {
	delete(f.presumed, t.def.ID)
	i := slices.Index(f.mark.SharedKeys, t.def.ID)
	if i >= 0 {
		f.mark.SharedKeys = slices.Delete(slices.Clone(f.mark.SharedKeys), i, i+1)
	}
	return i >= 0
}

// dropPresumedKey returns the problem of a statement that drops a key which was presumed to be immediate, if it has one.
func (f *feed) dropPresumedKey(t *table, s statement) error {
	if !f.presumed[t.def.ID] && !slices.Contains(f.mark.SharedKeys, t.def.ID) || !dropsKey(t, s) {
		return nil
	}
	if f.endPresumption(t) {
		return errKeyReplaced
	}
	return nil
}

// dropsKey reports whether a statement may drop a constraint that keeps a table's rows apart.
func dropsKey(t *table, s statement) bool {
	outsideKey := func(id int) bool { return !slices.Contains(t.readers.Key, id) }
	// Marked as deferrable, the old keys differ from any that the statement adds.
	before := withDeferrable(t.def, nil)
	after, err := s.apply(before)
	return err != nil || slices.ContainsFunc(before.Storage.Constraints, func(key schema.Constraint) bool {
		same, _ := sameKey(after.Storage.Constraints, key)
		return !same.Deferrable && !slices.ContainsFunc(key.Columns, outsideKey)
	})
}

// A foundIndex holds tables that a reader has found.
type foundIndex struct {
	byObject map[int64]*Found
	byName   map[schema.Name]*Found
}

func indexFound(found []Found) foundIndex {
	index := foundIndex{byObject: map[int64]*Found{}, byName: map[schema.Name]*Found{}}
	for i, f := range found {
		index.byName[f.Table.Name] = &found[i]
		if objects := f.Table.Storage.Objects; len(objects) > 0 {
			index.byObject[objects[0]] = &found[i]
		}
	}
	return index
}

// of returns the table of a definition, or nil. A schema script may tell no object id, and has a table's first name.
func (index foundIndex) of(def *schema.Table) *Found {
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

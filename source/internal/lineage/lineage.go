// Package lineage keeps, in a definition, where a table's data has come from.
//
// What a rule hides follows the data. So a definition remembers each table whose
// rows it has held, and the names under which rules may know it and its columns.
package lineage

import (
	"slices"

	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/schema"
)

// Inherit has a table's next definition remember its former names and its ancestors.
func Inherit(before, after *schema.Table) {
	after.Storage.Former = filter.FormerNames(after.Storage.Former, before, after)
	addAncestors(after, before.Storage.Details.Ancestors...) // even those that it is detached from
	if before.Name.Owner != after.Name.Owner {
		addAncestors(after, asAncestors(before)...)
	}
}

// LearnFromSibling gives a table the names that its ancestors and their columns had before it came.
func LearnFromSibling(def, sibling *schema.Table) {
	for _, a := range sibling.Storage.Details.Ancestors {
		shared := func(own schema.Ancestor) bool { return own.Object == a.Object }
		if a.Object != 0 && slices.ContainsFunc(def.Storage.Details.Ancestors, shared) {
			addAncestors(def, a)
		}
	}
	copyFormerNames(def, sibling, func(place int) int { return def.IndexOfName(sibling.Columns[place].Name) })
}

// copyFormerNames gives a table the former names of another's columns, in their order, which tells who had a name
// first. placeOf returns the position of the table's own column for that of one of the other's, or -1.
func copyFormerNames(def, other *schema.Table, placeOf func(int) int) {
	for _, former := range other.Storage.Former {
		if former.Column == 0 {
			continue
		}
		name := schema.FormerName{Column: schema.DroppedColumn, Name: former.Name}
		if at := other.Index(former.Column); at >= 0 && placeOf(at) >= 0 {
			name.Column = def.Columns[placeOf(at)].ID
		}
		addFormerName(def, name)
	}
}

// Exchanged returns a table's definition once it has the rows of a partition of the named
// table, whose columns it matches by their order. parent is nil if that is not captured.
func Exchanged(def *schema.Table, name schema.Name, parent *schema.Table) *schema.Table {
	after := def.Clone()
	addAncestors(after, schema.Ancestor{Name: name})
	if parent == nil {
		return after
	}
	addAncestors(after, asAncestors(parent)...)
	shared := min(len(parent.Columns), len(after.Columns))
	copyFormerNames(after, parent, func(place int) int {
		if place >= shared {
			return -1
		}
		return place
	})
	for i, c := range parent.Columns[:shared] {
		if own := after.Columns[i]; own.Name != c.Name {
			addFormerName(after, schema.FormerName{Column: own.ID, Name: c.Name})
		}
	}
	return after
}

func addAncestors(t *schema.Table, ancestors ...schema.Ancestor) {
	all := &t.Storage.Details.Ancestors
	for _, a := range ancestors {
		if !slices.Contains(*all, a) {
			*all = append(slices.Clip(*all), a)
		}
	}
}

func addFormerName(t *schema.Table, name schema.FormerName) {
	if !slices.Contains(t.Storage.Former, name) {
		t.Storage.Former = append(t.Storage.Former, name)
	}
}

// asAncestors returns a table's name, those that it has had, and its ancestors.
func asAncestors(t *schema.Table) []schema.Ancestor {
	all := []schema.Ancestor{{Name: t.Name}}
	for _, former := range t.Storage.Former {
		if former.Column == 0 {
			all = append(all, schema.Ancestor{Name: schema.Name{Owner: t.Name.Owner, Table: former.Name}})
		}
	}
	return append(all, t.Storage.Details.Ancestors...)
}

// Package lineage keeps, in a definition, where a table's data has come from.
//
// What a rule hides follows the data. So a definition remembers each table whose
// rows it has held, and the names under which rules may know it and its columns.
package lineage

import (
	"slices"

	"github.com/redoline/redoline/schema"
)

// maxFormerNames bounds what every event of a table that is renamed nightly must carry.
const maxFormerNames = 1000

// Inherit has a table's next definition remember its former names and its ancestors.
func Inherit(before, after *schema.Table) {
	noteFormerNames(before, after)
	addAncestors(after, before.Storage.Details.Ancestors...) // even those that it is detached from
	if before.Name.Owner != after.Name.Owner {
		addAncestors(after, asAncestors(before)...)
	}
}

func noteFormerNames(before, after *schema.Table) {
	former := after.Storage.Former
	moveToEnd := func(name schema.FormerName) {
		former = slices.DeleteFunc(former, func(other schema.FormerName) bool { return other == name })
		former = append(former, name)
	}
	diff := schema.Compare(before, after)
	if diff.Renamed {
		moveToEnd(schema.FormerName{Name: before.Name.Table})
	}
	for _, c := range diff.Changed {
		if c.Before.Name != c.After.Name {
			moveToEnd(schema.FormerName{Column: c.After.ID, Name: c.Before.Name})
		}
	}
	ofDroppedColumn := func(name schema.FormerName) bool { return name.Column != 0 && after.Index(name.Column) < 0 }
	former = slices.DeleteFunc(former, ofDroppedColumn)
	if len(former) > maxFormerNames { // the oldest are the ones that rules were written for
		former = slices.Delete(former, maxFormerNames/2, maxFormerNames/2+1)
	}
	after.Storage.Former = former
}

// LearnFromSibling gives a table the names that its ancestors and their columns had before it came.
func LearnFromSibling(def, sibling *schema.Table) {
	for _, a := range sibling.Storage.Details.Ancestors {
		shared := func(own schema.Ancestor) bool { return own.Object == a.Object }
		if a.Object != 0 && slices.ContainsFunc(def.Storage.Details.Ancestors, shared) {
			addAncestors(def, a)
		}
	}
	for _, former := range sibling.Storage.Former {
		at := sibling.Index(former.Column)
		if at < 0 {
			continue
		}
		if i := def.IndexOfName(sibling.Columns[at].Name); i >= 0 {
			addFormerName(def, schema.FormerName{Column: def.Columns[i].ID, Name: former.Name})
		}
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
	for i, c := range parent.Columns[:min(len(parent.Columns), len(after.Columns))] {
		own := after.Columns[i]
		if own.Name != c.Name {
			addFormerName(after, schema.FormerName{Column: own.ID, Name: c.Name})
		}
		for _, former := range parent.Storage.Former {
			if former.Column == c.ID {
				addFormerName(after, schema.FormerName{Column: own.ID, Name: former.Name})
			}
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

package source

import (
	"slices"

	"github.com/redoline/redoline/schema"
)

// What a rule hides follows the data, so a definition remembers each table
// whose rows it has held, and the names under which rules may know its columns.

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

// keepAncestors has a table remember those that it is detached from, and its names under another owner.
func keepAncestors(before, after *schema.Table) {
	addAncestors(after, before.Storage.Details.Ancestors...)
	if before.Name.Owner != after.Name.Owner {
		addAncestors(after, asAncestors(before)...)
	}
}

// siblingsOf returns another partition or heir of each of a table's ancestors.
func (c *catalog) siblingsOf(def *schema.Table) (siblings []*table) {
	for _, parent := range def.Storage.Details.Ancestors {
		if heir := c.heirs[parent.Object]; heir != nil && heir.def.ID != def.ID && !slices.Contains(siblings, heir) {
			siblings = append(siblings, heir)
		}
	}
	return siblings
}

// learnFromSibling gives a table the names that its ancestors and their columns had before it came.
func learnFromSibling(def, sibling *schema.Table) {
	for _, a := range sibling.Storage.Details.Ancestors {
		shared := func(own schema.Ancestor) bool { return own.Object == a.Object }
		if a.Object != 0 && slices.ContainsFunc(def.Storage.Details.Ancestors, shared) {
			addAncestors(def, a)
		}
	}
	for _, former := range sibling.Storage.Former {
		if at := sibling.Index(former.Column); at >= 0 {
			if i := def.IndexOfName(sibling.Columns[at].Name); i >= 0 {
				addFormerName(def, schema.FormerName{Column: def.Columns[i].ID, Name: former.Name})
			}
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

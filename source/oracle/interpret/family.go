package interpret

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/redoline/redoline/internal/oracle/ddl"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
)

// relatives follows the foreign keys between tables, captured or not.
type relatives struct {
	tables     *captured
	uncaptured *uncaptured
}

// A family is the tables whose definitions can be trusted, tied by one kind of foreign key.
type family struct {
	tables   map[schema.Name]*schema.Table
	children map[schema.Name][]child
	// strays may descend from any table: their keys are not all known, or lead to a table that is not.
	strays []*schema.Table
}

type child struct {
	def *schema.Table
	key schema.ForeignKey
}

// A descendant is a table that a statement on an ancestor may have reached.
type descendant struct {
	def     *schema.Table
	certain bool
	// removed is set if the rows that it loses with a partition are known.
	removed *schema.Span
}

func (r relatives) family(keysOf func(*schema.Table) (keys []schema.ForeignKey, complete bool)) family {
	all := slices.Collect(maps.Values(r.uncaptured.tables))
	for _, t := range r.tables.All() {
		if t.Streams {
			all = append(all, t.Def)
		}
	}
	m := family{tables: map[schema.Name]*schema.Table{}, children: map[schema.Name][]child{}}
	for _, def := range all {
		m.tables[def.Name] = def
	}
	for _, def := range all {
		keys, complete := keysOf(def)
		for _, key := range keys {
			m.children[key.Parent] = append(m.children[key.Parent], child{def, key})
			complete = complete && m.tables[key.Parent] != nil
		}
		if !complete {
			m.strays = append(m.strays, def)
		}
	}
	return m
}

// descendants returns first those that are certain, parents before children, and then the
// others, oldest first. removed is the rows that the ancestor loses with a partition, or nil.
func (m family) descendants(ancestor schema.Name, removed *schema.Span) []descendant {
	seen := map[schema.Name]bool{ancestor: true}
	var found []descendant
	add := func(d descendant) {
		if !seen[d.def.Name] {
			seen[d.def.Name] = true
			found = append(found, d)
		}
	}
	addCertain := func(parent schema.Name, removed *schema.Span) {
		for _, c := range m.children[parent] {
			if !c.key.Doubtful {
				add(descendant{def: c.def, certain: true, removed: c.loses(m.tables[parent], removed)})
			}
		}
	}
	addCertain(ancestor, removed)
	for i := 0; i < len(found); i++ {
		addCertain(found[i].def.Name, found[i].removed)
	}

	certain := len(found)
	for _, def := range m.strays {
		add(descendant{def: def})
	}
	for _, c := range m.children[ancestor] {
		add(descendant{def: c.def})
	}
	for i := 0; i < len(found); i++ {
		for _, c := range m.children[found[i].def.Name] {
			add(descendant{def: c.def})
		}
	}
	slices.SortFunc(found[certain:], func(a, b descendant) int { return cmp.Compare(a.def.ID, b.def.ID) })
	return found
}

// loses restates a span of the parent's rows for the child, or returns nil. That takes
// a foreign key of one column, which can only refer to the column of the span.
func (c child) loses(parent *schema.Table, removed *schema.Span) *schema.Span {
	if removed == nil || len(c.key.Columns) != 1 || len(parent.Storage.Virtual) > 0 {
		return nil
	}
	onOther := func(key schema.Constraint) bool { return len(key.Columns) == 1 && key.Columns[0] != removed.Column }
	onSpan := func(key schema.Constraint) bool { return slices.Equal(key.Columns, []int{removed.Column}) }
	if keys := parent.Storage.Constraints; slices.ContainsFunc(keys, onOther) || !slices.ContainsFunc(keys, onSpan) {
		return nil
	}
	i := c.def.Index(c.key.Columns[0])
	if i < 0 || c.def.Columns[i].Type.Kind != parent.Columns[parent.Index(removed.Column)].Type.Kind {
		return nil
	}
	return &schema.Span{Column: c.key.Columns[0], From: removed.From, Below: removed.Below}
}

// followParent keeps the foreign keys of other tables right through a statement on their
// parent, which need not be captured. own is the captured table that the statement is on, or nil.
func (r relatives) followParent(ctx context.Context, s statement, own *source.TableState) error {
	renamed := s.NewName.Table != "" && s.Effect != ddl.Restore && (s.ObjectType == "TABLE" || s.Operation == "RENAME")
	taken := s.arrival()
	if s.creates() && own == nil {
		taken = s.Name
	}
	switch {
	case s.ObjectType == "TABLE" && s.Effect == ddl.Drop:
		return r.editForeignKeys(ctx, s.scn, own, func(key *schema.ForeignKey) bool { return key.Parent != s.Name })
	case !renamed && taken.Table == "" && !s.MayLoosenChildren():
		return nil
	}
	return r.editForeignKeys(ctx, s.scn, own, func(key *schema.ForeignKey) bool {
		switch {
		case key.Parent == s.Name && renamed:
			key.Parent = s.NewName
		case key.Parent == taken, key.Parent == s.Name && s.MayLoosenChildren() && !key.Partitions:
			key.Doubtful = true
		}
		return true
	})
}

// editForeignKeys edits the keys of every table but one, and publishes each table that changes.
func (r relatives) editForeignKeys(ctx context.Context, scn source.SCN, except *source.TableState, edit keyEdit) error {
	for name, def := range r.uncaptured.tables {
		if after := edit.applyTo(def); after != nil {
			r.uncaptured.tables[name] = after
		}
	}
	for _, t := range r.tables.All() {
		after := edit.applyTo(t.Def)
		if after == nil || after.ID == idOf(except) {
			continue
		}
		if err := r.tables.redefine(ctx, scn, after); err != nil {
			return err
		}
	}
	return nil
}

// A keyEdit changes a foreign key, or refuses to keep it.
type keyEdit func(*schema.ForeignKey) (keep bool)

// applyTo returns a definition with its keys edited, or nil if that changes none.
func (edit keyEdit) applyTo(def *schema.Table) *schema.Table {
	var keys []schema.ForeignKey
	changed := false
	for _, was := range def.Storage.Details.ForeignKeys {
		key := was
		keep := edit(&key)
		changed = changed || !keep || key.Parent != was.Parent || key.Doubtful != was.Doubtful
		if keep {
			keys = append(keys, key)
		}
	}
	if !changed {
		return nil
	}
	after := def.Clone()
	after.Storage.Details.ForeignKeys = keys
	return after
}

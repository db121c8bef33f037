// Package catalog holds the captured tables as the events so far have left them.
//
// A task that starts records the stored history, and then each event that it
// publishes, so a restart finds every table in the phase that it was in.
package catalog

import (
	"cmp"
	"maps"
	"slices"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source/internal/life"
)

// A Catalog is the tables, and the rules that apply to them. Its lookups return nil for no table.
type Catalog struct {
	// Rules and Captured are narrowed to Container, the pluggable database, once that is known.
	Rules     filter.Rules
	Captured  filter.Tables
	Container string
	// inAnyContainer is Captured before that.
	inAnyContainer filter.Tables

	byID     map[int64]*Table
	byName   map[schema.Name]*Table // those that are not dropped
	byObject map[int64]*Table
	// existing holds those of byName, oldest first.
	existing []*Table
	// withSnapshot holds the tables that have a snapshot under way or due.
	withSnapshot map[int64]*Table
	// heirs holds, by the object of a parent, the partition or heir of it that has streamed last.
	heirs map[int64]*Table
}

// New returns an empty catalog of the tables that some rules list.
func New(rules filter.Rules) *Catalog {
	return &Catalog{
		Rules:          rules,
		Captured:       rules.Tables(),
		inAnyContainer: rules.Tables(),
		byID:           map[int64]*Table{},
		byName:         map[schema.Name]*Table{},
		byObject:       map[int64]*Table{},
		withSnapshot:   map[int64]*Table{},
		heirs:          map[int64]*Table{},
	}
}

// Enter narrows the rules to a pluggable database, if one is named.
func (c *Catalog) Enter(container string) {
	if container == "" || container == c.Container {
		return
	}
	c.Container = container
	c.Rules = c.Rules.In(container)
	c.Captured = c.Captured.In(container)
}

// RuleOf returns the rule of a table that streams, and that the rule therefore fits.
func (c *Catalog) RuleOf(t *Table) *filter.Binding {
	rule, _ := c.Rules.Bind(t.Def)
	return rule
}

// Record moves the catalog past an event.
func (c *Catalog) Record(e *event.DDL) {
	if e.Kind == event.Other {
		return
	}
	t := c.byID[e.TableID]
	if t == nil {
		t = &Table{}
		c.byID[e.TableID] = t
	} else {
		c.unindex(t, e)
	}
	t.record(e)
	t.Listed = t.Listed || c.inAnyContainer.In(e.Container).Covers(e.Name)
	if t.Snapshot != nil {
		c.withSnapshot[e.TableID] = t
	}
	if t.Exists() {
		c.index(t, e)
	}
}

// unindex forgets what an event may take from a table.
func (c *Catalog) unindex(t *Table, e *event.DDL) {
	delete(c.withSnapshot, e.TableID)
	if c.byName[t.Def.Name] == t {
		c.freeName(t.Def.Name)
	}
	// The object of a table that is only given up lives on, and may be listed again.
	givenUp := e.After == nil && e.StopCause == event.CauseUndecided && e.Statement == ""
	// Where a snapshot begins, another object may have taken the table's place.
	mayBeReplaced := e.After != nil && e.BeginsSnapshot()
	if givenUp || mayBeReplaced {
		for _, id := range t.Def.Storage.Objects {
			delete(c.byObject, id)
		}
	}
}

func (c *Catalog) index(t *Table, e *event.DDL) {
	c.takeName(e.Name, t)
	for _, parent := range t.Def.Storage.Details.Ancestors {
		if t.Streams() && parent.Object != 0 {
			c.heirs[parent.Object] = t
		}
	}
	for _, id := range e.After.Storage.Objects {
		// A stopped table does not take back what online redefinition has given to another.
		holder := c.byObject[id]
		taken := holder != nil && holder.Streams() && slices.Index(holder.Def.Storage.Objects, id) == 0
		if t.Streams() || !taken {
			c.byObject[id] = t
		}
	}
}

func (c *Catalog) takeName(name schema.Name, t *Table) {
	c.freeName(name)
	c.byName[name] = t
	i, _ := slices.BinarySearchFunc(c.existing, t, byAge)
	c.existing = slices.Insert(c.existing, i, t)
}

func (c *Catalog) freeName(name schema.Name) {
	if holder := c.byName[name]; holder != nil {
		delete(c.byName, name)
		i, _ := slices.BinarySearchFunc(c.existing, holder, byAge)
		c.existing = slices.Delete(c.existing, i, i+1)
	}
}

func byAge(a, b *Table) int { return cmp.Compare(a.ID(), b.ID()) }

// ByID finds dropped tables too.
func (c *Catalog) ByID(id int64) *Table { return c.byID[id] }

// ByName finds the table that has a name now.
func (c *Catalog) ByName(name schema.Name) *Table { return c.byName[name] }

// ByObject finds the table whose Storage lists an id. It may be a dropped one.
func (c *Catalog) ByObject(id int64) *Table { return c.byObject[id] }

// Matching finds the table that has the name or the object of one in the database's catalog.
func (c *Catalog) Matching(def *schema.Table) *Table {
	t := c.byName[def.Name]
	if t == nil && len(def.Storage.Objects) > 0 {
		return c.byObject[def.Storage.Objects[0]]
	}
	return t
}

// LastDropped finds the table that FLASHBACK TABLE would bring back under a name.
func (c *Catalog) LastDropped(name schema.Name) (last *Table) {
	for _, t := range c.byID {
		if t.Phase == life.Dropped && t.Def.Name == name && (last == nil || t.Def.Version > last.Def.Version) {
			last = t
		}
	}
	return last
}

// IsEmpty reports whether no table exists.
func (c *Catalog) IsEmpty() bool { return len(c.byName) == 0 }

// Existing returns the tables that are not dropped, oldest first.
func (c *Catalog) Existing() []*Table { return slices.Clone(c.existing) }

// All returns the tables, dropped ones too, oldest first.
func (c *Catalog) All() []*Table { return oldestFirst(c.byID) }

// WithSnapshot returns the tables that have a snapshot under way or due, dropped ones too, oldest first.
func (c *Catalog) WithSnapshot() []*Table { return oldestFirst(c.withSnapshot) }

func oldestFirst(tables map[int64]*Table) []*Table {
	if len(tables) == 0 {
		return nil
	}
	return slices.SortedFunc(maps.Values(tables), byAge)
}

// SiblingsOf returns another partition or heir of each of a table's ancestors.
func (c *Catalog) SiblingsOf(def *schema.Table) (siblings []*Table) {
	for _, parent := range def.Storage.Details.Ancestors {
		heir := c.heirs[parent.Object]
		if heir != nil && heir.ID() != def.ID && !slices.Contains(siblings, heir) {
			siblings = append(siblings, heir)
		}
	}
	return siblings
}

// HasLostObject reports whether a table's object is another's now, as an interim table's is after online redefinition.
func (c *Catalog) HasLostObject(t *Table) bool {
	if len(t.Def.Storage.Objects) == 0 {
		return false
	}
	holder := c.byObject[t.Def.Storage.Objects[0]]
	return holder != nil && holder != t
}

package drift

import (
	"cmp"
	"slices"
	"strings"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/schema"
)

// Statement spells the change for people and for the rules, or is empty if it
// is no DDL. It is never run, and holds no value, as the rules may leave out its column.
func (c *Change) Statement() string {
	var text string
	switch c.Kind {
	case event.Created:
		var parts []string
		for _, column := range c.After.Columns {
			parts = append(parts, definition(column))
		}
		if len(c.After.Key) > 0 {
			parts = append(parts, primaryKey(c.After))
		}
		text = "CREATE TABLE " + qualified(c.After.Name) + " (" + strings.Join(parts, ", ") + ")"
	case event.Altered:
		all := clauses(c.Before, c.After)
		if len(all) == 0 {
			return ""
		}
		text = "ALTER TABLE " + qualified(c.Before.Name) + " " + strings.Join(all, ", ")
	case event.Truncated:
		text = "TRUNCATE TABLE " + qualified(c.Before.Name)
	case event.Dropped:
		text = "DROP TABLE " + qualified(c.Before.Name)
	default:
		return ""
	}
	return text + event.InferredMark
}

// Operation returns the verb of the change's Statement.
func (c *Change) Operation() string { return operations[c.Kind] }

var operations = map[event.Kind]string{event.Created: "CREATE", event.Altered: "ALTER", event.Truncated: "TRUNCATE", event.Dropped: "DROP"}

// NewName returns the name that the change's RENAME TO gives, or none. As in SQL, that leaves the owner alone.
func (c *Change) NewName() schema.Name {
	if c.Kind != event.Altered || c.Before.Name.Table == c.After.Name.Table {
		return schema.Name{}
	}
	return schema.Name{Owner: c.Before.Name.Owner, Table: c.After.Name.Table}
}

func clauses(before, after *schema.Table) (all []string) {
	diff := schema.Compare(before, after)
	if before.Name.Table != after.Name.Table {
		all = append(all, "RENAME TO "+quote(after.Name.Table))
	}
	if before.Name.Owner != after.Name.Owner {
		all = append(all, "SET SCHEMA "+quote(after.Name.Owner))
	}
	oldKey := before.NaturalKey()
	rekeyed := !slices.Equal(oldKey, after.Key)
	if rekeyed && len(oldKey) > 0 {
		all = append(all, "DROP PRIMARY KEY")
	}
	for _, c := range diff.Dropped {
		all = append(all, "DROP COLUMN "+quote(c.Name))
	}
	for _, c := range diff.Changed {
		name := quote(c.After.Name)
		if c.Before.Name != c.After.Name {
			all = append(all, "RENAME COLUMN "+quote(c.Before.Name)+" TO "+name)
		}
		if c.Before.Type != c.After.Type {
			all = append(all, "ALTER COLUMN "+name+" TYPE "+native(c.After.Type))
		}
		if c.After.NotNull && !c.Before.NotNull {
			all = append(all, "ALTER COLUMN "+name+" SET NOT NULL")
		} else if c.Before.NotNull && !c.After.NotNull {
			all = append(all, "ALTER COLUMN "+name+" DROP NOT NULL")
		}
	}
	for _, c := range diff.Added {
		all = append(all, "ADD COLUMN "+definition(c))
	}
	if rekeyed && len(after.Key) > 0 {
		all = append(all, "ADD "+primaryKey(after))
	}
	for _, a := range newAncestors(before, after) {
		if a.Name.Table != "" {
			all = append(all, "INHERIT "+qualified(a.Name))
		}
	}
	return all
}

func definition(c schema.Column) string {
	text := quote(c.Name) + " " + native(c.Type)
	if c.NotNull {
		text += " NOT NULL"
	}
	return text
}

func primaryKey(t *schema.Table) string {
	var names []string
	for _, i := range t.KeyIndexes() {
		names = append(names, quote(t.Columns[i].Name))
	}
	return "PRIMARY KEY (" + strings.Join(names, ", ") + ")"
}

func native(t schema.Type) string { return cmp.Or(t.Name, t.String()) }

func qualified(n schema.Name) string { return quote(n.Owner) + "." + quote(n.Table) }

func quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

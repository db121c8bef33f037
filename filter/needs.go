package filter

import (
	"slices"

	"github.com/redoline/redoline/schema"
)

// Needs reports whether the rule uses the column at a position in the
// source's rows: it passes the column on, or its WHERE reads it.
func (b *Binding) Needs(place int) bool {
	reads := func(rule tableRule) bool { return rule.where.reads(b.source, place) }
	return slices.Contains(b.from, place) || slices.ContainsFunc(b.restrictions, reads)
}

func (c *condition) reads(t *schema.Table, place int) bool {
	if c == nil {
		return false
	}
	if c.terms == nil {
		return resolveOne(t, c.column) == place
	}
	return slices.ContainsFunc(c.terms, func(term *condition) bool { return term.reads(t, place) })
}

package filter

import (
	"fmt"
	"slices"

	"github.com/redoline/redoline/schema"
)

// An original is a table in which a rule hides something, and of which a later one may hold rows.
type original struct {
	name    schema.Name
	rule    tableRule
	columns []string
	// since is the SCN at which it was first seen.
	since int64
}

// withOriginal adds a table to a list, unless the list has one with the same columns under the same rule.
func withOriginal(list []original, t *schema.Table, rule tableRule, scn int64) []original {
	o := original{name: t.Name, rule: rule, since: scn}
	for _, c := range t.Columns {
		o.columns = append(o.columns, c.Name)
	}
	known := func(other original) bool { return other.rule.is(rule) && slices.Equal(other.columns, o.columns) }
	if o.columns == nil || slices.ContainsFunc(list, known) {
		return list
	}
	return append(list, o)
}

// mayBeIn reports whether a table that is new at an SCN has all of the original's columns, but another rule.
func (o original) mayBeIn(b *Binding, scn int64) bool {
	lacks := func(name string) bool { return resolve(b.source, name) == nil }
	return scn > o.since && !b.isRestrictedBy(o.rule) && !slices.ContainsFunc(o.columns, lacks)
}

// withholdCopy is Withhold for a new table that has the shape of one with hidden data.
func (h *Hidden) withholdCopy(b *Binding, scn int64) error {
	width := len(b.source.Columns)
	for _, owner := range ownersOf(b.source) {
		for _, o := range h.filtered[owner] {
			if width < 2*len(o.columns) && o.mayBeIn(b, scn) {
				cause := fmt.Sprintf("only a wildcard lists it, and it may be a copy of %s, of which a WHERE hides rows (%s)",
					o.name, o.rule.Place)
				return b.undecided(cause, ", WHERE (…)")
			}
		}
	}
	// Nothing shows that a table was a partition, if it was detached before it was first seen.
	for _, o := range h.partitions {
		if width == len(o.columns) && o.mayBeIn(b, scn) {
			cause := fmt.Sprintf("only a wildcard lists it, and it has just the columns of the partition %s, "+
				"in which a rule hides data (%s)", o.name, o.rule.Place)
			return b.undecided(cause, "")
		}
	}
	return nil
}

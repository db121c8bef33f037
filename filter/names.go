package filter

import (
	"slices"
	"strings"

	"github.com/redoline/redoline/schema"
)

// A rule knows a column by any name that it has had. Several columns may have had one
// name, so an option that hides takes all of them, and one that lets out does not: a
// column cannot get another's rule by being renamed to the name that the other has given up.

// maxFormerNames bounds what every event of a table that is renamed nightly must carry.
const maxFormerNames = 1000

// FormerNames returns the former names of a table and its columns, after a change of its definition.
// It may overwrite those that it is given. A column's names stay in the order in which they were first given up.
func FormerNames(former []schema.FormerName, before, after *schema.Table) []schema.FormerName {
	diff := schema.Compare(before, after)
	if diff.Renamed {
		name := schema.FormerName{Name: before.Name.Table}
		former = slices.DeleteFunc(former, func(other schema.FormerName) bool { return other == name })
		former = append(former, name)
	}
	for _, c := range diff.Changed {
		if c.Before.Name != c.After.Name {
			former = append(former, schema.FormerName{Column: c.After.ID, Name: c.Before.Name})
		}
	}
	for _, c := range diff.Dropped {
		former = append(former, schema.FormerName{Column: c.ID, Name: c.Name})
	}

	seen := map[schema.FormerName]bool{}
	kept := former[:0]
	for _, name := range former {
		if name.Column != 0 && after.Index(name.Column) < 0 {
			name.Column = schema.DroppedColumn
		}
		if !seen[name] {
			seen[name] = true
			kept = append(kept, name)
		}
	}
	if excess := len(kept) - maxFormerNames; excess > 0 { // the oldest are the ones that rules were written for
		kept = slices.Delete(kept, maxFormerNames/2, maxFormerNames/2+excess)
	}
	return kept
}

// spellings returns a rule's name, and the one that PostgreSQL makes of it if it may have had no quotes.
func spellings(t *schema.Table, name string) []string {
	if lower := strings.ToLower(name); isPostgres(t.Name) && name != lower && name == strings.ToUpper(name) {
		return []string{name, lower}
	}
	return []string{name}
}

// resolve returns the positions of the columns that have or had a name. The one that has it now comes first.
func resolve(t *schema.Table, name string) (places []int) {
	for _, spelling := range spellings(t, name) {
		places = append(places, bearers(t, spelling)...)
	}
	return places
}

// owners is resolve without the columns that have only taken the name over from another.
func owners(t *schema.Table, name string) (places []int) {
	for _, spelling := range spellings(t, name) {
		for _, place := range bearers(t, spelling) {
			if !tookOver(t, place, spelling) {
				places = append(places, place)
			}
		}
	}
	return places
}

// resolveOne returns the position of the column that an option means if it needs just one, or -1.
// That is the name's owner, as long as the table has it.
func resolveOne(t *schema.Table, name string) int {
	places := append(owners(t, name), resolve(t, name)...)
	if len(places) == 0 {
		return -1
	}
	return places[0]
}

// bearers is resolve for one spelling.
func bearers(t *schema.Table, name string) (places []int) {
	if i := t.IndexOfName(name); i >= 0 {
		places = append(places, i)
	}
	for _, f := range slices.Backward(t.Storage.Former) {
		if f.Name != name {
			continue
		}
		if i := t.Index(f.Column); i >= 0 {
			places = append(places, i)
		}
	}
	return places
}

// tookOver reports whether the column at a position was renamed to a name that another had had before.
func tookOver(t *schema.Table, place int, name string) bool {
	if firstNameOf(t, place) == name {
		return false
	}
	first := slices.IndexFunc(t.Storage.Former, func(f schema.FormerName) bool { return f.Column != 0 && f.Name == name })
	return first >= 0 && t.Storage.Former[first].Column != t.Columns[place].ID
}

// firstNameOf returns the name that the column at a position began with.
func firstNameOf(t *schema.Table, place int) string {
	names := namesOfColumn(t, place)
	if len(names) > 1 {
		return names[1]
	}
	return names[0]
}

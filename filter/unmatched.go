package filter

import (
	"slices"

	"github.com/redoline/redoline/schema"
)

// Unmatched returns the patterns of the set that none of the names matches.
func (t Tables) Unmatched(names []schema.Name) (patterns []string) {
	for _, p := range t.included {
		matched := slices.ContainsFunc(names, func(n schema.Name) bool { return p.match(t.container, n) })
		if !matched && !slices.Contains(patterns, p.String()) {
			patterns = append(patterns, p.String())
		}
	}
	return patterns
}

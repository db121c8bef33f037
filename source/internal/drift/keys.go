package drift

import (
	"slices"

	"github.com/redoline/redoline/schema"
)

// SameKey finds a key among those of another definition with the same column ids.
func SameKey(keys []schema.Constraint, key schema.Constraint) (same schema.Constraint, found bool) {
	for _, other := range keys {
		if other.Primary == key.Primary && slices.Equal(other.Columns, key.Columns) {
			return other, true
		}
	}
	return schema.Constraint{}, false
}

// WithDeferrable returns a copy of a definition whose keys are deferrable
// unless those of another time show that they are not.
func WithDeferrable(def *schema.Table, others []schema.Constraint) *schema.Table {
	def = def.Clone()
	for i, key := range def.Storage.Constraints {
		same, found := SameKey(others, key)
		replaced := key.Name != "" && same.Name != "" && key.Name != same.Name
		def.Storage.Constraints[i].Deferrable = key.Deferrable || same.Deferrable || !found || replaced
	}
	return def
}

package schema

import (
	"slices"
	"strings"
)

// HasVariants reports whether a database may find two values of the type equal
// though their texts differ even after TrimScale: 0 and -0, 1 day and 24 hours.
func (t Type) HasVariants() bool {
	switch t.Kind {
	case BinaryFloat, BinaryDouble, TimestampTZ, JSON:
		return true
	case Char, NChar, Varchar, NVarchar: // Db2 disregards trailing blanks, and under some collations letter case
		return strings.Contains(t.Name, "CHAR") || strings.Contains(t.Name, "GRAPHIC")
	case Clob: // it also carries every type of PostgreSQL's whose equality is not known here
		return t.Name != "" && t.Name != "text" && !strings.HasPrefix(t.Name, "character varying") || strings.HasSuffix(t.Name, "[]")
	}
	return false
}

// KeyHasVariants reports whether two keys with different texts may be the same
// key, by the type or the collation of one of their columns.
func (t *Table) KeyHasVariants() bool {
	return slices.ContainsFunc(t.Columns, func(c Column) bool {
		return slices.Contains(t.Key, c.ID) && (c.Type.HasVariants() || slices.Contains(t.Storage.Details.Collated, c.ID))
	})
}

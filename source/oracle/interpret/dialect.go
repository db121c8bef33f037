package interpret

import (
	"fmt"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
)

// Dialect returns that of every Oracle reader.
func Dialect() source.Dialect {
	return source.Dialect{
		LogAllColumns:   logAllColumns,
		WhyOmitted:      whyOmitted,
		ShiftsPositions: isObject,
		UnloggedLoad:    "its tablespace has had a load that left no rows in the redo; ALTER DATABASE FORCE LOGGING prevents that",
		MissesTables:    true,
		NewInterpreter:  newInterpreter,
	}
}

func logAllColumns(table schema.Name) string {
	return fmt.Sprintf("run ALTER TABLE %s ADD SUPPLEMENTAL LOG DATA (ALL) COLUMNS", table)
}

func whyOmitted(t schema.Type) string {
	if t.Kind == schema.Boolean || t.IsEncoded() {
		return "LogMiner may omit that type or give it in a form that Redoline does not read"
	}
	return ""
}

// isObject reports whether a type takes a position for each of its attributes, which no DDL on the table lists.
func isObject(t schema.Type) bool { return t.Kind == schema.Other && t.Name != "BFILE" }

package db2

import (
	"fmt"
	"strings"
	"time"

	"github.com/redoline/redoline/schema"
)

// A declared is a type as SYSCAT.COLUMNS has it.
type declared struct {
	owner, name             string
	length, scale, codePage int
	// units and characters are the unit and length of a string.
	units      string
	characters int
}

// exact returns the type that holds every value of d, with d's name in DDL.
func (d declared) exact() schema.Type {
	if d.owner != "SYSIBM" {
		return schema.Type{Kind: schema.Other, Name: d.owner + "." + d.name}
	}
	t := schema.Type{Kind: schema.Other, Name: d.name}
	switch d.name {
	case "BOOLEAN", "SMALLINT", "INTEGER", "BIGINT":
		t.Kind, t.Precision = schema.Number, map[string]int{"BOOLEAN": 1, "SMALLINT": 5, "INTEGER": 10, "BIGINT": 19}[d.name]
	case "DECIMAL":
		t = schema.Type{Kind: schema.Number, Precision: d.length, Scale: d.scale, Name: fmt.Sprintf("DECIMAL(%d,%d)", d.length, d.scale)}
	case "DECFLOAT":
		t.Kind = schema.Number
		if d.length == 8 {
			t.Name = "DECFLOAT(16)"
		}
	case "REAL":
		t.Kind = schema.BinaryFloat
	case "DOUBLE":
		t.Kind = schema.BinaryDouble
	case "CHARACTER", "VARCHAR", "GRAPHIC", "VARGRAPHIC", "BINARY", "VARBINARY":
		return d.exactString()
	case "DATE":
		t.Kind = schema.Date
	case "TIME":
		t.Kind, t.Length = schema.Varchar, len(time.TimeOnly)
	case "TIMESTAMP":
		t = (schema.Type{Kind: schema.Timestamp, Scale: d.scale, Name: fmt.Sprintf("TIMESTAMP(%d)", d.scale)})
		if d.scale > 9 {
			t.Kind, t.Scale, t.Length = schema.Varchar, 0, len(time.DateTime+".")+d.scale
		}
	case "CLOB", "DBCLOB", "LONG VARCHAR", "LONG VARGRAPHIC", "BLOB":
		t.Kind = schema.Clob
		if d.codePage == 0 {
			t.Kind = schema.Blob
		}
	}
	return t
}

func (d declared) exactString() schema.Type {
	t := schema.Type{Kind: schema.Char, Length: d.length, Name: fmt.Sprintf("%s(%d)", d.name, d.length)}
	varying := strings.HasPrefix(d.name, "VAR")
	if varying {
		t.Kind = schema.Varchar
	}
	switch {
	case strings.HasSuffix(d.name, "BINARY"):
		t.Kind = schema.Raw
	case d.codePage == 0:
		t.Kind, t.Name = schema.Raw, t.Name+" FOR BIT DATA"
	case d.units == "CODEUNITS32":
		t.Length, t.Chars, t.Name = d.characters, true, fmt.Sprintf("%s(%d CODEUNITS32)", d.name, d.characters)
	case d.name == "GRAPHIC":
		t.Kind, t.Chars = schema.NChar, true
	case d.name == "VARGRAPHIC":
		t.Kind, t.Chars = schema.NVarchar, true
	}
	return t
}

// family returns the name of a type without its size.
func family(t schema.Type) string {
	name, _, _ := strings.Cut(t.Name, "(")
	return name
}

// widens reports whether Db2 leaves every value as it is when a column goes from one type to another.
func widens(from, to schema.Type) bool {
	switch {
	case from == to:
		return true
	case from.ConversionTo(to) != schema.Keep:
		return false
	case from.Kind == schema.Number:
		return to.Name != "DECFLOAT(16)"
	}
	fixed := from.Kind == schema.Raw && !strings.HasPrefix(from.Name, "VAR")
	return family(from) == family(to) && from.Chars == to.Chars && from.Length <= to.Length && !fixed
}

// isLOB reports whether Capture leaves the values of a type out of its change-data tables.
func isLOB(t schema.Type) bool { return t.Kind == schema.Clob || t.Kind == schema.Blob }

package file

import (
	"io"
	"iter"

	"github.com/redoline/redoline/schema"
)

// A format is one kind of data file. A row is encoded when it is stored, so
// that no value can stand in the way when its file is written.
type format struct {
	// name spells a column's name as a field's.
	name func(column string) string
	// encode appends a row, whose values are each Known or else NULL.
	encode func(b []byte, fields []field, row schema.Row) ([]byte, error)
	// write makes a file of rows that encode has made.
	write func(w io.Writer, fields []field, rows iter.Seq[[]byte]) error
}

func asItIs(name string) string { return name }

var formats = map[string]format{
	"parquet": {asItIs, appendAvro, writeParquet},
	"avro":    {escape, appendAvro, writeAvro},
	"jsonl":   {asItIs, appendJSON, writeLines},
	"csv":     {asItIs, appendCSV, writeCSV},
}

// A wire is the type of a field in a format that has types.
type wire uint8

const (
	wireString wire = iota
	wireLong
	wireDecimal
	wireFloat
	wireDouble
	wireLocalTime
	wireInstant
	wireBytes
	wireBool
	// wireNames is text that holds a JSON array.
	wireNames
)

// A field is a column of a data file.
type field struct {
	name string
	wire wire
	// typ is the column's, and zero for most of the log's own fields.
	typ schema.Type
	// digits and scale are those of a wireDecimal.
	digits, scale int
}

var commitTime = schema.Type{Kind: schema.TimestampLTZ, Scale: 6}

// ownFields come first in every file. addRow fills them.
var ownFields = []field{
	{name: "_op"},
	{name: "_sequence", wire: wireLong},
	{name: "_scn", wire: wireLong},
	{name: "_commit_scn", wire: wireLong},
	{name: "_commit_time", wire: wireInstant, typ: commitTime},
	{name: "_transaction", typ: schema.Type{Kind: schema.Clob}},
	{name: "_again", wire: wireBool},
	{name: "_unknown", wire: wireNames},
}

func (f format) fields(columns []schema.Column) []field {
	all := append(make([]field, 0, len(ownFields)+len(columns)), ownFields...)
	for _, c := range columns {
		all = append(all, fieldOf(f.name(c.Name), c.Type))
	}
	return all
}

// fieldOf chooses the type that holds every value of a column exactly, which is text if no other does.
func fieldOf(name string, t schema.Type) field {
	const mostDigits, microseconds = 38, 6 // more is beyond most readers
	f := field{name: name, typ: t}
	switch digits := max(t.Precision-min(t.Scale, 0), t.Scale); {
	case t.IsInt64():
		f.wire = wireLong
	case t.Kind == schema.Number && t.Precision > 0 && digits <= mostDigits:
		f.wire, f.digits, f.scale = wireDecimal, digits, max(t.Scale, 0)
	case t.Kind == schema.BinaryFloat:
		f.wire = wireFloat
	case t.Kind == schema.BinaryDouble:
		f.wire = wireDouble
	case (t.Kind == schema.Date || t.Kind == schema.Timestamp) && t.Scale <= microseconds:
		f.wire = wireLocalTime
	case t.Kind == schema.TimestampLTZ && t.Scale <= microseconds:
		f.wire = wireInstant
	case t.Kind == schema.Boolean:
		f.wire = wireBool
	case t.IsBinary():
		f.wire = wireBytes
	}
	return f
}

func (f *field) misfit() error {
	return refusal("the value of %s is not one of its type, %s, so a file cannot hold it exactly", f.name, f.typ)
}

package event

import (
	"fmt"

	"github.com/redoline/redoline/schema"
)

// An Encoding says where and how the rows of one table version are written.
type Encoding struct {
	Topic string `json:"topic"`
	// Partitions counts those that the rows are spread over. The topic may have more.
	Partitions int `json:"partitions"`

	// KeySchema and ValueSchema are ids in the schema registry. A table
	// without a key has null record keys, and no KeySchema.
	KeySchema   int     `json:"key_schema"`
	ValueSchema int     `json:"value_schema"`
	Key         []Field `json:"key"`
	Value       []Field `json:"value"`
}

// A Field is an Avro field that carries a column.
type Field struct {
	Name   string `json:"name"`
	Column int    `json:"column"` // the column's id
	// Holds is the widest Oracle type that the field's Avro type carries.
	Holds schema.Type `json:"holds"`
	// Superseded marks the field of a type that the column no longer has. It
	// is filled whenever the value fits it exactly, for older consumers.
	Superseded bool `json:"superseded"`
}

// Type spells the field's Avro type as Avro's IDL does, such as decimal(38,2).
func (f Field) Type() string {
	if f.wire() == wireDecimal {
		return fmt.Sprintf("decimal(%d,%d)", f.Holds.Precision, f.Holds.Scale)
	}
	return [...]string{
		wireString: "string", wireLong: "long", wireFloat: "float", wireDouble: "double",
		wireMicros: "local-timestamp-micros", wireBytes: "bytes",
	}[f.wire()]
}

// Widest returns the widest type that is written just as t is. All types
// with one result share a field, so widening a column changes no schema.
func Widest(t schema.Type) schema.Type {
	const maxDigits, maxNegativeScale = 38, 84
	switch {
	case t.WithoutBoolean().IsInt64(): // every source's boolean is the long 1 or 0
		return schema.Type{Kind: schema.Number, Precision: 18}
	case t.Kind == schema.Number && t.Precision-t.Scale > maxDigits:
		return schema.Type{Kind: schema.Number, Precision: maxDigits + maxNegativeScale}
	case t.Kind == schema.Number && t.Precision > 0:
		return schema.Type{Kind: schema.Number, Precision: max(maxDigits, t.Scale), Scale: max(0, t.Scale)}
	case t.IsDecimal():
		return schema.Type{Kind: schema.Number}
	case t.IsBinary():
		return schema.Type{Kind: schema.Blob}
	}
	switch t.Kind {
	case schema.BinaryFloat, schema.BinaryDouble:
		return schema.Type{Kind: t.Kind}
	case schema.Date, schema.Timestamp:
		if t.Scale <= 6 {
			return schema.Type{Kind: schema.Timestamp, Scale: 6}
		}
		return schema.Type{Kind: schema.Timestamp, Scale: 9}
	case schema.TimestampTZ, schema.TimestampLTZ:
		return schema.Type{Kind: t.Kind, Scale: 9}
	case schema.IntervalYM:
		return schema.Type{Kind: t.Kind, Precision: 9}
	case schema.IntervalDS:
		return schema.Type{Kind: t.Kind, Precision: 9, Scale: 9}
	}
	return schema.Type{Kind: schema.Clob}
}

// A wire is one of the Avro types that a field can have.
type wire uint8

const (
	wireString wire = iota
	wireLong
	wireDecimal
	wireFloat
	wireDouble
	wireMicros
	wireBytes
)

func (f Field) wire() wire {
	switch t := f.Holds; {
	case t.IsInt64():
		return wireLong
	case t.Kind == schema.Number && t.Precision > 0:
		return wireDecimal
	case t.Kind == schema.BinaryFloat:
		return wireFloat
	case t.Kind == schema.BinaryDouble:
		return wireDouble
	case t.Kind == schema.Timestamp && t.Scale <= 6:
		return wireMicros
	case t.Kind == schema.Blob:
		return wireBytes
	}
	return wireString
}

package postgres

import (
	"context"
	"errors"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/redoline/redoline/schema"
)

// A declared is a column's type, as both the catalog and the stream give it.
type declared struct {
	oid      uint32
	modifier int32
}

var errNoType = errors.New("the type of a column has been dropped since")

// typeOf looks a type up, and for a domain the one that it rests on.
func (cr *catalogReader) typeOf(ctx context.Context, tx pgx.Tx, of declared) (schema.Type, error) {
	if t, ok := cr.types.Load(of); ok {
		return t.(schema.Type), nil
	}
	var base declared
	var name string
	var isEnum bool
	err := tx.QueryRow(ctx, `WITH RECURSIVE chain (id, modifier) AS (SELECT $1::oid, $2::int
			UNION ALL SELECT typbasetype, greatest(modifier, typtypmod) FROM chain JOIN pg_type ON oid = id AND typtype = 'd')
		SELECT id, modifier, format_type(id, modifier), typtype = 'e' FROM chain JOIN pg_type ON oid = id AND typtype <> 'd'`,
		of.oid, of.modifier).Scan(&base.oid, &base.modifier, &name, &isEnum)
	if errors.Is(err, pgx.ErrNoRows) {
		return schema.Type{}, errNoType
	} else if err != nil {
		return schema.Type{}, err
	}
	t := base.exact()
	if isEnum {
		t = schema.Type{Kind: schema.Varchar, Length: 63}
	}
	t.Name = name
	cr.types.Store(of, t)
	return t, nil
}

// plainTypes need no modifier. A boolean is 0 or 1.
var plainTypes = map[uint32]schema.Type{
	pgtype.BoolOID:    {Kind: schema.Number, Precision: 1},
	pgtype.Int2OID:    {Kind: schema.Number, Precision: 5},
	pgtype.Int4OID:    {Kind: schema.Number, Precision: 10},
	pgtype.Int8OID:    {Kind: schema.Number, Precision: 19},
	pgtype.Float4OID:  {Kind: schema.BinaryFloat},
	pgtype.Float8OID:  {Kind: schema.BinaryDouble},
	pgtype.DateOID:    {Kind: schema.Date},
	pgtype.ByteaOID:   {Kind: schema.Blob},
	pgtype.JSONOID:    {Kind: schema.JSON},
	pgtype.JSONBOID:   {Kind: schema.JSON},
	pgtype.UUIDOID:    {Kind: schema.Varchar, Length: 36},
	pgtype.TimeOID:    {Kind: schema.Varchar, Length: 15},
	pgtype.TimetzOID:  {Kind: schema.Varchar, Length: 24},
	pgtype.InetOID:    {Kind: schema.Varchar, Length: 49},
	pgtype.CIDROID:    {Kind: schema.Varchar, Length: 49},
	pgtype.MacaddrOID: {Kind: schema.Varchar, Length: 17},
}

// exact returns the type that holds a base type's values. Any without a counterpart is PostgreSQL's own text.
func (d declared) exact() schema.Type {
	const header, mostDigits, longestString = 4, 38, 32767
	size := int(d.modifier) - header
	switch d.oid {
	case pgtype.NumericOID:
		digits, scale := size>>16, (size&0x7ff^1024)-1024
		if size < 0 || digits > mostDigits || scale < -84 || scale > 127 {
			return schema.Type{Kind: schema.Number}
		}
		return schema.Type{Kind: schema.Number, Precision: digits, Scale: scale}
	case pgtype.VarcharOID, pgtype.BPCharOID:
		if size > 0 && size <= longestString {
			kind := schema.Varchar
			if d.oid == pgtype.BPCharOID {
				kind = schema.Char
			}
			return schema.Type{Kind: kind, Length: size, Chars: true}
		}
	case pgtype.TimestampOID, pgtype.TimestamptzOID:
		t := schema.Type{Kind: schema.Timestamp, Scale: int(d.modifier)}
		if d.modifier < 0 {
			t.Scale = 6
		}
		if d.oid == pgtype.TimestamptzOID {
			t.Kind = schema.TimestampLTZ
		}
		return t
	}
	if t, ok := plainTypes[d.oid]; ok {
		return t
	}
	return schema.Type{Kind: schema.Clob}
}

// widens reports whether every target can keep its values when a column goes from one type to another.
func widens(from, to schema.Type) bool {
	isString := func(t schema.Type) bool { return t.Name == "text" || strings.HasPrefix(t.Name, "character varying") }
	switch {
	case from == to:
		return true
	case from.ConversionTo(to) != schema.Keep:
		return false
	case from.IsDecimal():
		return from.Name != "boolean" && (strings.HasPrefix(to.Name, "numeric") || to.Precision > from.Precision)
	case isString(from) && isString(to):
		return !strings.Contains(to.Name, "(") || from.Length > 0 && (to.Length == 0 || to.Length >= from.Length)
	}
	return strings.HasPrefix(from.Name, "timestamp")
}

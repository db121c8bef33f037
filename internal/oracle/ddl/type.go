package ddl

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/redoline/redoline/internal/oracle/sqltoken"
	"github.com/redoline/redoline/schema"
)

// builtinTypes are the words that Oracle's own types begin with.
var builtinTypes = setOf(`NUMBER NUMERIC DECIMAL DEC INTEGER INT SMALLINT FLOAT REAL DOUBLE BINARY_FLOAT BINARY_DOUBLE
	CHAR CHARACTER NCHAR NATIONAL VARCHAR VARCHAR2 NVARCHAR2 DATE TIMESTAMP INTERVAL RAW LONG CLOB NCLOB BLOB
	XMLTYPE JSON ROWID UROWID BOOLEAN BOOL BFILE VECTOR`)

const (
	maxDigits = 38
	maxBits   = 126
	maxLength = 32767
)

// plainTypes take no arguments. A phrase comes before any other that it begins with.
var plainTypes = []struct {
	phrases []string
	typ     schema.Type
}{
	{[]string{"INTEGER", "INT", "SMALLINT"}, schema.Type{Kind: schema.Number, Precision: maxDigits}},
	{[]string{"DOUBLE PRECISION"}, schema.Type{Kind: schema.Float, Precision: maxBits}},
	{[]string{"REAL"}, schema.Type{Kind: schema.Float, Precision: 63}},
	{[]string{"BINARY_FLOAT"}, schema.Type{Kind: schema.BinaryFloat}},
	{[]string{"BINARY_DOUBLE"}, schema.Type{Kind: schema.BinaryDouble}},
	{[]string{"DATE"}, schema.Type{Kind: schema.Date}},
	{[]string{"LONG RAW"}, schema.Type{Kind: schema.LongRaw}},
	{[]string{"LONG VARCHAR", "LONG"}, schema.Type{Kind: schema.Long}},
	{[]string{"CLOB"}, schema.Type{Kind: schema.Clob}},
	{[]string{"NCLOB"}, schema.Type{Kind: schema.NClob}},
	{[]string{"BLOB"}, schema.Type{Kind: schema.Blob}},
	{[]string{"ROWID"}, schema.Type{Kind: schema.RowID}},
	{[]string{"BOOLEAN", "BOOL"}, schema.Type{Kind: schema.Boolean}},
}

// ParseType reads a type as DDL or ALL_TAB_COLS.DATA_TYPE spells it, and fills
// in Oracle's defaults. The catalog keeps lengths apart, so a bare VARCHAR2,
// NVARCHAR2 or RAW is accepted, with Length zero. A name that Oracle does not
// define is a user's type, of kind Other.
func ParseType(text string) (schema.Type, error) {
	if len(text) > maxStatement {
		return schema.Type{}, errTooLong
	}
	p := newParser(text, "")
	p.checkForm()
	t := p.dataType()
	p.expectEnd()
	if p.err != nil {
		return schema.Type{}, fmt.Errorf("type %.60q: %w", text, p.err)
	}
	return t, nil
}

// columnType reads a type that must be complete.
func (p *parser) columnType() schema.Type {
	t := p.dataType()
	if t.Length == 0 && (t.Kind == schema.Varchar || t.Kind == schema.NVarchar || t.Kind == schema.Raw) {
		p.expected("the length of a " + string(t.Kind))
	}
	return t
}

func (p *parser) dataType() schema.Type {
	if t := p.peek(0); t.Kind == sqltoken.Quoted && builtinTypes[t.Text] && !p.peek(1).Is(".") {
		p.tokens[p.pos].Kind = sqltoken.Word // "DATE" is DATE.
	}
	for _, plain := range plainTypes {
		if p.accept(plain.phrases...) {
			return plain.typ
		}
	}
	switch {
	case p.accept("NUMBER"):
		return p.numberType(0)
	case p.accept("NUMERIC", "DECIMAL", "DEC"):
		return p.numberType(maxDigits)
	case p.accept("FLOAT"):
		return schema.Type{Kind: schema.Float, Precision: p.argument(maxBits, 1, maxBits)}
	case p.accept("VARCHAR2", "VARCHAR", "CHARACTER VARYING", "CHAR VARYING"):
		return p.characterType(schema.Varchar, 0)
	case p.accept("CHARACTER", "CHAR"):
		return p.characterType(schema.Char, 1)
	case p.accept("NVARCHAR2", "NCHAR VARYING", "NATIONAL CHARACTER VARYING", "NATIONAL CHAR VARYING"):
		return p.characterType(schema.NVarchar, 0)
	case p.accept("NCHAR", "NATIONAL CHARACTER", "NATIONAL CHAR"):
		return p.characterType(schema.NChar, 1)
	case p.accept("RAW"):
		return schema.Type{Kind: schema.Raw, Length: p.argument(0, 1, maxLength)}
	case p.accept("TIMESTAMP"):
		return p.timestampType()
	case p.accept("INTERVAL"):
		return p.intervalType()
	}
	return p.namedType()
}

func (p *parser) numberType(precision int) schema.Type {
	t := schema.Type{Kind: schema.Number, Precision: precision}
	if !p.accept("(") {
		return t
	}
	if !p.accept("*") {
		t.Precision = p.integer(1, maxDigits)
	}
	if p.accept(",") {
		t.Scale = p.integer(-84, 127)
		if t.Precision == 0 {
			t.Precision = maxDigits
		}
	}
	p.expect(")")
	return t
}

func (p *parser) characterType(kind schema.Kind, length int) schema.Type {
	t := schema.Type{Kind: kind, Length: length, Chars: kind == schema.NChar || kind == schema.NVarchar}
	if p.accept("(") {
		t.Length = p.integer(1, maxLength)
		if !p.accept("BYTE") && p.accept("CHAR", "CHARACTER") {
			t.Chars = true
		}
		p.expect(")")
	}
	return t
}

func (p *parser) timestampType() schema.Type {
	t := schema.Type{Kind: schema.Timestamp, Scale: p.argument(6, 0, 9)}
	if p.accept("WITH TIME ZONE") {
		t.Kind = schema.TimestampTZ
	} else if p.accept("WITH LOCAL TIME ZONE") {
		t.Kind = schema.TimestampLTZ
	}
	return t
}

// intervalType reads what follows INTERVAL in a type, or the string in a literal.
func (p *parser) intervalType() schema.Type {
	if p.accept("YEAR") {
		t := schema.Type{Kind: schema.IntervalYM, Precision: p.argument(2, 0, 9)}
		p.expect("TO MONTH")
		return t
	}
	p.expect("YEAR", "DAY")
	t := schema.Type{Kind: schema.IntervalDS, Precision: p.argument(2, 0, 9)}
	p.expect("TO SECOND")
	t.Scale = p.argument(6, 0, 9)
	return t
}

// namedType reads a type whose arguments, if it has any, are not recorded.
func (p *parser) namedType() schema.Type {
	var prefix string
	if p.at("REF") && p.peek(1).IsName() {
		prefix = p.next().Text + " "
	}
	name := prefix + strings.Join(p.path(), ".")
	switch name {
	case "XMLTYPE", "SYS.XMLTYPE", "PUBLIC.XMLTYPE":
		return schema.Type{Kind: schema.XML}
	case "JSON":
		p.skipGroup()
		return schema.Type{Kind: schema.JSON}
	case "UROWID":
		p.skipGroup()
		return schema.Type{Kind: schema.RowID}
	case "VECTOR":
		p.skipGroup()
		return schema.Type{Kind: schema.Vector}
	}
	return schema.Type{Kind: schema.Other, Name: name}
}

// argument reads an optional (integer).
func (p *parser) argument(absent, low, high int) int {
	if !p.accept("(") {
		return absent
	}
	n := p.integer(low, high)
	p.expect(")")
	return n
}

func (p *parser) integer(low, high int) int {
	var sign string
	if p.at("-", "+") {
		sign = p.next().Text
	}
	n, err := strconv.Atoi(sign + p.peek(0).Text)
	if err != nil || n < low || n > high || !p.acceptKind(sqltoken.Number) {
		p.expected(fmt.Sprintf("a whole number from %d to %d", low, high))
	}
	return n
}

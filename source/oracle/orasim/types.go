package orasim

import "fmt"

type family int

const (
	anyNumber family = iota
	number
	integer
	float
	binaryFloat
	binaryDouble
	char
	varchar2
	nchar
	nvarchar2
	raw
	date
	timestamp
	timestampTZ
	timestampLTZ
	intervalYM
	intervalDS
	boolean
	clob
	nclob
	blob
	xmlType
	jsonType
	vector
	bfile
)

var familyNames = [...]string{
	anyNumber: "NUMBER", number: "NUMBER", integer: "NUMBER", float: "FLOAT",
	binaryFloat: "BINARY_FLOAT", binaryDouble: "BINARY_DOUBLE",
	char: "CHAR", varchar2: "VARCHAR2", nchar: "NCHAR", nvarchar2: "NVARCHAR2", raw: "RAW",
	date: "DATE", clob: "CLOB", nclob: "NCLOB", blob: "BLOB", xmlType: "XMLTYPE",
	boolean: "BOOLEAN", jsonType: "JSON", vector: "VECTOR", bfile: "BFILE",
}

// A Type is the data type of a column.
type Type struct {
	family  family
	size    int // length, or leading precision
	scale   int // digits after the point, of a number or of seconds
	inChars bool
	// unsupported makes LogMiner give each change to the column's table as UNSUPPORTED.
	unsupported bool
}

// The types that take no parameters. AnyNumber is NUMBER without a precision.
var (
	AnyNumber    = Type{family: anyNumber}
	Integer      = Type{family: integer, size: 38}
	BinaryFloat  = Type{family: binaryFloat}
	BinaryDouble = Type{family: binaryDouble}
	Date         = Type{family: date}
	CLOB         = Type{family: clob}
	NCLOB        = Type{family: nclob}
	BLOB         = Type{family: blob}
	XMLType      = Type{family: xmlType}
)

// The types that LogMiner does not spell out. It leaves a Boolean, which is 1 or 0,
// out of SQL_REDO, gives JSON in its binary form, and the others as Unsupported Type.
var (
	Boolean = Type{family: boolean}
	JSON    = Type{family: jsonType}
	Vector  = Type{family: vector}
	BFile   = Type{family: bfile}
)

// Unsupported returns the type as it is in a database whose LogMiner gives each
// change to a table with such a column as UNSUPPORTED.
func (t Type) Unsupported() Type {
	t.unsupported = true
	return t
}

// Number is NUMBER(precision, scale).
func Number(precision, scale int) Type { return Type{family: number, size: precision, scale: scale} }

// Float is FLOAT(bits).
func Float(bits int) Type { return Type{family: float, size: bits} }

// Char is CHAR(bytes).
func Char(bytes int) Type { return Type{family: char, size: bytes} }

// Varchar2 is VARCHAR2(bytes).
func Varchar2(bytes int) Type { return Type{family: varchar2, size: bytes} }

// NChar is NCHAR(units), which counts UTF-16 units.
func NChar(units int) Type { return Type{family: nchar, size: units} }

// NVarchar2 is NVARCHAR2(units), which counts UTF-16 units.
func NVarchar2(units int) Type { return Type{family: nvarchar2, size: units} }

// Raw is RAW(bytes).
func Raw(bytes int) Type { return Type{family: raw, size: bytes} }

// Timestamp is TIMESTAMP(digits).
func Timestamp(digits int) Type { return Type{family: timestamp, scale: digits} }

// TimestampTZ is TIMESTAMP(digits) WITH TIME ZONE.
func TimestampTZ(digits int) Type { return Type{family: timestampTZ, scale: digits} }

// TimestampLTZ is TIMESTAMP(digits) WITH LOCAL TIME ZONE.
func TimestampLTZ(digits int) Type { return Type{family: timestampLTZ, scale: digits} }

// IntervalYM is INTERVAL YEAR(years) TO MONTH.
func IntervalYM(years int) Type { return Type{family: intervalYM, size: years} }

// IntervalDS is INTERVAL DAY(days) TO SECOND(digits).
func IntervalDS(days, digits int) Type { return Type{family: intervalDS, size: days, scale: digits} }

// InChars returns a CHAR or VARCHAR2 type whose length counts characters.
func (t Type) InChars() Type {
	t.inChars = t.family == char || t.family == varchar2
	return t
}

// String returns the type as DDL spells it.
func (t Type) String() string {
	switch {
	case t.family == integer:
		return "INTEGER"
	case t.family == number && t.scale != 0:
		return fmt.Sprintf("NUMBER(%d,%d)", t.size, t.scale)
	case t.inChars:
		return fmt.Sprintf("%s(%d CHAR)", t.catalogName(), t.size)
	case t.size > 0 && !t.isInterval():
		return fmt.Sprintf("%s(%d)", t.catalogName(), t.size)
	}
	return t.catalogName()
}

// catalogName returns the type's DATA_TYPE.
func (t Type) catalogName() string {
	switch t.family {
	case timestamp:
		return fmt.Sprintf("TIMESTAMP(%d)", t.scale)
	case timestampTZ:
		return fmt.Sprintf("TIMESTAMP(%d) WITH TIME ZONE", t.scale)
	case timestampLTZ:
		return fmt.Sprintf("TIMESTAMP(%d) WITH LOCAL TIME ZONE", t.scale)
	case intervalYM:
		return fmt.Sprintf("INTERVAL YEAR(%d) TO MONTH", t.size)
	case intervalDS:
		return fmt.Sprintf("INTERVAL DAY(%d) TO SECOND(%d)", t.size, t.scale)
	default:
		return familyNames[t.family]
	}
}

func (t Type) isDecimal() bool { return t.family <= float }
func (t Type) isIEEE() bool    { return t.family == binaryFloat || t.family == binaryDouble }
func (t Type) isString() bool  { return t.family >= char && t.family <= nvarchar2 }
func (t Type) isPadded() bool  { return t.family == char || t.family == nchar }
func (t Type) isNational() bool {
	return t.family == nchar || t.family == nvarchar2 || t.family == nclob
}
func (t Type) isBinary() bool   { return t.family == raw || t.family == blob }
func (t Type) isTime() bool     { return t.family >= date && t.family <= timestampLTZ }
func (t Type) isInterval() bool { return t.family == intervalYM || t.family == intervalDS }
func (t Type) isLOB() bool      { return t.family >= clob }

// isOpaque reports whether the redo has values in a form that only the database reads.
func (t Type) isOpaque() bool { return t.family >= jsonType }

var maxSizes = map[family]int{
	number: 38, float: 126, char: 2000, varchar2: 32767, nchar: 1000, nvarchar2: 16383, raw: 2000,
}

func (t Type) validate() error {
	limit, sized := maxSizes[t.family]
	outOfRange := sized && (t.size < 1 || t.size > limit)
	switch {
	case outOfRange && t.isDecimal():
		return refuse(1727, "numeric precision specifier is out of range: %s", t)
	case outOfRange:
		return refuse(910, "specified length too long for its datatype: %s", t)
	case t.family == number && (t.scale < -84 || t.scale > 127):
		return refuse(1728, "numeric scale specifier is out of range: %s", t)
	case (t.isTime() || t.isInterval()) && (min(t.size, t.scale) < 0 || max(t.size, t.scale) > 9):
		return refuse(30088, "datetime/interval precision is out of range: %s", t)
	}
	return nil
}

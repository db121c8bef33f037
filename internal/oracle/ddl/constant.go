package ddl

import (
	"math"
	"regexp"
	"strings"

	"github.com/redoline/redoline/internal/oracle/sqltoken"
	"github.com/redoline/redoline/schema"
)

var (
	unknown   = schema.Value{State: schema.Unknown}
	anyNumber = schema.Type{Kind: schema.Number}
)

// Constant works out the value of a default's expression in a column of type t.
//
// It is Null for no expression, NULL and the empty string. It is Unknown unless
// the expression is a literal, or a conversion of one, whose value Oracle stores
// unrounded and which no setting of the session or database affects.
func Constant(expr string, t schema.Type) schema.Value {
	if len(expr) > maxStatement {
		return unknown
	}
	p := newParser(expr, "")
	p.checkForm()
	var l literal
	if !p.done() {
		l = p.literal()
	}
	p.expectEnd()
	if p.err != nil {
		return unknown
	}
	if l.kind == "" {
		return schema.Value{}
	}
	text, ok := l.in(t)
	if !ok {
		return unknown
	}
	text, err := t.Parse(text)
	if err != nil {
		return unknown
	}
	return store(text, t)
}

// store returns what a column of type t holds for a canonical text, in a UTF-8 database.
func store(text string, t schema.Type) schema.Value {
	text = t.Pad(text)
	if !t.Holds(text) || t.IsDecimal() && !unrounded(text, t) {
		return unknown
	}
	return schema.Text(text)
}

// unrounded checks the digits that a decimal type keeps when it declares no scale.
func unrounded(decimal string, t schema.Type) bool {
	limit := maxDigits
	if t.Kind == schema.Float {
		limit = int(math.Ceil(float64(t.Precision) * math.Log10(2)))
	}
	digits := strings.NewReplacer("-", "", ".", "").Replace(decimal)
	const widest = 126 // NUMBER ends at 1e126.
	return len(digits) <= widest && len(strings.Trim(digits, "0")) <= limit
}

// retype returns a column's initial value after a change of its type.
func retype(v schema.Value, from, to schema.Type) schema.Value {
	if v.State != schema.Known {
		return v
	}
	if from.ConversionTo(to) == schema.Undefined && from.Kind != to.Kind && (!from.IsDecimal() || !to.IsDecimal()) {
		return unknown
	}
	return store(v.Text, to)
}

// A literal is a constant before its conversion to a column's type. The zero literal is NULL.
type literal struct {
	kind schema.Kind
	text string // as schema.Type.Parse reads it
}

// literal reads a constant, and fails on any other expression.
func (p *parser) literal() literal {
	switch {
	case p.accept("NULL"):
		return literal{}
	case p.accept("("):
		l := p.literal()
		p.expect(")")
		return l
	case p.at("TRUE", "FALSE"):
		return literal{schema.Boolean, p.next().Text}
	case p.accept("EMPTY_CLOB ( )"):
		return literal{kind: schema.Clob}
	case p.accept("EMPTY_BLOB ( )"):
		return literal{kind: schema.Blob}
	case p.accept("HEXTORAW ("):
		l := stringLiteral(schema.Raw, p.stringText())
		p.expect(")")
		return l
	case p.at("DATE", "TIMESTAMP", "TO_DATE", "TO_TIMESTAMP", "TO_TIMESTAMP_TZ"):
		return p.timeLiteral()
	case p.accept("INTERVAL"):
		return p.intervalLiteral()
	case conversions[p.peek(0).Text] != nil && p.at(p.peek(0).Text):
		return p.conversion(conversions[p.peek(0).Text])
	case p.peek(0).Kind == sqltoken.String:
		return stringLiteral(schema.Varchar, p.stringText())
	}
	return p.numberLiteral()
}

func stringLiteral(kind schema.Kind, text string) literal {
	if text == "" {
		return literal{}
	}
	return literal{kind, text}
}

func (p *parser) stringText() string {
	if p.peek(0).Kind != sqltoken.String {
		p.expected("a string")
	}
	return p.next().Text
}

func (p *parser) numberLiteral() literal {
	var sign string
	if p.at("+", "-") {
		sign = p.next().Text
	}
	if p.peek(0).Kind != sqltoken.Number {
		p.expected("a constant")
	}
	text := strings.ToLower(sign + p.next().Text)
	if digits, ok := strings.CutSuffix(text, "f"); ok {
		return literal{schema.BinaryFloat, digits}
	}
	if digits, ok := strings.CutSuffix(text, "d"); ok {
		return literal{schema.BinaryDouble, digits}
	}
	text, err := anyNumber.Parse(text)
	if err != nil || !unrounded(text, anyNumber) {
		p.failf("the number is out of range")
	}
	return literal{schema.Number, text}
}

// wholeNumber has no decimal separator, which would depend on the session.
var wholeNumber = regexp.MustCompile(`^[-+]?\d{1,38}$`)

// in converts the literal as Oracle does on the way into a column of type t.
func (l literal) in(t schema.Type) (text string, ok bool) {
	switch t.Kind {
	case schema.Number, schema.Float:
		return l.decimal()
	case schema.BinaryFloat, schema.BinaryDouble:
		if l.kind == t.Kind {
			return l.text, true
		}
		text, ok = l.decimal()
		return text, ok && survives(text, t)
	case schema.Char, schema.NChar, schema.Varchar, schema.NVarchar, schema.Long, schema.Clob, schema.NClob:
		empty := l.kind == schema.Clob && (t.Kind == schema.Clob || t.Kind == schema.NClob)
		return l.text, empty || l.kind == schema.Varchar || l.kind == schema.Number && wholeNumber.MatchString(l.text)
	case schema.Raw, schema.LongRaw, schema.Blob:
		even := strings.Repeat("0", len(l.text)%2) + l.text
		return even, l.kind == schema.Raw || l.kind == schema.Varchar || l.kind == t.Kind
	case schema.Date, schema.Timestamp:
		return l.text, l.kind == schema.Timestamp
	case schema.TimestampTZ, schema.TimestampLTZ:
		return l.text, l.kind == schema.TimestampTZ
	case schema.IntervalYM, schema.IntervalDS:
		return l.text, l.kind == t.Kind
	case schema.Boolean:
		return l.text, l.kind == t.Kind || l.kind == schema.Varchar || l.kind == schema.Number
	default:
		return "", false
	}
}

func (l literal) decimal() (text string, ok bool) {
	text = strings.Trim(l.text, " ")
	return text, l.kind == schema.Number || l.kind == schema.Varchar && wholeNumber.MatchString(text)
}

// survives reports whether a decimal reads back from a binary type as it went in.
func survives(decimal string, t schema.Type) bool {
	binary, err := t.Parse(decimal)
	if err != nil {
		return false
	}
	before, _ := anyNumber.Parse(decimal)
	after, err := anyNumber.Parse(binary)
	return err == nil && before == after
}

package ddl

import (
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/redoline/redoline/schema"
)

// conversions are the functions of one constant whose result no session's setting affects.
var conversions = map[string]func(literal) (literal, bool){
	"TO_BINARY_FLOAT":  toBinary(schema.BinaryFloat),
	"TO_BINARY_DOUBLE": toBinary(schema.BinaryDouble),
	"TO_YMINTERVAL":    toInterval(schema.Type{Kind: schema.IntervalYM, Precision: 9}),
	"TO_DSINTERVAL":    toInterval(schema.Type{Kind: schema.IntervalDS, Precision: 9, Scale: 9}),
	"UNISTR":           unistr,
}

func (p *parser) conversion(convert func(literal) (literal, bool)) literal {
	p.next()
	p.expect("(")
	argument := p.literal()
	p.expect(")")
	if argument.kind == "" {
		return argument
	}
	l, ok := convert(argument)
	if !ok {
		p.failf("the conversion's argument is not in its plain form")
	}
	return l
}

func toBinary(kind schema.Kind) func(literal) (literal, bool) {
	return func(l literal) (literal, bool) {
		text, ok := l.in(schema.Type{Kind: kind})
		return literal{kind, text}, ok
	}
}

func toInterval(t schema.Type) func(literal) (literal, bool) {
	return func(l literal) (literal, bool) {
		interval, ok := readInterval(l.text, t)
		return interval, ok && l.kind == schema.Varchar
	}
}

// codeUnits matches a run of UNISTR's escapes, or a backslash that begins none.
var codeUnits = regexp.MustCompile(`(\\[0-9A-Fa-f]{4})+|\\`)

func unistr(l literal) (literal, bool) {
	ok := l.kind == schema.Varchar
	l.text = codeUnits.ReplaceAllStringFunc(l.text, func(run string) string {
		var units []uint16
		for digits := range strings.SplitSeq(run[1:], `\`) {
			unit, err := strconv.ParseUint(digits, 16, 16)
			units, ok = append(units, uint16(unit)), ok && err == nil
		}
		text := string(utf16.Decode(units))
		ok = ok && !strings.ContainsRune(text, utf8.RuneError) // half of a surrogate pair
		return text
	})
	return l, ok
}

package logminer

import (
	"fmt"
	"regexp"
	"strings"
)

// A form is the way in which SQL_REDO spells a value.
type form uint8

const (
	formNull form = iota
	formText
	formHex
	formTime
	formYearsToMonths
	formDaysToSeconds
	formEmptyLOB
	formUnsupported
)

// A literal is a value in SQL_REDO.
type literal struct {
	form form
	text string
	mask string // of a formTime, if it has one
}

type assignment struct {
	column string
	value  literal
}

// A redoParser reads one row's SQL_REDO. Its results are cut from the
// statement where they can be, and last until the next call.
type redoParser struct {
	// set holds an insert's values or an update's SET, and where the before image.
	set, where []assignment

	sql string
	at  int
	err error
	// guess, if set, is asked first for each new value.
	guess func(column string) (literal, bool)
}

// parse reads the statement of an insert, update or delete.
func (p *redoParser) parse(op operation, sql string) error {
	p.start(sql)
	switch op {
	case opInsert:
		p.expect("insert")
		p.expect("into")
		p.table()
		p.expect("(")
		for more := true; more; more = p.accept(",") {
			p.set = append(p.set, assignment{column: p.column()})
		}
		p.expect(")")
		p.expect("values")
		p.expect("(")
		for i := range p.set {
			if i > 0 {
				p.expect(",")
			}
			p.set[i].value = p.newValue(p.set[i].column)
		}
		p.expect(")")
	case opUpdate:
		p.expect("update")
		p.table()
		p.accept("set")
		for more := !p.atConditions(); more; more = p.accept(",") {
			column := p.column()
			p.expect("=")
			p.set = append(p.set, assignment{column, p.newValue(column)})
		}
		p.conditions()
	default:
		p.expect("delete")
		p.expect("from")
		p.table()
		p.conditions()
	}
	p.accept(";")
	p.skipSpace()
	if p.at < len(p.sql) {
		p.fail("the end of the statement")
	}
	return p.err
}

func (p *redoParser) start(sql string) {
	*p = redoParser{set: p.set[:0], where: p.where[:0], sql: sql, guess: p.guess}
}

// atConditions reports whether a SET list is empty, as it is if LogMiner leaves out its only column.
func (p *redoParser) atConditions() bool {
	p.skipSpace()
	return strings.HasPrefix(p.sql[p.at:], "where ")
}

func (p *redoParser) conditions() {
	for more := p.accept("where"); more; more = p.accept("and") {
		if p.accept("ROWID") || p.accept("a.ROWID") {
			p.expect("=")
			p.quoted()
			continue
		}
		a := assignment{column: p.column()}
		if p.accept("=") {
			a.value = p.value()
		} else {
			p.expect("IS")
			p.expect("NULL")
		}
		p.where = append(p.where, a)
	}
}

func (p *redoParser) table() {
	p.name()
	for p.accept(".") {
		p.name()
	}
	p.accept("a ") // the alias that LogMiner uses at times
}

func (p *redoParser) column() string {
	p.accept("a.")
	return p.name()
}

func (p *redoParser) name() string {
	p.expect(`"`)
	if p.err != nil {
		return ""
	}
	n := strings.IndexByte(p.sql[p.at:], '"')
	if n < 0 {
		p.fail("the end of a name")
		return ""
	}
	p.at += n + 1
	return p.sql[p.at-n-1 : p.at-1]
}

// value reads a literal, or several joined by ||.
func (p *redoParser) value() literal {
	v := p.term()
	if !p.accept("||") {
		return v
	}
	var joined strings.Builder
	joined.WriteString(v.text)
	for more := true; more; more = p.accept("||") {
		next := p.term()
		if next.form != v.form || v.form != formText && v.form != formHex {
			p.fail("pieces of one kind around ||")
		}
		joined.WriteString(next.text)
	}
	return literal{form: v.form, text: joined.String()}
}

func (p *redoParser) term() literal {
	p.skipComments()
	if p.at < len(p.sql) && p.sql[p.at] == '\'' {
		return literal{form: formText, text: p.quoted()}
	}
	switch {
	case p.accept("NULL"):
		return literal{}
	case p.accept("TO_DATE("), p.accept("TO_TIMESTAMP("), p.accept("TO_TIMESTAMP_TZ("):
		return p.arguments(formTime)
	case p.accept("HEXTORAW("):
		return p.arguments(formHex)
	case p.accept("UNISTR("):
		v := p.arguments(formText)
		var ok bool
		v.text, ok = unescapeUnistr(v.text)
		if !ok {
			p.fail("well-formed UTF-16 in UNISTR")
		}
		return v
	case p.accept("TO_YMINTERVAL("):
		return p.arguments(formYearsToMonths)
	case p.accept("TO_DSINTERVAL("):
		return p.arguments(formDaysToSeconds)
	case p.accept("EMPTY_CLOB()"), p.accept("EMPTY_BLOB()"):
		return literal{form: formEmptyLOB}
	case p.accept("Unsupported Type"), p.accept("Unsupported"):
		return literal{form: formUnsupported}
	case p.accept("TRUE"):
		return literal{form: formText, text: "TRUE"}
	case p.accept("FALSE"):
		return literal{form: formText, text: "FALSE"}
	case p.skipCall():
		return literal{form: formUnsupported}
	}
	start := p.at
	for p.at < len(p.sql) && strings.IndexByte("0123456789.+-Ee", p.sql[p.at]) >= 0 {
		p.at++
	}
	if p.at == start {
		p.fail("a value")
	}
	return literal{form: formText, text: p.sql[start:p.at]}
}

// skipComments moves past such as /* JSON */, which LogMiner puts before a value.
func (p *redoParser) skipComments() {
	for p.accept("/*") {
		comment, _, closed := strings.Cut(p.sql[p.at:], "*/")
		if !closed {
			p.fail("the end of a comment")
			return
		}
		p.at += len(comment) + len("*/")
	}
}

// callStart matches the name of a function or a type's constructor, and its bracket.
var callStart = regexp.MustCompile(`^(?:[A-Za-z][\w$#]*|"[^"]+")(?:\.(?:[A-Za-z][\w$#]*|"[^"]+"))*\(`)

// skipCall moves past a call with any arguments, if one comes next.
func (p *redoParser) skipCall() bool {
	start := callStart.FindString(p.sql[p.at:])
	if start == "" {
		return false
	}
	p.at += len(start)
	for depth := 1; depth > 0 && p.err == nil; {
		next := strings.IndexAny(p.sql[p.at:], `()'"`)
		if next < 0 {
			p.fail(")")
			break
		}
		p.at += next
		switch p.sql[p.at] {
		case '\'':
			p.quoted()
		case '"':
			p.name()
		case '(':
			p.at++
			depth++
		default:
			p.at++
			depth--
		}
	}
	return true
}

func (p *redoParser) arguments(f form) literal {
	v := literal{form: f, text: p.quoted()}
	if f == formTime && p.accept(",") {
		v.mask = p.quoted()
	}
	p.expect(")")
	return v
}

// quoted reads a string, in which a doubled quote stands for one and all else is data.
func (p *redoParser) quoted() string {
	p.expect("'")
	if p.err != nil {
		return ""
	}
	start, doubled := p.at, false
	for {
		n := strings.IndexByte(p.sql[p.at:], '\'')
		if n < 0 {
			p.fail("the end of a string")
			return ""
		}
		p.at += n + 1
		if p.at == len(p.sql) || p.sql[p.at] != '\'' {
			break
		}
		p.at, doubled = p.at+1, true
	}
	if doubled {
		return strings.ReplaceAll(p.sql[start:p.at-1], "''", "'")
	}
	return p.sql[start : p.at-1]
}

func (p *redoParser) skipSpace() {
	for p.at < len(p.sql) && p.sql[p.at] <= ' ' {
		p.at++
	}
}

// accept moves past a token if that comes next, in any letter case.
func (p *redoParser) accept(token string) bool {
	p.skipSpace()
	end := p.at + len(token)
	if end > len(p.sql) || p.sql[p.at]|0x20 != token[0]|0x20 {
		return false
	}
	if next := p.sql[p.at:end]; next != token && !strings.EqualFold(next, token) {
		return false
	}
	p.at = end
	return true
}

func (p *redoParser) expect(token string) {
	if !p.accept(token) {
		p.fail(token)
	}
}

// fail keeps the first error, which quotes no data, and skips to the end.
func (p *redoParser) fail(expected string) {
	if p.err == nil {
		p.err = fmt.Errorf("its SQL_REDO cannot be read: expected %s at byte %d", expected, p.at+1)
	}
	p.at = len(p.sql)
}

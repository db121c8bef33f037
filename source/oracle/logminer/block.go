package logminer

import (
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

// A verb is what a call of DBMS_LOB does.
type verb uint8

const (
	verbWrite verb = iota
	verbTrim
	verbOther // an erase, or whatever else leaves the value open
)

// An action is one call on a large value. Its numbers count bytes or code points.
type action struct {
	verb           verb
	amount, offset int64 // a trim's amount is the new length
	buffer         literal
	locator        string // the variable, whose name tells the type of LOB
}

// A block is what the SQL_REDO of a piece says. If it names a column, the parser's where describes the row.
type block struct {
	column  string
	actions []action
}

// block reads the PL/SQL of a piece, any part of which may be missing:
//
//	DECLARE … BEGIN select "C" into loc_c from "S"."T" where … for update;
//	buf_c := 'text'; dbms_lob.write(loc_c, 4, 1, buf_c); END;
//
// After an error the block holds its column if that much could be read.
func (p *redoParser) block(sql string) (b block, err error) {
	p.start(sql)
	if p.accept("DECLARE") {
		for p.err == nil && !p.accept("BEGIN") {
			p.skipStatement()
		}
	}
	var buffer literal
	for p.skipSpace(); p.at < len(p.sql); p.skipSpace() {
		switch {
		case p.accept("XML DOC BEGIN:"), p.accept("BEGIN"), p.accept("END"), p.accept(";"):
		case p.accept("select "):
			column := p.column()
			if p.accept("into ") {
				p.word()
			}
			p.expect("from")
			p.table()
			p.conditions()
			p.accept("for update")
			b.locate(p, column)
		case p.accept("update "): // of an XMLTYPE or a long string, whose value is bound
			p.table()
			p.expect("set")
			column := p.column()
			p.expect("=")
			p.bindVariable()
			p.conditions()
			b.locate(p, column)
		case p.accept("Stmt :="):
			inner := redoParser{}
			statement, err := inner.block(p.quoted())
			p.where = inner.where
			if err != nil {
				p.fail("an update in Stmt")
			}
			b.locate(p, statement.column)
		case p.accept("dbms_lob."):
			b.actions = append(b.actions, p.call(buffer))
			buffer = literal{}
		default:
			p.word()
			p.expect(":=")
			buffer = p.value()
		}
	}
	return b, p.err
}

// bindVariable skips one, which may bear the name of its column, without quotes.
func (p *redoParser) bindVariable() {
	p.accept("XMLType(")
	p.expect(":")
	variable, _, _ := strings.Cut(p.sql[p.at:], " where ")
	p.at += len(variable)
}

func (b *block) locate(p *redoParser, column string) {
	if b.column != "" {
		p.fail("no second locator")
		b.column = ""
	} else if p.err == nil {
		b.column = column
	}
}

func (p *redoParser) call(buffer literal) action {
	name := strings.ToLower(p.word())
	p.expect("(")
	a := action{verb: verbOther, locator: strings.ToLower(p.word()), buffer: buffer}
	switch name {
	case "write":
		a.verb, a.amount, a.offset = verbWrite, p.argument(), p.argument()
		p.expect(",")
		p.word()
		p.expect(")")
	case "trim":
		a.verb, a.amount = verbTrim, p.argument()
		p.expect(")")
	default:
		p.skipStatement()
	}
	return a
}

func (p *redoParser) argument() int64 {
	p.expect(",")
	n, err := strconv.ParseUint(p.word(), 10, 62)
	if err != nil {
		p.fail("a count")
	}
	return int64(n)
}

// word reads a name without quotes, or a number.
func (p *redoParser) word() string {
	p.skipSpace()
	start := p.at
	for p.at < len(p.sql) && (p.sql[p.at]|0x20-'a' < 26 || p.sql[p.at]-'0' < 10 || strings.IndexByte("_$#", p.sql[p.at]) >= 0) {
		p.at++
	}
	if p.at == start {
		p.fail("a word")
		return ""
	}
	return p.sql[start:p.at]
}

func (p *redoParser) skipStatement() {
	n := strings.IndexByte(p.sql[p.at:], ';')
	p.at += n + 1
	if n < 0 {
		p.fail(";")
	}
}

var (
	xmlInHex    = regexp.MustCompile(`^HEXTORAW\('([[:xdigit:]]*)'?\)\s*(?:(?:amount)?:\s*(\d+))?\s*;?$`)
	xmlAmountAt = regexp.MustCompile(`^\s*(?:(?:amount)?:\s*(\d+))?\s*;?$`)
)

// xmlPiece reads the SQL_REDO of an XML DOC WRITE. ok is false unless its content is certain.
func xmlPiece(sql string) (l literal, ok bool) {
	rest, assigned := strings.CutPrefix(strings.TrimLeft(sql, " \n"), "XML_REDO := ")
	if !assigned {
		return literal{form: formText, text: sql}, true
	}
	if strings.TrimRight(rest, " \n;") == "NULL" {
		return literal{form: formNull}, true
	}
	if m := xmlInHex.FindStringSubmatch(rest); m != nil {
		return literal{form: formHex, text: m[1]}, m[2] == "" || m[2] == strconv.Itoa(len(m[1])/2)
	}
	end := strings.LastIndexByte(rest, '\'')
	m := xmlAmountAt.FindStringSubmatch(rest[end+1:])
	if end < 1 || rest[0] != '\'' || m == nil {
		return literal{}, false
	}
	// Only the amount tells whether apostrophes have been doubled.
	text := rest[1:end]
	if m[1] == "" {
		return literal{form: formText, text: text}, !strings.Contains(text, "''")
	}
	fits := func(text string) bool {
		return m[1] == strconv.Itoa(len(text)) || m[1] == strconv.Itoa(utf8.RuneCountInString(text))
	}
	if single := strings.ReplaceAll(text, "''", "'"); single != text && fits(single) {
		return literal{form: formText, text: single}, !fits(text)
	}
	return literal{form: formText, text: text}, fits(text)
}

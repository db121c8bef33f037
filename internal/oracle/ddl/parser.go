package ddl

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/redoline/redoline/internal/oracle/sqltoken"
	"github.com/redoline/redoline/schema"
)

const (
	maxStatement = 4 << 20
	maxNesting   = 200
	// maxItems bounds the columns, keys and clauses of a statement, each of
	// which costs a pass over the table. Oracle allows 4096 columns.
	maxItems = 10000
)

var errTooLong = errors.New("the statement is longer than 4 MiB")

// A parser is a cursor over a statement's tokens, less its comments. The first
// failure sticks and moves the cursor to the end, so that every loop ends.
type parser struct {
	text   string
	owner  string
	tokens []sqltoken.Token
	pos    int
	items  int
	// unclosed is set if the text ends within a string, name or comment.
	unclosed error
	err      error
	out      Statement
}

func newParser(text, owner string) *parser {
	p := &parser{text: text, owner: owner, out: Statement{Text: text}}
	tokens, err := sqltoken.All(text)
	if err != nil {
		last := len(tokens) - 1
		p.unclosed = fmt.Errorf("line %d: %w", lineOf(text, tokens[last].Pos), err)
		tokens = tokens[:last]
	}
	p.tokens = slices.DeleteFunc(tokens, isComment)
	for len(p.tokens) > 0 && p.tokens[len(p.tokens)-1].Is(";") {
		p.tokens = p.tokens[:len(p.tokens)-1]
	}
	return p
}

func isComment(t sqltoken.Token) bool { return t.Kind == sqltoken.Comment }

func lineOf(text string, offset int) int { return 1 + strings.Count(text[:offset], "\n") }

// A wordSet holds keywords and symbols.
type wordSet map[string]bool

func setOf(words string) wordSet {
	set := wordSet{}
	for _, w := range strings.Fields(words) {
		set[w] = true
	}
	return set
}

func (s wordSet) has(t sqltoken.Token) bool { return s[t.Text] && t.Is(t.Text) }

// peek returns the token that many places from the cursor.
func (p *parser) peek(ahead int) sqltoken.Token {
	if i := p.pos + ahead; i >= 0 && i < len(p.tokens) {
		return p.tokens[i]
	}
	return sqltoken.Token{Pos: len(p.text), End: len(p.text)}
}

func (p *parser) done() bool { return p.pos >= len(p.tokens) }

func (p *parser) next() sqltoken.Token {
	t := p.peek(0)
	p.pos = min(p.pos+1, len(p.tokens))
	return t
}

// match returns the length in tokens of the first phrase that stands at the
// cursor, or 0. A phrase is keywords and symbols with one space between them.
func (p *parser) match(phrases ...string) int {
	for _, phrase := range phrases {
		for n, rest := 0, phrase; ; n++ {
			var word string
			word, rest, _ = strings.Cut(rest, " ")
			if !p.peek(n).Is(word) {
				break
			}
			if rest == "" {
				return n + 1
			}
		}
	}
	return 0
}

// at reports whether one of the phrases stands at the cursor.
func (p *parser) at(phrases ...string) bool { return p.match(phrases...) > 0 }

// accept steps over the first phrase that stands at the cursor, if one does.
func (p *parser) accept(phrases ...string) bool {
	n := p.match(phrases...)
	p.pos += n
	return n > 0
}

func (p *parser) acceptKind(kind sqltoken.Kind) bool {
	if p.peek(0).Kind != kind {
		return false
	}
	p.next()
	return true
}

func (p *parser) expect(phrases ...string) {
	if !p.accept(phrases...) {
		p.expected(strings.Join(phrases, " or "))
	}
}

func (p *parser) expectEnd() {
	if !p.done() {
		p.expected("the end")
	}
}

func (p *parser) expected(what string) {
	found := "the end"
	if t := p.peek(0); t.Kind == sqltoken.String {
		found = "a string"
	} else if !p.done() {
		found = fmt.Sprintf("%.40q", t.Text)
	}
	p.failf("expected %s, found %s", what, found)
}

// failf records a failure on the cursor's line.
func (p *parser) failf(format string, args ...any) {
	if p.err == nil {
		p.fail(fmt.Errorf("line %d: %w", lineOf(p.text, p.peek(0).Pos), fmt.Errorf(format, args...)))
	}
}

func (p *parser) fail(err error) {
	if p.err == nil {
		p.err = err
	}
	p.skipRest()
}

func (p *parser) skipRest() { p.pos = len(p.tokens) }

// skip steps over one token, a whole group in parentheses, or a tablespace
// with its name, which may look like a keyword.
func (p *parser) skip() {
	if !p.skipGroup() && p.next().Is("TABLESPACE") {
		p.next()
	}
}

// skipGroup steps over a group in parentheses, if one starts at the cursor.
func (p *parser) skipGroup() bool {
	if !p.accept("(") {
		return false
	}
	for depth := 1; depth > 0; {
		switch t := p.next(); {
		case t.Is("("):
			depth++
		case t.Is(")"):
			depth--
		case t.Kind == sqltoken.End:
			p.expected(")")
			return true
		}
	}
	return true
}

func (p *parser) expectGroup() {
	if !p.skipGroup() {
		p.expected("(")
	}
}

// seek moves the cursor past the next of the phrases outside parentheses, or
// to the end if there is none.
func (p *parser) seek(phrases ...string) bool {
	for !p.done() {
		if p.accept(phrases...) {
			return true
		}
		p.skip()
	}
	return false
}

// ahead reports whether seek would succeed.
func (p *parser) ahead(phrases ...string) bool {
	probe := *p
	return probe.seek(phrases...)
}

// list reads (item, item, …).
func (p *parser) list(item func()) {
	p.expect("(")
	for more := true; more; more = p.accept(",") {
		p.count()
		item()
	}
	p.expect(",", ")")
}

func (p *parser) count() {
	p.items++
	if p.items > maxItems {
		p.failf("the statement has more than %d columns, keys and clauses", maxItems)
	}
}

func (p *parser) name() string {
	if t := p.peek(0); !t.IsName() || t.Text == "" {
		p.expected("a name")
	}
	return p.next().Text
}

// path reads names joined by dots.
func (p *parser) path() []string {
	parts := []string{p.name()}
	for p.accept(".") {
		parts = append(parts, p.name())
	}
	return parts
}

// qualifiedName reads [owner.]name.
func (p *parser) qualifiedName() schema.Name { return p.qualify(p.path()) }

func (p *parser) qualify(parts []string) schema.Name {
	switch {
	case p.err != nil:
		return schema.Name{}
	case len(parts) == 1:
		return schema.Name{Owner: p.owner, Table: parts[0]}
	case len(parts) == 2:
		return schema.Name{Owner: parts[0], Table: parts[1]}
	}
	p.failf("expected a name of one or two parts, found %d", len(parts))
	return schema.Name{}
}

// checkForm fails unless the text is one statement, with everything that it
// opens closed and not nested too deeply.
func (p *parser) checkForm() {
	if p.unclosed != nil {
		p.fail(p.unclosed)
	}
	if p.err != nil {
		return
	}
	resume, depth := p.pos, 0
	for p.pos = 0; !p.done(); p.next() {
		switch t := p.peek(0); {
		case t.Is("(") && depth == maxNesting:
			p.failf("parentheses nest deeper than %d levels", maxNesting)
		case t.Is("("):
			depth++
		case t.Is(")") && depth > 0:
			depth--
		case t.Is(")"):
			p.failf("a parenthesis is closed but was never opened")
		case t.Is(";") && depth == 0 && p.out.ObjectType == objectTable:
			p.failf("a second statement follows; give them one at a time")
		}
	}
	if depth > 0 {
		p.expected(")")
	}
	if p.err == nil {
		p.pos = resume
	}
}

func (p *parser) do(a action) { p.out.actions = append(p.out.actions, a) }

// unclear makes Apply fail with ErrUnclear.
func (p *parser) unclear(why string) {
	p.do(func(*schema.Table) error { return fmt.Errorf("%w: %s", ErrUnclear, why) })
}

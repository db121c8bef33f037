package filter

import (
	"regexp"
	"strings"
)

// A condition is a WHERE or a part of one: either terms joined by AND or OR,
// or a column compared with a value.
type condition struct {
	op    string
	terms []*condition

	column string
	// special is @NULL, @PRESENT, @ABSENT or @VALUE, if that stands for the value.
	special, value string
}

var number = regexp.MustCompile(`^[-+]?\d+(E[-+]?\d+)?$`)

func (p *parser) parenthesized(depth int) *condition {
	if depth == maxNesting {
		p.failf("parentheses nest deeper than %d levels", maxNesting)
		return nil
	}
	p.expect("(")
	c := p.joined("OR", func() *condition {
		return p.joined("AND", func() *condition { return p.comparison(depth) })
	})
	p.expect(")", "AND", "OR")
	return c
}

func (p *parser) joined(op string, term func() *condition) *condition {
	c := &condition{op: op, terms: []*condition{term()}}
	for p.accept(op) != "" {
		c.terms = append(c.terms, term())
	}
	if len(c.terms) == 1 {
		return c.terms[0]
	}
	return c
}

func (p *parser) comparison(depth int) *condition {
	if p.token.is("(") {
		return p.parenthesized(depth + 1)
	}
	c := &condition{column: p.name("a column's name; Redoline has no functions in WHERE")}
	c.op = strings.Replace(p.expect("=", "<>", "<", "<=", ">", ">=", "!=", "IS"), "!=", "<>", 1)
	switch {
	case c.op == "IS":
		c.op, c.special = "=", "@NULL"
		if p.accept("NOT") != "" {
			c.op = "<>"
		}
		p.expect("NULL")
	case p.token.quoted():
		c.value = p.next().text
	case p.token.is("TRUE"), p.token.is("FALSE"):
		c.value = p.next().text
	case strings.HasPrefix(p.token.text, "@") && (c.op == "=" || c.op == "<>"):
		c.special = p.expect("@NULL", "@PRESENT", "@ABSENT", "@VALUE")
	default:
		c.value = p.number()
	}
	return c
}

var decimal = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)(E[-+]?\d+)?$`)

// number reads a decimal, which the scanner has cut at its point.
func (p *parser) number() string {
	first := p.token
	text := ""
	for end := first.pos; p.token.pos == end && (p.token.kind == word || p.token.is(".")) && len(text) < maxName; {
		end, text = p.token.end, text+p.token.text
		p.next()
	}
	if !decimal.MatchString(text) {
		p.failAt(Place{p.file, first.line}, "expected a number, text in quotes, TRUE, FALSE or @NULL, found %s", first)
	}
	return text
}

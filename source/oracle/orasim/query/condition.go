package query

import (
	"regexp"
	"strings"
)

const maxInList = 1000

var comparisons = map[string]func(order int) bool{
	"=":  func(o int) bool { return o == 0 },
	"<>": func(o int) bool { return o != 0 },
	"!=": func(o int) bool { return o != 0 },
	"<":  func(o int) bool { return o < 0 },
	"<=": func(o int) bool { return o <= 0 },
	">":  func(o int) bool { return o > 0 },
	">=": func(o int) bool { return o >= 0 },
}

func (p *parser) condition() expr {
	terms := []expr{p.conjunction()}
	for p.accept("OR") {
		p.plan.branches = true
		before := p.boxes
		terms = append(terms, p.conjunction())
		p.boxes = either(before, p.boxes)
	}
	return decidedBy(true, terms)
}

func (p *parser) conjunction() expr {
	terms := []expr{p.predicate()}
	for p.accept("AND") {
		before := p.boxes
		terms = append(terms, p.predicate())
		p.boxes = both(before, p.boxes)
	}
	return decidedBy(false, terms)
}

// decidedBy is OR for true and AND for false: one such term settles the
// result, and short of that one unknown term leaves it unknown.
func decidedBy(decisive bool, terms []expr) expr {
	return func(f *frame) any {
		var result any = !decisive
		for _, term := range terms {
			switch term(f) {
			case decisive:
				return decisive
			case nil:
				result = nil
			}
		}
		return result
	}
}

func negated(negate bool, e expr) expr {
	return func(f *frame) any {
		if truth, known := e(f).(bool); known {
			return truth != negate
		}
		return nil
	}
}

func (p *parser) predicate() expr {
	if p.accept("NOT") {
		p.plan.branches = true
		inner := p.predicate()
		p.boxes = nil
		return negated(true, inner)
	}
	if p.accept("(") {
		inner := p.condition()
		p.expect(")")
		return inner
	}
	left := p.operand()
	column := p.plainColumn
	p.boxes = nil
	if p.accept("IS") {
		negate := p.accept("NOT")
		p.expect("NULL")
		return func(f *frame) any { return (left(f) == nil) != negate }
	}
	negate := p.accept("NOT")
	switch {
	case p.accept("IN"):
		return negated(negate, p.in(left))
	case p.accept("LIKE"):
		return negated(negate, p.like(left))
	}
	operator := p.next().text
	holds, ok := comparisons[operator]
	if !ok || negate {
		p.fail(Errorf(920, "invalid relational operator"))
	}
	variables := p.variables
	right := p.operand()
	if view := p.plan.view; column != "" && p.variables == variables && (view.Narrow != nil || view.Seek != nil) && p.err == nil {
		value := p.evaluate(right)
		right, p.boxes = func(*frame) any { return value }, boxOf(column, operator, value)
		if operator == "=" {
			p.plan.equal[column] = value
		}
	}
	return comparison(left, right, holds)
}

func comparison(left, right expr, holds func(int) bool) expr {
	return func(f *frame) any {
		a, b := left(f), right(f)
		if a == nil || b == nil {
			return nil
		}
		return holds(f.compare(a, b))
	}
}

func (p *parser) in(left expr) expr {
	terms := p.operands()
	if len(terms) > maxInList {
		p.fail(Errorf(1795, "maximum number of expressions in a list is %d", maxInList))
	}
	for i, item := range terms {
		terms[i] = comparison(left, item, comparisons["="])
	}
	return decidedBy(true, terms)
}

func (p *parser) like(left expr) expr {
	pattern := p.operand()
	var escape string
	if p.accept("ESCAPE") {
		escape = Text(p.next().value)
	}
	compiled := map[string]*regexp.Regexp{}
	return func(f *frame) any {
		value, like := Text(left(f)), Text(pattern(f))
		if value == "" || like == "" {
			return nil
		}
		if compiled[like] == nil {
			compiled[like] = likePattern(like, escape)
		}
		return compiled[like].MatchString(value)
	}
}

func likePattern(like, escape string) *regexp.Regexp {
	var b strings.Builder
	escaped := false
	for _, r := range like {
		switch {
		case !escaped && string(r) == escape:
			escaped = true
		case !escaped && r == '%':
			b.WriteString(".*")
		case !escaped && r == '_':
			b.WriteString(".")
		default:
			b.WriteString(regexp.QuoteMeta(string(r)))
			escaped = false
		}
	}
	return regexp.MustCompile("(?s)^" + b.String() + "$")
}

package query

import (
	"math/big"
	"slices"
	"strings"
)

// An expr computes a value. A condition's is true, false or nil for unknown.
type expr func(*frame) any

// A frame is the row under evaluation, and the first error that any row met.
type frame struct {
	row    Row
	rownum int64
	err    error
}

func (f *frame) check(err error) {
	if f.err == nil {
		f.err = err
	}
}

// evaluate computes an expression that reads no row.
func (p *parser) evaluate(e expr) any {
	if p.err != nil {
		return nil
	}
	var f frame
	value := e(&f)
	p.fail(f.err)
	return value
}

// value reads and computes an operand in which no column may occur.
func (p *parser) value() any {
	variables := p.variables
	e := p.operand()
	if p.variables != variables {
		p.fail(Errorf(984, "column not allowed here"))
	}
	return p.evaluate(e)
}

func (p *parser) operand() expr {
	sum := p.term()
	for p.sees("+", "-") {
		operator := p.next().text
		sum = arithmetic(sum, operator, p.term())
		p.plainColumn = ""
	}
	return sum
}

// arithmetic adds or subtracts whole numbers.
func arithmetic(left expr, operator string, right expr) expr {
	return func(f *frame) any {
		a, b := left(f), right(f)
		if a == nil || b == nil {
			return nil
		}
		x, err := Int(a)
		f.check(err)
		y, err := Int(b)
		f.check(err)
		if operator == "-" {
			return x - y
		}
		return x + y
	}
}

// choice reads the rest of CASE WHEN … THEN … ELSE … END.
func (p *parser) choice() expr {
	p.expect("WHEN")
	condition := p.condition()
	p.expect("THEN")
	then := p.operand()
	p.expect("ELSE")
	otherwise := p.operand()
	p.expect("END")
	p.plainColumn = ""
	return func(f *frame) any {
		if condition(f) == true {
			return then(f)
		}
		return otherwise(f)
	}
}

func (p *parser) term() expr {
	p.plainColumn = ""
	if p.accept("CASE") {
		return p.choice()
	}
	if t := p.peek(); t.kind == constant || p.sees("NULL") {
		p.next()
		return func(*frame) any { return t.value }
	}
	if p.accept("ROWNUM") {
		p.variables++
		p.readsCostly = true // it counts the rows that a view would skip
		return func(f *frame) any { return f.rownum }
	}
	isWord := p.peek().kind == word
	name := p.name()
	if p.accept(".") {
		return p.qualified(name, p.name())
	}
	if isWord && (name == "DATE" || name == "TIMESTAMP") && p.peek().kind == constant {
		return p.literal(name)
	}
	if p.sees("(") && (name == "MIN" || name == "MAX" || name == "COUNT" || name == "SUM") {
		return p.aggregate(name)
	}
	if isWord && name == "XMLSERIALIZE" {
		return p.serializeXML()
	}
	if isWord && (name == "JSON_SERIALIZE" || name == "VECTOR_SERIALIZE") {
		return p.serialize(strings.TrimSuffix(name, "_SERIALIZE"))
	}
	if isWord && name == "CAST" {
		return p.castToText()
	}
	if function, ok := p.catalog.Function(name); ok && isWord {
		return p.call(name, function)
	}
	return p.column(name)
}

// serializeXML reads the one form of XMLSERIALIZE that adds no white space.
func (p *parser) serializeXML() expr {
	p.expect("(", "CONTENT")
	document := p.operand()
	p.expect("AS", "CLOB", "NO", "INDENT", ")")
	p.plainColumn = ""
	return func(f *frame) any {
		value := document(f)
		if value == nil {
			return nil
		}
		if xml, _ := value.(Opaque); xml.Type != "XMLTYPE" {
			f.check(Errorf(932, "inconsistent datatypes: expected XMLTYPE"))
		}
		return Opaque{"CLOB", Text(value)}
	}
}

// qualified resolves a column of the view, of the source of a MERGE, or a package's function.
func (p *parser) qualified(prefix, name string) expr {
	if prefix == p.alias {
		return p.column(name)
	}
	if function, ok := p.catalog.Function(prefix + "." + name); ok {
		return p.call(name, function)
	}
	value, ok := p.using[[2]string{prefix, name}]
	if !ok {
		p.fail(Errorf(904, "%q.%q: invalid identifier", prefix, name))
	}
	return func(*frame) any { return value }
}

// literal reads DATE '…' or TIMESTAMP '…', which the catalog knows as "DATE LITERAL" and so on.
func (p *parser) literal(kind string) expr {
	function, _ := p.catalog.Function(kind + " LITERAL")
	value, err := function.Call([]any{p.next().value})
	p.fail(err)
	return func(*frame) any { return value }
}

func (p *parser) column(name string) expr {
	i := slices.Index(p.plan.view.Columns, name)
	if i < 0 {
		p.fail(Errorf(904, "%q: invalid identifier", name))
	}
	p.readsRow, p.plainColumn = true, name
	p.variables++
	p.readsCostly = p.readsCostly || slices.Contains(p.plan.view.Costly, name)
	return func(f *frame) any { return normal(f.row.Value(i)) }
}

func (p *parser) operands() []expr {
	var list []expr
	p.expect("(")
	for more := true; more; more = p.accept(",") {
		list = append(list, p.operand())
	}
	p.expect(")")
	return list
}

func (p *parser) call(name string, function Function) expr {
	var args []expr
	if function.Max > 0 {
		args = p.operands()
	} else if p.accept("(") {
		p.expect(")")
	}
	p.plainColumn = ""
	if len(args) < function.Min || len(args) > function.Max {
		p.fail(Errorf(909, "invalid number of arguments to %s", name))
	}
	values := make([]any, len(args))
	return func(f *frame) any {
		for i, arg := range args {
			values[i] = arg(f)
		}
		value, err := function.Call(values)
		f.check(err)
		return normal(value)
	}
}

// aggregate adds a step to run on every row, and returns the expr of its result.
func (p *parser) aggregate(name string) expr {
	defer func(before bool) { p.readsRow = before }(p.readsRow)
	arg := expr(func(*frame) any { return int64(1) })
	p.expect("(")
	if name != "COUNT" || !p.accept("*") {
		arg = p.operand()
	}
	p.expect(")")

	var count int64
	var best any
	sum := new(big.Rat) // only whole numbers are added up
	p.plan.aggregates = append(p.plan.aggregates, func(f *frame) {
		value := arg(f)
		if value == nil {
			return
		}
		count++
		if name == "SUM" {
			sum.Add(sum, f.number(value))
			best = Number(sum.RatString())
		} else if best == nil || (f.compare(value, best) < 0) == (name == "MIN") {
			best = value
		}
	})
	if name == "COUNT" {
		return func(*frame) any { return count }
	}
	return func(*frame) any { return best }
}

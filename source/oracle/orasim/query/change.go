package query

import (
	"database/sql/driver"
	"regexp"
)

// maxVarchar is the most bytes that a string can have inside a statement.
const maxVarchar = 4000

// An Edit inserts a row if it has no Row, and deletes one if it has no Set.
type Edit struct {
	Row Row
	Set map[string]any
}

// A Change is an INSERT, UPDATE, DELETE or MERGE, for one goroutine to run.
type Change struct{ tokens []token }

var changeStart = regexp.MustCompile(`(?is)^(?:\s|/\*.*?\*/)*(?:INSERT|UPDATE|DELETE|MERGE)\b`)

// IsChange reports whether a statement is one for ReadChange.
func IsChange(text string) bool { return changeStart.MatchString(text) }

// ReadChange readies a statement to be run any number of times.
func ReadChange(text string) (Change, error) {
	tokens, err := tokenize(text, false)
	return Change{tokens}, err
}

// Run runs the statement, and returns how many rows it changed.
func (c Change) Run(args []driver.NamedValue, catalog Catalog) (int, error) {
	if err := bind(c.tokens, args); err != nil {
		return 0, err
	}
	p := &parser{tokens: c.tokens, catalog: catalog}
	var edits []Edit
	switch p.next().text {
	case "INSERT":
		p.expect("INTO")
		p.table()
		edits = []Edit{p.insertion()}
	case "UPDATE":
		p.table()
		set := p.assignments()
		p.where()
		edits = p.edits(set)
	case "DELETE":
		p.accept("FROM")
		p.table()
		p.where()
		edits = p.edits(nil)
	default:
		for _, arg := range args {
			if text, ok := arg.Value.(string); ok && len(text) > maxVarchar {
				return 0, Errorf(1461, "can bind a LONG value only for insert into a LONG column")
			}
		}
		edits = p.merge()
	}
	p.finish()
	if p.err != nil {
		return 0, p.err
	}
	return len(edits), p.plan.view.Write(edits)
}

func (p *parser) table() {
	p.from()
	p.needTable()
}

// target reads the name of a column that is to get a value.
func (p *parser) target() string {
	p.operand()
	if p.plainColumn == "" || p.plainColumn == "ROWID" {
		p.fail(Errorf(1747, "invalid column specification"))
	}
	return p.plainColumn
}

func (p *parser) insertion() Edit {
	var names []string
	p.expect("(")
	for more := true; more; more = p.accept(",") {
		names = append(names, p.target())
	}
	p.expect(")", "VALUES", "(")
	set := map[string]any{}
	for i, name := range names {
		if i > 0 && !p.accept(",") {
			p.fail(Errorf(947, "not enough values"))
		}
		set[name] = p.value()
		if len(set) <= i {
			p.fail(Errorf(957, "duplicate column name"))
		}
	}
	if !p.accept(")") {
		p.fail(Errorf(913, "too many values"))
	}
	return Edit{Set: set}
}

func (p *parser) assignments() map[string]expr {
	set := map[string]expr{}
	p.expect("SET")
	for more := true; more; more = p.accept(",") {
		name := p.target()
		if set[name] != nil {
			p.fail(Errorf(957, "duplicate column name"))
		}
		p.expect("=")
		set[name] = p.operand()
	}
	return set
}

// edits returns an edit for each row that passes WHERE.
func (p *parser) edits(set map[string]expr) (edits []Edit) {
	if p.err != nil {
		return nil
	}
	p.fail(p.plan.each(func(f *frame) {
		e := Edit{Row: f.row}
		if set != nil {
			e.Set = map[string]any{}
		}
		for name, value := range set {
			e.Set[name] = value(f)
		}
		edits = append(edits, e)
	}))
	return edits
}

// merge reads a MERGE whose source is one row of DUAL.
func (p *parser) merge() (edits []Edit) {
	p.expect("INTO")
	p.table()
	p.expect("USING", "(", "SELECT")
	source := map[string]any{}
	for more := true; more; more = p.accept(",") {
		value := p.value()
		source[p.name()] = value
	}
	p.expect("FROM", "DUAL", ")")
	alias := p.name()
	p.using = map[[2]string]any{}
	for name, value := range source {
		p.using[[2]string{alias, name}] = value
	}
	p.expect("ON", "(")
	p.plan.where = p.condition()
	p.expect(")", "WHEN")

	if p.accept("MATCHED") {
		p.expect("THEN", "UPDATE")
		set := p.assignments()
		for name := range p.plan.equal {
			if set[name] != nil {
				p.fail(Errorf(38104, "Columns referenced in the ON Clause cannot be updated: %q", name))
			}
		}
		edits = p.edits(set)
		if !p.accept("WHEN") {
			return edits
		}
	}
	p.expect("NOT", "MATCHED", "THEN", "INSERT")
	if insert := p.insertion(); len(edits) == 0 && len(p.edits(nil)) == 0 {
		return []Edit{insert}
	}
	return edits
}

package query

import "slices"

// A parser compiles a statement as it reads it. After its first error it sees
// only the end of the text, so no caller needs to check.
type parser struct {
	tokens  []token
	at      int
	err     error
	catalog Catalog
	plan    plan
	alias   string // of the view

	readsRow    bool // a column was named outside an aggregate
	readsCostly bool
	variables   int    // how many columns and ROWNUMs have been named
	plainColumn string // the last operand, if that was a column
	boxes       []Box  // of the last condition

	using map[[2]string]any // the source row of a MERGE, by alias and column
}

func (p *parser) fail(err error) {
	if p.err == nil {
		p.err = err
	}
}

func (p *parser) peek() token {
	if p.err != nil {
		return token{kind: end}
	}
	return p.tokens[p.at]
}

func (p *parser) next() token {
	t := p.peek()
	if t.kind != end {
		p.at++
	}
	return t
}

func (p *parser) sees(words ...string) bool {
	t := p.peek()
	return t.kind == word && slices.Contains(words, t.text)
}

func (p *parser) accept(w string) bool {
	if !p.sees(w) {
		return false
	}
	p.at++
	return true
}

func (p *parser) expect(words ...string) {
	for _, w := range words {
		if !p.accept(w) {
			p.fail(Errorf(905, "missing keyword %s before %q", w, p.peek().text))
		}
	}
}

func (p *parser) seesName() bool {
	t := p.peek()
	if t.kind != word {
		return t.kind == quoted
	}
	return t.text[0] >= 'A' && !p.sees("SELECT", "FROM", "WHERE", "ORDER", "GROUP", "AS", "AND", "OR", "DISTINCT",
		"FOR", "SET", "USING", "ON", "VALUES", "OFFSET", "FETCH")
}

func (p *parser) name() string {
	if !p.seesName() {
		p.fail(Errorf(936, "missing expression before %q", p.peek().text))
	}
	return p.next().text
}

// statement reads FROM before the select list, whose names depend on it.
func (p *parser) statement() *plan {
	p.expect("SELECT")
	list := p.at
	for !p.accept("FROM") {
		if p.next().kind == end {
			p.fail(Errorf(923, "FROM keyword not found where expected"))
			return nil
		}
	}
	p.from()
	tail := p.at
	p.at = list
	p.selectList()
	p.at = tail

	p.where()
	if p.accept("ORDER") {
		p.expect("BY")
		for more := true; more; more = p.accept(",") {
			p.sortKey()
		}
	}
	p.page()
	p.plan.forUpdate = p.accept("FOR")
	if p.plan.forUpdate {
		p.expect("UPDATE")
		if p.accept("WAIT") {
			p.value()
		}
		p.needTable()
	}
	p.finish()
	return &p.plan
}

// page reads OFFSET and FETCH.
func (p *parser) page() {
	count := func() int64 {
		n, err := Int(p.value())
		p.fail(err)
		if !p.accept("ROW") {
			p.expect("ROWS")
		}
		return max(n, 0)
	}
	if p.accept("OFFSET") {
		p.plan.offset = count()
	}
	p.plan.limited = p.accept("FETCH")
	if p.plan.limited {
		if !p.accept("FIRST") {
			p.expect("NEXT")
		}
		p.plan.limit = count()
		p.expect("ONLY")
	}
}

func (p *parser) where() {
	if p.accept("WHERE") {
		p.readsCostly = false
		p.plan.where = p.condition()
		p.plan.whereIsCheap, p.plan.boxes = !p.readsCostly, p.boxes
	}
}

func (p *parser) finish() {
	if t := p.peek(); t.kind != end {
		p.fail(Errorf(933, "SQL command not properly ended at %q", t.text))
	}
}

func (p *parser) needTable() {
	if p.plan.view.Write == nil {
		p.fail(Errorf(1031, "insufficient privileges"))
	}
}

func (p *parser) from() {
	from := From{Name: p.name()}
	from.Paged = slices.ContainsFunc(p.tokens, func(t token) bool { return t.kind == word && t.text == "FETCH" })
	if p.accept(".") {
		from.Owner, from.Name = from.Name, p.name()
	}
	if p.accept("AS") {
		p.expect("OF", "SCN")
		from.AsOf = p.next().value
		if from.AsOf == nil {
			p.fail(Errorf(8181, "specified number is not a valid system change number"))
		}
	}
	p.alias, p.plan.equal = from.Name, map[string]any{}
	if p.seesName() {
		p.alias = p.name()
	}
	if p.err == nil {
		p.plan.view, p.err = p.catalog.View(from)
	}
}

func (p *parser) selectList() {
	if p.accept("*") {
		p.plan.names = slices.DeleteFunc(slices.Clone(p.plan.view.Columns), func(name string) bool { return name == "ROWID" })
		for _, name := range p.plan.names {
			p.plan.items = append(p.plan.items, p.column(name))
		}
	} else {
		for more := true; more; more = p.accept(",") {
			name := p.peek().text
			p.plan.items = append(p.plan.items, p.operand())
			if p.accept("AS") || p.seesName() {
				name = p.name()
			}
			p.plan.names = append(p.plan.names, name)
		}
	}
	if !p.sees("FROM") {
		p.fail(Errorf(923, "FROM keyword not found where expected, at %q", p.peek().text))
	}
	if p.readsRow && len(p.plan.aggregates) > 0 {
		p.fail(Errorf(937, "not a single-group group function"))
	}
}

func (p *parser) sortKey() {
	var key sortKey
	t := p.peek()
	position, _ := t.value.(int64)
	if t.kind != constant && !slices.Contains(p.plan.view.Columns, t.text) {
		if _, isFunction := p.catalog.Function(t.text); !isFunction {
			position = int64(slices.Index(p.plan.names, t.text) + 1)
		}
	}
	switch {
	case position > int64(len(p.plan.items)):
		p.fail(Errorf(1785, "ORDER BY item must be the number of a SELECT-list expression"))
	case position > 0:
		p.next()
		key.value = p.plan.items[position-1]
	default:
		key.value = p.operand()
		key.column = p.plainColumn
	}
	key.descending = !p.accept("ASC") && p.accept("DESC")
	p.plan.order = append(p.plan.order, key)
}

package ddl

import (
	"github.com/redoline/redoline/internal/oracle/sqltoken"
	"github.com/redoline/redoline/schema"
)

// elements are the columns and keys of CREATE TABLE, or of one ADD or MODIFY.
type elements struct {
	columns     []columnDef
	keys        []keyDef // inline ones too, in the order of the text
	foreignKeys []foreignKeyDef
	// periodic names the columns of periods.
	periodic []string
}

// A columnDef is what a statement says of a column. A zero field is one that it does not give.
type columnDef struct {
	name        string
	typ         schema.Type
	dflt        string
	notNull     tristate
	notNullName string
	// unitless is set if the type has a length without BYTE or CHAR.
	unitless bool
	virtual  bool
	domain   bool
	// generated is set if Oracle works out a value of its own for each row.
	generated bool
}

type tristate int

const (
	unsaid tristate = iota
	no
	yes
)

// A purpose tells a new column from a change to one.
type purpose int

const (
	adding purpose = iota
	modifying
)

// afterName are the words that follow a column's name when it has no type.
var afterName = setOf(`DEFAULT NOT NULL CONSTRAINT PRIMARY UNIQUE REFERENCES CHECK GENERATED AS VISIBLE INVISIBLE
	ENCRYPT ANNOTATIONS COLLATE DOMAIN ADD MODIFY DROP`)

// element reads a column, or constraints and the like that stand on their own.
func (p *parser) element(e *elements, why purpose) {
	if p.outOfLine(e) {
		for p.outOfLine(e) { // Oracle needs no comma between them.
			p.count()
		}
		return
	}
	c := columnDef{name: p.name()}
	if t := p.peek(0); builtinTypes.has(t) || why == adding && t.IsName() && !afterName.has(t) {
		c.typ = p.columnType()
		c.unitless = p.leftUnitOut(c.typ)
	}
	if c.unitless {
		p.out.unitless = append(p.out.unitless, unitless{c.name, p.peek(-1)})
	}
	for more := true; more; {
		more = p.inlineConstraint(e, &c) || p.columnValue(&c) || p.columnOption()
	}
	e.columns = append(e.columns, c)
}

// checkTyped deals with new columns that lack a type.
func (p *parser) checkTyped(e *elements) {
	referencing := map[string]bool{}
	for _, key := range e.foreignKeys {
		for _, name := range key.columns {
			referencing[name] = true
		}
	}
	for _, c := range e.columns {
		switch {
		case c.typ.Kind != "" || c.virtual || c.domain:
		case referencing[c.name]:
			p.unclear("column " + c.name + " has the type of the column that it references")
		case c.generated:
			p.unclear("column " + c.name + " has the type of its expression")
		default:
			p.failf("column %s has no type", c.name)
		}
	}
}

// columnValue reads a clause that gives a column its values, if one comes next.
func (p *parser) columnValue(c *columnDef) bool {
	switch {
	case p.accept("DEFAULT"):
		if p.onNull() {
			c.notNull = yes
		}
		c.dflt = p.expression()
	case p.accept("GENERATED"):
		p.accept("ALWAYS", "BY DEFAULT")
		p.onNull()
		p.expect("AS")
		p.generation(c)
	case p.accept("AS"):
		p.generation(c)
	case p.accept("DOMAIN"):
		p.path()
		c.domain = true
		p.unclear("a domain brings its own type, default and constraints")
	case p.accept("DROP IDENTITY"):
		c.notNull = no
	default:
		return false
	}
	return true
}

func (p *parser) onNull() bool {
	return p.accept("ON NULL FOR INSERT ONLY", "ON NULL FOR INSERT AND UPDATE", "ON NULL")
}

// generation reads what follows GENERATED … AS.
func (p *parser) generation(c *columnDef) {
	if p.accept("IDENTITY") {
		c.generated, c.notNull = true, yes
		if !p.skipGroup() {
			p.identityOptions()
		}
		return
	}
	p.expectGroup()
	if p.accept("MATERIALIZED", "STORED") {
		c.generated = true
		return
	}
	p.accept("VIRTUAL")
	c.virtual = true
}

var identityWords = setOf(`START WITH LIMIT VALUE INCREMENT BY MAXVALUE NOMAXVALUE MINVALUE NOMINVALUE CYCLE NOCYCLE
	CACHE NOCACHE ORDER NOORDER KEEP NOKEEP SCALE NOSCALE EXTEND NOEXTEND RESTART + -`)

func (p *parser) identityOptions() {
	for identityWords.has(p.peek(0)) || p.peek(0).Kind == sqltoken.Number {
		p.next()
	}
}

// columnOption steps over an option that changes nothing that we record, if one comes next.
func (p *parser) columnOption() bool {
	switch {
	case p.accept("VISIBLE", "INVISIBLE", "SORT", "DECRYPT", "RESERVABLE", "NOT RESERVABLE", "WITH ROWID",
		"BY USER FOR STATISTICS", "EVALUATE USING CURRENT EDITION", "EVALUATE USING NULL EDITION",
		"UNUSABLE BEFORE CURRENT EDITION", "UNUSABLE BEGINNING WITH CURRENT EDITION", "UNUSABLE BEGINNING WITH NULL EDITION"):
	case p.accept("COLLATE", "SCOPE IS", "EVALUATE USING EDITION", "UNUSABLE BEFORE EDITION", "UNUSABLE BEGINNING WITH EDITION"):
		p.path()
	case p.accept("ANNOTATIONS"):
		p.expectGroup()
	case p.accept("ENCRYPT", "REKEY"):
		for more := true; more; { // The stars are a masked password.
			more = p.accept("USING", "IDENTIFIED BY", "*", "SALT", "NO SALT") || p.acceptKind(sqltoken.String)
		}
	case p.accept("VALIDATE"): // against a JSON schema
		p.accept("CAST")
		p.accept("USING")
		p.expression()
	default:
		return false
	}
	return true
}

// expression steps over an expression and returns its text. It has to find the
// end by grammar, since the next word may begin a constraint or another clause.
func (p *parser) expression() string {
	start := p.peek(0).Pos
	for more := true; more; more = p.accept("+", "-", "*", "/", "||", "AT TIME ZONE") {
		for p.at("+", "-") {
			p.next()
		}
		p.operand()
		p.accept("AT LOCAL")
	}
	if p.err != nil {
		return ""
	}
	return p.text[start:p.peek(-1).End]
}

var intervalFields = setOf("YEAR MONTH DAY HOUR MINUTE SECOND")

func (p *parser) operand() {
	switch {
	case p.acceptKind(sqltoken.String), p.acceptKind(sqltoken.Number):
	case p.skipGroup():
		p.intervalQualifier()
	case p.at("DATE", "TIMESTAMP", "INTERVAL") && p.peek(1).Kind == sqltoken.String:
		p.pos += 2
		p.intervalQualifier()
	case p.accept("CASE"):
		for depth := 1; depth > 0 && p.err == nil; p.skip() {
			switch {
			case p.at("CASE"):
				depth++
			case p.at("END"):
				depth--
			case p.done() || p.at(")"):
				p.expected("END")
			}
		}
	case p.peek(0).IsName() && !p.at("NOT", "CONSTRAINT"):
		p.path()
		if p.accept("@") {
			p.path()
		}
		p.skipGroup()
	default:
		p.expected("an expression")
	}
}

func (p *parser) intervalQualifier() {
	if !intervalFields.has(p.peek(0)) {
		return
	}
	p.next()
	p.skipGroup()
	if p.accept("TO") {
		p.next()
		p.skipGroup()
	}
}

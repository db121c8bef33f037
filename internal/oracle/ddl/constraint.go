package ddl

import (
	"cmp"
	"strings"

	"github.com/redoline/redoline/schema"
)

// A keyDef is a new primary or unique key.
type keyDef struct {
	keyRef
	state
}

// A keyRef picks out a constraint: by its name, as the primary key, or as the
// unique key of these columns.
type keyRef struct {
	name    string
	primary bool
	columns []string
}

// A state is what a statement says of a constraint's enforcement.
type state struct {
	// valid says whether the constraint holds for every row.
	valid      tristate
	enabled    tristate
	deferrable bool
}

var constraintKinds = setOf("PRIMARY UNIQUE FOREIGN CHECK REFERENCES NOT NULL")

// outOfLine reads an element of a table that is not a column, if one comes next.
func (p *parser) outOfLine(e *elements) bool {
	var name string
	named := p.at("CONSTRAINT", "CONSTRAINTS") && constraintKinds.has(p.peek(2)) && !p.columnAt(0)
	if named {
		p.next()
		name = p.name()
	}
	switch {
	case p.at("PRIMARY KEY", "UNIQUE"):
		key := keyRef{name: name, primary: p.at("PRIMARY")}
		p.accept("PRIMARY KEY", "UNIQUE")
		key.columns = p.keyColumns()
		e.keys = append(e.keys, keyDef{key, p.constraintState()})
	case p.accept("FOREIGN KEY"):
		columns := p.keyColumns()
		p.expect("REFERENCES")
		e.foreignKeys = append(e.foreignKeys, p.references(name, columns))
	case p.accept("CHECK"):
		p.expectGroup()
		p.constraintState()
	case named:
		p.expected("PRIMARY KEY, UNIQUE, FOREIGN KEY or CHECK")
	default:
		return p.tableOption(e)
	}
	return true
}

// tableOption reads an element that is neither column nor constraint, if one comes next.
func (p *parser) tableOption(e *elements) bool {
	switch {
	case p.accept("SUPPLEMENTAL LOG DATA"):
		p.expectGroup()
		p.expect("COLUMNS")
	case p.accept("SUPPLEMENTAL LOG GROUP"):
		p.name()
		p.expectGroup()
		p.accept("ALWAYS")
	case p.accept("SCOPE FOR"):
		p.expectGroup()
		p.expect("IS")
		p.path()
	case p.at("REF ("):
		p.next()
		p.skipGroup()
		p.expect("WITH ROWID")
	case p.accept("PERIOD FOR"):
		p.name()
		if p.at("(") {
			e.periodic = append(e.periodic, p.names()...)
		} else {
			p.unclear("a period without columns gets hidden ones")
		}
	default:
		return false
	}
	return true
}

// inlineConstraint reads a constraint in a column's definition, if one comes next.
func (p *parser) inlineConstraint(e *elements, c *columnDef) bool {
	var name string
	named := p.accept("CONSTRAINT", "CONSTRAINTS")
	if named {
		name = p.name()
	}
	switch {
	case p.accept("NOT NULL"):
		c.notNull, c.notNullName = yes, name
		if s := p.constraintState(); s.valid == no || s.deferrable {
			c.notNull = no
		}
	case p.accept("NULL"):
		c.notNull = no
		p.constraintState()
	case p.at("PRIMARY KEY", "UNIQUE"):
		p.count()
		key := keyRef{name: name, primary: p.at("PRIMARY"), columns: []string{c.name}}
		p.accept("PRIMARY KEY", "UNIQUE")
		e.keys = append(e.keys, keyDef{key, p.constraintState()})
	case p.accept("REFERENCES"):
		p.count()
		e.foreignKeys = append(e.foreignKeys, p.references(name, []string{c.name}))
	case p.accept("CHECK"):
		p.expectGroup()
		p.constraintState()
	case named:
		p.expected("NOT NULL, PRIMARY KEY, UNIQUE, REFERENCES or CHECK")
	default:
		return false
	}
	return true
}

// attributeMark joins an object column and its attribute. No name can contain it.
const attributeMark = `"`

func (p *parser) keyColumns() []string {
	var names []string
	p.list(func() { names = append(names, strings.Join(p.path(), attributeMark)) })
	return names
}

// references reads what follows REFERENCES.
func (p *parser) references(name string, columns []string) foreignKeyDef {
	key := schema.ForeignKey{ConstraintName: schema.ConstraintName{Name: name}, Parent: p.reference(AsOther)}
	p.skipGroup()
	key.Cascades = p.accept("ON DELETE CASCADE")
	p.accept("ON DELETE SET NULL")
	key.Disabled = p.constraintState().enabled == no
	return foreignKeyDef{key, columns}
}

// constraintState reads the options that follow a constraint.
func (p *parser) constraintState() state {
	var s state
	for {
		switch {
		case p.at("ENABLE", "DISABLE") && p.switchesAnother():
			return s
		case p.accept("DISABLE"):
			s.valid, s.enabled = no, no
		case p.accept("NOVALIDATE"):
			s.valid = no
		case p.accept("ENABLE"):
			s.valid, s.enabled = cmp.Or(s.valid, yes), yes
		case p.accept("VALIDATE"):
			s.valid = cmp.Or(s.valid, yes)
		case p.accept("DEFERRABLE", "INITIALLY DEFERRED"):
			s.deferrable = true
		case p.accept("NOT DEFERRABLE", "INITIALLY IMMEDIATE", "RELY", "NORELY", "PRECHECK", "NOPRECHECK"):
		case p.accept("EXCEPTIONS INTO"):
			p.path()
		case p.accept("USING INDEX"):
			p.indexProperties()
		default:
			return s
		}
	}
}

// switchesAnother reports whether the ENABLE or DISABLE at the cursor begins a
// clause of its own rather than ends a constraint.
func (p *parser) switchesAnother() bool {
	probe := *p
	probe.next()
	probe.accept("VALIDATE", "NOVALIDATE")
	return probe.at("ALL TRIGGERS", "TABLE LOCK", "ROW MOVEMENT", "LOGICAL REPLICATION", "UNIQUE (") ||
		probe.at("CONSTRAINT") && !constraintKinds.has(probe.peek(2))
}

var afterIndex = setOf(`, ) ENABLE DISABLE VALIDATE NOVALIDATE RELY NORELY DEFERRABLE INITIALLY EXCEPTIONS
	CONSTRAINT CONSTRAINTS PRIMARY UNIQUE FOREIGN CHECK REFERENCES NOT NULL DEFAULT`)

func (p *parser) indexProperties() {
	for !p.done() && !afterIndex.has(p.peek(0)) && !p.atChange() {
		p.skipClauseWord()
	}
}

// keyRef reads PRIMARY KEY, UNIQUE (columns) or CONSTRAINT name.
func (p *parser) keyRef() keyRef {
	switch {
	case p.accept("PRIMARY KEY"):
		return keyRef{primary: true}
	case p.accept("UNIQUE"):
		return keyRef{columns: p.keyColumns()}
	}
	p.expect("CONSTRAINT", "CONSTRAINTS")
	return keyRef{name: p.name()}
}

// atKeySwitch reports whether a constraint is about to be enabled or disabled.
func (p *parser) atKeySwitch() bool {
	if !p.at("ENABLE", "DISABLE") {
		return false
	}
	probe := *p
	probe.next()
	probe.accept("VALIDATE", "NOVALIDATE")
	return probe.at("PRIMARY KEY", "UNIQUE", "CONSTRAINT")
}

func (p *parser) keySwitch() {
	s := state{valid: yes, enabled: yes}
	if p.next().Is("DISABLE") {
		s = state{valid: no, enabled: no}
	} else if p.at("NOVALIDATE") {
		s.valid = no
	}
	p.accept("VALIDATE", "NOVALIDATE")
	p.switchKey(p.keyRef(), s)
	if p.accept("USING INDEX") {
		p.indexProperties()
	}
	if p.accept("EXCEPTIONS INTO") {
		p.path()
	}
}

func (p *parser) switchKey(key keyRef, s state) {
	if key.name != "" && s.valid == no {
		p.loosenNotNull(key.name)
	}
	if key.name != "" && s.enabled != unsaid {
		p.do(switchForeignKey(key.name, s.enabled == yes))
	}
	if s.valid != unsaid {
		p.do(key.setDisabled(s.valid == no))
	}
}

package ddl

import (
	"fmt"
	"slices"
	"strings"

	"github.com/redoline/redoline/schema"
)

const objectTable = "TABLE"

// A naming says what follows an object's type.
type naming int

const (
	owned     naming = iota // [owner.]name
	global                  // a name that no schema owns
	onTable                 // ON [owner.]table
	anonymous               // no name
)

// objectTypes lists a type before any other that its words begin with.
var objectTypes = []struct {
	naming naming
	types  []string
}{
	{onTable, []string{"MATERIALIZED VIEW LOG", "SNAPSHOT LOG"}},
	{owned, []string{
		objectTable, "INDEX", "VIEW", "MATERIALIZED VIEW", "SNAPSHOT", "SEQUENCE", "SYNONYM", "TRIGGER",
		"PACKAGE BODY", "PACKAGE", "TYPE BODY", "TYPE", "FUNCTION", "PROCEDURE", "LIBRARY", "CLUSTER",
		"ANALYTIC VIEW", "ATTRIBUTE DIMENSION", "DIMENSION", "HIERARCHY", "INDEXTYPE", "OPERATOR",
		"INMEMORY JOIN GROUP", "MATERIALIZED ZONEMAP", "JAVA", "DOMAIN", "PROPERTY GRAPH",
		"MLE MODULE", "MLE ENV", "MINING MODEL", "ASSERTION", "SQL TRANSLATION PROFILE",
	}},
	{global, []string{
		"USER", "ROLE", "PROFILE", "TABLESPACE SET", "TABLESPACE", "DATABASE LINK", "DIRECTORY", "CONTEXT",
		"EDITION", "AUDIT POLICY", "DISKGROUP", "FLASHBACK ARCHIVE", "LOCKDOWN PROFILE", "OUTLINE",
		"PMEM FILESTORE", "RESTORE POINT", "ROLLBACK SEGMENT", "LOGICAL PARTITION TRACKING",
	}},
	{anonymous, []string{
		"DATABASE", "PLUGGABLE DATABASE", "STANDBY DATABASE", "SESSION", "SYSTEM", "RESOURCE COST", "SCHEMA",
		"CONTROLFILE", "PFILE", "SPFILE", "RECYCLEBIN", "DBA_RECYCLEBIN", "SUMMARY",
	}},
}

// modifiers may stand between a verb and an object's type.
var modifiers = setOf(`OR REPLACE EDITIONABLE NONEDITIONABLE EDITIONING NO FORCE NOFORCE PUBLIC PRIVATE SHARED
	UNIQUE BITMAP MULTIVALUE SEARCH VECTOR HYBRID GLOBAL LOCAL TEMPORARY SHARDED DUPLICATED IMMUTABLE BLOCKCHAIN
	BIGFILE SMALLFILE UNDO MANDATORY AND RESOLVE COMPILE JSON RELATIONAL DUALITY COLLECTION USECASE FLEXIBLE CLEAN`)

// inertVerbs begin statements that change no definition and name no one object.
var inertVerbs = setOf(`SELECT WITH INSERT UPDATE DELETE MERGE CALL EXPLAIN LOCK COMMIT ROLLBACK SAVEPOINT SET
	AUDIT NOAUDIT ADMINISTER ASSOCIATE DISASSOCIATE`)

// programs are stored even if they do not compile, so their text may be anything.
var programs = []string{"FUNCTION", "PROCEDURE", "PACKAGE", "PACKAGE BODY", "TYPE", "TYPE BODY", "TRIGGER", "JAVA", "MLE MODULE"}

func (p *parser) statement() {
	switch {
	case p.at("("):
		p.out.Operation = "SELECT"
	case p.at("BEGIN", "DECLARE", "< <"):
		p.out.Operation = "BEGIN"
	case inertVerbs.has(p.peek(0)):
		p.out.Operation = p.next().Text
	case p.at("CREATE", "ALTER", "DROP", "TRUNCATE", "FLASHBACK", "PURGE", "ANALYZE"):
		p.out.Operation = p.next().Text
		p.objectStatement()
		return
	case p.at("GRANT", "REVOKE"):
		p.out.Operation = p.next().Text
		p.privilegeObject()
	case p.at("COMMENT"):
		p.out.Operation = p.next().Text
		p.commentObject()
	case p.at("RENAME"):
		p.out.Operation, p.out.ObjectType, p.out.Effect = p.next().Text, objectTable, Alter
		p.out.Name = p.reference(AsName)
		p.expect("TO")
		p.renameTable()
		p.expectEnd()
	default:
		p.expected("a SQL statement")
	}
	p.checkForm()
}

// objectStatement reads what follows a verb that takes an object's type and name.
func (p *parser) objectStatement() {
	seen := wordSet{}
	for modifiers.has(p.peek(0)) {
		seen[p.next().Text] = true
	}
	p.object(seen["PUBLIC"])
	if p.out.ObjectType == objectTable {
		p.tableStatement(seen)
		return
	}
	if p.out.Operation != "CREATE" || !slices.Contains(programs, p.out.ObjectType) {
		p.checkForm()
	}
	switch kind := p.out.Operation + " " + p.out.ObjectType; {
	case kind == "CREATE INDEX":
		p.expect("ON")
		p.accept("CLUSTER")
		p.out.Base = p.reference(AsBase)
		p.indexColumns()
	case kind == "CREATE SYNONYM":
		if probe := *p; probe.seek("FOR") && probe.reference(AsOther).Table != "" && !probe.at("@") {
			p.out.references = probe.out.references
		}
	case kind == "CREATE TRIGGER":
		p.triggerBase()
	case kind == "TRUNCATE CLUSTER":
		p.out.Effect, p.out.Reach = Truncate, TruncatesCluster
	case kind == "DROP CLUSTER" && p.ahead("INCLUDING TABLES"):
		p.out.Reach = DropsCluster
	case (kind == "DROP TABLESPACE" || kind == "DROP TABLESPACE SET") && p.ahead("INCLUDING CONTENTS"):
		p.out.Reach = DropsTablespace
	case kind == "DROP MATERIALIZED VIEW" && !p.ahead("PRESERVE TABLE"):
		p.out.Reach = DropsViewTable
	case kind == "CREATE SCHEMA" && p.ahead("CREATE TABLE"):
		p.fail(fmt.Errorf("%w: it creates several objects at once", ErrUnclear))
	case p.out.Operation == "ALTER" && p.accept("RENAME TO"):
		p.newName()
	}
}

// object reads an object's type and name.
func (p *parser) object(public bool) {
	how := p.objectType()
	p.existence()
	switch {
	case how == anonymous:
		return
	case how == onTable:
		p.accept("FORCE")
		p.expect("ON")
		p.out.Name = p.reference(AsName)
		p.out.Base = p.out.Name
	case p.out.ObjectType == "JAVA":
		p.accept("SOURCE", "CLASS", "RESOURCE")
		if p.accept("NAMED") || !p.at("USING", "SCHEMA", "AUTHID", "RESOLVER", "SHARING") {
			p.out.Name = p.reference(AsName)
		}
	case p.at("FOR", "FROM", "ON") && p.out.ObjectType != objectTable:
		// Oracle names this outline or tracking itself.
	case how == global || public:
		if p.out.ObjectType == "FLASHBACK ARCHIVE" {
			p.accept("DEFAULT")
		}
		p.out.Name.Table = strings.Join(p.path(), ".")
	default:
		p.out.Name = p.reference(AsName)
	}
	p.existence()
}

func (p *parser) objectType() naming {
	for _, group := range objectTypes {
		for _, name := range group.types {
			if group.naming == onTable && !p.at(name+" ON", name+" IF", name+" FORCE") {
				continue // A materialized view may be called LOG.
			}
			if p.accept(name) {
				p.out.ObjectType = strings.Replace(name, "SNAPSHOT", "MATERIALIZED VIEW", 1)
				return group.naming
			}
		}
	}
	p.expected("a type of object")
	return anonymous
}

func (p *parser) existence() {
	if p.accept("IF NOT EXISTS") {
		p.out.ifNotExists = true
	}
	p.accept("IF EXISTS")
}

// triggerBase never fails, as Oracle stores a trigger that does not compile.
func (p *parser) triggerBase() {
	probe := *p
	if !probe.seek("ON") || probe.at("DATABASE", "PLUGGABLE DATABASE", "SCHEMA") {
		return
	}
	if probe.accept("NESTED TABLE") {
		probe.seek("OF")
	}
	if base := probe.reference(AsBase); base.Table != "SCHEMA" {
		p.out.Base, p.out.references = base, probe.out.references
	}
}

func (p *parser) privilegeObject() {
	if !p.seek("ON") {
		return
	}
	typed := p.at("USER", "DIRECTORY", "EDITION", "MINING MODEL", "JAVA SOURCE", "JAVA RESOURCE", "SQL TRANSLATION PROFILE")
	switch after := p.peek(1); {
	case typed && after.IsName() && !after.Is("TO") && !after.Is("FROM"):
		p.object(false)
	case p.at("SCHEMA") && after.IsName() && !after.Is("TO") && !after.Is("FROM"):
		p.out.ObjectType, p.out.Name.Table = p.next().Text, after.Text
	default:
		p.out.Name = p.reference(AsName)
		p.out.Base = p.out.Name
	}
}

func (p *parser) commentObject() {
	p.expect("ON")
	if !p.accept("COLUMN") {
		p.object(false)
		if p.out.ObjectType == objectTable || p.out.ObjectType == "MATERIALIZED VIEW" {
			p.out.Base = p.out.Name
		}
		return
	}
	p.out.ObjectType = "COLUMN"
	first := p.pos
	parts := p.path()
	if len(parts) == 1 {
		p.expected("a table and a column")
	}
	p.out.Name = p.qualify(parts[:len(parts)-1])
	p.out.Base, p.out.Column = p.out.Name, parts[len(parts)-1]
	p.note(AsName, p.out.Name, first, p.pos-2)
}

// newName reads the name that a rename gives, which keeps its owner.
func (p *parser) newName() schema.Name {
	name := schema.Name{Owner: p.out.Name.Owner, Table: p.name()}
	if p.err == nil {
		p.out.NewName = name
	}
	p.note(AsNewName, name, p.pos-1, p.pos)
	return name
}

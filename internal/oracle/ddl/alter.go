package ddl

import (
	"slices"

	"github.com/redoline/redoline/schema"
)

// inertClauses begin the clauses of ALTER TABLE that change no column, key or row.
var inertClauses = setOf(`PCTFREE PCTUSED INITRANS MAXTRANS STORAGE TABLESPACE LOGGING NOLOGGING FILESYSTEM_LIKE_LOGGING
	COMPRESS NOCOMPRESS ROW COLUMN INMEMORY NO ALLOCATE DEALLOCATE CACHE NOCACHE RESULT_CACHE UPGRADE MINIMIZE
	NOMINIMIZE PARALLEL NOPARALLEL FLASHBACK SHRINK READ REKEY DEFAULT ANNOTATIONS MEMOPTIMIZE MONITORING
	NOMONITORING MOVE COALESCE PCTTHRESHOLD OVERFLOW MAPPING NOMAPPING INCLUDING LOB VARRAY NESTED XMLTYPE JSON
	ENABLE DISABLE SET INDEXING FOR NOT BLOCKCHAIN LOCATION ACCESS PROJECT REJECT ALLOW DISALLOW CONTAINER_MAP
	CASCADE KEEP ONLINE INVALIDATE CHECKPOINT UPDATE DEFERRED IMMEDIATE FORCE STORE`)

// inertPhrases begin like a change of columns, but change none.
var inertPhrases = []string{
	"ADD SUPPLEMENTAL LOG", "DROP SUPPLEMENTAL LOG", "DROP INDEX", "DROP CLUSTERING", "NO DROP",
	"MODIFY DEFAULT ATTRIBUTES", "MODIFY NESTED TABLE", "MODIFY OPAQUE TYPE",
	"RENAME SUBPARTITION", "RENAME LOB",
}

// inertUnlessColumn are like inertPhrases, unless their second word is a column's name.
var inertUnlessColumn = []string{"ADD OVERFLOW", "ADD CLUSTERING", "MODIFY CLUSTERING", "MODIFY VARRAY"}

func (p *parser) alterTable() {
	if p.done() {
		p.expected("a clause of ALTER TABLE")
	}
	filtered := p.ahead("INCLUDING ROWS")
	effect := None
	for !p.done() {
		p.count()
		effect = max(effect, p.alterClause())
	}
	if filtered {
		effect = UnloggedRows
	}
	if p.err == nil {
		p.out.Effect = effect
	}
}

func (p *parser) alterClause() Effect {
	if p.atPartitionClause() {
		// Oracle lets no other change share a statement with one of these.
		effect := p.partitionClause()
		p.skipClauses()
		return effect
	}
	if p.inertClause() {
		return None
	}
	switch {
	case p.accept("ADD"):
		p.addClause()
	case p.accept("MODIFY"):
		p.modifyClause()
	case p.accept("DROP"):
		p.dropClause()
	case p.accept("RENAME"):
		p.renameClause()
	case p.accept("SET UNUSED"):
		names := p.droppedColumns()
		p.do(func(t *schema.Table) error { return setUnused(t, names) })
	case p.accept("ROW ARCHIVAL"):
		p.do(addArchiveState)
	case p.accept("NO ROW ARCHIVAL"):
		p.unclear("it drops one of Oracle's hidden columns")
	case p.atKeySwitch():
		p.keySwitch()
	default:
		p.expected("a clause of ALTER TABLE")
	}
	return Alter
}

// atChange reports whether a clause that may matter starts at the cursor.
func (p *parser) atChange() bool {
	return p.at("ADD", "MODIFY", "DROP", "RENAME", "SET UNUSED", "ROW ARCHIVAL", "NO ROW ARCHIVAL", "NO DROP", "ILM") ||
		p.atKeySwitch() || p.atPartitionClause()
}

// inertClause steps over clauses that change nothing, up to one that may.
func (p *parser) inertClause() bool {
	switch {
	case p.accept("ILM"):
		p.skipClauses() // A policy's action has verbs of its own.
	case p.accept("RENAME PARTITION"):
		p.changeRanges("RENAME")
	case p.accept("SET INTERVAL"): // the partitions that Oracle has added become ranges
		p.do(forgetRanges)
	case p.at("MOVE") && !p.atChange():
		p.next()
		p.moveTablespace()
	case p.at("MODIFY LOB ("):
		p.next()
	case p.accept("MODIFY COLUMN"):
		p.name()
		p.expect("SUBSTITUTABLE", "NOT SUBSTITUTABLE")
	case p.accept(inertPhrases...):
	case !p.columnAt(1) && p.accept(inertUnlessColumn...):
	case inertClauses.has(p.peek(0)) && !p.atChange():
		p.skip()
	default:
		return false
	}
	for !p.done() && !p.atChange() {
		p.skipClauseWord()
	}
	return true
}

// columnAt reports whether the keyword that many tokens ahead is a column's
// name after all, going by what follows it.
func (p *parser) columnAt(ahead int) bool {
	after := p.peek(ahead + 1)
	return builtinTypes.has(after) && !p.peek(ahead+2).Is("VALUES") ||
		after.Is("NOT") || after.Is("NULL") || after.Is("DEFAULT")
}

var (
	partitionVerbs = setOf("ADD DROP TRUNCATE EXCHANGE SPLIT MERGE COALESCE MODIFY MOVE")
	partitionNouns = setOf("PARTITION PARTITIONS SUBPARTITION SUBPARTITIONS PARTITIONSET")
)

func (p *parser) atPartitionClause() bool {
	return partitionVerbs.has(p.peek(0)) && partitionNouns.has(p.peek(1)) && (!p.at("ADD", "MODIFY") || !p.columnAt(1))
}

func (p *parser) partitionClause() Effect {
	verb := p.next().Text
	if noun := p.next().Text; noun == "PARTITIONSET" {
		p.do(forgetRanges)
	} else if noun[0] == 'P' && slices.Contains([]string{"ADD", "DROP", "TRUNCATE", "SPLIT", "MERGE"}, verb) {
		p.changeRanges(verb)
	}
	p.out.Reach = p.partitionReach(verb)
	switch verb {
	case "EXCHANGE":
		if !p.seek("WITH TABLE") {
			p.expected("WITH TABLE")
		}
		p.out.other = p.reference(AsOther)
		return UnloggedRows
	case "DROP", "TRUNCATE":
		return UnloggedRows
	case "MOVE":
		return None
	case "MODIFY":
		if p.at("BY") {
			p.next()
			p.partitionBy()
		} else if !p.ahead("ADD SUBPARTITION", "COALESCE SUBPARTITION") {
			return None
		}
	}
	return Reorganize
}

func (p *parser) addClause() {
	var e elements
	if p.at("(") {
		p.list(func() { p.element(&e, adding) })
	} else {
		p.element(&e, adding)
	}
	p.checkTyped(&e)
	p.do(e.add)
}

func (p *parser) modifyClause() {
	if p.at("PRIMARY KEY", "UNIQUE") || p.at("CONSTRAINT") && !p.columnAt(0) {
		key := p.keyRef()
		p.switchKey(key, p.constraintState())
		return
	}
	var e elements
	if p.at("(") {
		p.list(func() { p.element(&e, modifying) })
	} else {
		p.element(&e, modifying)
	}
	p.do(e.modify)
	if p.at("ADD DOMAIN", "DROP DOMAIN") && !p.columnAt(1) {
		p.unclear("a domain brings its own default and constraints")
		p.skipRest()
	}
}

func (p *parser) dropClause() {
	switch {
	case p.at("PRIMARY KEY", "UNIQUE", "CONSTRAINT", "CONSTRAINTS"):
		p.dropConstraint(p.keyRef())
	case p.accept("UNUSED COLUMNS", "UNUSED COLUMN", "COLUMNS CONTINUE"):
		p.do(freeUnused)
	case p.at("PERIOD FOR", "( PERIOD FOR"):
		p.unclear("a period may have hidden columns")
		p.skipRest()
	default:
		names := p.droppedColumns()
		p.do(func(t *schema.Table) error { return setUnused(t, names) })
		p.do(freeUnused)
	}
}

func (p *parser) droppedColumns() []string {
	if p.accept("COLUMN") {
		return []string{p.name()}
	}
	if !p.at("(") {
		p.expected("COLUMN or a list of columns")
	}
	return p.names()
}

func (p *parser) names() []string {
	var names []string
	p.list(func() { names = append(names, p.name()) })
	return names
}

func (p *parser) renameClause() {
	switch {
	case p.accept("TO"):
		p.renameTable()
	case p.accept("COLUMN"):
		from := p.path() // The table's name may come first.
		p.expect("TO")
		to := p.name()
		p.do(func(t *schema.Table) error { return renameColumn(t, from[len(from)-1], to) })
	case p.at("CONSTRAINT"):
		key := p.keyRef()
		p.expect("TO")
		to := p.name()
		p.do(func(t *schema.Table) error { return key.rename(t, to) })
	default:
		p.expected("TO, COLUMN or CONSTRAINT")
	}
}

package ddl

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/redoline/redoline/schema"
)

// tableEffects holds what a verb does to a table until its clauses say otherwise.
var tableEffects = map[string]Effect{"CREATE": Create, "ALTER": Alter, "DROP": Drop, "TRUNCATE": Truncate, "FLASHBACK": Restore}

// tableStatement reads what follows a table's name.
func (p *parser) tableStatement(modifiers wordSet) {
	p.out.Effect = tableEffects[p.out.Operation]
	p.out.cascades = p.cascades()
	if p.out.Effect == Truncate && p.out.cascades {
		p.out.Reach = TruncatesChildren
	}
	p.checkForm()
	if p.err != nil {
		return
	}
	switch p.out.Effect {
	case Create:
		p.createTable(modifiers)
	case Alter:
		p.alterTable()
	case Restore:
		p.flashbackTable()
	case Drop:
		p.onlyOptions("CASCADE", "CONSTRAINTS", "CONSTRAINT", "PURGE", "FORCE")
	case Truncate:
		p.onlyOptions("PRESERVE", "PURGE", "MATERIALIZED VIEW LOG", "SNAPSHOT LOG", "DROP STORAGE",
			"DROP ALL STORAGE", "REUSE STORAGE", "KEEP STORAGE", "CASCADE")
	default:
	}
}

func (p *parser) onlyOptions(options ...string) {
	for !p.done() {
		if !p.accept(options...) {
			p.expected("an option of " + p.out.Operation + " TABLE")
		}
	}
}

func (p *parser) flashbackTable() {
	switch {
	case p.accept("TO BEFORE DROP"):
		if p.accept("RENAME TO") {
			p.renameTable()
		}
		p.expectEnd()
	case p.ahead("TO SCN", "TO TIMESTAMP", "TO RESTORE POINT"):
		p.out.Effect = None
	default:
		p.expected("TO BEFORE DROP, TO SCN, TO TIMESTAMP or TO RESTORE POINT")
	}
}

func (p *parser) renameTable() {
	name := p.newName()
	p.do(func(t *schema.Table) error {
		for i, key := range t.Storage.Details.ForeignKeys {
			if key.Parent == t.Name {
				t.Storage.Details.ForeignKeys[i].Parent = name
			}
		}
		t.Name = name
		return nil
	})
}

func (p *parser) createTable(modifiers wordSet) {
	if p.accept("SHARING =") {
		p.accept("EXTENDED")
		p.expect("METADATA", "DATA", "OBJECT", "NONE")
	}
	switch {
	case modifiers["TEMPORARY"]:
		p.out.Effect, p.out.Special = None, "temporary"
	case p.ahead("ORGANIZATION EXTERNAL"):
		p.out.Effect, p.out.Special = None, "external"
	case p.ahead("USAGE DATAPUMP"):
		p.out.Effect, p.out.Special = None, "Data Pump"
	case modifiers["COLLECTION"]:
		p.unclear("Oracle chooses the columns of a JSON collection")
	case p.at("OF"):
		p.unclear("its columns are those of a type")
	case p.ahead("FOR EXCHANGE WITH"):
		p.unclear("its columns are those of another table")
	case p.fromQuery():
		p.unclear("its columns are those of a query")
	default:
		var e elements
		p.list(func() { p.element(&e, adding) })
		p.checkTyped(&e)
		p.do(e.create)
		p.tableProperties()
	}
}

// fromQuery tells AS SELECT from the AS of a storage clause.
func (p *parser) fromQuery() bool {
	for probe := *p; probe.seek("AS"); {
		if probe.at("SELECT", "WITH") || probe.at("(") && !probe.peek(-2).Is("STORE") {
			return true
		}
	}
	return false
}

// tableProperties reads what follows the columns of CREATE TABLE.
func (p *parser) tableProperties() {
	l := layout{tablespace: p.tablespace()}
	for !p.done() {
		switch {
		case p.accept("ORGANIZATION INDEX"):
			l.indexOrganized = true
		case p.accept("PARTITION BY", "PARTITIONSET BY"):
			p.partitionBy()
		case p.accept("ROW ARCHIVAL"):
			l.archival = true
		case p.accept("CLUSTER"):
			l.cluster = p.reference(AsOther)
			l.clusterKey = p.names()
		case p.atKeySwitch():
			p.count()
			p.keySwitch()
		default:
			p.skipClauseWord()
		}
	}
	p.do(l.arrange)
}

// skipClauseWord is skip for the clauses of a table, where the start of
// another statement means that a terminator is missing.
func (p *parser) skipClauseWord() {
	if p.at("CREATE", "ALTER", "DROP TABLE", "TRUNCATE TABLE") {
		p.failf("a second statement follows; is a semicolon missing?")
	}
	p.skip()
}

func (p *parser) skipClauses() {
	for !p.done() {
		p.skipClauseWord()
	}
}

// A layout is where a new table is stored, and what decides the order of its columns there.
type layout struct {
	indexOrganized bool
	archival       bool
	cluster        schema.Name
	clusterKey     []string
	tablespace     string
}

// arrange gives out the slots: first to ORA_ARCHIVE_STATE and the key of the
// index or cluster that holds the rows, last to a LONG, and otherwise in the
// order of declaration.
func (l layout) arrange(t *schema.Table) error {
	t.Storage.Details.Cluster = l.cluster
	if !t.Storage.Partitioned {
		t.Storage.Details.Tablespace = l.tablespace
	}
	first, err := columnIDs(t, l.clusterKey)
	if err != nil {
		return err
	}
	if l.indexOrganized {
		i := primaryIndex(t)
		if i < 0 {
			return errors.New("an index-organized table needs a primary key")
		}
		first, t.Storage.IndexOrganized = t.Storage.Constraints[i].Columns, true
	}
	rank := func(c *schema.Column) int {
		if i := slices.Index(first, c.ID); i >= 0 {
			return i
		}
		if c.Type.Kind == schema.Long || c.Type.Kind == schema.LongRaw {
			return math.MaxInt
		}
		return len(first)
	}
	stored := make([]*schema.Column, len(t.Columns))
	for i := range stored {
		stored[i] = &t.Columns[i]
	}
	slices.SortStableFunc(stored, func(a, b *schema.Column) int { return cmp.Compare(rank(a), rank(b)) })
	if l.archival {
		t.Storage.Hidden = []int{1}
	}
	for i, c := range stored {
		c.Slot = len(t.Storage.Hidden) + i + 1
	}
	return nil
}

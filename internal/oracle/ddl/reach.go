package ddl

import "github.com/redoline/redoline/schema"

// A Reach is what a statement does to the rows of tables that it does not name.
type Reach int

// The reaches of a statement. A reference partition is one of a table that is partitioned by reference.
const (
	// Nowhere is the reach of a statement that changes only what it names.
	Nowhere Reach = iota
	// TruncatesChildren empties the tables that ON DELETE CASCADE keys tie to its own, at any depth.
	TruncatesChildren
	// EmptiesPartitions removes the rows of the matching reference partitions.
	EmptiesPartitions
	// ExchangesPartitions swaps those rows with the rows of the other table's children.
	ExchangesPartitions
	// ReplacesPartitions moves those rows, unchanged, to new segments.
	ReplacesPartitions
	// TruncatesCluster and DropsCluster do so to each table of the cluster.
	TruncatesCluster
	DropsCluster
	// DropsTablespace drops each table in it.
	DropsTablespace
	// DropsViewTable drops the table that holds the rows of a materialized view, and has its name.
	DropsViewTable
)

// partitionReach returns the reach of a clause on partitions. The cursor follows its verb and noun.
func (p *parser) partitionReach(verb string) Reach {
	cascades := p.cascades()
	switch {
	case verb == "DROP", verb == "TRUNCATE" && cascades:
		return EmptiesPartitions
	case verb == "EXCHANGE" && cascades:
		return ExchangesPartitions
	case verb == "SPLIT", verb == "MERGE", verb == "COALESCE":
		return ReplacesPartitions
	}
	return Nowhere
}

// cascades reports whether CASCADE follows the cursor, other than in ON DELETE CASCADE.
func (p *parser) cascades() bool {
	for probe := *p; probe.seek("CASCADE"); {
		if !probe.peek(-2).Is("DELETE") {
			return true
		}
	}
	return false
}

// MayLoosenChildren reports whether the statement drops or disables a key of its
// table with CASCADE, which does the same to the foreign keys that refer to that key.
func (s Statement) MayLoosenChildren() bool { return s.cascades && s.Effect == Alter }

// moveTablespace notes where MOVE puts the table. The cursor follows MOVE, and does not move.
func (p *parser) moveTablespace() {
	name := p.tablespace()
	p.do(func(t *schema.Table) error {
		if name != "" && !t.Storage.Partitioned {
			t.Storage.Details.Tablespace = name
		}
		return nil
	})
}

// tablespace returns the table's own tablespace from the clauses that follow the cursor, or nothing.
func (p *parser) tablespace() string {
	probe := *p
	if !probe.seek("TABLESPACE", "OVERFLOW", "USING INDEX", "UPDATE") || !probe.peek(-1).Is("TABLESPACE") || probe.at("SET") {
		return ""
	}
	return probe.name()
}

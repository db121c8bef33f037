package filter

import (
	"github.com/redoline/redoline/internal/oracle/ddl"
	"github.com/redoline/redoline/schema"
)

// An Inferred is a change of a captured table that a reader has worked out from two of its definitions.
type Inferred struct {
	// Operation is CREATE, ALTER, TRUNCATE or DROP.
	Operation string
	// Table is the definition before the change, or else the first.
	Table *schema.Table
	// NewName is set by a rename.
	NewName schema.Name
	// Text spells the change, for the rules that search it.
	Text string
}

// JudgeInferred decides on a change as Judge would on a statement that makes it.
func (r Rules) JudgeInferred(c Inferred) Verdict {
	s := ddl.Statement{Text: c.Text, Operation: c.Operation, ObjectType: "TABLE", Name: c.Table.Name, NewName: c.NewName}
	if c.Operation == "TRUNCATE" {
		s.Effect = ddl.Truncate
	}
	return r.Judge(s, c.Table.Name.Owner, c.Table)
}

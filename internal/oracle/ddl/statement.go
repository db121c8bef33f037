// Package ddl reads Oracle DDL and works out what it does to a table.
//
// It skips the clauses that leave a table's structure alone rather than model
// the whole grammar. A statement whose effect on a table is in doubt is an
// error, never a silent no-op.
package ddl

import (
	"errors"
	"fmt"
	"strings"

	"github.com/redoline/redoline/schema"
)

// ErrUnclear is wrapped by Apply's error when the statement is valid but its
// text does not tell the result, as with CREATE TABLE AS SELECT. The source's
// catalog does.
var ErrUnclear = errors.New("the statement does not tell the table's definition")

// An Effect is what a statement does to a table.
type Effect int

// The effects of a statement.
const (
	// None changes no table's columns, key, name or rows: storage clauses,
	// indexes, other objects, temporary and external tables. FLASHBACK TABLE
	// TO SCN is among them, as it logs each row that it changes.
	None Effect = iota
	// Create makes a table.
	Create
	// Alter changes columns, keys, constraints or the name.
	Alter
	// Truncate removes every row, of a table or a cluster.
	Truncate
	// Drop purges the table or moves it to the recycle bin.
	Drop
	// Restore brings the table back from the recycle bin.
	Restore
	// Reorganize moves rows, unchanged, to new segments: ADD, SPLIT, MERGE
	// and COALESCE PARTITION, and MODIFY PARTITION BY.
	Reorganize
	// UnloggedRows adds or removes rows without redo: DROP, TRUNCATE and
	// EXCHANGE PARTITION, and MOVE … INCLUDING ROWS.
	UnloggedRows
)

// A Statement is one classified statement.
type Statement struct {
	// Text is the statement as typed, with every password masked, and without
	// the recycle-bin name and the trailing NUL that LogMiner appends.
	Text string
	// Operation is the first keyword: CREATE, ALTER, DROP, RENAME, GRANT, …
	Operation string
	// ObjectType is TABLE, INDEX, MATERIALIZED VIEW, …, or empty if the text
	// does not say.
	ObjectType string
	// Name is the object. Users, tablespaces, public synonyms and the like
	// have no owner.
	Name schema.Name
	// Base is the table of an index, trigger, comment or grant, where the text says.
	Base schema.Name
	// NewName is the name after a rename, and otherwise zero. RENAME a TO b
	// counts as a table's, though a may be a view, sequence or synonym.
	NewName schema.Name
	Effect  Effect
	Reach   Reach
	// Special says what kind of table CREATE TABLE makes, if it is one that is never
	// replicated: "temporary", "external" or "Data Pump". Its Effect is None.
	Special string
	// IndexColumns are those of CREATE INDEX, unless it is on expressions or of a special kind.
	IndexColumns []string
	// Column is that of COMMENT ON COLUMN.
	Column string

	references  []reference
	actions     []action
	other       schema.Name
	emptied     []string // partitions
	loosened    []string // constraints
	unitless    []unitless
	cascades    bool
	ifNotExists bool
	err         error
}

// An action makes one clause's change to a definition that nobody else holds.
type action func(*schema.Table) error

// Parse classifies one statement. Unqualified names belong to owner.
//
// On an error the Statement still holds whatever was classified, so the caller
// can tell which table is in doubt. Errors never quote a password. A statement
// of more than 4 MiB or 200 levels of parentheses is refused.
func Parse(text, owner string) (Statement, error) {
	if len(text) > maxStatement {
		// Its beginning names the table. Text stays empty, as it cannot be masked.
		s, _ := Parse(text[:64<<10], owner)
		s.Text, s.actions, s.err = "", nil, errTooLong
		if s.ObjectType == objectTable && s.Effect == None {
			s.Effect = Alter
		}
		return s, s.err
	}
	p := newParser(publishable(text), owner)
	p.statement()
	if p.err != nil {
		p.out.err = p.out.wrap(p.err)
	}
	return p.out, p.out.err
}

// Apply returns the definition after the statement, and leaves before untouched.
//
// For Create, before is nil, and the result's ID and Version are zero. For an
// effect that changes no definition the result is a clone. A statement that
// contradicts the definition is an error, as is one that Parse refused.
func (s Statement) Apply(before *schema.Table) (*schema.Table, error) {
	var t *schema.Table
	switch {
	case s.err != nil:
		return nil, s.err
	case s.Effect == Create && before == nil:
		t = &schema.Table{Name: s.Name}
		t.Storage.Details = schema.Details{Placed: true, Complete: true}
	case s.Effect == Create && s.ifNotExists:
		return before.Clone(), nil
	case s.Effect == Create:
		return nil, s.wrap(errors.New("the table exists already"))
	case before == nil:
		return nil, s.wrap(errors.New("there is no definition to apply it to"))
	default:
		t = before.Clone()
	}
	for _, act := range s.actions {
		if err := act(t); err != nil {
			return nil, s.wrap(err)
		}
	}
	if s.Effect == Create || s.Effect == Alter {
		requirePrimaryColumns(t)
		t.Key = t.NaturalKey()
	}
	return t, nil
}

// Other returns the second table whose rows the statement changes, as in
// EXCHANGE PARTITION … WITH TABLE, or the zero Name.
func (s Statement) Other() schema.Name { return s.other }

// wrap puts the statement's operation and object before err.
func (s Statement) wrap(err error) error {
	place := strings.TrimSpace(strings.TrimSpace(s.Operation+" "+s.ObjectType) + " " + s.Name.String())
	if place == "" {
		return err
	}
	return fmt.Errorf("%s: %w", place, err)
}

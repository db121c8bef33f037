// Package sqlscript reads a SQL*Plus script from a file: its statements, and
// the tables that they define.
package sqlscript

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"unicode/utf8"

	"github.com/redoline/redoline/internal/oracle/ddl"
	"github.com/redoline/redoline/schema"
)

const maxBytes = 256 << 20

// Tables returns the tables that a script leaves, in the order of their names.
func Tables(path, owner string) ([]*schema.Table, error) {
	statements, err := Read(path, owner)
	if err != nil {
		return nil, err
	}
	tables := map[schema.Name]*schema.Table{}
	for _, s := range statements {
		if err := s.run(tables); err != nil {
			return nil, fmt.Errorf("%s, line %d: %w", s.File, s.Line, err)
		}
	}
	if len(tables) == 0 {
		return nil, fmt.Errorf("%s has no CREATE TABLE; name a SQL script that defines the tables", path)
	}
	byName := func(a, b *schema.Table) int { return cmp.Compare(a.Name.String(), b.Name.String()) }
	return slices.SortedFunc(maps.Values(tables), byName), nil
}

// run applies the statement to the tables, if it defines or changes one.
func (st Statement) run(tables map[schema.Name]*schema.Table) error {
	s, err := ddl.Parse(st.Text, st.Owner)
	before := tables[s.Name]
	switch {
	case st.Command != "", s.ObjectType != "TABLE":
		return nil
	case !utf8.ValidString(st.Text):
		return ErrNotUTF8
	case err != nil:
		return err
	case s.Effect == ddl.Drop:
		delete(tables, s.Name)
		return nil
	case before == nil && s.Effect != ddl.Create && s.Effect != ddl.Alter, s.Effect == ddl.Restore:
		return nil
	case s.Name.Owner == "":
		return fmt.Errorf("table %s has no owner, and nothing else shows just one; "+
			"write OWNER.%[1]s, or begin the script with ALTER SESSION SET CURRENT_SCHEMA = OWNER", s.Name.Table)
	case before == nil && s.Effect == ddl.Alter:
		return fmt.Errorf("%s is altered before it is created", s.Name)
	case before != nil && s.Effect == ddl.Create:
		return fmt.Errorf("%s is created twice", s.Name)
	}
	after, err := s.Apply(before)
	if err == nil {
		delete(tables, s.Name)
		tables[after.Name] = after
	}
	return err
}

// The errors of a text file that has been saved wrongly.
var (
	ErrBareCR  = errors.New("lines end in CR alone; save the file with LF or CRLF")
	ErrNotUTF8 = errors.New("the text is not UTF-8; save the file in that encoding")
)

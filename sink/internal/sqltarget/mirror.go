package sqltarget

import (
	"context"
	"database/sql"
	"slices"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink"
)

// A Mirror is a StepDialect that speaks the source's language, on a database
// that may be a source itself. It must write rows correctly whatever
// constraints their table has.
type Mirror interface {
	// Script returns the steps of a change that has a Statement.
	Script(sink.Change) []string
	// Mark changes the Offsets table and leaves it as it was. A transaction
	// that writes rows and has no move begins with that.
	Mark(ctx context.Context, conn *sql.Conn) error
}

// scriptOf returns nil unless a change is to be made by its own Statement.
func scriptOf(d Dialect, c sink.Change) []string {
	if m := d.Traits().Mirror; m != nil && c.Statement != "" {
		return m.Script(c)
	}
	return nil
}

// keepMirroredKey takes back a Rekey in a Mirror. Its table has the source's constraints, which
// need not be the key by which its rows go. So they are left alone, unless that key changes
// or the real one loses a column.
func (p planner) keepMirroredKey(c sink.Change, s *Steps) error {
	if p.Traits().Mirror == nil || !s.Rekey || c.Before == nil || !slices.Equal(c.Before.Key, c.After.Key) {
		return nil
	}
	real, err := p.existing(s.From)
	if err != nil {
		return err
	}
	key, kept := s.Carry(RealIndex{Columns: real.Key})
	if !kept {
		return nil
	}
	s.Rekey = false
	s.Result.Key = key.Columns
	s.Nullability = slices.DeleteFunc(s.Nullability, func(c schema.Column) bool { return slices.Contains(key.Columns, c.Name) })
	return nil
}

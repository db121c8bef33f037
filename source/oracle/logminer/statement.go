package logminer

import (
	"slices"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/internal/untangle"
)

// A statement is the change that one statement made to one row, as far as its
// records have been read. A large value takes many.
type statement struct {
	untangle.Change
	segment record // the first record's operation and table
	units   []unit
	values  []*large
	// sealed is set once no piece without a ROW_ID can belong to it.
	sealed bool
}

func newStatement(r *record, t *schema.Table) statement {
	s := statement{segment: record{op: r.op, object: r.object, name: r.name}}
	s.Change.Change = source.Change{SCN: r.scn, Table: t}
	if r.hasRowID() {
		s.RowID = r.rowID
	}
	return s
}

// concerns reports whether a record, which describes its row thus, is about the statement's row.
func (s *statement) concerns(t *schema.Table, rowID string, row schema.Row) bool {
	if s.Table != t || s.Problem != nil || s.Row.Op == schema.Delete {
		return false
	}
	if s.RowID != "" && rowID != "" {
		return s.RowID == rowID
	}
	return sameRow(t, s.Row.After, row) || s.Row.Before != nil && sameRow(t, s.Row.Before, row)
}

// join notes that a record which concerns the statement's row is taken to be part of it.
// Under a key that may collide, only ROW_IDs prove that it is not an equal row's.
func (s *statement) join(rowID string, row schema.Row) {
	if s.RowID != "" && rowID != "" || !s.Table.KeyMayCollide() {
		return
	}
	s.JoinedByValues = true
	// If it names the key that the row has left, the other row's history is not that of the new key.
	if untangle.MovesKey(s.Change.Change) && !sameRow(s.Table, s.Row.After, row) {
		s.Doubted = true
	}
}

// sameRow compares the keys of two images, and all else that is logged unless the key tells rows apart.
func sameRow(t *schema.Table, a, b schema.Row) bool {
	byKey := len(t.Key) > 0 && !t.KeyMayCollide()
	for i, c := range t.Columns {
		unknown := a[i].State == schema.Unknown || b[i].State == schema.Unknown
		if slices.Contains(t.Key, c.ID) && (unknown || a[i] != b[i]) || !byKey && !c.Type.IsLarge() && !unknown && a[i] != b[i] {
			return false
		}
	}
	return true
}

// value returns the column's value if it has had a piece, or nil.
func (s *statement) value(column int) *large {
	if i := slices.IndexFunc(s.values, func(v *large) bool { return v.column == column }); i >= 0 {
		return s.values[i]
	}
	return nil
}

// begin returns the column's value, ready for a piece.
func (s *statement) begin(column int) *large {
	v := s.value(column)
	if v == nil {
		v = newLarge(column, s.Row.After[column], s.Table.Columns[column].Type)
		s.values = append(s.values, v)
	}
	return v
}

// room returns how many more bytes its values may take.
func (s *statement) room() int {
	room := maxLargeBytes
	for _, v := range s.values {
		room -= v.text.Len()
	}
	return room
}

// sets reports whether the statement gives a large column a value, be it one that is not known.
func (s *statement) sets(column int) bool {
	t := s.Table.Columns[column].Type
	isLarge := t.IsLarge() || t.MayBeLarge() && s.Row.Before != nil && s.Row.Before[column].State == schema.Unknown
	return isLarge && s.Row.After != nil && (s.Row.After[column].State != schema.Unknown || slices.Contains(s.Fetch, column))
}

func (s *statement) fetch(column int) {
	s.Row.After[column] = schema.Value{State: schema.Unknown}
	if !slices.Contains(s.Fetch, column) {
		s.Fetch = append(s.Fetch, column)
		slices.Sort(s.Fetch)
	}
}

func (s *statement) set(column int, v schema.Value) {
	s.Row.After[column] = v
	s.Fetch = slices.DeleteFunc(s.Fetch, func(i int) bool { return i == column })
}

// finish puts the values into the row, and completes the units. It has the
// omitted columns fetched, unless the redo has shown them after all.
func (s *statement) finish(db *database, omitted []int) {
	for _, v := range s.values {
		if value, ok := v.result(db, s.Table.Columns[v.column].Type); ok {
			s.set(v.column, value)
		} else {
			s.fetch(v.column)
		}
	}
	for _, i := range omitted {
		if s.Row.After != nil && s.Row.After[i].State == schema.Unknown {
			s.fetch(i)
		}
	}
	for i := range s.units {
		u := &s.units[i]
		u.table, u.end = s.Table.ID, s.units[len(s.units)-1].to
		if s.RowID != "" {
			u.row, u.placed = hashOf(s.RowID), true
		}
	}
}

// key returns a hash of what tells the statement's row from others.
func (s *statement) key() uint64 {
	row, key := s.Row.After, uint64(s.Table.ID)
	if row == nil {
		row = s.Row.Before
	}
	for i, v := range row {
		if c := &s.Table.Columns[i]; slices.Contains(s.Table.Key, c.ID) || len(s.Table.Key) == 0 && !c.Type.MayBeLarge() {
			key = key*1099511628211 + hashOf(v.Text)
		}
	}
	return key
}

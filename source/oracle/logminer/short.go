package logminer

import (
	"slices"

	"github.com/redoline/redoline/schema"
)

// A statement's short large values follow the rest of its change, in an UPDATE
// that has the row's ROW_ID and sets nothing else.

// joinShort merges an update of large values alone into the open statement, if it may end that.
// Should they be two statements after all, the row still ends as it should.
func (a *assembler) joinShort(update *statement, u unit) bool {
	s := &a.open
	if s.sealed || !s.concerns(update.Table, update.RowID, update.Row.Before) || !update.setsOnlyLarge() {
		return false
	}
	switch {
	case s.Row.Op == schema.Insert && s.insertAwaits(update):
	case s.Row.Op == schema.Update && s.updateAwaits(update):
		s.Merged++
	default:
		return false
	}
	s.join(update.RowID, update.Row.Before)
	for i, v := range update.Row.After {
		switch pieced := s.value(i); {
		case !update.sets(i):
		case pieced != nil && (update.isBlank(i) || v.State == schema.Unknown):
			pieced.abandon() // it is replaced, or this stands for the pieces
		case v.State == schema.Unknown:
			s.fetch(i)
		default:
			s.set(i, v)
			s.values = slices.DeleteFunc(s.values, func(other *large) bool { return other == pieced })
		}
	}
	s.RowID = update.RowID
	s.sealed = update.RowID != ""
	s.ByPosition = s.ByPosition || update.ByPosition
	s.units = append(s.units, u)
	a.pieces = pieces{}
	return true
}

// setsOnlyLarge tells a 32K string from an ordinary one, whose old value is logged.
func (s *statement) setsOnlyLarge() bool {
	for i, old := range s.Row.Before {
		if old.State != schema.Unknown && old != s.Row.After[i] {
			return false
		}
	}
	return true
}

// isBlank reports whether a column has what stands for a large value that is still to come.
func (s *statement) isBlank(column int) bool {
	v := s.Row.After[column]
	return v == schema.Text("") || v.State == schema.Null && isString(s.Table.Columns[column].Type)
}

func (s *statement) insertAwaits(update *statement) bool {
	var emptied, waiting bool
	for i, c := range s.Table.Columns {
		emptied = emptied || update.sets(i) && s.Row.After[i] == schema.Text("")
		waiting = waiting || (c.Type.IsLarge() || update.sets(i)) && s.value(i) == nil
	}
	if update.RowID == "" {
		// An update without a ROW_ID that follows pieces begins a statement with pieces of its own.
		return waiting && len(s.values) == 0 && s.RowID == ""
	}
	return waiting && (s.RowID == "" || emptied)
}

// setsOnlyStringsOf reports whether an update sets nothing but 32K strings of which another statement has had pieces.
func (s *statement) setsOnlyStringsOf(other *statement) bool {
	for i, c := range s.Table.Columns {
		if s.sets(i) && (other.value(i) == nil || !isString(c.Type)) {
			return false
		}
	}
	return len(other.values) > 0
}

func (s *statement) updateAwaits(update *statement) bool {
	if update.setsOnlyStringsOf(s) {
		return false // a statement ends in an UPDATE only if it has a short value too
	}
	fills := false
	for i := range s.Table.Columns {
		switch pieced := s.value(i) != nil; {
		case !update.sets(i), pieced && update.isBlank(i):
		case pieced, s.sets(i) && !s.isBlank(i):
			return false // a statement gives a column one value
		case s.sets(i) && !update.isBlank(i):
			fills = true
		}
	}
	return s.RowID == "" && (update.RowID != "" || fills)
}

// joinBlankUpdate takes an UPDATE that has no SQL_REDO, if it ends an insert whose XMLTYPE is NULL.
func (a *assembler) joinBlankUpdate(n int64, t *schema.Table) bool {
	s := &a.open
	if s.Table != t || s.Row.Op != schema.Insert || s.sealed {
		return false
	}
	for i, c := range t.Columns {
		if c.Type.Kind == schema.XML && s.value(i) == nil {
			s.units = append(s.units, unit{from: n, to: n + 1, kind: kindLarge})
			s.sealed = true
			return true
		}
	}
	return false
}

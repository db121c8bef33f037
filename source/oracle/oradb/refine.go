package oradb

import (
	"slices"
	"strings"

	"github.com/redoline/redoline/internal/oracle/oranames"
	"github.com/redoline/redoline/schema"
)

// Refine is source.DDL's Refine. The catalog may be long after the statement, so
// it is trusted only for what does not change, or does no harm if it has.
func (db *Database) Refine(c *Conn, t *schema.Table) (bool, error) {
	defer db.CountInCharacters(t)
	now, err := c.Present(t)
	if now == nil {
		return false, err
	}
	for _, id := range now.Storage.Objects {
		if !slices.Contains(t.Storage.Objects, id) {
			t.Storage.Objects = append(t.Storage.Objects, id)
		}
	}
	if !oranames.InRecycleBin(now.Name) {
		learnKeyNames(t, now)
		learnConstraintNames(t, now)
	}
	learnPlace(t, now)
	learnUnits(t, now)
	learnCollations(t, now)
	forgetGuard(t, now)
	return true, nil
}

// sameColumns reports whether ids in two definitions stand for columns of the same names.
func sameColumns(t *schema.Table, ids []int, other *schema.Table, otherIDs []int) bool {
	return slices.EqualFunc(ids, otherIDs, func(id, otherID int) bool {
		i, j := t.Index(id), other.Index(otherID)
		return i >= 0 && j >= 0 && t.Columns[i].Name == other.Columns[j].Name
	})
}

func learnKeyNames(t, now *schema.Table) {
	for i, ours := range t.Storage.Constraints {
		for _, theirs := range now.Storage.Constraints {
			if ours.Name == "" && ours.Primary == theirs.Primary && sameColumns(t, ours.Columns, now, theirs.Columns) {
				t.Storage.Constraints[i].Name = theirs.Name
			}
		}
	}
}

// learnConstraintNames takes only names that Oracle chose. Any other is that of a later statement.
func learnConstraintNames(t, now *schema.Table) {
	assume := func(ours *schema.ConstraintName, name string) {
		if ours.Name == "" && (strings.HasPrefix(name, "SYS_C") || strings.HasPrefix(name, "BIN$")) {
			*ours = schema.ConstraintName{Name: name, Assumed: true}
		}
	}
	details := &t.Storage.Details
	for i, ours := range details.NotNulls {
		for _, theirs := range now.Storage.Details.NotNulls {
			if sameColumns(t, []int{ours.Column}, now, []int{theirs.Column}) {
				assume(&details.NotNulls[i].ConstraintName, theirs.Name)
			}
		}
	}
	for i, ours := range details.ForeignKeys {
		for _, theirs := range now.Storage.Details.ForeignKeys {
			if ours.Parent == theirs.Parent && sameColumns(t, ours.Columns, now, theirs.Columns) {
				assume(&details.ForeignKeys[i].ConstraintName, theirs.Name)
			}
		}
	}
}

// learnPlace may take the tablespace of a later move. The table has outlived the earlier one, then.
func learnPlace(t, now *schema.Table) {
	ours, theirs := &t.Storage.Details, now.Storage.Details
	if !ours.Placed {
		ours.Placed, ours.Cluster, ours.ByReference = true, theirs.Cluster, theirs.ByReference
	}
	if ours.Tablespace == "" && !t.Storage.Partitioned {
		ours.Tablespace = theirs.Tablespace
	}
}

// learnUnits settles the lengths whose unit would do no harm if it were a later statement's:
// a VARCHAR2's, which only bounds its values, and bytes for a CHAR, which pad the least.
func learnUnits(t, now *schema.Table) {
	details := &t.Storage.Details
	details.Unitless = slices.DeleteFunc(details.Unitless, func(id int) bool {
		c := &t.Columns[t.Index(id)]
		j := now.IndexOfName(c.Name)
		if j < 0 || now.Columns[j].Type.Kind != c.Type.Kind {
			return false
		}
		theirs := now.Columns[j].Type
		if c.Type.Kind == schema.Varchar && theirs.Length == c.Type.Length {
			c.Type.Chars = theirs.Chars
			return true
		}
		return !theirs.Chars && !c.Type.Chars
	})
}

// forgetGuard deals with the hidden column that Oracle may put beside a new one.
// That depends on more than the statement. If the table has none even now, it never did.
func forgetGuard(t, now *schema.Table) {
	sameNames := slices.EqualFunc(t.Columns, now.Columns, func(a, b schema.Column) bool { return a.Name == b.Name })
	if sameNames && len(t.Storage.Hidden) > 0 && len(now.Storage.Hidden)+len(now.Storage.Unused)+len(t.Storage.Unused) == 0 {
		t.Storage.Hidden = nil
		for i := range t.Columns {
			t.Columns[i].Slot = now.Columns[i].Slot
		}
	}
}

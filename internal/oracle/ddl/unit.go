package ddl

import (
	"slices"

	"github.com/redoline/redoline/internal/oracle/sqltoken"
	"github.com/redoline/redoline/schema"
)

// A length without BYTE or CHAR counts what the session's NLS_LENGTH_SEMANTICS
// says, and the log does not show that. It is taken to count bytes, which is
// Oracle's default. That pads a CHAR with the fewest blanks, so CountCharacters
// can still put it right.

// A unitless is a column whose type, which ends with that token, leaves the unit out.
type unitless struct {
	column string
	last   sqltoken.Token
}

// leftUnitOut reports whether the type that the cursor has just passed is a CHAR or VARCHAR2 without its unit.
func (p *parser) leftUnitOut(t schema.Type) bool {
	if t.Kind != schema.Char && t.Kind != schema.Varchar {
		return false
	}
	saysBytes := p.peek(-1).Is(")") && p.peek(-2).Is("BYTE")
	return !t.Chars && !saysBytes
}

// typeOf returns the type that the definition gives a column, and notes whether its unit is a guess.
// A column that was once found to count characters without CHAR is assumed to do so again.
func (def columnDef) typeOf(t *schema.Table, c *schema.Column) schema.Type {
	typ, details := def.typ, &t.Storage.Details
	at := slices.Index(details.Unitless, c.ID)
	switch {
	case def.unitless && at >= 0:
		typ.Chars = c.Type.Chars
	case def.unitless:
		details.Unitless = append(details.Unitless, c.ID)
	case at >= 0:
		details.Unitless = slices.Delete(details.Unitless, at, at+1)
	}
	return typ
}

// Unitless names the columns to which the statement gives a length without BYTE or CHAR.
func (s Statement) Unitless() (columns []string) {
	for _, u := range s.unitless {
		columns = append(columns, u.column)
	}
	return columns
}

// WithUnits adds CHAR to those of a statement's lengths that lack a unit, and
// count characters in the table that it leaves, which may be nil.
// The statement then has the same effect in any session.
func WithUnits(text string, after *schema.Table) string {
	if after == nil {
		return text
	}
	p := newParser(text, "")
	p.statement()
	for _, u := range slices.Backward(p.out.unitless) {
		switch i := after.IndexOfName(u.column); {
		case i < 0 || !after.Columns[i].Type.Chars:
		case u.last.Is(")"):
			text = text[:u.last.Pos] + " CHAR" + text[u.last.Pos:]
		default:
			text = text[:u.last.End] + "(1 CHAR)" + text[u.last.End:]
		}
	}
	return text
}

// CountCharacters makes a column's length count characters, as it turns out to have done since it was declared.
func CountCharacters(c *schema.Column) {
	c.Type.Chars = true
	if c.Initial.State == schema.Known {
		c.Initial.Text = c.Type.Pad(c.Initial.Text)
	}
}

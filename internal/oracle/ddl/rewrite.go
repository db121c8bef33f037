package ddl

import (
	"slices"
	"strings"

	"github.com/redoline/redoline/internal/oracle/sqltoken"
	"github.com/redoline/redoline/schema"
)

// A Role is the part that a name plays in a statement.
type Role int

// The roles of a name.
const (
	AsName    Role = iota // Statement.Name
	AsNewName             // Statement.NewName
	AsBase                // Statement.Base, where that is not also its Name
	AsOther               // the table of a foreign key or an exchange, or what a synonym stands for
)

// A reference is a name, and the bytes of the text that spell it.
type reference struct {
	role      Role
	name      schema.Name
	pos, end  int
	qualified bool
}

// reference reads [owner.]name, and notes where it stands.
func (p *parser) reference(role Role) schema.Name {
	first := p.pos
	name := p.qualifiedName()
	p.note(role, name, first, p.pos)
	return name
}

// note records that the tokens from first up to end spell a name.
func (p *parser) note(role Role, name schema.Name, first, end int) {
	if p.err == nil {
		p.out.references = append(p.out.references, reference{role, name, p.tokens[first].Pos, p.tokens[end-1].End, end > first+1})
	}
}

// Rewrite returns the text with other names, for a session whose current schema
// is owner. It replaces tokens, so strings and comments stay as they are, and
// so does the body of a view or program. RENAME of a table becomes ALTER TABLE,
// which can name another user's.
func (s Statement) Rewrite(owner string, rename func(Role, schema.Name) schema.Name) string {
	quote := func(name string) string { return `"` + name + `"` }
	convert := s.Operation == "RENAME" && s.ObjectType == objectTable && s.err == nil
	var edits []edit
	for _, r := range s.references {
		name := rename(r.role, r.name)
		text := quote(name.Table)
		if r.role != AsNewName && (s.Operation != "RENAME" || convert) {
			text = quote(name.Owner) + "." + text
		}
		switch {
		case convert && r.role == AsName:
			verb := newParser(s.Text, "").peek(0)
			edits = append(edits, edit{verb.Pos, verb.End, "ALTER TABLE"}, edit{r.pos, r.end, text + " RENAME"})
		case name.Table == r.name.Table && (r.role == AsNewName || name.Owner == r.name.Owner && (r.qualified || name.Owner == owner)):
		default:
			edits = append(edits, edit{r.pos, r.end, text})
		}
	}
	hasName := slices.ContainsFunc(s.references, func(r reference) bool { return r.role == AsName })
	if hasName && slices.Contains(programs, s.ObjectType) {
		edits = append(edits, s.endLabel(rename(AsName, s.Name).Table)...)
	}
	return apply(s.Text, edits)
}

// endLabel renames the program in its closing END name, which must match.
func (s Statement) endLabel(name string) []edit {
	p := newParser(s.Text, "")
	p.skipRest()
	if label := p.peek(-1); name != s.Name.Table && p.peek(-2).Is("END") && label.IsName() && label.Text == s.Name.Table {
		return []edit{{label.Pos, label.End, `"` + name + `"`}}
	}
	return nil
}

// indexColumns reads the columns of CREATE INDEX, if they are no more than that.
func (p *parser) indexColumns() {
	probe := *p
	if probe.peek(0).IsName() {
		probe.next() // the table's alias
	}
	var names []string
	probe.list(func() {
		path := probe.path()
		names = append(names, path[len(path)-1])
		probe.accept("ASC", "DESC")
	})
	if probe.err == nil && !probe.ahead("INDEXTYPE", "FROM", "ORGANIZATION") {
		p.out.IndexColumns = names
	}
}

// Masked reports whether a statement's text lacks a password that Parse has taken out.
func Masked(text string) bool {
	tokens, _ := sqltoken.All(text)
	return slices.ContainsFunc(tokens, func(t sqltoken.Token) bool {
		return t.Is("*") && strings.HasPrefix(text[t.Pos:], mask) || t.Kind == sqltoken.String && strings.Contains(t.Text, maskInText)
	})
}

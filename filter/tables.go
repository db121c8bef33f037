package filter

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/redoline/redoline/internal/oracle/oranames"
	"github.com/redoline/redoline/schema"
)

// Tables is a set of tables given by name, which includes tables that are
// created or renamed later. The zero value holds every table.
type Tables struct {
	included, excluded []pattern
	container          string
}

// A wildcard is one part of a name, in which * matches any run of characters and ? any one.
type wildcard struct {
	text string
	// re is nil if the text has neither, and so is anyCase, which ignores letter case.
	re, anyCase *regexp.Regexp
}

func newWildcard(text string) wildcard {
	w := wildcard{text: strings.ToValidUTF8(text, "?")}
	if strings.ContainsAny(w.text, "*?") {
		w.re = regexp.MustCompile(`(?s)^` + strings.NewReplacer(`\*`, `.*`, `\?`, `.`).Replace(regexp.QuoteMeta(w.text)) + `$`)
		w.anyCase = regexp.MustCompile(`(?i)` + w.re.String())
	}
	return w
}

func (w wildcard) match(name string) bool {
	return w.text == name || w.re != nil && w.re.MatchString(name)
}

// isPostgres reports, going by its owner, whether a table is in a database that folds names to lower case.
// The parser has put unquoted names in upper case, so there such a name matches its lower case too.
func isPostgres(n schema.Name) bool { return n.Owner != strings.ToUpper(n.Owner) }

// A pattern is [container.]owner.table.
type pattern struct{ container, owner, table wildcard }

// match ignores the container if the source's is not known.
func (p pattern) match(container string, n schema.Name) bool {
	folds := isPostgres(n)
	match := func(w wildcard, name string) bool {
		return w.match(name) || folds && name == strings.ToLower(name) && w.match(strings.ToUpper(name))
	}
	return match(p.owner, n.Owner) && match(p.table, n.Table) && p.isIn(container)
}

func (p pattern) isIn(container string) bool {
	return container == "" || p.container.text == "" || p.container.match(container)
}

func (p pattern) explicit() bool { return p.owner.re == nil && p.table.re == nil }

func (p pattern) String() string {
	return strings.TrimPrefix(p.container.text+"."+p.owner.text+"."+p.table.text, ".")
}

const namePart = `("[^"]{1,512}"|[^\s",.;]{1,512})`

var listItem = regexp.MustCompile(`^` + namePart + `\.` + namePart + `(?:[\s,;]+|$)`)

// ParseTables reads a list such as `HR.*, sales.ORDERS, APP."Mixed Case"`. As
// in Oracle, a name stands for its upper case unless it is quoted. * matches
// any run of characters, and ? any one.
func ParseTables(list string) (Tables, error) {
	var t Tables
	for rest := strings.TrimSpace(list); rest != ""; {
		m := listItem.FindStringSubmatch(rest)
		if m == nil {
			item, _, _ := strings.Cut(rest, ",")
			return Tables{}, fmt.Errorf("%q is not of the form OWNER.TABLE; write a list such as HR.*,SALES.ORDERS", item)
		}
		t.included = append(t.included, pattern{owner: newWildcard(catalogCase(m[1])), table: newWildcard(catalogCase(m[2]))})
		rest = rest[len(m[0]):]
	}
	return t, nil
}

func catalogCase(name string) string {
	if name[0] == '"' {
		return name[1 : len(name)-1]
	}
	return strings.ToUpper(name)
}

// In returns the set as it applies in one pluggable database, or in any if that is empty.
func (t Tables) In(container string) Tables {
	t.container = container
	return t
}

// Match reports whether the set holds the table. It holds one of those that
// Oracle keeps in users' schemas only if it Names it.
func (t Tables) Match(n schema.Name) bool {
	return t.Covers(n) && (!oranames.IsAuxiliary(n) || t.Names(n))
}

// Names reports whether the set has been given the table's own name, with no wildcard in it.
func (t Tables) Names(n schema.Name) bool {
	return slices.ContainsFunc(t.included, func(p pattern) bool { return p.table.re == nil && p.match(t.container, n) })
}

// Sole returns the set's table, if it has been given just one name and no wildcard.
func (t Tables) Sole() (n schema.Name, ok bool) {
	if len(t.included) != 1 || !t.included[0].explicit() {
		return n, false
	}
	return schema.Name{Owner: t.included[0].owner.text, Table: t.included[0].table.text}, true
}

// Covers is Match without the exception for Oracle's own tables.
func (t Tables) Covers(n schema.Name) bool {
	match := func(p pattern) bool { return p.match(t.container, n) }
	return (!t.Listed() || slices.ContainsFunc(t.included, match)) && !slices.ContainsFunc(t.excluded, match) && !oranames.IsOurs(n)
}

// Listed reports whether the set has been given any name to hold.
func (t Tables) Listed() bool { return len(t.included) > 0 }

// Owners returns the owners of all tables in the set, or nil if there could be any.
func (t Tables) Owners() []string {
	var owners []string
	for _, p := range t.included {
		if p.owner.re != nil {
			return nil
		}
		owners = append(owners, p.owner.text)
	}
	slices.Sort(owners)
	return slices.Compact(owners)
}

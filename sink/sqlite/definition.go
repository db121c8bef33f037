package sqlite

import (
	"context"
	"database/sql"
	"regexp"
	"strings"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink"
	"github.com/redoline/redoline/sink/internal/sqltarget"
)

// SQLite's catalog shows most of what a table was declared with only in the text of its CREATE TABLE.

// A definition is that text, in its parts.
type definition struct {
	columns     []columnDefinition
	constraints []fragment
	// options are what follows the parentheses, such as STRICT.
	options string
}

type columnDefinition struct {
	name      string
	generated bool
	// whole has the name and the type too.
	whole, constraints fragment
}

// A fragment is a piece of SQL. Its outline is as long, but has a filler for what is in
// quotes or parentheses, so that a pattern matches only the fragment's own keywords.
type fragment struct{ text, outline string }

func (f fragment) slice(from, to int) fragment {
	return fragment{f.text[from:to], f.outline[from:to]}
}

func (f fragment) has(pattern *regexp.Regexp) bool { return pattern.MatchString(f.outline) }

func (f fragment) without(pattern *regexp.Regexp) fragment {
	for f.has(pattern) {
		at := pattern.FindStringIndex(f.outline)
		f = fragment{f.text[:at[0]] + f.text[at[1]:], f.outline[:at[0]] + f.outline[at[1]:]}
	}
	return f
}

// notKeywords matches quoted names, strings and comments.
var notKeywords = regexp.MustCompile(`(?s)"[^"]*"|'[^']*'|` + "`[^`]*`" + `|\[[^\]]*\]|--[^\n]*|/\*.*?\*/`)

// keywordsOf returns a text that is as long, with double quotes for all that is not a keyword.
func keywordsOf(text string) string {
	return notKeywords.ReplaceAllStringFunc(text, func(quoted string) string { return strings.Repeat(`"`, len(quoted)) })
}

func withoutComments(text string) string {
	return notKeywords.ReplaceAllStringFunc(text, func(match string) string {
		if strings.HasPrefix(match, "--") || strings.HasPrefix(match, "/*") {
			return " "
		}
		return match
	})
}

// splitDefinition returns the items between the parentheses of a CREATE TABLE, and what follows them.
func splitDefinition(statement string) (items []fragment, options string) {
	text := withoutComments(statement)
	outline := []byte(keywordsOf(text))
	depth, start := 0, 0
	for i, c := range outline {
		if c == ')' {
			depth--
		}
		switch {
		case depth > 1:
			outline[i] = '.'
		case depth == 0 && c == '(':
			start = i + 1
		case depth == 1 && c == ',':
			items = append(items, fragment{text[start:i], string(outline[start:i])})
			start = i + 1
		case depth == 0 && c == ')':
			return append(items, fragment{text[start:i], string(outline[start:i])}), text[i+1:]
		}
		if c == '(' {
			depth++
		}
	}
	return nil, ""
}

// constraintStart matches the word that ends a column's name and type.
var constraintStart = regexp.MustCompile(`(?i)[\s")]` +
	`(CONSTRAINT|PRIMARY|NOT|NULL|UNIQUE|CHECK|DEFAULT|COLLATE|REFERENCES|GENERATED\s+ALWAYS|AS)([\s("+-]|$)`)

func constraintsOf(column fragment) fragment {
	start := len(column.text)
	if at := constraintStart.FindStringSubmatchIndex(column.outline); at != nil {
		start = at[2]
	}
	return column.slice(start, len(column.text))
}

// createStatement returns the CREATE TABLE of a table, or nothing.
func createStatement(ctx context.Context, conn *sql.Conn, table schema.Name) (statement string, err error) {
	err = sqltarget.Each(ctx, conn, func(rows *sql.Rows) error { return rows.Scan(&statement) },
		`SELECT sql FROM sqlite_schema WHERE type = 'table' AND name = $1 COLLATE NOCASE`, tableName(table))
	return statement, err
}

// readDefinition relies on the catalog's order of columns, which is the text's.
func readDefinition(ctx context.Context, conn *sql.Conn, table schema.Name) (d definition, err error) {
	statement, err := createStatement(ctx, conn, table)
	if err != nil {
		return d, err
	}
	items, options := splitDefinition(statement)
	err = sqltarget.Each(ctx, conn, func(rows *sql.Rows) error {
		if len(items) == 0 || !strings.HasPrefix(statement, "CREATE TABLE") {
			return sink.Refuse("%s is no ordinary table, so it cannot be rebuilt; "+
				"make the change by hand, and resume with --done", dialect{}.Table(table))
		}
		c := columnDefinition{whole: items[0], constraints: constraintsOf(items[0])}
		err := rows.Scan(&c.name, &c.generated)
		c.name = dialect{}.Column(c.name)
		d.columns = append(d.columns, c)
		items = items[1:]
		return err
	}, `SELECT name, hidden > 0 FROM pragma_table_xinfo($1)`, tableName(table))
	d.constraints, d.options = items, options
	return d, err
}

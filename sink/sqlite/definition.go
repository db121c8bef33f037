package sqlite

import (
	"context"
	"database/sql"
	"regexp"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink/internal/sqltarget"
)

// SQLite's catalog shows most of what a table was declared with only in the text of its CREATE TABLE.

// notKeywords matches quoted names, strings and comments.
var notKeywords = regexp.MustCompile(`(?s)"[^"]*"|'[^']*'|` + "`[^`]*`" + `|\[[^\]]*\]|--[^\n]*|/\*.*?\*/`)

// findClause returns the first match among the keywords that define a table, or nothing.
func findClause(ctx context.Context, conn *sql.Conn, table schema.Name, pattern *regexp.Regexp) (clause string, err error) {
	err = sqltarget.Each(ctx, conn, func(rows *sql.Rows) error {
		var definition string
		err := rows.Scan(&definition)
		clause = pattern.FindString(notKeywords.ReplaceAllString(definition, " "))
		return err
	}, `SELECT sql FROM sqlite_schema WHERE type = 'table' AND name = $1 COLLATE NOCASE`, tableName(table))
	return clause, err
}

// lostInRebuild matches what someone has written into a definition, and a rebuild would not write again.
var lostInRebuild = regexp.MustCompile(`(?i)\b(CHECK|UNIQUE|REFERENCES|COLLATE|AUTOINCREMENT|AS|ON\s+CONFLICT|WITHOUT\s+ROWID)\b|\bSTRICT\s*$`)

// defaults returns the expression of each column that has a default.
func defaults(ctx context.Context, conn *sql.Conn, table schema.Name) (map[string]string, error) {
	expressions := map[string]string{}
	return expressions, sqltarget.Each(ctx, conn, func(rows *sql.Rows) error {
		var column, expression string
		err := rows.Scan(&column, &expression)
		expressions[dialect{}.Column(column)] = expression
		return err
	}, `SELECT name, dflt_value FROM pragma_table_info($1) WHERE dflt_value IS NOT NULL`, tableName(table))
}

// rebuiltDefinition returns the columns and key of a table that is rebuilt, with
// the defaults that it has now. It refuses to lose anything else.
func (d dialect) rebuiltDefinition(ctx context.Context, conn *sql.Conn, s *sqltarget.Steps) (string, error) {
	clause, err := findClause(ctx, conn, s.From, lostInRebuild)
	if err != nil {
		return "", err
	}
	if clause != "" {
		return "", sqltarget.Refuse("SQLite must rebuild table %s for it, which would lose the %s in its definition; "+
			"make the change by hand, and resume with --done", d.Table(s.From), clause)
	}
	expressions, err := defaults(ctx, conn, s.From)
	if err != nil {
		return "", err
	}
	rebuilt := sqltarget.Real{Key: s.Result.Key, Columns: append([]sqltarget.RealColumn(nil), s.Result.Columns...)}
	for name, expression := range expressions {
		if c := rebuilt.Column(s.NewName(name)); c != nil {
			c.Type += " DEFAULT " + asDefault(expression)
		}
	}
	return rebuilt.Definition(), nil
}

// bareText matches a default that SQLite takes for a string only outside parentheses.
var bareText = regexp.MustCompile(`^(\w+|"[^"]*")$`)

// asDefault gives an expression back the parentheses that the catalog has taken off.
func asDefault(expression string) string {
	if bareText.MatchString(expression) {
		return expression
	}
	return "(" + expression + ")"
}

package sqlite

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/redoline/redoline/sink"
	"github.com/redoline/redoline/sink/internal/sqltarget"
)

const (
	constraintName = `(?i)(\bCONSTRAINT\s*("+\s*|[^\s"]+\s+))?`
	onConflict     = `(\s*ON\s+CONFLICT\s+\w+)?`
)

var (
	primaryKey = regexp.MustCompile(constraintName + `\bPRIMARY\s+KEY\b(\s*\(\.*\)|\s+(ASC|DESC)\b)?` +
		onConflict + `(\s+AUTOINCREMENT\b)?`)
	notNull       = regexp.MustCompile(constraintName + `\bNOT\s+NULL\b` + onConflict)
	autoincrement = regexp.MustCompile(`(?i)\bAUTOINCREMENT\b`)
)

// rebuild copies the table into a new one, since SQLite cannot alter a type, a key or
// a NOT NULL in place. was is its definition after the renames, of which all else stays.
func (d dialect) rebuild(s *sqltarget.Steps, was definition) ([]string, error) {
	table := d.Table(s.To)
	items := strings.Join(rebuiltItems(s, was), ", ")
	for _, name := range s.Drops {
		if strings.Contains(strings.ToLower(items), sqltarget.Quote(name)) { // SQLite would take it for a string from now on
			return nil, sink.Refuse("the definition of table %s names %s, which is to be dropped; "+
				"make the change by hand, and resume with --done", table, sqltarget.Quote(name))
		}
	}
	statements := []string{fmt.Sprintf("CREATE TABLE _redoline_new (%s)%s", items, was.options)}
	if autoincrement.MatchString(keywordsOf(items)) {
		statements = append(statements, fmt.Sprintf(
			"INSERT INTO sqlite_sequence SELECT '_redoline_new', seq FROM sqlite_sequence WHERE name = %s COLLATE NOCASE",
			sqltarget.Literal(tableName(s.To))))
	}
	return append(statements,
		// OR ABORT overrides a constraint that would drop a row in silence.
		fmt.Sprintf("INSERT OR ABORT INTO _redoline_new SELECT %s FROM %s", strings.Join(copiedValues(s), ", "), table),
		"DROP TABLE "+table,
		// Without the pragma, a view on the table that is gone for the moment would fail the rename.
		"PRAGMA legacy_alter_table = ON; ALTER TABLE _redoline_new RENAME TO "+table+"; PRAGMA legacy_alter_table = OFF",
	), nil
}

// rebuiltItems returns the columns and constraints of the new table.
func rebuiltItems(s *sqltarget.Steps, was definition) (items []string) {
	hasKey := false
	keep := func(constraints fragment) fragment {
		if s.Rekey {
			constraints = constraints.without(primaryKey)
		}
		hasKey = hasKey || constraints.has(primaryKey)
		return constraints
	}
	for _, c := range was.columns {
		if real := s.Result.Column(c.name); real != nil {
			items = append(items, redefine(*real, keep(c.constraints)))
		} else if c.generated {
			items = append(items, strings.TrimSpace(c.whole.text))
		}
	}
	for _, real := range s.Result.Columns {
		if !slices.ContainsFunc(was.columns, func(c columnDefinition) bool { return c.name == real.Name }) {
			items = append(items, real.Definition())
		}
	}
	for _, constraint := range was.constraints {
		if text := strings.TrimSpace(keep(constraint).text); text != "" {
			items = append(items, text)
		}
	}
	if !hasKey && len(s.Result.Key) > 0 {
		items = append(items, "PRIMARY KEY ("+sqltarget.QuoteAll(s.Result.Key)+")")
	}
	return items
}

// redefine spells a column with its new type and nullability, and its other constraints.
func redefine(c sqltarget.RealColumn, constraints fragment) string {
	if !c.NotNull {
		constraints = constraints.without(notNull)
	}
	c.NotNull = c.NotNull && !constraints.has(notNull)
	return strings.TrimSpace(c.Definition() + " " + strings.TrimSpace(constraints.text))
}

// copiedValues returns what each column of the new table is filled with. An insert passes over generated ones.
func copiedValues(s *sqltarget.Steps) (values []string) {
	for _, c := range s.Result.Columns {
		value := sqltarget.Quote(c.Name)
		if c.Type == mixed && slices.ContainsFunc(s.Retypes, func(r sqltarget.Retype) bool { return r.Name == c.Name }) {
			value = fmt.Sprintf("iif(CAST(CAST(%[1]s AS INTEGER) AS TEXT) = %[1]s, CAST(%[1]s AS INTEGER), %[1]s)", value)
		}
		values = append(values, value)
	}
	return values
}

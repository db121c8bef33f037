package oradb

import (
	"fmt"
	"slices"

	"github.com/redoline/redoline/internal/oracle"
	"github.com/redoline/redoline/schema"
)

// Logging is the supplemental logging that is in force in a container.
type Logging struct {
	everywhere logged
	// tables also holds what is set for a schema, under the owner's name alone.
	tables map[schema.Name]logged
	// always holds the columns of the unconditional groups that a user has defined.
	always map[schema.Name][]string
}

// logged says which columns the redo of an update holds beside the changed ones.
type logged struct{ primaryKey, all bool }

// ReadLogging reads what is set for the whole database, the pluggable one, each schema and each table.
func (db *Database) ReadLogging(s *oracle.Session) (l Logging, err error) {
	l.tables, l.always = map[schema.Name]logged{}, map[schema.Name][]string{}
	each := func(query string, visit func(oracle.Row)) {
		var rows []oracle.Row
		if err == nil {
			rows, err = s.All(query)
		}
		for _, r := range rows {
			visit(r)
		}
	}
	// A user who was granted view by view may lack these, and can do without them.
	ifAllowed := func(query string, visit func(oracle.Row)) {
		if err == nil {
			each(query, visit)
			if isDenial(err) {
				err = nil
			}
		}
	}
	on := func(value string) bool { return value == "YES" || value == "IMPLICIT" || value == "EXPLICIT" }
	add := func(name schema.Name, more logged) { l.tables[name] = l.tables[name].or(more) }

	everywhere := func(r oracle.Row) { l.everywhere = l.everywhere.or(logged{on(r[0]), on(r[1])}) }
	each(`SELECT SUPPLEMENTAL_LOG_DATA_PK, SUPPLEMENTAL_LOG_DATA_ALL FROM V$DATABASE`, everywhere)
	if db.PDB != "" {
		each(`SELECT PRIMARY_KEY, ALL_COLUMN FROM DBA_SUPPLEMENTAL_LOGGING`, everywhere)
	}
	ifAllowed(`SELECT SCHEMA_NAME, SUPPLEMENTAL_LOG_DATA_PK, SUPPLEMENTAL_LOG_DATA_ALL FROM DBA_CAPTURE_PREPARED_SCHEMAS`,
		func(r oracle.Row) { add(schema.Name{Owner: r[0]}, logged{on(r[1]), on(r[2])}) })
	ifAllowed(`SELECT SCHEMA_NAME, ALLKEY_SUPLOG FROM SYS.LOGMNR$SCHEMA_ALLKEY_SUPLOG`, // GoldenGate's ADD SCHEMATRANDATA
		func(r oracle.Row) { add(schema.Name{Owner: r[0]}, logged{primaryKey: on(r[1])}) })

	unconditional := map[[3]string]bool{}
	each(`SELECT OWNER, TABLE_NAME, LOG_GROUP_NAME, LOG_GROUP_TYPE, ALWAYS FROM DBA_LOG_GROUPS`, func(r oracle.Row) {
		add(schema.Name{Owner: r[0], Table: r[1]}, logged{r[3] == "PRIMARY KEY LOGGING", r[3] == "ALL COLUMN LOGGING"})
		if r[3] == "USER LOG GROUP" && r[4] == "ALWAYS" {
			unconditional[[3]string(r)] = true
		}
	})
	if len(unconditional) > 0 {
		const query = `SELECT OWNER, TABLE_NAME, LOG_GROUP_NAME, COLUMN_NAME FROM DBA_LOG_GROUP_COLUMNS WHERE LOGGING_PROPERTY = 'LOG'`
		each(query, func(r oracle.Row) {
			if name := (schema.Name{Owner: r[0], Table: r[1]}); unconditional[[3]string(r)] {
				l.always[name] = append(l.always[name], r[3])
			}
		})
	}
	return l, err
}

func (l logged) or(other logged) logged {
	return logged{l.primaryKey || other.primaryKey, l.all || other.all}
}

// Problem is Lacks for a caller that does not know the rules. It gives a table
// with a group of the user's own the benefit of the doubt, as that may be for
// KEYCOLS. A change that lacks its key still stops the table.
func (l Logging) Problem(t *schema.Table) error {
	if len(l.always[t.Name]) > 0 {
		return nil
	}
	if cause := l.Lacks(t, t.Key); cause != "" {
		return fmt.Errorf("%s; run %s", cause, LogAllColumns(t.Name))
	}
	return nil
}

// Lacks says why the redo of an update may not tell which row it changed, if
// rows are identified by these columns, or by all for none. Otherwise it returns nothing.
func (l Logging) Lacks(t *schema.Table, key []int) string {
	has := l.everywhere.or(l.tables[schema.Name{Owner: t.Name.Owner}]).or(l.tables[t.Name])
	var primary []int
	for _, c := range t.Storage.Constraints {
		if has.primaryKey && c.Primary && !c.Disabled {
			primary = c.Columns
		}
	}
	unlogged := func(c schema.Column) bool {
		needed := slices.Contains(key, c.ID) || len(key) == 0 && !c.Type.IsLarge()
		return needed && !slices.Contains(primary, c.ID) && !slices.Contains(l.always[t.Name], c.Name)
	}
	cause := "it has no supplemental logging"
	switch i := slices.IndexFunc(t.Columns, unlogged); {
	case has.all, i < 0:
		return ""
	case has.primaryKey, len(l.always[t.Name]) > 0:
		cause = "its supplemental logging leaves out " + t.Columns[i].Name + ", by which its rows are identified"
	}
	return cause + ", so the redo does not tell which row an update changed"
}

// LogAllColumns returns the statement that gives a table all the logging that it can need.
func LogAllColumns(name schema.Name) string {
	return "ALTER TABLE " + quoted(name) + " ADD SUPPLEMENTAL LOG DATA (ALL) COLUMNS"
}

package orasim

import (
	"slices"
	"strings"

	"github.com/redoline/redoline/source/oracle/orasim/query"
)

// A Setup is how a DBA has prepared the database. The zero value is ready for
// a reader. It shows in the views and in what is refused, but not in the redo.
type Setup struct {
	NoArchiveLog, NoMinimalLogging, NoForceLogging bool
	// Withheld are rights that the user lacks: system privileges, the role
	// SELECT_CATALOG_ROLE, the package DBMS_LOGMNR, and CONTAINER_DATA.
	Withheld []string
	// AllColumnsOf and KeysOf are the schemas with supplemental logging of their own.
	AllColumnsOf, KeysOf []string
	// Banner is what V$VERSION says in place of the simulator's own name.
	Banner string
	// RDS makes it Amazon's. Only a user with the right sees its RetentionHours.
	RDS, ShowsRetention bool
	RetentionHours      int
}

// Prepare replaces the database's setup.
func (db *DB) Prepare(setup Setup) {
	db.mu.Lock()
	defer db.mu.Unlock()
	for _, c := range db.catalogs {
		c.setup = &setup
	}
}

func (c *catalog) prepared() Setup {
	if c.setup == nil {
		return Setup{}
	}
	return *c.setup
}

func (c *catalog) lacks(right string) bool {
	return c.setup != nil && slices.Contains(c.setup.Withheld, right)
}

type logGroup struct {
	name    string
	always  bool
	columns []string
}

// ShowLogGroup lists a user-defined log group in the catalog.
func (c *Container) ShowLogGroup(name, group string, always bool, columns ...string) error {
	return c.show(name, func(t *table) { t.logGroups = append(t.logGroups, logGroup{group, always, columns}) })
}

// ShowNoLogging lists a table as NOLOGGING in the catalog.
func (c *Container) ShowNoLogging(name string) error {
	return c.show(name, func(t *table) { t.noLogging = true })
}

func (c *Container) show(name string, change func(*table)) error {
	c.db.mu.Lock()
	defer c.db.mu.Unlock()
	t, err := c.catalog.find(name)
	if err == nil {
		change(t)
	}
	return err
}

func (s *session) preparedSchemas() (rows []query.Tuple) {
	for _, owner := range s.catalog.prepared().AllColumnsOf {
		rows = append(rows, query.Tuple{owner, "NO", "IMPLICIT"})
	}
	return rows
}

func (s *session) allKeySchemas() (rows []query.Tuple) {
	for _, owner := range s.catalog.prepared().KeysOf {
		rows = append(rows, query.Tuple{owner, "YES"})
	}
	return rows
}

func (s *session) privileges() (rows []query.Tuple) {
	held := []string{"CREATE SESSION", "SET CONTAINER", "LOGMINING", "CREATE TABLE", "CREATE CLUSTER", "CREATE ANY INDEX", "DROP ANY INDEX"}
	for _, verb := range strings.Fields("SELECT FLASHBACK INSERT UPDATE DELETE CREATE ALTER DROP") {
		held = append(held, verb+" ANY TABLE")
	}
	for _, right := range slices.DeleteFunc(held, s.catalog.lacks) {
		rows = append(rows, query.Tuple{right})
	}
	return rows
}

func (s *session) mayMine(procedure string) error {
	switch {
	case s.catalog.lacks("DBMS_LOGMNR"):
		return refuse(6550, "PLS-00201: identifier 'SYS.DBMS_LOGMNR' must be declared")
	case s.catalog.lacks("LOGMINING") && strings.EqualFold(procedure, "START_LOGMNR"):
		return refuse(1031, "insufficient privileges")
	}
	return nil
}

// guarded is a session as the Setup lets it see.
type guarded struct{ *session }

func (g guarded) View(from query.From) (query.View, error) {
	setup := g.catalog.prepared()
	needsCatalogRole := isAdminView(from.Name) || strings.HasPrefix(from.Name, "LOGMNR$")
	switch {
	case needsCatalogRole && g.catalog.lacks("SELECT_CATALOG_ROLE"):
		return query.View{}, refuse(942, "table or view does not exist")
	case from.Name == "V$CONTAINERS" && g.catalog.lacks("CONTAINER_DATA"):
		return query.Fixed([]string{"CON_ID", "NAME"}, []query.Tuple{{g.catalog.id, g.catalog.name}}), nil
	case from.Owner == "RDSADMIN" && from.Name == "RDS_CONFIGURATION" && setup.ShowsRetention:
		return query.Fixed([]string{"NAME", "VALUE"}, []query.Tuple{{"archivelog retention hours", setup.RetentionHours}}), nil
	}
	view, err := g.session.View(from)
	if err != nil || from.Name != "V$DATABASE" || g.catalog.setup == nil {
		return view, err
	}
	return setup.amend(view)
}

// amend puts the setup into the one row of V$DATABASE.
func (setup Setup) amend(view query.View) (query.View, error) {
	row, err := view.Open(func(query.Row) bool { return true })()
	if err != nil {
		return view, err
	}
	columns := strings.Fields(views["V$DATABASE"].columns)
	var tuple query.Tuple
	for i, name := range columns {
		switch value := row.Value(i); name {
		case "LOG_MODE":
			tuple = append(tuple, when(setup.NoArchiveLog, "NOARCHIVELOG", "ARCHIVELOG"))
		case "FORCE_LOGGING":
			tuple = append(tuple, yesNo(!setup.NoForceLogging))
		case "SUPPLEMENTAL_LOG_DATA_MIN":
			tuple = append(tuple, yesNo(!setup.NoMinimalLogging))
		default:
			tuple = append(tuple, value)
		}
	}
	return query.Fixed(columns, []query.Tuple{tuple}), nil
}

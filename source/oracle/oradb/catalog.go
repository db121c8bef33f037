package oradb

import (
	"errors"
	"fmt"
	"strings"

	"github.com/redoline/redoline/internal/oracle"
	"github.com/redoline/redoline/internal/oracle/ddl"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
)

var errCatalogMoved = errors.New("a table changed while the catalog was read")

// An entry is a table in the catalog.
type entry struct {
	*schema.Table
	// special is "temporary" or "external" for a table whose rows are never in the redo.
	special source.SpecialTable
	// hasSegment is set if any of its objects has storage in the database.
	hasSegment bool
}

// isWhole is false for a table that was dropped or renamed between two of the queries.
func (t *entry) isWhole() bool { return len(t.Storage.Objects) > 0 && len(t.Columns) > 0 }

// A reading gathers one table from the catalog's views, or with no name all an
// owner's tables. Its first error sticks.
type reading struct {
	step   stepper
	scope  schema.Name
	tables map[string]*entry
	err    error
}

func (r *reading) all(query string, args ...any) (rows []oracle.Row) {
	if r.err == nil {
		rows, r.err = r.step.all(query, args...)
	}
	return rows
}

// query selects the scope's rows of a view whose first column names the table.
func (r *reading) query(columns, view, rest string) (string, []any) {
	nameColumn, _, _ := strings.Cut(columns, ",")
	query := fmt.Sprintf(`SELECT %s FROM %s WHERE OWNER = :1`, columns, view)
	if r.scope.Table == "" {
		return query + " " + rest, []any{r.scope.Owner}
	}
	return query + ` AND ` + nameColumn + ` = :2 ` + rest, []any{r.scope.Owner, r.scope.Table}
}

// each visits those rows of such a view that belong to a table that has been listed.
func (r *reading) each(columns, view, rest string, visit func(*entry, oracle.Row)) {
	query, args := r.query(columns, view, rest)
	for _, row := range r.all(query, args...) {
		if t := r.tables[row[0]]; t != nil {
			visit(t, row)
		}
	}
}

// readEntries reads the present definition of a table, or with no name of all an owner's tables.
func readEntries(step stepper, scope schema.Name) (map[string]*entry, error) {
	r := &reading{step: step, scope: scope, tables: map[string]*entry{}}
	r.listTables()
	if len(r.tables) == 0 {
		return nil, r.err
	}
	r.each(`OBJECT_NAME, OBJECT_ID, DATA_OBJECT_ID`, `DBA_OBJECTS`, `AND OBJECT_TYPE LIKE 'TABLE%' ORDER BY OBJECT_TYPE, OBJECT_ID`,
		func(t *entry, row oracle.Row) {
			t.Storage.Objects = append(t.Storage.Objects, row.Int(1))
			t.hasSegment = t.hasSegment || row[2] != ""
		})
	r.markExternal()
	r.each(columnsOfTabCols, `DBA_TAB_COLS`, `ORDER BY SEGMENT_COLUMN_ID, INTERNAL_COLUMN_ID`,
		func(t *entry, row oracle.Row) { addColumn(t.Table, row) })
	r.readCollations()
	r.readConstraints()
	return r.tables, r.err
}

// readTables is readEntries for the tables whose rows are in the redo.
func readTables(s *oracle.Session, scope schema.Name) (map[string]*schema.Table, error) {
	entries, err := readEntries(inSession(s), scope)
	tables := map[string]*schema.Table{}
	for name, t := range entries {
		if t.special == "" {
			tables[name] = t.Table
		}
	}
	return tables, err
}

func (r *reading) listTables() {
	query, args := r.query(`TABLE_NAME, PARTITIONED, IOT_TYPE, TEMPORARY, TABLESPACE_NAME, CLUSTER_OWNER, CLUSTER_NAME`, `DBA_TABLES`,
		`AND NESTED = 'NO' AND SECONDARY = 'N' AND (IOT_TYPE IS NULL OR IOT_TYPE = 'IOT')`)
	for _, row := range r.all(query, args...) {
		t := &entry{Table: &schema.Table{Name: schema.Name{Owner: r.scope.Owner, Table: row[0]}}}
		t.Storage.Partitioned = row[1] == "YES"
		t.Storage.IndexOrganized = row[2] != ""
		t.Storage.Details = schema.Details{
			Placed: true, Complete: true, Tablespace: row[4], Cluster: schema.Name{Owner: row[5], Table: row[6]},
		}
		if row[3] == "Y" {
			t.special = "temporary"
		}
		r.tables[row[0]] = t
	}
}

// isHybrid reports whether a table with external partitions also has some in the database.
func (t *entry) isHybrid() bool { return t.Storage.Partitioned && t.hasSegment }

// markExternal spares a hybrid table.
// A user who was granted view by view may lack this one. External tables are then merely unreadable.
func (r *reading) markExternal() {
	if r.err != nil {
		return
	}
	query, args := r.query(`TABLE_NAME`, `DBA_EXTERNAL_TABLES`, ``)
	var rows []oracle.Row
	r.err = r.step(func(s *oracle.Session) (err error) {
		rows, err = s.All(query, args...)
		if isDenial(err) {
			return nil
		}
		return err
	})
	for _, row := range rows {
		if t := r.tables[row[0]]; t != nil && !t.isHybrid() {
			t.special = "external"
		}
	}
}

// columnsOfTabCols ends with DATA_DEFAULT, because that is a LONG.
const columnsOfTabCols = `TABLE_NAME, COLUMN_NAME, SEGMENT_COLUMN_ID, USER_GENERATED, NULLABLE, ` +
	`DATA_TYPE, DATA_LENGTH, CHAR_LENGTH, CHAR_USED, DATA_PRECISION, DATA_SCALE, DATA_DEFAULT`

func addColumn(t *schema.Table, r oracle.Row) {
	name, slot := r[1], int(r.Int(2))
	c := schema.Column{Name: name, Slot: slot, NotNull: r[4] == "N", Type: catalogType(r[5:11]), Default: strings.TrimSpace(r[11])}
	switch unused := strings.HasPrefix(name, "SYS_C") && strings.HasSuffix(name, "$"); {
	case slot == 0 && c.Type.Kind != schema.XML && c.Type.Kind != schema.Other:
		if r[3] == "YES" {
			t.Storage.Virtual = append(t.Storage.Virtual, name)
		}
	case unused:
		t.Storage.Unused = append(t.Storage.Unused, slot)
	case r[3] == "NO", name == "ORA_ARCHIVE_STATE":
		t.Storage.Hidden = append(t.Storage.Hidden, slot)
	default:
		// It may have been added with this default, and older rows then log NULL for it.
		if c.Default != "" && slot > 1 {
			c.Initial.State = schema.Unknown
		}
		t.Storage.LastColumn++
		c.ID = t.Storage.LastColumn
		t.Columns = append(t.Columns, c)
	}
}

// catalogType reads DATA_TYPE, DATA_LENGTH, CHAR_LENGTH, CHAR_USED, DATA_PRECISION and DATA_SCALE.
func catalogType(r oracle.Row) schema.Type {
	t := schema.Type{Kind: schema.Kind(r[0])}
	switch t.Kind {
	case schema.Char, schema.Varchar, schema.NChar, schema.NVarchar:
		t.Length, t.Chars = int(r.Int(2)), r[3] == "C"
	case schema.Raw:
		t.Length = int(r.Int(1))
	case schema.Number, schema.Float:
		t.Precision, t.Scale = int(r.Int(4)), int(r.Int(5))
		if r[4] == "" && r[5] != "" {
			t.Precision = 38 // INTEGER, or NUMBER(*, s)
		}
	default:
		var err error
		t, err = ddl.ParseType(r[0])
		if err != nil {
			return schema.Type{Kind: schema.Other, Name: r[0]}
		}
	}
	return t
}

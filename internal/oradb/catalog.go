package oradb

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/internal/oracle"
	"github.com/redoline/redoline/internal/oranames"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/schema/ddl"
	"github.com/redoline/redoline/source"
)

// Discover returns the captured tables but those to skip, as they were
// at the SCN that it returns. Oracle's catalog cannot be read as of an SCN, so
// it is read before and after.
func (db *Database) Discover(s *oracle.Session, tables filter.Tables, skip func(*schema.Table) bool) ([]source.Found, source.SCN, error) {
	before, err := db.readCaptured(s, tables, skip)
	if err != nil {
		return nil, 0, err
	}
	scn, err := CurrentSCN(s)
	if err != nil {
		return nil, 0, err
	}
	logging, err := db.ReadLogging(s)
	if err != nil {
		return nil, 0, err
	}
	found := []source.Found{}
	for _, t := range before {
		filled, err := hasRows(s, t, scn)
		if err != nil {
			return nil, 0, err
		}
		found = append(found, source.Found{Table: t, Filled: filled, Empty: !filled, Problem: logging.Problem(t)})
	}
	after, err := db.readCaptured(s, tables, skip)
	if err != nil {
		return nil, 0, err
	}
	if !reflect.DeepEqual(before, after) {
		return nil, 0, errCatalogMoved
	}
	slices.SortFunc(found, func(a, b source.Found) int { return strings.Compare(a.Table.Name.String(), b.Table.Name.String()) })
	return found, scn, nil
}

var errCatalogMoved = errors.New("a table changed while the catalog was read")

func hasRows(s *oracle.Session, t *schema.Table, scn source.SCN) (bool, error) {
	query := `SELECT 1 FROM ` + quoted(t.Name)
	rows, err := s.All(query+` AS OF SCN :1 WHERE ROWNUM = 1`, int64(scn))
	if oracle.Code(err) == 1466 { // it strikes for some seconds after any DDL
		rows, err = s.All(query + ` WHERE ROWNUM = 1`)
	}
	if isDenial(err) {
		at, err := locate(s, t)
		if err != nil {
			return false, err
		}
		return false, at.explainDenial(s, t)
	}
	return len(rows) > 0, err
}

func (db *Database) readCaptured(s *oracle.Session, wanted filter.Tables, skip func(*schema.Table) bool) (map[schema.Name]*schema.Table, error) {
	owners := wanted.Owners()
	if owners == nil {
		users, err := s.All(`SELECT USERNAME FROM DBA_USERS WHERE ORACLE_MAINTAINED = 'N'`)
		if err != nil {
			return nil, err
		}
		for _, user := range users {
			owners = append(owners, user[0])
		}
	}
	captured := map[schema.Name]*schema.Table{}
	for _, owner := range owners {
		tables, err := readTables(s, schema.Name{Owner: owner})
		if err != nil {
			return nil, err
		}
		for _, t := range tables {
			if wanted.Match(t.Name) && !oranames.InRecycleBin(t.Name) && !oranames.IsMaintained(owner) {
				captured[t.Name] = t
			}
		}
	}
	for name, t := range captured {
		if len(t.Storage.Objects) == 0 || len(t.Columns) == 0 {
			return nil, errCatalogMoved
		}
		if skip(t) {
			delete(captured, name)
		}
		db.CountInCharacters(t)
		if t.Storage.Partitioned {
			if err := readRanges(s, t); err != nil {
				return nil, err
			}
		}
	}
	return captured, nil
}

// readTables reads the present definition of a table, or with no name of all an owner's tables.
func readTables(s *oracle.Session, name schema.Name) (map[string]*schema.Table, error) {
	tables := map[string]*schema.Table{}
	var err error
	// each visits the rows of a view whose first column names the table.
	each := func(columns, view, rest string, visit func(*schema.Table, oracle.Row)) {
		nameColumn, _, _ := strings.Cut(columns, ",")
		query, args := fmt.Sprintf(`SELECT %s FROM %s WHERE OWNER = :1`, columns, view), []any{name.Owner}
		if name.Table != "" {
			query, args = query+` AND `+nameColumn+` = :2`, append(args, name.Table)
		}
		var rows []oracle.Row
		if err == nil {
			rows, err = s.All(query+" "+rest, args...)
		}
		for _, r := range rows {
			if view == "DBA_TABLES" {
				tables[r[0]] = &schema.Table{Name: schema.Name{Owner: name.Owner, Table: r[0]}}
			}
			if t := tables[r[0]]; t != nil {
				visit(t, r)
			}
		}
	}

	each(`TABLE_NAME, PARTITIONED, IOT_TYPE`, `DBA_TABLES`,
		`AND TEMPORARY = 'N' AND NESTED = 'NO' AND SECONDARY = 'N' AND (IOT_TYPE IS NULL OR IOT_TYPE = 'IOT')`,
		func(t *schema.Table, r oracle.Row) {
			t.Storage.Partitioned, t.Storage.IndexOrganized = r[1] == "YES", r[2] != ""
		})
	each(`OBJECT_NAME, OBJECT_ID`, `DBA_OBJECTS`, `AND OBJECT_TYPE LIKE 'TABLE%' ORDER BY OBJECT_TYPE, OBJECT_ID`,
		func(t *schema.Table, r oracle.Row) { t.Storage.Objects = append(t.Storage.Objects, r.Int(1)) })
	each(columnsOfTabCols, `DBA_TAB_COLS`, `ORDER BY SEGMENT_COLUMN_ID, INTERNAL_COLUMN_ID`, addColumn)

	keyColumns := map[string][]int{}
	each(`TABLE_NAME, CONSTRAINT_NAME, COLUMN_NAME`, `DBA_CONS_COLUMNS`, `AND POSITION IS NOT NULL ORDER BY POSITION`,
		func(t *schema.Table, r oracle.Row) {
			id := 0 // a virtual column
			if i := t.IndexOfName(r[2]); i >= 0 {
				id = t.Columns[i].ID
			}
			keyColumns[r[1]] = append(keyColumns[r[1]], id)
		})
	each(`TABLE_NAME, CONSTRAINT_NAME, CONSTRAINT_TYPE, STATUS, VALIDATED, DEFERRABLE`, `DBA_CONSTRAINTS`,
		`AND CONSTRAINT_TYPE IN ('P', 'U') ORDER BY CONSTRAINT_NAME`,
		func(t *schema.Table, r oracle.Row) {
			if columns := keyColumns[r[1]]; len(columns) > 0 && !slices.Contains(columns, 0) {
				t.Storage.Constraints = append(t.Storage.Constraints, schema.Constraint{
					Name: r[1], Primary: r[2] == "P", Columns: columns, Disabled: r[3] != "ENABLED" || r[4] != "VALIDATED",
					Deferrable: r[5] == "DEFERRABLE",
				})
				t.Key = t.NaturalKey()
			}
		})
	return tables, err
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
		if t.Precision, t.Scale = int(r.Int(4)), int(r.Int(5)); r[4] == "" && r[5] != "" {
			t.Precision = 38 // INTEGER, or NUMBER(*, s)
		}
	default:
		var err error
		if t, err = ddl.ParseType(r[0]); err != nil {
			return schema.Type{Kind: schema.Other, Name: r[0]}
		}
	}
	return t
}

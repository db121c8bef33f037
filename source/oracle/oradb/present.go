package oradb

import (
	"slices"
	"strings"

	"github.com/redoline/redoline/internal/oracle"
	"github.com/redoline/redoline/schema"
)

// TableOfObject returns the present name and the object id of the table to
// which a table, partition or top index belongs. The id is 0 if there is none.
func TableOfObject(s *oracle.Session, object int64) (name schema.Name, id int64, err error) {
	const byID = `SELECT OWNER, OBJECT_NAME, OBJECT_TYPE FROM DBA_OBJECTS WHERE OBJECT_ID = :1`
	self, err := s.All(byID, object)
	if err != nil || len(self) == 0 {
		return name, 0, err
	}
	rows := self
	if self[0][2] == "TABLE" {
		return schema.Name{Owner: self[0][0], Table: self[0][1]}, object, nil
	} else if strings.HasPrefix(self[0][2], "INDEX") {
		rows, err = s.All(`SELECT TABLE_OWNER, TABLE_NAME FROM DBA_INDEXES WHERE OWNER = :1 AND INDEX_NAME = :2`, self[0][0], self[0][1])
		if err != nil || len(rows) == 0 {
			return name, 0, err
		}
	}
	name = schema.Name{Owner: rows[0][0], Table: rows[0][1]}
	table, err := s.All(`SELECT OBJECT_ID FROM DBA_OBJECTS WHERE OWNER = :1 AND OBJECT_NAME = :2 AND OBJECT_TYPE = 'TABLE'`,
		name.Owner, name.Table)
	if err != nil {
		return name, 0, err
	}
	if again, err := s.All(byID, object); err != nil {
		return name, 0, err
	} else if len(again) == 0 || !slices.Equal(again[0], self[0]) {
		return name, 0, errCatalogMoved
	}
	if len(table) == 0 {
		return name, 0, nil
	}
	return name, table[0].Int(0), nil
}

// Present returns the table as it is now, or nil if it is gone.
func (c *Conn) Present(t *schema.Table) (now *schema.Table, err error) {
	err = c.Do("reading a table's definition", func(s *oracle.Session) error {
		name := t.Name
		if len(t.Storage.Objects) > 0 {
			var id int64
			name, id, err = TableOfObject(s, t.Storage.Objects[0])
			if err != nil || id == 0 {
				return err
			}
		}
		tables, err := readTables(s, name)
		now = tables[name.Table]
		return err
	})
	if now == nil || len(now.Storage.Objects) == 0 || len(t.Storage.Objects) > 0 && t.Storage.Objects[0] != now.Storage.Objects[0] {
		return nil, err
	}
	return now, err
}

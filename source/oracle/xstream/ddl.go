package xstream

import (
	"cmp"
	"iter"
	"maps"

	"github.com/redoline/redoline/internal/oracle"
	"github.com/redoline/redoline/internal/oracle/ddl"
	"github.com/redoline/redoline/internal/oracle/oranames"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/oracle/oradb"
)

// A record has no object id, and the catalog shows only the present, in which
// another table may have the name. So we read the catalog first, and then read
// ahead to the present, for what the later statements did to that name.

// ddl returns the change for a statement, or none for one of Oracle's own.
func (s *stream) ddl(l *lcr) (source.Change, error) {
	d := &source.DDL{Text: l.statement, Name: l.object()}
	statement, _ := ddl.Parse(d.Text, d.Name.Owner) // the feed deals with one that cannot be read
	name := cmp.Or(statement.Name, d.Name)          // a user or a tablespace has no owner, whoever drops it
	if name.Table != "" && oranames.IsMaintained(name.Owner) || statement.Effect == ddl.Alter && oranames.InRecycleBin(statement.Name) {
		return source.Change{}, nil
	}
	known, then := s.tables.Named(name), cmp.Or(statement.NewName, name)
	switch {
	case statement.ObjectType != "TABLE":
	case known != nil && len(known.Storage.Objects) > 0 && statement.Effect != ddl.Restore:
		d.Object = known.Storage.Objects[0]
	case statement.Effect != ddl.Drop && (known != nil || s.captured.Match(then)):
		var err error
		d.Object, err = s.objectOf(then, l.commit)
		if err != nil {
			return source.Change{}, err
		}
	}
	d.Refine = func(t *schema.Table) (bool, error) {
		if len(t.Storage.Objects) == 0 && d.Object == 0 {
			s.db.CountInCharacters(t)
			return false, nil
		}
		if len(t.Storage.Objects) == 0 {
			t.Storage.Objects = []int64{d.Object}
		}
		return s.db.Refine(s.catalog, t)
	}
	d.Describe = func() (*source.Found, error) { return s.describe(then, d.Object) }
	return source.Change{SCN: l.scn, DDL: d}, nil
}

func (l *lcr) object() schema.Name {
	return schema.Name{Owner: cmp.Or(l.name.Owner, l.schema, l.user), Table: l.name.Table}
}

// later yields the statements that have been read ahead and committed up to an
// SCN, each with whether it could be understood.
func (s *stream) later(through source.SCN) iter.Seq2[ddl.Statement, bool] {
	return func(yield func(ddl.Statement, bool) bool) {
		for _, l := range s.statements {
			if l.commit > through {
				return
			}
			if !s.isForeign(l.lcr) && !yield(l.Statement, l.understood) {
				return
			}
		}
	}
}

// A census holds the object id of each of an owner's tables at an SCN.
type census struct {
	scn source.SCN
	ids map[string]int64
}

// objectOf returns the id of the table that had a name after a commit, or 0 if that cannot be proved.
func (s *stream) objectOf(name schema.Name, commit source.SCN) (int64, error) {
	c := s.censuses[name.Owner]
	if c.scn < commit {
		err := s.catalog.Do("listing a schema's tables", func(session *oracle.Session) (err error) {
			c, err = takeCensus(session, name.Owner)
			return err
		})
		if err != nil {
			return 0, err
		}
		s.censuses[name.Owner] = c
	}
	if complete, err := s.readThrough(c.scn); !complete {
		return 0, err
	}
	for later, understood := range s.later(c.scn) {
		switch {
		case later.ObjectType != "TABLE" || later.Name != name:
		case !understood, later.Effect == ddl.Drop, later.Effect == ddl.Create, oranames.InRecycleBin(later.NewName):
			return 0, nil
		default:
			name = cmp.Or(later.NewName, name)
		}
	}
	return c.ids[name.Table], nil
}

func takeCensus(s *oracle.Session, owner string) (c census, err error) {
	list := func() (map[string]int64, error) {
		ids := map[string]int64{}
		return ids, s.Query(`SELECT OBJECT_NAME, OBJECT_ID FROM DBA_OBJECTS WHERE OWNER = :1 AND OBJECT_TYPE = 'TABLE'`, []any{owner},
			func(r oracle.Row) error {
				ids[r[0]] = r.Int(1)
				return nil
			})
	}
	c.ids, err = list()
	if err != nil {
		return c, err
	}
	c.scn, err = oradb.CurrentSCN(s)
	if err != nil {
		return c, err
	}
	again, err := list()
	// A name that changed hands meanwhile proves nothing.
	maps.DeleteFunc(c.ids, func(name string, id int64) bool { return again[name] != id })
	return c, err
}

// describe returns a table from the catalog, unless a later statement has changed it.
func (s *stream) describe(name schema.Name, object int64) (*source.Found, error) {
	if object == 0 {
		return nil, nil
	}
	now, err := s.catalog.Present(&schema.Table{Storage: schema.Storage{Objects: []int64{object}}})
	if now == nil || now.Name != name {
		return nil, err
	}
	var scn source.SCN
	err = s.catalog.Do("reading the current SCN", func(session *oracle.Session) (err error) {
		scn, err = oradb.CurrentSCN(session)
		return err
	})
	if err != nil {
		return nil, err
	}
	if complete, err := s.readThrough(scn); !complete {
		return nil, err
	}
	for later, understood := range s.later(scn) {
		if later.Name == name && (!understood || later.Effect != ddl.None) {
			return nil, nil
		}
	}
	s.db.CountInCharacters(now)
	return &source.Found{Table: now}, nil
}

package oradb

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/redoline/redoline/internal/oracle"
	"github.com/redoline/redoline/internal/oracle/oranames"
	"github.com/redoline/redoline/internal/retry"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
)

var (
	errDropped = errors.New("the table has been dropped")
	errAltered = errors.New("the table has been altered or renamed meanwhile")
)

// A location is what a table is called at present.
type location struct {
	schema.Name
	object, lastDDL string
}

func quoted(name schema.Name) string {
	return oracle.Quote(name.Owner) + "." + oracle.Quote(name.Table)
}

func locate(s *oracle.Session, t *schema.Table) (location, error) {
	which, args := `OWNER = :1 AND OBJECT_NAME = :2`, []any{t.Name.Owner, t.Name.Table}
	if len(t.Storage.Objects) > 0 {
		which, args = `OBJECT_ID = :1`, []any{t.Storage.Objects[0]}
	}
	rows, err := s.All(`SELECT OWNER, OBJECT_NAME, OBJECT_ID, TO_CHAR(LAST_DDL_TIME) `+
		`FROM DBA_OBJECTS WHERE OBJECT_TYPE = 'TABLE' AND `+which, args...)
	if err != nil {
		return location{}, err
	}
	if len(rows) == 0 {
		return location{}, errDropped
	}
	at := location{schema.Name{Owner: rows[0][0], Table: rows[0][1]}, rows[0][2], rows[0][3]}
	if oranames.InRecycleBin(at.Name) {
		return location{}, errDropped
	}
	return at, nil
}

// confirm fails if the name may have stood for another table since it was looked up.
// LAST_DDL_TIME is left out: a GRANT or a new interval partition moves it too,
// and a long scan would never end.
func (at location) confirm(s *oracle.Session, t *schema.Table) error {
	now, err := locate(s, t)
	if err == nil && (now.Name != at.Name || now.object != at.object) {
		return errAltered
	}
	return err
}

// on runs work on a table under its present name. Of work's errors it lets
// only those seem final that a change to the table does not explain.
func (p *pool) on(ctx context.Context, t *schema.Table, work func(*oracle.Session, location) error) error {
	what := "reading " + t.Name.String()
	located := false
	err := p.do(ctx, func(s *oracle.Session) error {
		at, err := locate(s, t)
		if err != nil {
			return err
		}
		located = true
		switch err := work(s, at); {
		case isDenial(err):
			return at.explainDenial(s, t)
		case errors.Is(err, source.ErrValue), oracle.Code(err) == 1722: // a number's column may hold text by now
			return at.unlessAltered(s, t, err)
		default:
			return err
		}
	})
	if located && err != nil {
		return fmt.Errorf("%s: %w", what, err)
	}
	return withRemedy(what, err)
}

// unlessAltered returns problem if the table still has t's columns.
func (at location) unlessAltered(s *oracle.Session, t *schema.Table, problem error) error {
	tables, err := readTables(s, at.Name)
	if err != nil {
		return err
	}
	if err := at.confirm(s, t); err != nil {
		return err
	}
	now := tables[at.Table]
	if now == nil || slices.ContainsFunc(t.Columns, func(c schema.Column) bool {
		i := now.IndexOfName(c.Name)
		return i < 0 || now.Columns[i].Type.Kind != c.Type.Kind
	}) {
		return errAltered
	}
	return problem
}

// isDenial reports whether err is how Oracle refuses a table to a user without
// the right. ORA-00942 is also what it says of a table that has just gone.
func isDenial(err error) bool { return slices.Contains([]int{942, 1031, 41900}, oracle.Code(err)) }

// explainDenial returns a permanent error if a table that has stayed as it was cannot be read.
func (at location) explainDenial(s *oracle.Session, t *schema.Table) error {
	scn, err := CurrentSCN(s)
	if err != nil {
		return err
	}
	_, denial := s.All(`SELECT 1 FROM `+quoted(at.Name)+` AS OF SCN :1 WHERE ROWNUM = 1`, int64(scn))
	now, err := locate(s, t)
	if err != nil {
		return err
	}
	if now != at || !isDenial(denial) {
		return errAltered
	}
	user, err := s.One(`SELECT USER FROM DUAL`)
	if err != nil {
		return err
	}
	return retry.Permanent(fmt.Errorf("the user may not read %s as of an SCN (ORA-%05d); "+
		"have a DBA run: GRANT SELECT, FLASHBACK ON %s TO %s",
		at.Name, oracle.Code(denial), quoted(at.Name), oracle.Quote(user[0])))
}

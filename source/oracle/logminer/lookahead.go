package logminer

import (
	"errors"
	"regexp"

	"github.com/redoline/redoline/internal/oracle"
	"github.com/redoline/redoline/internal/oracle/ddl"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
)

// The catalog shows a table as a statement left it only if no later one has
// changed it. Times cannot prove that, as they count whole seconds. So we read
// the catalog first, and then all the redo from the statement to the present.

// addsKey matches the statement that most often follows CREATE TABLE AS SELECT.
var addsKey = regexp.MustCompile(`(?is)^\s*ALTER\s+TABLE\s+\S+\s+ADD\s*\(?\s*` +
	`(CONSTRAINT\s+\S+\s+)?PRIMARY\s+KEY\s*\([^()]*\)\s*\)?\s*;?\s*$`)

func (c *liveCatalog) describe(r *record) (*source.Found, error) {
	if r.object == 0 {
		return nil, nil
	}
	now, err := c.Present(&schema.Table{Storage: schema.Storage{Objects: []int64{r.object}}})
	if now == nil {
		return nil, err
	}
	later, complete, err := c.laterDDL(r)
	if !complete {
		return nil, err
	}
	for _, text := range later {
		switch s, err := ddl.Parse(text, now.Name.Owner); {
		case err == nil && s.Effect == ddl.None:
		case err == nil && addsKey.MatchString(text):
			withoutPrimaryKey(now)
		default:
			return nil, nil
		}
	}
	c.db.CountInCharacters(now)
	return &source.Found{Table: now}, nil
}

func withoutPrimaryKey(t *schema.Table) {
	for i, key := range t.Storage.Constraints {
		if key.Primary {
			for _, id := range key.Columns {
				t.Columns[t.Index(id)].NotNull = false
			}
			t.Storage.Constraints = append(t.Storage.Constraints[:i], t.Storage.Constraints[i+1:]...)
			t.Key = t.NaturalKey()
			return
		}
	}
}

// maxLookahead is how many of a thread's logs we will read twice for the sake of one table.
const maxLookahead = 16

// laterDDL returns the statements on a record's object that follow it in any
// thread of an incarnation, up to the present.
// complete is false if there are too many logs, or one cannot be had just now.
func (c *miningConn) laterDDL(of identity, r *record) (statements []string, complete bool, err error) {
	if c.archiveOnly {
		return nil, false, nil
	}
	ahead := c.another()
	defer ahead.Close()
	now, written, err := ahead.awaitWritten(3 * settleTime)
	if !written || now.identity != of {
		return nil, false, err
	}
	for _, t := range now.threads {
		logs, err := ahead.allLogs(now, t.number)
		first, found := logs.holding(t, r.scn)
		if err != nil || !found || first+maxLookahead < t.sequence {
			return nil, false, err
		}
		for sequence := first; sequence <= t.sequence; sequence++ {
			more, err := ahead.statementsAfter(now, t.number, sequence, r)
			if errors.Is(err, errLost) {
				return nil, false, nil
			} else if err != nil {
				return nil, false, err
			}
			statements = append(statements, more...)
		}
	}
	return statements, true, nil
}

func (c *miningConn) statementsAfter(now status, thread int64, sequence uint32, r *record) (statements []string, err error) {
	err = c.skim(now, thread, sequence, func(s *oracle.Session) error {
		statements = nil
		continued := false
		err := s.Query(`SELECT SQL_REDO, CSF, INFO, SRC_CON_ID FROM V$LOGMNR_CONTENTS `+
			`WHERE OPERATION_CODE = 5 AND DATA_OBJ# = :1 AND SCN > :2`,
			[]any{r.object, int64(r.scn)}, func(row oracle.Row) error {
				switch later := (record{op: opDDL, info: row[2]}); {
				case continued:
					statements[len(statements)-1] += row[0]
				case later.relevant() && row.Int(3) == r.container:
					statements = append(statements, row[0])
				default:
					return nil
				}
				continued = row.Int(1) != 0
				return nil
			})
		if err == nil && continued {
			return errCutShort
		}
		return err
	})
	return statements, err
}

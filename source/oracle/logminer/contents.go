package logminer

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/redoline/redoline/internal/oracle"
	"github.com/redoline/redoline/internal/oracle/oranames"
	"github.com/redoline/redoline/internal/retry"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
)

var errCutShort = errors.New("the result ends in the middle of a statement")

// A binder binds values, and returns their placeholders. It is called in the order of the query's text.
type binder func(values ...any) string

// contentsQuery selects the rows that meet a condition, and beyond that by owner at
// most. A filter on tables' names or ids would drop, in silence, the rows of
// tables that have been renamed, dropped or given new partitions since. It also
// selects the rows of our own targets' progress, which mark their transactions,
// and the internal rows that give the ROW_ID of an insert with LOBs.
//
// It leaves out MISSING_SCN. LogMiner is given logs by their consecutive
// sequences, so SCNs that it misses are another thread's, or were never used.
func (c *miningConn) contentsQuery(condition func(binder) string) (query string, args []any) {
	bind := func(values ...any) string {
		var marks []string
		for _, v := range values {
			args = append(args, v)
			marks = append(marks, fmt.Sprintf(":%d", len(args)))
		}
		return strings.Join(marks, ", ")
	}
	query = `SELECT RS_ID, SCN, TO_CHAR(TIMESTAMP, 'YYYY-MM-DD HH24:MI:SS'), RAWTOHEX(XID), SRC_CON_ID, OPERATION_CODE, ROLLBACK, CSF, ` +
		`STATUS, INFO, SEG_OWNER, TABLE_NAME, DATA_OBJ#, ROW_ID, USERNAME, SQL_REDO FROM V$LOGMNR_CONTENTS ` +
		`WHERE (` + condition(bind) + `)`
	if c.db.PDB != "" {
		query += ` AND SRC_CON_ID = ` + bind(c.db.ContainerID)
	}

	codes := "1, 2, 3, 255"
	for _, op := range pieceOperations {
		codes += fmt.Sprintf(", %d", op)
	}
	owners := func() string {
		names := c.owners
		if len(names) == 0 || len(names) >= 1000 { // Oracle's limit on a list
			return `SEG_OWNER NOT IN ('` + strings.Join(oranames.Maintained, `', '`) + `')`
		}
		list := `SEG_OWNER IN ('UNKNOWN'`
		for _, name := range names {
			list += ", " + bind(name)
		}
		return list + ")"
	}
	return query + ` AND (OPERATION_CODE IN (5, 6, 7, 36) OR OPERATION_CODE IN (` + codes + `) AND (SEG_OWNER IS NULL OR ` + owners() +
		` OR TABLE_NAME LIKE '` + oranames.OurPrefix + `%')` +
		` OR OPERATION_CODE = 0 AND ROW_ID NOT LIKE '%AAAAAAAAAAAA' AND ` + owners() + `)`, args
}

// readContents calls visit with each whole record that meets a condition, and could matter.
func (c *miningConn) readContents(s *oracle.Session, now *status, condition func(binder) string, visit func(*record) error) error {
	var joiner joiner
	var r record
	times := timeReader{zone: now.zone}
	query, args := c.contentsQuery(condition)
	err := s.Query(query, args, func(row oracle.Row) (err error) {
		r = scanRecord(row, &times)
		r.at, err = parseAddress(row[0])
		if err != nil {
			return retry.Permanent(fmt.Errorf("RS_ID: %w", err))
		}
		if whole, err := joiner.add(&r); err != nil || !whole || now.abandons(r.scn) {
			return err
		}
		if r.op != opStart && !r.relevant() {
			return nil
		}
		return visit(&r)
	})
	if err == nil && joiner.open {
		return errCutShort
	}
	return err
}

func scanRecord(row oracle.Row, times *timeReader) record {
	return record{
		scn: source.SCN(row.Int(1)), time: times.read(row[2]), xid: row[3], container: row.Int(4), op: operation(row.Int(5)),
		undo: row.Int(6) != 0, continued: row.Int(7) != 0, status: int(row.Int(8)), info: row[9],
		name: schema.Name{Owner: row[10], Table: row[11]}, object: row.Int(12), rowID: row[13], user: row[14], sql: row[15],
	}
}

// A timeReader reads the host's times, most of which are the same as the last.
type timeReader struct {
	zone *time.Location
	text string
	time time.Time
}

func (t *timeReader) read(text string) time.Time {
	if text != t.text {
		t.text = text
		t.time, _ = time.ParseInLocation(time.DateTime, text, t.zone) // zero if it is NULL
	}
	return t.time
}

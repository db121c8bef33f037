package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"regexp"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink/internal/sqltarget"
)

// resolvesConflicts matches the clauses by which a constraint deletes, alters or drops a row in place of refusing one.
var resolvesConflicts = regexp.MustCompile(`(?i)\bON\s+CONFLICT\s+(REPLACE|IGNORE)\b`)

// Guard implements sqltarget.Guard. Cascades need no look, as the session has foreign keys off.
func (d dialect) Guard(ctx context.Context, conn *sql.Conn, t *schema.Table, _ bool) error {
	for _, i := range t.KeyIndexes() {
		if c := t.Columns[i]; c.Type.IsText() || c.Type.Kind == schema.Other {
			if err := d.checkCollation(ctx, conn, t, d.Column(c.Name)); err != nil {
				return err
			}
		}
	}
	if d.firesTriggers {
		return nil
	}
	statement, err := createStatement(ctx, conn, t.Name)
	if err != nil {
		return err
	}
	if clause := resolvesConflicts.FindString(keywordsOf(withoutComments(statement))); clause != "" {
		return sqltarget.WouldFire(d.Table(t.Name), "a constraint with "+clause, "make the table anew without that clause")
	}
	var trigger string
	const query = `SELECT name FROM sqlite_schema WHERE type = 'trigger' AND tbl_name = $1 COLLATE NOCASE`
	err = conn.QueryRowContext(ctx, query, tableName(t.Name)).Scan(&trigger)
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	} else if err != nil {
		return err
	}
	return sqltarget.WouldFire(d.Table(t.Name), "the trigger "+sqltarget.Quote(trigger), "SQLite cannot suppress it, so drop it")
}

// checkCollation looks at a column of the key, and at the unique indexes by which an upsert may go.
// No pragma gives a column's own collation, but a UNION compares by it.
func (d dialect) checkCollation(ctx context.Context, conn *sql.Conn, t *schema.Table, column string) error {
	query := fmt.Sprintf(`SELECT (SELECT count(*) < 3 FROM (SELECT %s FROM %s WHERE 0 UNION VALUES ('a'), ('A'), ('a ')))
		OR EXISTS (SELECT 1 FROM pragma_index_list($1) i, pragma_index_xinfo(i.name) c
			WHERE i."unique" AND c.key AND c.name = $2 COLLATE NOCASE AND c.coll <> 'BINARY' COLLATE NOCASE
			AND (SELECT count(*) FROM pragma_index_info(i.name)) = $3)`, sqltarget.Quote(column), d.Table(t.Name))
	var merges bool
	if err := conn.QueryRowContext(ctx, query, tableName(t.Name), column, len(t.Key)).Scan(&merges); err != nil || !merges {
		return err
	}
	return sqltarget.WouldMerge(d.Table(t.Name), sqltarget.Quote(column), "the collation NOCASE or RTRIM",
		"make the table and its unique indexes anew without that collation")
}

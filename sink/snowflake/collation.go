package snowflake

import (
	"context"
	"database/sql"
	"regexp"
	"slices"

	"github.com/redoline/redoline/sink/internal/sqltarget"
)

// noCollation ends a CREATE TABLE, so that text compares by its bytes whatever the account, database or schema says.
const noCollation = " DEFAULT_DDL_COLLATION = ''"

// declared returns the type of a column that is added to a table, which may have a default collation.
func declared(real string) string {
	if real == textType {
		return real + " COLLATE ''"
	}
	return real
}

// exactCollation matches those under which only equal values are equal.
var exactCollation = regexp.MustCompile(`(?i)^(utf8|bin)?$`)

// checkCollations refuses a table that would take different rows for one. They are found by the key, or else by all columns.
// A column keeps its collation for life, so it is enough to look at each start and at each change.
func (d *dialect) checkCollations(ctx context.Context, conn *sql.Conn, s *sqltarget.Steps) error {
	if s.Create {
		return nil
	}
	columns, err := d.catalogColumns(ctx, conn, s.From)
	for _, c := range columns {
		name := s.NewName(c["column_name"])
		finds := slices.Contains(s.Result.Key, name) || len(s.Result.Key) == 0 && s.Wanted.IndexOfName(name) >= 0
		if collation := c["collation_name"]; finds && !exactCollation.MatchString(collation) {
			return sqltarget.WouldMerge(d.Table(s.From), sqltarget.Quote(c["column_name"]), "the collation "+sqltarget.Literal(collation),
				"drop the table, and resume with --snapshot")
		}
	}
	return err
}

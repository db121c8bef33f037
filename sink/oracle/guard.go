package oracle

import (
	"context"
	"database/sql"
	"regexp"
	"slices"
	"strings"

	ora "github.com/redoline/redoline/internal/oracle"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink/internal/sqltarget"
)

const errNoTable = 942

// Guard implements sqltarget.Guard. Oracle has no documented way to suppress triggers or cascades.
func (d *dialect) Guard(ctx context.Context, conn *sql.Conn, t *schema.Table, deletes bool) error {
	if err := d.checkCollations(ctx, conn, t); err != nil || d.firesTriggers {
		return err
	}
	// It takes the lock that a write takes anyway, so that nobody adds a trigger meanwhile.
	if _, err := texts(ctx, conn, "SELECT 1 FROM "+d.Table(t.Name)+" WHERE 1 = 0 FOR UPDATE"); err != nil && ora.Code(err) != errNoTable {
		return err
	}
	if err := d.checkTriggers(ctx, conn, t.Name); err != nil || !deletes {
		return err
	}
	return d.checkCascades(ctx, conn, t.Name)
}

// checkCollations looks at the columns by which rows are found: the key's, or else all.
func (d *dialect) checkCollations(ctx context.Context, conn *sql.Conn, t *schema.Table) error {
	return each(ctx, conn, func(row []string) error {
		column, collation := row[0], row[1]
		if i := t.IndexOfName(column); i < 0 || len(t.Key) > 0 && !slices.Contains(t.Key, t.Columns[i].ID) {
			return nil
		}
		return sqltarget.WouldMerge(d.Table(t.Name), sqltarget.Quote(column), "the collation "+collation, "make that BINARY")
	}, "SELECT COLUMN_NAME, COLLATION FROM ALL_TAB_COLS"+ofTable+
		" AND COLLATION NOT IN ('BINARY', 'USING_NLS_COMP', 'USING_NLS_SORT', 'USING_NLS_SORT_CS')", t.Name.Owner, t.Name.Table)
}

// sparesUser matches the WHEN clause of a trigger that fires for all users but one.
var sparesUser = regexp.MustCompile(`^[\s(]*(?i:USER)\s*(?:<>|!=)\s*'([^']*)'[\s)]*$`)

// checkTriggers prefers DBA_TRIGGERS, since ALL_TRIGGERS may lack those of a table that the user reaches by an ANY right.
func (d *dialect) checkTriggers(ctx context.Context, conn *sql.Conn, table schema.Name) error {
	const query = "SELECT OWNER, TRIGGER_NAME, WHEN_CLAUSE FROM DBA_TRIGGERS " +
		"WHERE TABLE_OWNER = :1 AND TABLE_NAME = :2 AND STATUS = 'ENABLED'"
	triggers, err := texts(ctx, conn, query, table.Owner, table.Table)
	if ora.Code(err) == errNoTable {
		triggers, err = texts(ctx, conn, strings.Replace(query, "DBA_", "ALL_", 1), table.Owner, table.Table)
	}
	for _, row := range triggers {
		if spared := sparesUser.FindStringSubmatch(row[2]); spared != nil && spared[1] == d.user {
			continue
		}
		return sqltarget.WouldFire(d.Table(table), "the trigger "+d.Table(schema.Name{Owner: row[0], Table: row[1]}),
			"disable it, give it the clause WHEN (USER <> "+sqltarget.Literal(d.user)+")")
	}
	return err
}

func (d *dialect) checkCascades(ctx context.Context, conn *sql.Conn, table schema.Name) error {
	keys, err := texts(ctx, conn, "SELECT CONSTRAINT_NAME FROM ALL_CONSTRAINTS"+ofTable+" AND CONSTRAINT_TYPE IN ('P', 'U')",
		table.Owner, table.Table)
	if err != nil {
		return err
	}
	for _, key := range keys {
		err := each(ctx, conn, func(row []string) error {
			child := d.Table(schema.Name{Owner: row[0], Table: row[1]})
			return sqltarget.WouldFire(d.Table(table), "the cascading foreign key "+sqltarget.Quote(row[2])+" of "+child, "disable it")
		}, "SELECT OWNER, TABLE_NAME, CONSTRAINT_NAME FROM ALL_CONSTRAINTS WHERE R_OWNER = :1 AND R_CONSTRAINT_NAME = :2"+
			" AND DELETE_RULE IN ('CASCADE', 'SET NULL') AND STATUS = 'ENABLED'", table.Owner, key[0])
		if err != nil {
			return err
		}
	}
	return nil
}

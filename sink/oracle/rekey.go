package oracle

import (
	"context"
	"database/sql"
	"fmt"
	"strings"

	ora "github.com/redoline/redoline/internal/oracle"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink"
)

// errRowMovement is that of an update which would take a row to another partition, where the table does not allow it.
const errRowMovement = 14402

// ChangeKey implements sqltarget.RekeyDialect.
func (d *dialect) ChangeKey(ctx context.Context, conn *sql.Conn, changes sink.Batch, c schema.RowChange) (moved bool, err error) {
	w, err := d.writerFor(ctx, conn, changes)
	if err != nil {
		return false, err
	}
	b := batch{w, d, ctx, conn}
	n, err := b.run([]schema.Row{c.After}, func(bound *binds, rows []schema.Row) string {
		var set []string
		for i, column := range b.columns {
			if c.After[i].State != schema.Unknown {
				set = append(set, column.quoted+" = "+bound.value(column, rows, i))
			}
		}
		return fmt.Sprintf("UPDATE %s SET %s WHERE %s", b.table, strings.Join(set, ", "), b.byKey(bound, []schema.Row{c.Before}))
	})
	if code := ora.Code(err); code == errDuplicate || code == errRowMovement { // only the statement is rolled back
		return false, nil
	}
	return n > 0, err
}

// Cascades implements sqltarget.Cascader. Oracle cascades no update.
func (*dialect) Cascades(ctx context.Context, conn *sql.Conn, table schema.Name, op schema.Op) (bool, error) {
	if op != schema.Delete {
		return false, nil
	}
	keys, err := texts(ctx, conn, "SELECT CONSTRAINT_NAME FROM ALL_CONSTRAINTS"+ofTable+
		" AND DELETE_RULE = 'CASCADE' AND STATUS = 'ENABLED'",
		table.Owner, table.Table)
	return len(keys) > 0, err
}

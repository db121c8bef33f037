package sqlite

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink"
)

// ChangeKey implements sqltarget.RekeyDialect.
func (d dialect) ChangeKey(ctx context.Context, conn *sql.Conn, b sink.Batch, c schema.RowChange) (moved bool, err error) {
	w := d.newWriter(ctx, conn, b.Table)
	defer w.close()
	known, hasKey := columnsIn(c.After, true), w.list(w.key, "%s = ?", " AND ")
	n, err := w.bind(c.After, known).bind(c.Before, w.key).bind(c.After, w.key).exec(fmt.Sprintf(
		"UPDATE %[1]s SET %[2]s WHERE %[3]s AND NOT EXISTS (SELECT 1 FROM %[1]s WHERE %[3]s)",
		w.table, w.list(known, "%s = ?", ", "), hasKey))
	return n > 0, err
}

package mysqltarget

import (
	"context"
	"database/sql"

	"github.com/redoline/redoline/sink/internal/sqltarget"
)

// ProgressTables implements sqltarget.Locator. It leaves out the session's own
// database, whose name the server may spell in another letter case than the URL.
func (*dialect) ProgressTables(ctx context.Context, conn *sql.Conn) (tables []string, err error) {
	err = sqltarget.Each(ctx, conn, func(rows *sql.Rows) error {
		var database string
		err := rows.Scan(&database)
		tables = append(tables, quote(database)+"._redoline_tables")
		return err
	}, `SELECT table_schema FROM information_schema.tables
		WHERE table_name = '_redoline_tables' AND table_schema <> COALESCE(DATABASE(), '')`)
	return tables, err
}

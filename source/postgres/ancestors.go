package postgres

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/redoline/redoline/schema"
)

const ancestorsQuery = `WITH RECURSIVE line (heir, ancestor) AS (
		SELECT inhrelid, inhparent FROM pg_inherits WHERE $1::oid[] IS NULL OR inhrelid = ANY ($1)
		UNION SELECT heir, inhparent FROM line JOIN pg_inherits ON inhrelid = ancestor)
	SELECT heir, ancestor::bigint, n.nspname, c.relname
	FROM line JOIN pg_class c ON c.oid = ancestor JOIN pg_namespace n ON n.oid = c.relnamespace
	WHERE c.relkind <> 'I' ORDER BY heir, ancestor`

// readAncestors returns the tables of which each is a partition or an heir, at
// any depth. It reads those of the tables with some ids, or of all if ids is nil.
func readAncestors(ctx context.Context, tx pgx.Tx, ids []uint32) (map[uint32][]schema.Ancestor, error) {
	ancestors := map[uint32][]schema.Ancestor{}
	var heir uint32
	var a schema.Ancestor
	rows, _ := tx.Query(ctx, ancestorsQuery, ids)
	_, err := pgx.ForEachRow(rows, []any{&heir, &a.Object, &a.Name.Owner, &a.Name.Table}, func() error {
		ancestors[heir] = append(ancestors[heir], a)
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("read the partitions' parents: %w", err)
	}
	return ancestors, nil
}

package replica

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
)

// contents has a line for each table of the schema public, with its columns, its key, and its rows or their digest.
const contents = `SELECT coalesce(string_agg(concat_ws(' | ', relname,
		(SELECT string_agg(concat_ws(' ', attname, CASE WHEN attnotnull THEN 'not null' END), ', ' ORDER BY attname)
			FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped),
		(SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = c.oid AND contype = 'p'),
		xpath('//digest/text()', query_to_xml(format(
			$$SELECT n || ' rows ' || CASE WHEN length(rows) < 500 THEN rows ELSE md5(rows) END AS digest
			FROM (SELECT count(*), string_agg(line, ' ' ORDER BY line)
				FROM (SELECT to_jsonb(t.*)::text FROM ONLY public.%I t) r (line)) a (n, rows)$$,
			relname), true, true, ''))),
	E'\n' ORDER BY relname), '') FROM pg_class c WHERE relnamespace = 'public'::regnamespace AND relkind = 'r'`

// ComparePostgres returns nil if two databases have the same tables, columns, keys
// and rows in the schema public. The servers work that out, with none of Redoline's code.
func ComparePostgres(ctx context.Context, source, target string) error {
	var both [2]string
	for i, url := range []string{source, target} {
		conn, err := pgx.Connect(ctx, url)
		if err != nil {
			return err
		}
		err = conn.QueryRow(ctx, contents).Scan(&both[i])
		_ = conn.Close(ctx)
		if err != nil {
			return err
		}
	}
	if both[0] != both[1] {
		return fmt.Errorf("the source has\n%s\nand the target\n%s", both[0], both[1])
	}
	return nil
}

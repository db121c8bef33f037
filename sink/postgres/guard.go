package postgres

import (
	"context"
	"database/sql"
	"errors"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink/internal/sqltarget"
)

// hazardQuery finds the first thing that could alter the rows of the table $1,
// or of its partitions. $2 holds its key's columns, and $3 says that triggers are wanted.
// An upsert goes by every unique index on the key's columns, whatever its collation.
const hazardQuery = `WITH
	parts AS (SELECT $1::text::regclass::oid AS id UNION SELECT relid FROM pg_partition_tree($1::text::regclass)),
	firing AS (SELECT mode::"char" FROM unnest(ARRAY['A', CASE current_setting('session_replication_role') WHEN 'replica' THEN 'R' ELSE 'O' END]) mode
		WHERE NOT $3::boolean),
	keys AS (SELECT attrelid, attnum, attname, attcollation FROM pg_attribute WHERE attrelid = $1::text::regclass AND attname = ANY ($2::text[])),
	comparisons AS (SELECT attname, attcollation AS collation_id, 0::oid AS class_id FROM keys
		UNION ALL SELECT attname, indcollation[place], indclass[place]
		FROM pg_index, generate_series(0, indnkeyatts - 1) place, keys
		WHERE indrelid = $1::text::regclass AND indisunique AND indnkeyatts = cardinality($2::text[]) AND attnum = indkey[place])
	SELECT 'trigger', tgname::text, tgenabled::text, current_user::text FROM pg_trigger
		WHERE tgrelid = ANY (ARRAY (TABLE parts)) AND tgenabled IN (TABLE firing) AND NOT tgisinternal
	UNION ALL SELECT 'cascading foreign key', (SELECT conname::text FROM pg_constraint c WHERE c.oid = tgconstraint), tgenabled::text, current_user::text FROM pg_trigger
		WHERE tgrelid = ANY (ARRAY (TABLE parts)) AND tgenabled IN (TABLE firing) AND tgfoid::regproc::text ~ 'RI_FKey_(cascade|setnull|setdefault)_'
	UNION ALL SELECT 'rule', rulename::text, ev_enabled::text, current_user::text FROM pg_rewrite
		WHERE ev_class = $1::text::regclass AND ev_enabled IN (TABLE firing)
	UNION ALL SELECT 'collation', collname::text, attname::text, '' FROM comparisons JOIN pg_collation c ON c.oid = collation_id WHERE NOT collisdeterministic
	UNION ALL SELECT 'citext', '', attname::text, '' FROM comparisons JOIN pg_opclass c ON c.oid = class_id WHERE opcname = 'citext_ops'
	UNION ALL SELECT 'row security', '', '', current_user::text WHERE row_security_active($1::text::regclass)
	LIMIT 1`

// Guard implements sqltarget.Guard.
func (d *dialect) Guard(ctx context.Context, conn *sql.Conn, t *schema.Table, _ bool) error {
	const noSchema, noTable = "3F000", "42P01"
	table := d.Table(t.Name)
	// It is the lock that a write takes anyway. Nobody can add a trigger while we have it.
	_, err := conn.ExecContext(ctx, "LOCK TABLE "+table+" IN ROW EXCLUSIVE MODE")
	if e, ok := errors.AsType[*pgconn.PgError](err); ok && (e.Code == noSchema || e.Code == noTable) {
		return sqltarget.Refuse("table %s does not exist; restore it with its rows", table)
	} else if err != nil {
		return err
	}
	key := []string{}
	for _, i := range t.KeyIndexes() {
		key = append(key, d.Column(t.Columns[i].Name))
	}
	var h hazard
	err = conn.QueryRowContext(ctx, hazardQuery, table, key, d.firesTriggers).Scan(&h.kind, &h.name, &h.detail, &h.user)
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	} else if err != nil {
		return err
	}
	return h.refusal(table)
}

// A hazard is a row of hazardQuery. Its detail is a column, or the mode in which a trigger or rule fires.
type hazard struct{ kind, name, detail, user string }

func (h hazard) refusal(table string) error {
	quote := sqltarget.Quote
	switch h.kind {
	case "collation":
		return sqltarget.WouldMerge(table, quote(h.detail), "the nondeterministic collation "+quote(h.name),
			`give the column and its unique indexes a deterministic one, such as "C"`)
	case "citext":
		return sqltarget.WouldMerge(table, quote(h.detail), "the type citext", "make the column text")
	case "row security":
		return sqltarget.Unfit("table %s has row security, which could hide rows from the sink; run ALTER ROLE %s BYPASSRLS, or turn it off", table, quote(h.user))
	}
	what := "the " + h.kind + " " + quote(h.name)
	switch h.detail {
	case "A":
		return sqltarget.WouldFire(table, what+" as ENABLE ALWAYS", "enable it without ALWAYS")
	case "R":
		return sqltarget.WouldFire(table, what+" as ENABLE REPLICA", "enable it without REPLICA")
	}
	return sqltarget.WouldFire(table, what, "let the sink suppress it with GRANT SET ON PARAMETER session_replication_role TO "+quote(h.user)+
		" (redoline check prints what older versions need)")
}

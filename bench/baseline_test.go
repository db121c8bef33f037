package bench

import (
	"context"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/redoline/redoline/schema"
)

// These are the two ways into PostgreSQL that the sink is compared with. Each
// writes one transaction to shop.orders, from values that are ready to send.

const createOrders = `CREATE SCHEMA shop; CREATE TABLE shop.orders (
	id bigint PRIMARY KEY, customer bigint, items bigint, total numeric(12,2), tax numeric(12,2), weight numeric,
	state varchar(10), city varchar(40), street varchar(80), note varchar(200), placed timestamp(0), changed timestamp(6))`

// A write stores a row, or if it holds only the key, deletes one.
type write []any

func writes(changes []change) []write {
	decimal := func(n int64, scale int32) pgtype.Numeric {
		for ; scale > 0 && n%10 == 0; scale-- {
			n /= 10
		}
		return pgtype.Numeric{Int: big.NewInt(n), Exp: -scale, Valid: true}
	}
	all := make([]write, len(changes))
	for i, c := range changes {
		o := c.after
		all[i] = (write{c.id()})
		if c.op != schema.Delete {
			all[i] = append(all[i], o.customer, o.items, decimal(o.cents, 2), decimal(o.taxCents, 2), decimal(o.grams, 3),
				o.state, o.city, o.street, o.note, o.placed, o.changed)
		}
	}
	return all
}

func upsertFrom(rows string) string {
	var assignments []string
	for _, c := range columnNames[1:] {
		assignments = append(assignments, fmt.Sprintf("%s = excluded.%[1]s", c))
	}
	return "INSERT INTO shop.orders " + rows + " ON CONFLICT (id) DO UPDATE SET " + strings.Join(assignments, ", ")
}

// batchedUpserts sends prepared statements, 500 to a round trip, as a JDBC sink does.
func batchedUpserts(ctx context.Context, conn *pgx.Conn, all []write) error {
	upsert := upsertFrom("VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)")
	return pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error {
		for some := range slices.Chunk(all, 500) {
			var batch pgx.Batch
			for _, w := range some {
				if len(w) == 1 {
					batch.Queue("DELETE FROM shop.orders WHERE id = $1", w...)
				} else {
					batch.Queue(upsert, w...)
				}
			}
			if err := tx.SendBatch(ctx, &batch).Close(); err != nil {
				return err
			}
		}
		return nil
	})
}

// copyAndUpsert sends each key's last write by binary COPY to a typed staging table, and upserts from there.
func copyAndUpsert(ctx context.Context, conn *pgx.Conn, all []write) error {
	var rows [][]any
	var deleted []int64
	seen := make(map[int64]bool, len(all))
	for _, w := range slices.Backward(all) {
		switch id := w[0].(int64); {
		case seen[id]:
		case len(w) == 1:
			seen[id], deleted = true, append(deleted, id)
		default:
			seen[id], rows = true, append(rows, w)
		}
	}
	slices.Reverse(rows)
	return pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, "CREATE TEMP TABLE IF NOT EXISTS stage (LIKE shop.orders) ON COMMIT DELETE ROWS")
		if err == nil {
			_, err = tx.CopyFrom(ctx, pgx.Identifier{"stage"}, columnNames, pgx.CopyFromRows(rows))
		}
		if err == nil {
			_, err = tx.Exec(ctx, upsertFrom("SELECT * FROM stage"))
		}
		if err == nil {
			_, err = tx.Exec(ctx, "DELETE FROM shop.orders WHERE id = ANY ($1)", pgx.QueryExecModeExec, deleted)
		}
		return err
	})
}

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

// These are the two direct ways into PostgreSQL. Each
// writes one transaction, from values that are ready to send.

var (
	ordersTable  = newShopTable("orders", 1, ordersDefinitions)
	createOrders = "CREATE SCHEMA shop; " + ordersTable.create()
)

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
		all[i] = write{c.id()}
		if c.op != schema.Delete {
			all[i] = append(all[i], o.customer, o.items, decimal(o.cents, 2), decimal(o.taxCents, 2), decimal(o.grams, 3),
				o.state, o.city, o.street, o.note, o.placed, o.changed)
		}
	}
	return all
}

// upsertInBatches sends prepared statements, 500 to a round trip whatever their tables.
func upsertInBatches(ctx context.Context, conn *pgx.Conn, all []tableWrite) error {
	const batchSize = 500
	if len(all) <= batchSize { // one batch is a transaction by itself
		return conn.SendBatch(ctx, statementsOf(all)).Close()
	}
	return pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error {
		for some := range slices.Chunk(all, batchSize) {
			if err := tx.SendBatch(ctx, statementsOf(some)).Close(); err != nil {
				return err
			}
		}
		return nil
	})
}

func statementsOf(all []tableWrite) *pgx.Batch {
	var batch pgx.Batch
	for _, w := range all {
		if w.deletes() {
			batch.Queue(w.table.delete, w.values...)
		} else {
			batch.Queue(w.table.upsert, w.values...)
		}
	}
	return &batch
}

// copyAndUpsertTables sends each key's last write by binary COPY to a typed staging table.
// It then upserts from there and deletes, for all tables in one round trip.
func copyAndUpsertTables(ctx context.Context, conn *pgx.Conn, all []tableWrite) error {
	folded := foldWrites(all)
	var stages []string
	for t := range folded {
		stages = append(stages, fmt.Sprintf("CREATE TEMP TABLE IF NOT EXISTS stage_%s (LIKE shop.%[1]s) ON COMMIT DELETE ROWS", t.name))
	}
	return pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error {
		// A plan that was made for an empty table would scan it for each delete.
		if _, err := tx.Exec(ctx, "SET LOCAL plan_cache_mode = force_custom_plan; "+strings.Join(stages, "; ")); err != nil {
			return err
		}
		var batch pgx.Batch
		for t, last := range folded {
			if _, err := tx.CopyFrom(ctx, pgx.Identifier{"stage_" + t.name}, t.columns, pgx.CopyFromRows(last.rows)); err != nil {
				return err
			}
			batch.Queue(t.upsertFrom("SELECT * FROM stage_" + t.name))
			queueDeletes(&batch, t, last.deleted)
		}
		return tx.SendBatch(ctx, &batch).Close()
	})
}

// lastWrites are what a transaction leaves of its writes to one table.
type lastWrites struct{ rows, deleted [][]any }

func foldWrites(all []tableWrite) map[*shopTable]*lastWrites {
	type rowKey struct {
		table  *shopTable
		values [4]int64
	}
	folded, seen := map[*shopTable]*lastWrites{}, make(map[rowKey]bool, len(all))
	for _, w := range slices.Backward(all) {
		key := rowKey{table: w.table}
		for i := range w.table.keys {
			key.values[i] = w.values[i].(int64)
		}
		if seen[key] {
			continue
		}
		seen[key] = true
		last := folded[w.table]
		if last == nil {
			last = &lastWrites{}
			folded[w.table] = last
		}
		if w.deletes() {
			last.deleted = append(last.deleted, w.values)
		} else {
			last.rows = append(last.rows, w.values)
		}
	}
	for _, last := range folded {
		slices.Reverse(last.rows)
	}
	return folded
}

func queueDeletes(batch *pgx.Batch, t *shopTable, keys [][]any) {
	if t.keys > 1 {
		for _, key := range keys {
			batch.Queue(t.delete, key...)
		}
		return
	}
	if len(keys) > 0 {
		batch.Queue(fmt.Sprintf("DELETE FROM shop.%s WHERE %s = ANY ($1)", t.name, t.key()), slices.Concat(keys...))
	}
}

// copyAndUpsert is copyAndUpsertTables on shop.orders.
func copyAndUpsert(ctx context.Context, conn *pgx.Conn, all []write) error {
	return copyAndUpsertTables(ctx, conn, toOrders(all))
}

func toOrders(all []write) []tableWrite {
	addressed := make([]tableWrite, len(all))
	for i, values := range all {
		addressed[i] = tableWrite{ordersTable, values}
	}
	return addressed
}

package bench

import (
	"database/sql"
	"path/filepath"
	"strings"
	"testing"
	"time"

	_ "modernc.org/sqlite"
)

// BenchmarkReplayIntoSQLite sets redoline run, with its embedded broker, beside inserting the same rows from memory.
func BenchmarkReplayIntoSQLite(b *testing.B) {
	const count = 500_000
	changes := onlyInserts(count)
	binary, replay := build(b), export(b, changes)
	rows := make([][]any, count)
	for i, c := range changes {
		const layout = "2006-01-02T15:04:05.999999"
		o := c.after
		var weight any = decimalText(o.grams, 1000)
		if o.grams%1000 == 0 { // as the sink stores a plain NUMBER
			weight = o.grams / 1000
		}
		rows[i] = []any{o.id, o.customer, o.items, decimalText(o.cents, 100), decimalText(o.taxCents, 100), weight,
			o.state, o.city, o.street, o.note, o.placed.Format(layout), o.changed.Format(layout)}
	}
	f := figures{}
	for range rounds {
		path := filepath.Join(b.TempDir(), "out.db")
		env := settings("SOURCE", "replay:"+replay.Path, "REPLAY_SCHEMA", replay.SchemaPath, "SINK", "sqlite:"+path)
		took := measure(b, env, binary, "run").wall
		direct := loadSQLite(b, path, rows)
		f.add("s", took.Seconds())
		f.add("direct-s", direct.Seconds())
		f.add("x-direct", took.Seconds()/direct.Seconds())
	}
	f.report(b)
}

// loadSQLite times a load of a twin of the replica's table, with the sink's settings, and checks that both are equal.
func loadSQLite(b *testing.B, replica string, rows [][]any) time.Duration {
	const transaction = 50_000
	db, err := sql.Open("sqlite", replica+"?_pragma=journal_mode(WAL)&_pragma=synchronous(NORMAL)&_pragma=cache_size(-32768)")
	must(b, err)
	defer db.Close()
	var create string
	must(b, db.QueryRow(`SELECT sql FROM sqlite_schema WHERE name = 'shop_orders'`).Scan(&create))
	_, err = db.Exec(strings.Replace(create, "shop_orders", "direct", 1))
	must(b, err)

	began := time.Now()
	for i := 0; i < len(rows); i += transaction {
		tx, err := db.Begin()
		must(b, err)
		insert, err := tx.Prepare("INSERT INTO direct VALUES (?" + strings.Repeat(", ?", len(columnNames)-1) + ")")
		must(b, err)
		for _, row := range rows[i:min(i+transaction, len(rows))] {
			if _, err := insert.Exec(row...); err != nil {
				b.Fatal(err)
			}
		}
		must(b, tx.Commit())
	}
	took := time.Since(began)

	var equal, all int
	must(b, db.QueryRow(`SELECT (SELECT count(*) FROM shop_orders NATURAL JOIN direct), count(*) FROM shop_orders`).Scan(&equal, &all))
	if equal != len(rows) || all != len(rows) {
		b.Fatalf("%d of %d rows are equal, want %d", equal, all, len(rows))
	}
	return took
}

package bench

import (
	"database/sql"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/redoline/redoline/ops/replica"
	_ "github.com/redoline/redoline/sink/mysql"
	_ "github.com/redoline/redoline/sink/sqlite"
	"github.com/redoline/redoline/testcontainers"
)

// BenchmarkMySQLTarget sets a sink beside upserts and deletes of a thousand rows each, on MariaDB.
func BenchmarkMySQLTarget(b *testing.B) {
	url := testcontainers.MariaDB(b)
	besideBulkPath(b, func(b *testing.B, l backlog) (bySink, direct time.Duration) {
		bySink = l.applyTo(b, url)
		db, err := sql.Open("mysql", mysqlDSN(url))
		must(b, err)
		defer db.Close()
		direct = sqlBulkPath{
			db: db, table: "shop.t%d", empty: "TRUNCATE", rows: 1000, timeLayout: "2006-01-02 15:04:05.999999",
			onConflict: "ON DUPLICATE KEY UPDATE", assignment: "%s = VALUES(%[1]s)",
		}.rewrite(b, l)
		must(b, replica.Exec(b.Context(), url, "DROP DATABASE shop", "DROP DATABASE redoline"))
		return bySink, direct
	})
}

// mysqlDSN has the driver put the values in the statement, which saves preparing it.
func mysqlDSN(url string) string {
	account, address, _ := strings.Cut(strings.Trim(strings.TrimPrefix(url, "mysql:"), "/"), "@")
	return account + "@tcp(" + address + ")/?interpolateParams=true"
}

// BenchmarkSQLiteTarget sets a sink beside one prepared upsert or delete for each row.
func BenchmarkSQLiteTarget(b *testing.B) {
	besideBulkPath(b, func(b *testing.B, l backlog) (bySink, direct time.Duration) {
		path := filepath.Join(b.TempDir(), "out.db")
		bySink = l.applyTo(b, "sqlite:"+path)
		db, err := sql.Open("sqlite", path+"?_pragma=journal_mode(WAL)&_pragma=synchronous(NORMAL)&_pragma=cache_size(-32768)")
		must(b, err)
		defer db.Close()
		return bySink, sqlBulkPath{
			db: db, table: "shop_t%d", empty: "DELETE FROM", rows: 1, prepares: true, timeLayout: "2006-01-02T15:04:05.999999",
			onConflict: "ON CONFLICT (id) DO UPDATE SET", assignment: "%s = excluded.%[1]s",
		}.rewrite(b, l)
	})
}

// A sqlBulkPath writes so many rows with each statement.
type sqlBulkPath struct {
	db       *sql.DB
	rows     int
	prepares bool
	// The rest is the database's SQL.
	table, empty, onConflict, assignment, timeLayout string
}

type boundStatement struct {
	text string
	args []any
}

// rewrite empties the tables that a sink has filled, and times filling them again from values that are ready to send.
func (p sqlBulkPath) rewrite(b *testing.B, l backlog) time.Duration {
	want := p.sums(b, l)
	for t := range l.tables {
		_, err := p.db.Exec(p.empty + " " + fmt.Sprintf(p.table, t))
		must(b, err)
	}
	var transactions [][]boundStatement
	for _, tables := range l.folded() {
		var statements []boundStatement
		for _, t := range tables {
			statements = append(statements, p.statements(t)...)
		}
		transactions = append(transactions, statements)
	}
	began := time.Now()
	for _, statements := range transactions {
		p.commit(b, statements)
	}
	took := time.Since(began)
	if got := p.sums(b, l); !slices.Equal(got, want) {
		b.Fatalf("the direct way has left %.100v, and the sink %.100v", got, want)
	}
	return took
}

func (p sqlBulkPath) statements(t tableChanges) (all []boundStatement) {
	table := fmt.Sprintf(p.table, t.table)
	var assignments []string
	for _, column := range columnNames[1:] {
		assignments = append(assignments, fmt.Sprintf(p.assignment, column))
	}
	onConflict := p.onConflict + " " + strings.Join(assignments, ", ")
	repeated := func(item string, n int) string { return item + strings.Repeat(", "+item, n-1) }
	for some := range slices.Chunk(t.stored, p.rows) {
		values := repeated("("+repeated("?", len(columnNames))+")", len(some))
		s := boundStatement{text: fmt.Sprintf("INSERT INTO %s VALUES %s %s", table, values, onConflict)}
		for _, o := range some {
			s.args = append(s.args, o.values(p.timeLayout)...)
		}
		all = append(all, s)
	}
	for some := range slices.Chunk(t.deleted, p.rows) {
		s := boundStatement{text: fmt.Sprintf("DELETE FROM %s WHERE id IN (%s)", table, repeated("?", len(some)))}
		for _, id := range some {
			s.args = append(s.args, id)
		}
		all = append(all, s)
	}
	return all
}

// values returns those of the columns, with decimals and times as text.
func (o order) values(timeLayout string) []any {
	return []any{o.id, o.customer, o.items, decimalText(o.cents, 100), decimalText(o.taxCents, 100), decimalText(o.grams, 1000),
		o.state, o.city, o.street, o.note, o.placed.Format(timeLayout), o.changed.Format(timeLayout)}
}

func (p sqlBulkPath) commit(b *testing.B, statements []boundStatement) {
	tx, err := p.db.Begin()
	must(b, err)
	var prepared *sql.Stmt
	for i, s := range statements {
		if p.prepares && (i == 0 || s.text != statements[i-1].text) {
			prepared, err = tx.Prepare(s.text)
			must(b, err)
		}
		if p.prepares {
			_, err = prepared.Exec(s.args...)
		} else {
			_, err = tx.Exec(s.text, s.args...)
		}
		if err != nil {
			b.Fatal(err)
		}
	}
	must(b, tx.Commit())
}

// sums returns some of each table's contents.
func (p sqlBulkPath) sums(b *testing.B, l backlog) []string {
	sums := make([]string, l.tables)
	for t := range sums {
		query := "SELECT concat_ws(' ', count(*), sum(id), sum(round(100 * total)), max(changed)) FROM " + fmt.Sprintf(p.table, t)
		must(b, p.db.QueryRow(query).Scan(&sums[t]))
	}
	return sums
}

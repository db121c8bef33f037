// Package pgload is a random workload on the schema public of a PostgreSQL database, for tests.
//
// It keeps no state but its generator, so it can go on after the server has crashed.
// It draws on few names, so that each comes back for another table or column.
package pgload

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

// A Load changes rows, and at about one step in eight a table.
type Load struct {
	DB     *sql.DB
	Random *rand.Rand
}

// In these, $t and $u stand for tables, $c and $d for columns, $k for a type, and $n for a number.
var (
	rowChanges = []string{
		"INSERT INTO $t (id) SELECT $n * 10 + i FROM generate_series(0, $n % 10) i ON CONFLICT DO NOTHING",
		"INSERT INTO $t (id, $c) VALUES ($n, '$n')",
		"INSERT INTO $t (id, large) SELECT $n, string_agg(md5(i::text), '') FROM generate_series($n, $n + 200) i",
		"UPDATE $t SET $c = '$n' WHERE id % 3 = $n % 3",
		"UPDATE $t SET $c = NULL WHERE id % 5 = $n % 5",
		"UPDATE $t SET id = id + 1000 WHERE id % 7 = $n % 7",
		"DELETE FROM $t WHERE id % 9 = $n % 9",
	}
	tableChanges = []string{
		"ALTER TABLE $t ADD $c $k", "ALTER TABLE $t ADD $c $k DEFAULT '$n'", "ALTER TABLE $t ADD $c int DEFAULT random() * $n",
		"ALTER TABLE $t DROP $c", "ALTER TABLE $t DROP $c, ADD $d $k DEFAULT '$n'", "ALTER TABLE $t RENAME $c TO $d",
		"ALTER TABLE $t ALTER $c DROP DEFAULT, ALTER $c TYPE $k USING ($c::numeric::int % 100 + $n)::text::$k",
		"ALTER TABLE $t ALTER $c TYPE text",
		"UPDATE $t SET $c = '$n' WHERE $c IS NULL; ALTER TABLE $t ALTER $c SET NOT NULL, ALTER $c SET DEFAULT '$n'",
		"ALTER TABLE $t ALTER $c DROP NOT NULL",
		"ALTER TABLE $t RENAME TO swap; ALTER TABLE $u RENAME TO $t; ALTER TABLE swap RENAME TO $u",
		"TRUNCATE $t", "DROP TABLE $t", "VACUUM FULL $t",
	}
	creations = []string{
		"CREATE TABLE $t (id int PRIMARY KEY, large text, a int, b varchar(9))",
		"CREATE TABLE $t (id int PRIMARY KEY, large text, c bigint); ALTER TABLE $t REPLICA IDENTITY FULL",
		"CREATE TABLE $t (id int, large text, a text); ALTER TABLE $t REPLICA IDENTITY FULL",
	}
	tables  = []string{"t1", "t2", "t3"}
	columns = []string{"a", "b", "c", "d"}
	kinds   = []string{"int", "bigint", "text", "varchar(9)", "numeric(9,2)"}
)

// Step makes one transaction. One that the tables do not allow just now changes nothing.
func (l *Load) Step(ctx context.Context) error {
	pick := func(from []string) string { return from[l.Random.IntN(len(from))] }
	text := pick(rowChanges)
	switch l.Random.IntN(12) {
	case 0:
		text = pick(tableChanges)
	case 1:
		text += "; " + pick(tableChanges) + "; " + pick(rowChanges)
	case 2:
		text = pick(creations)
	}
	text = strings.NewReplacer("$t", pick(tables), "$u", pick(tables), "$c", pick(columns), "$d", pick(columns),
		"$k", pick(kinds), "$n", fmt.Sprint(l.Random.IntN(100))).Replace(text)
	_, err := l.DB.ExecContext(ctx, text)
	if e, ok := errors.AsType[*pgconn.PgError](err); ok && e.Code != syntaxError && strings.Contains("22 23 25 42", e.Code[:2]) {
		return nil
	}
	return err
}

const syntaxError = "42601"

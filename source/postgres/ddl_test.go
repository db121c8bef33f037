package postgres_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/redoline/redoline/ops/replica"
	"github.com/redoline/redoline/testcontainers/pgload"
)

const twoTables = `CREATE TABLE t (id int PRIMARY KEY, a int, b varchar(10)); INSERT INTO t VALUES (1, 1, 'one'), (2, 2, 'two')
	CREATE TABLE k (a int, b text); ALTER TABLE k REPLICA IDENTITY FULL; INSERT INTO k VALUES (1, 'x'), (1, 'x'), (2, NULL)`

// TestDDLIsInferred makes each change while the source is down, so that the catalog has moved on when its rows are read.
// Its publication is of all tables, so a rewrite may hide a time without a log.
func TestDDLIsInferred(t *testing.T) {
	tests := []struct{ name, script, statement, work string }{
		{"a rename", "ALTER TABLE t RENAME a TO c\nUPDATE t SET c = 7 WHERE id = 1", "RENAME COLUMN a TO c", "nothing"},
		{"a rename that no row follows", "UPDATE t SET a = 7 WHERE id = 1\nALTER TABLE t RENAME a TO c", "RENAME COLUMN a TO c", "nothing"},
		{"two renames", "ALTER TABLE t RENAME a TO c\nUPDATE t SET c = 7 WHERE id = 1\nALTER TABLE t RENAME c TO d",
			"a TO c; ALTER TABLE t RENAME COLUMN c TO d", "nothing"},
		{"columns swap names",
			"ALTER TABLE t RENAME a TO x; ALTER TABLE t RENAME b TO a; ALTER TABLE t RENAME x TO b; INSERT INTO t VALUES (3, 3, 'c')",
			"a TO b, RENAME COLUMN b TO a", "nothing"},
		{"a constant default", "ALTER TABLE t ADD c text NOT NULL DEFAULT 'it''s, {so}'\nINSERT INTO t VALUES (3)",
			"ADD COLUMN c text", "nothing"},
		{"a default that is evaluated once", "ALTER TABLE t ADD c timestamptz DEFAULT now(), ADD d int[] DEFAULT '{1,2}'",
			"ADD COLUMN c timestamp with time zone", "nothing"},
		{"a default for each row", "ALTER TABLE t ADD c uuid NOT NULL DEFAULT gen_random_uuid()\nINSERT INTO t VALUES (3)",
			"ADD COLUMN c uuid", "resync"},
		{"a drop", "UPDATE t SET a = 7\nALTER TABLE t DROP a\nINSERT INTO t VALUES (3, 'c')", "DROP COLUMN a", "nothing"},
		{"a drop and an add with no row about", "ALTER TABLE t DROP b, ADD c varchar(10)", "DROP COLUMN b, ADD COLUMN c", "nothing"},
		{"a drop and an add that look like a rename", "ALTER TABLE t DROP b, ADD c varchar(10)\nINSERT INTO t VALUES (3, 3, 'c')",
			"DROP COLUMN b, ADD COLUMN c", "reread"},
		{"a namesake", "UPDATE t SET b = 'old'\nALTER TABLE t DROP b, ADD b varchar(10)\nINSERT INTO t VALUES (3, 3, 'new')",
			"DROP COLUMN b, ADD COLUMN b", "reread"},
		{"a rename that looks like a drop and an add",
			"ALTER TABLE t RENAME b TO c\nUPDATE t SET c = 'old'\nALTER TABLE t DROP c, ADD c varchar(10)", "", "reread"},
		{"a column that has come and gone", "ALTER TABLE t ADD c int\nUPDATE t SET c = 1, a = 9\nALTER TABLE t DROP c",
			"ADD COLUMN c integer; ALTER TABLE t DROP COLUMN c", "reread"},
		{"names that tell nothing",
			"ALTER TABLE t RENAME b TO x\nUPDATE t SET x = 'x'\nALTER TABLE t DROP x, ADD y int DEFAULT 1", "", "resync"},
		{"a longer string", "ALTER TABLE t ALTER b TYPE varchar(20)\nUPDATE t SET b = repeat('x', 20) WHERE id = 1",
			"ALTER COLUMN b TYPE character varying(20)", "nothing"},
		{"a wider number, which rewrites",
			"ALTER TABLE t ALTER a TYPE bigint USING a * 1000\nINSERT INTO t VALUES (3, 9223372036854775807)",
			"ALTER COLUMN a TYPE bigint", "resync"},
		{"new values under the same type", "ALTER TABLE t ALTER a TYPE int USING -a", "", "resync"},
		{"new values of the key",
			"UPDATE t SET a = 5\nALTER TABLE t ALTER id TYPE int USING id + 10\nDELETE FROM t WHERE id = 11", "", "resync"},
		{"new values in a table without one", "ALTER TABLE k ALTER a TYPE int USING -a\nDELETE FROM k WHERE a = -2", "", "resync"},
		{"another type", "ALTER TABLE t ALTER b TYPE uuid USING md5(b)::uuid\nINSERT INTO t VALUES (3)",
			"ALTER COLUMN b TYPE uuid", "resync"},
		{"a shorter string", "ALTER TABLE t ALTER b TYPE varchar(1) USING left(b, 1)",
			"ALTER COLUMN b TYPE character varying(1)", "resync"},
		{"NOT NULL comes", "INSERT INTO t VALUES (3)\nUPDATE t SET a = 0\nALTER TABLE t ALTER a SET NOT NULL",
			"ALTER COLUMN a SET NOT NULL", "nothing"},
		{"another key", "UPDATE t SET a = a + 5\nALTER TABLE t DROP CONSTRAINT t_pkey, ADD PRIMARY KEY (b, a)\nUPDATE t SET id = 0",
			"ADD PRIMARY KEY (b, a)", "nothing"},
		{"a first key", "DELETE FROM k WHERE a = 1\nALTER TABLE k ADD PRIMARY KEY (a)\nUPDATE k SET b = 'y'",
			"ADD PRIMARY KEY (a)", "nothing"},
		{"TRUNCATE", "INSERT INTO t VALUES (3); TRUNCATE t, k; INSERT INTO t VALUES (4)", "TRUNCATE TABLE t; TRUNCATE TABLE k", "nothing"},
		{"a new table", "CREATE TABLE n AS SELECT * FROM t\nCREATE TABLE empty (id int PRIMARY KEY)",
			"CREATE TABLE n (id integer", "nothing"},
		{"a table that moves in", "CREATE SCHEMA s; CREATE TABLE s.n AS SELECT * FROM t\nALTER TABLE s.n SET SCHEMA public", "", "reread"},
		{"a table is dropped", "INSERT INTO t VALUES (3)\nDROP TABLE t", "DROP TABLE t", "nothing"},
		{"and made again", "DROP TABLE t; CREATE TABLE t (x text PRIMARY KEY); INSERT INTO t VALUES ('')",
			"DROP TABLE t; CREATE TABLE t (x text", "nothing"},
		{"tables swap names",
			"ALTER TABLE t RENAME TO x; ALTER TABLE k RENAME TO t; ALTER TABLE x RENAME TO k\nINSERT INTO t VALUES (5)",
			"ALTER TABLE k RENAME TO t", "nothing"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			r := newRig(t, twoTables)
			r.Start()
			r.awaitEqual()
			r.Stop()
			before := len(r.History())
			r.exec(tt.script)
			r.Start()
			r.awaitEqual()
			if statements, work := r.Told(before); !strings.Contains(statements, tt.statement) || work != tt.work {
				t.Errorf("got %q with %s, want %q with %s", statements, work, tt.statement, tt.work)
			}
		})
	}
}

func TestNULLIsLetInWhileItWasAllowed(t *testing.T) {
	r := newRig(t, "CREATE TABLE t (id int PRIMARY KEY, a int NOT NULL)")
	r.Start()
	r.awaitEqual()
	before := len(r.History())
	r.exec("ALTER TABLE t ALTER a DROP NOT NULL; INSERT INTO t VALUES (1); UPDATE t SET a = 1; ALTER TABLE t ALTER a SET NOT NULL")
	r.awaitEqual()
	statements, _ := r.Told(before)
	r.WantText(statements, "a DROP NOT NULL; ALTER TABLE t ALTER COLUMN a SET NOT NULL")
}

// TestARandomWorkload has the source come and go while tables change in any way. REDOLINE_TEST_SEEDS is how many are run.
func TestARandomWorkload(t *testing.T) {
	seeds, err := strconv.Atoi(cmp.Or(os.Getenv("REDOLINE_TEST_SEEDS"), "2"))
	if err != nil {
		t.Fatal(err)
	}
	for seed := range seeds {
		t.Run(fmt.Sprint("seed=", seed+1), func(t *testing.T) {
			random := rand.New(rand.NewPCG(uint64(seed), 0))
			r := newRig(t, "SELECT")
			db, err := replica.Open(r.from)
			r.Must(err)
			defer db.Close()
			load := &pgload.Load{DB: db.DB, Random: random}
			r.Start()
			for range 8 {
				down := random.IntN(2) == 0
				if down {
					r.Stop()
				}
				for range 10 + random.IntN(80) {
					r.Must(load.Step(t.Context()))
				}
				if down {
					r.Start()
				}
				if random.IntN(2) == 0 {
					r.awaitEqual()
				}
			}
			r.awaitEqual()
		})
	}
}

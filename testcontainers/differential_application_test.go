package testcontainers

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// An application runs random statements on a PostgreSQL database. It keeps no model: it asks the catalog.
type application struct {
	t      *testing.T
	conn   *pgx.Conn
	random *rand.Rand
	// listsTables is set if the publication names its tables one by one.
	listsTables bool
	// is18 is set from that version of PostgreSQL on.
	is18 bool
	// detours holds the statements that are yet to take back others, oldest first.
	detours [][]string
	serial  int
	script  []string
}

const applicationSchema = `
CREATE SCHEMA aside;
CREATE TYPE mood AS ENUM ('low', 'fine', 'high');
CREATE DOMAIN feeling AS mood;
CREATE TYPE moodrange AS RANGE (subtype = mood);
CREATE TYPE pair AS (a int, b text);
CREATE TABLE marker (id int PRIMARY KEY);
CREATE TABLE plain (id int PRIMARY KEY, n numeric, v varchar(20), body text);
CREATE TABLE moods (id int, m mood, p pair, PRIMARY KEY (id, m));
CREATE TABLE keyless (id int, f float8, v text);
ALTER TABLE keyless REPLICA IDENTITY FULL;
CREATE TABLE parent (id int PRIMARY KEY, at timestamp) PARTITION BY HASH (id);
CREATE TABLE part_0 PARTITION OF parent FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE part_1 PARTITION OF parent FOR VALUES WITH (MODULUS 2, REMAINDER 1)`

func newApplication(t *testing.T, conn *pgx.Conn, random *rand.Rand) *application {
	a := &application{t: t, conn: conn, random: random}
	published := pick(a, "ALL TABLES", "TABLES IN SCHEMA public", "TABLE marker, plain, moods, keyless, parent")
	a.listsTables = strings.HasPrefix(published, "TABLE ")
	a.is18 = a.column("SELECT (current_setting('server_version_num')::int >= 180000)::text")[0] == "true"
	if a.is18 {
		published += " WITH (publish_generated_columns = " + pick(a, "none", "stored") + ")"
	}
	a.must(applicationSchema)
	a.must("CREATE PUBLICATION redoline FOR " + published)
	for _, name := range []string{"plain", "moods", "keyless", "parent"} {
		a.must(a.insert(a.describe(name)))
	}
	return a
}

func pick[T any](a *application, choices ...T) T { return choices[a.random.IntN(len(choices))] }

func (a *application) note(text string) { a.script = append(a.script, "-- "+text) }

func (a *application) must(statement string) {
	a.script = append(a.script, statement)
	if _, err := a.conn.Exec(a.t.Context(), statement); err != nil {
		a.t.Fatalf("%s: %v", statement, err)
	}
}

// try runs all the statements or, if the database refuses one, none.
func (a *application) try(statements ...string) (ran bool) {
	text := strings.Join(statements, "; ")
	_, err := a.conn.Exec(a.t.Context(), "SAVEPOINT try; "+text+"; RELEASE try")
	if err == nil {
		a.script = append(a.script, text)
		return true
	}
	const syntaxError = "42601"
	if refusal, ok := errors.AsType[*pgconn.PgError](err); !ok || refusal.Code == syntaxError {
		a.t.Fatalf("%s: %v", text, err)
	}
	_, err = a.conn.Exec(a.t.Context(), "ROLLBACK TO try; RELEASE try")
	recordOK(a.t, err)
	return false
}

func (a *application) transactions(n int) {
	for range n {
		detours := slices.Clone(a.detours)
		a.must("BEGIN")
		for range 1 + a.random.IntN(6) {
			a.step()
		}
		if a.random.IntN(10) > 0 {
			a.must("COMMIT")
		} else {
			a.must("ROLLBACK")
			a.detours = detours
		}
		if a.random.IntN(10) == 0 {
			a.maintain()
		}
	}
}

// maintain does what no transaction may.
func (a *application) maintain() {
	table := a.describe(pick(a, a.tables()...))
	a.must(pick(a, "VACUUM FULL ", "VACUUM FREEZE ", "REINDEX TABLE ") + table.path)
}

// step changes only rows while a detour lasts, so that the way back stays open.
func (a *application) step() {
	table := a.describe(pick(a, a.tables()...))
	switch chance := a.random.IntN(10); {
	case chance < 6:
		a.try(a.rowChange(table))
	case len(a.detours) > 0:
		a.endDetour()
	case chance < 9:
		a.try(a.structureChange(table)...)
	default:
		there, back := a.detour(table)
		if a.try(there...) {
			a.detours = append(a.detours, back)
			a.try(a.rowChange(a.describe(table.name)))
		}
	}
}

func (a *application) endDetour() {
	a.must(strings.Join(a.detours[0], "; "))
	a.detours = a.detours[1:]
}

// finish ends the detours, and writes a row that shows when the target has caught up.
func (a *application) finish() {
	for len(a.detours) > 0 {
		a.endDetour()
	}
	a.must(fmt.Sprintf("INSERT INTO marker VALUES (%d)", a.next()))
}

func (a *application) next() int {
	a.serial++
	return a.serial
}

func (a *application) column(query string, args ...any) []string {
	rows, _ := a.conn.Query(a.t.Context(), query, args...)
	values, err := pgx.CollectRows(rows, pgx.RowTo[string])
	recordOK(a.t, err)
	return values
}

func (a *application) tables() []string {
	return a.column(`SELECT relname::text FROM pg_class WHERE relkind IN ('r', 'p') AND relname <> 'marker'
		AND relnamespace IN ('public'::regnamespace, 'aside'::regnamespace) ORDER BY 1`)
}

// A liveTable is what the catalog says of a table. Its first column is always id.
type liveTable struct {
	name, path     string
	columns, types []string
	// key is the name of its primary key, or empty.
	key string
}

func (a *application) describe(name string) liveTable {
	const class = `(SELECT oid FROM pg_class WHERE relname = $1 AND relkind IN ('r', 'p'))`
	const attributes = ` FROM pg_attribute WHERE attrelid = ` + class +
		` AND attnum > 0 AND NOT attisdropped AND attgenerated = '' ORDER BY attnum`
	return liveTable{
		name:    name,
		path:    a.column(`SELECT `+class+`::regclass::text`, name)[0],
		columns: a.column(`SELECT attname::text`+attributes, name),
		types:   a.column(`SELECT format_type(atttypid, NULL)`+attributes, name),
		key:     strings.Join(a.column(`SELECT conname::text FROM pg_constraint WHERE contype = 'p' AND conrelid = `+class, name), ""),
	}
}

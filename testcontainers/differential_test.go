package testcontainers

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
)

// TestPostgresEndsEqualUnderRandomDDL has the binary replicate a live database whose
// structure changes, within transactions and while Redoline is down. Plain SQL is the judge.
func TestPostgresEndsEqualUnderRandomDDL(t *testing.T) {
	t.Parallel()
	servers := []struct {
		name     string
		database func(testing.TB) string
	}{{"system", Postgres}, {"18", Postgres18}}
	for _, seed := range simSeeds(t, 3) {
		for _, server := range servers {
			t.Run(fmt.Sprintf("%s/seed=%d", server.name, seed), func(t *testing.T) {
				t.Parallel()
				runDifferential(t, seed, server.database(t), server.database(t))
			})
		}
	}
}

func runDifferential(t *testing.T, seed int64, from, to string) {
	app := newApplication(t, connectTo(t, from), rand.New(rand.NewPCG(uint64(seed), 0)))
	target := connectTo(t, to)
	c := embeddedCLI(t).with(cli{
		"SOURCE": from + "&poll=100ms", "SINK": to, "TABLES": "public.*", "ON_DROP_TABLE": "drop",
		"PREFIX": "differential_" + app.conn.Config().Database,
	})
	t.Cleanup(func() {
		if t.Failed() {
			t.Log("the application ran:\n" + strings.Join(app.script, ";\n"))
		}
	})
	awaitEqual := func() {
		app.finish()
		want, err := contentsOf(t, app.conn)
		recordOK(t, err)
		simAwait(t, func() error {
			got, err := contentsOf(t, target)
			if err != nil {
				return err
			}
			return differenceOf(want, got)
		})
	}

	stop := c.start(t, "run")
	awaitEqual()
	app.transactions(12)
	app.note("Redoline stops")
	stop()
	app.transactions(8)
	app.finish()
	app.note("Redoline starts")
	c.start(t, "run")
	app.transactions(4)
	awaitEqual()
	app.transactions(8)
	awaitEqual()
}

func connectTo(t *testing.T, url string) *pgx.Conn {
	conn, err := pgx.Connect(t.Context(), url+"&default_query_exec_mode=simple_protocol")
	recordOK(t, err)
	t.Cleanup(func() { _ = conn.Close(t.Context()) })
	return conn
}

// tableContents gives each table's rows as text, under the names of its columns. Generated columns are not replicated.
const tableContents = `
SELECT relname, names || E'\n' || (xpath('//lines/text()', query_to_xml(format(
		$$SELECT string_agg(line, E'\n' ORDER BY line) || E'\n' AS lines
		FROM (SELECT ROW(%s)::text FROM ONLY public.%I UNION ALL SELECT '') r (line)$$, texts, relname), true, true, '')))[1]::text
FROM pg_class c, LATERAL (
	SELECT string_agg(attname, ',' ORDER BY attname) AS names,
		string_agg(format('CASE WHEN length(%1$I::text) > 100 THEN md5(%1$I::text) ELSE %1$I::text END', attname),
			',' ORDER BY attname) AS texts
	FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped AND attgenerated = '') columns
WHERE relnamespace = 'public'::regnamespace AND relkind = 'r'`

func contentsOf(t *testing.T, conn *pgx.Conn) (map[string]string, error) {
	rows, err := conn.Query(t.Context(), tableContents)
	if err != nil {
		return nil, err
	}
	tables := map[string]string{}
	var name, contents string
	_, err = pgx.ForEachRow(rows, []any{&name, &contents}, func() error {
		tables[name] = contents
		return nil
	})
	return tables, err
}

func differenceOf(source, target map[string]string) error {
	for name, want := range source {
		if got := target[name]; got != want {
			return fmt.Errorf("%s differs. The source has\n%s\nand the target\n%s", name, want, got)
		}
	}
	for name := range target {
		if _, ok := source[name]; !ok {
			return fmt.Errorf("only the target has %s", name)
		}
	}
	return nil
}

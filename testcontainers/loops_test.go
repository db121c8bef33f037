package testcontainers

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/redoline/redoline/source/oracle/orasim"
)

// A release is DDL and rows on the tables with one suffix, which stands for %[1]s.
var release = []string{
	"CREATE TABLE orders%[1]s (id NUMBER(9) PRIMARY KEY, v VARCHAR2(3), SUPPLEMENTAL LOG DATA (ALL) COLUMNS)",
	"CREATE TABLE log%[1]s (line VARCHAR2(9), SUPPLEMENTAL LOG DATA (ALL) COLUMNS)",
	"INSERT INTO log%[1]s (line) VALUES ('gone')",
	"TRUNCATE TABLE log%[1]s",
	"INSERT INTO log%[1]s (line) VALUES ('same')",
	"INSERT INTO log%[1]s (line) VALUES ('same')",
	"INSERT INTO orders%[1]s (id, v) VALUES (1, 'a')",
	"ALTER TABLE orders%[1]s ADD (n NUMBER(3) DEFAULT 7)",
	"INSERT INTO orders%[1]s (id, v, n) VALUES (2, 'b', 2)",
	"CREATE INDEX by_v%[1]s ON orders%[1]s (v)",
	"ALTER TABLE orders%[1]s MODIFY (v VARCHAR2(9))",
	"UPDATE orders%[1]s SET v = 'longer' WHERE id = 1",
	"CREATE SEQUENCE ids%[1]s",
	"CREATE VIEW recent%[1]s AS SELECT id FROM orders%[1]s",
	"ALTER TABLE orders%[1]s RENAME COLUMN v TO label",
	"ALTER TABLE orders%[1]s RENAME TO sales%[1]s",
	"INSERT INTO sales%[1]s (id, label) VALUES (3, 'c')",
	"DROP SEQUENCE ids%[1]s",
}

// ship runs the release, and returns its DDL and its number of row changes.
func (s *site) ship(suffix string) (statements []string, rows int) {
	s.t.Helper()
	for _, format := range release {
		text := fmt.Sprintf(format, suffix)
		s.as("APP", text)
		if strings.HasPrefix(text, "INSERT") || strings.HasPrefix(text, "UPDATE") {
			rows++
		} else {
			statements = append(statements, text)
		}
	}
	return statements, rows
}

// whileRunning runs the links during some work. Then it takes them in turn
// twice, which is time enough for an echo to come back and go out again.
func whileRunning(t *testing.T, links []*link, work func()) {
	t.Helper()
	func() {
		var running sync.WaitGroup
		defer running.Wait()
		end := make(chan struct{})
		defer close(end)
		for _, l := range links {
			running.Go(func() {
				if err := l.run(end); err != nil {
					t.Error(err)
				}
			})
		}
		work()
	}()
	for _, l := range slices.Concat(links, links) {
		l.catchUp()
		if !l.status().Healthy() {
			t.Fatal(l.status())
		}
	}
}

// checkOnce checks that a link has published so many rows, and that its target has run just those statements.
func (l *link) checkOnce(statements []string, rows int) {
	l.t.Helper()
	if got := slices.Sorted(slices.Values(l.to.ran())); !slices.Equal(got, slices.Sorted(slices.Values(statements))) {
		l.t.Errorf("the target ran\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(statements, "\n"))
	}
	if got := l.published(); got != rows {
		l.t.Errorf("%d rows were published, want %d", got, rows)
	}
}

func faultySite(t *testing.T, seed int64) *site {
	return newSite(t, orasim.Options{Seed: seed, Faults: orasim.AllFaults()})
}

func TestATwoWayPairDeliversEachChangeOnce(t *testing.T) {
	t.Parallel()
	for _, seed := range simSeeds(t, 1) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			const rules = "DDL INCLUDE MAPPED | TABLE app.*;"
			a, b := faultySite(t, seed), faultySite(t, -seed)
			there, back := newLink(t, a, b, rules, ""), newLink(t, b, a, rules, "")
			var ofA, ofB []string
			var rows int
			whileRunning(t, []*link{there, back}, func() {
				ofA, rows = a.ship("_a")
				ofB, _ = b.ship("_b")
			})

			// Each now changes what the other has made.
			ofA, ofB = append(ofA, "ALTER TABLE sales_b DROP COLUMN n"), append(ofB, "ALTER TABLE sales_a DROP COLUMN n")
			whileRunning(t, []*link{there, back}, func() {
				a.as("APP", "INSERT INTO log_b (line) VALUES ('same')", ofA[len(ofA)-1], "UPDATE sales_b SET label = 'by a' WHERE id = 2")
				b.as("APP", "INSERT INTO log_a (line) VALUES ('same')", ofB[len(ofB)-1], "UPDATE sales_a SET label = 'by b' WHERE id = 2")
			})
			there.checkOnce(ofA, rows+2)
			back.checkOnce(ofB, rows+2)
			const want = "LOG_A (LINE): same, same, same; LOG_B (LINE): same, same, same; " +
				"SALES_A (ID LABEL): 1 longer, 2 by b, 3 c; SALES_B (ID LABEL): 1 longer, 2 by a, 3 c"
			if a.contents("APP") != want || b.contents("APP") != want {
				t.Errorf("the two hold\n%s\n%s", a.contents("APP"), b.contents("APP"))
			}
		})
	}
}

func TestAnEchoPausesNeitherSideOfAPair(t *testing.T) {
	t.Parallel()
	const drop = ", POLICY (ON_DROP_TABLE = DROP);"
	a, b := newSite(t, orasim.Options{}), newSite(t, orasim.Options{})
	there := newLink(t, a, b, "TABLE app.*;", "MAP app.*, TARGET copy.*"+drop)
	back := newLink(t, b, a, "TABLE copy.*;", "MAP copy.*, TARGET app.*;")
	a.as("APP", "CREATE TABLE t (id NUMBER(9) PRIMARY KEY, v VARCHAR2(9))")
	there.catchUp()
	back.catchUp()

	// This sink starts before its source has read the statement, and finds its target changed.
	b.as("COPY", "ALTER TABLE t DROP COLUMN v")
	back.catchUp()
	a.as("APP", "INSERT INTO t (id) VALUES (1)")
	there.catchUp()
	if got := b.contents("COPY"); got != "T (ID): 1" {
		t.Fatalf("got %s\n%s", got, there.status())
	}

	a.as("APP", "DROP TABLE t")
	there.catchUp()
	back.catchUp()
	back.checkOnce([]string{`ALTER TABLE "APP"."T" DROP COLUMN v`}, 0)
	if b.contents("COPY") != "" || !back.status().Healthy() {
		t.Errorf("got %s\n%s", b.contents("COPY"), back.status())
	}
}

func TestACascadeDeliversEachChangeOnce(t *testing.T) {
	t.Parallel()
	for _, seed := range simSeeds(t, 1) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			const rules = "DDL INCLUDE MAPPED | TABLE app.*;"
			a, b, c := faultySite(t, seed), faultySite(t, -seed), faultySite(t, seed+1000)
			first := newLink(t, a, b, rules, "")
			second := newLink(t, b, c, "DDLOPTIONS GETREPLICATES, IGNOREAPPLOPS | GETREPLICATES | IGNOREAPPLOPS | "+rules, "")
			var statements []string
			var rows int
			whileRunning(t, []*link{first, second}, func() {
				statements, rows = a.ship("")
				b.as("APP", "CREATE SEQUENCE local")
			})
			first.checkOnce(statements, rows)
			second.checkOnce(statements, rows)
			const want = "LOG (LINE): same, same; SALES (ID LABEL N): 1 longer 7, 2 b 2, 3 c 7"
			if b.contents("APP") != want || c.contents("APP") != want {
				t.Errorf("the two hold\n%s\n%s", b.contents("APP"), c.contents("APP"))
			}

			b.as("APP", "INSERT INTO log (line) VALUES ('local')")
			second.catchUp()
			second.checkOnce(nil, rows)
		})
	}
}

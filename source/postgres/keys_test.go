package postgres_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/redoline/redoline/ops/replica"
)

const equalKeysSetUp = "CREATE EXTENSION citext; " +
	"CREATE COLLATION caseless (provider = icu, locale = 'und-u-ks-level2', deterministic = false)"

// equalKeys has two spellings of the ith key of each type.
var equalKeys = []struct{ typ, first, second string }{
	{"interval", "i * interval '1 day'", "i * interval '24 hours'"},
	{"jsonb", "to_jsonb(i)", "to_jsonb(i * 1.0)"},
	{"double precision", "0", "'-0'"},
	{"numeric", "i * 1.0", "i * 1.00"},
	{"numeric[]", "ARRAY[i * 1.0]", "ARRAY[i * 1.00]"},
	{"citext", "'a'", "'A'"},
	{"text COLLATE caseless", "'a'", "'A'"},
	{"bpchar", "'a'", "'a '"},
	{"time with time zone", "'12:00+01'", "'11:00+00'"},
}

// A tailed is a line of redoline tail.
type tailed struct {
	Op            string
	Name          struct{ Table string }
	Before, After json.RawMessage
	Partition     int
}

func (r *rig) tailed() (rows []tailed) {
	for line := range strings.Lines(r.Tail()) {
		var row tailed
		r.Must(json.Unmarshal([]byte(line), &row))
		if row.Op != "ddl" {
			rows = append(rows, row)
		}
	}
	return rows
}

func TestKeysThatAreEqualStayInOrder(t *testing.T) {
	const rows = 40
	var create, fill, respell, back []string
	for n, k := range equalKeys {
		create = append(create, fmt.Sprintf("CREATE TABLE t%d (i int, k %s, PRIMARY KEY (i, k))", n, k.typ))
		fill = append(fill, fmt.Sprintf("INSERT INTO t%d SELECT i, %s FROM generate_series(1, %d) i", n, k.first, rows))
		respell = append(respell, fmt.Sprintf("UPDATE t%d SET k = %s", n, k.second))
		back = append(back, fmt.Sprintf("UPDATE t%d SET k = %s WHERE i %% 2 = 0", n, k.first))
	}
	all := func(statements ...[]string) string { return strings.Join(slices.Concat(statements...), "; ") }
	r := newRig(t, equalKeysSetUp+"; "+all(create, fill))
	r.Start()
	r.awaitEqual()
	for _, step := range []string{all(respell), all(back, respell, back), all(respell, back, respell)} {
		r.exec(step)
		r.awaitEqual()
	}
	r.wantVerified(r.verify(false))

	partitions := map[string]int{}
	for _, row := range r.tailed() {
		var key struct{ I string }
		if row.Op == "d" {
			row.After = row.Before
		}
		r.Must(json.Unmarshal(row.After, &key))
		name := row.Name.Table + " " + key.I
		// PostgreSQL tells the times of t8 apart by their zones.
		if first, seen := partitions[name]; seen && first != row.Partition && row.Name.Table != "t8" {
			t.Fatalf("row %s is on the partitions %d and %d", name, first, row.Partition)
		}
		partitions[name] = row.Partition
	}
}

func TestARepairRespellsAKey(t *testing.T) {
	r := newRig(t, `CREATE EXTENSION citext; CREATE TABLE n (k numeric PRIMARY KEY, v numeric); INSERT INTO n VALUES (1.50, 19.90)
		CREATE TABLE c (k citext PRIMARY KEY); INSERT INTO c VALUES ('a')`)
	r.Start()
	r.awaitEqual()
	r.Must(replica.Exec(t.Context(), r.To, "UPDATE n SET k = 1.5, v = 19.9", "UPDATE c SET k = 'A'"))
	r.wantVerified(r.verify(false), "c", "n")
	r.verify(true)
	r.awaitEqual()
}

func TestARowWithoutAKeyIsFoundByItsScale(t *testing.T) {
	r := newRig(t, "CREATE TABLE t (n numeric); ALTER TABLE t REPLICA IDENTITY FULL; "+
		"INSERT INTO t VALUES (1), (1.0), (1.00), (2.50), (2.50), (2.5)")
	r.Start()
	r.awaitEqual()
	r.exec("DELETE FROM t WHERE n::text = '1.00'")
	r.awaitEqual()
	// The first release wrote it without its scale.
	r.Must(replica.Exec(t.Context(), r.To, "UPDATE t SET n = 2.5 WHERE ctid = (SELECT min(ctid) FROM t WHERE n::text = '2.50')"))
	r.exec("DELETE FROM t WHERE n = 2.5")
	r.awaitEqual()
}

func TestAnUpdateHasNoOldImageUnlessTheLogHas(t *testing.T) {
	r := newRig(t, "CREATE TABLE t (id int PRIMARY KEY, n int, v text); INSERT INTO t VALUES (1, 1, 'a')")
	r.Start()
	r.awaitEqual()
	r.exec("UPDATE t SET n = 2\nALTER TABLE t REPLICA IDENTITY FULL\nUPDATE t SET n = 3")
	r.awaitEqual()
	var got []string
	for _, row := range r.tailed() {
		if row.Op == "u" {
			got = append(got, string(row.Before))
		}
	}
	if want := []string{"null", `{"id":"1","n":"2","v":"a"}`}; !slices.Equal(got, want) {
		t.Errorf("the old images are %s, want %s", got, want)
	}
}

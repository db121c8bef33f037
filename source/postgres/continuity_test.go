package postgres_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/source"
)

// A detour is something that happens to a table. In its statements, # is the table's name.
type detour struct {
	name, setUp, script string
	// work is the most that it asks of the targets: nothing, reread or resync. It is any if a drop may come first.
	work string
	// columns are those that are replicated, unless all are.
	columns string
}

const (
	keyed    = "CREATE TABLE # (id int PRIMARY KEY, v int); INSERT INTO # SELECT i, i FROM generate_series(1, 9) i"
	toasted  = "CREATE TABLE # (id int PRIMARY KEY, v int, body text); INSERT INTO # SELECT i, i FROM generate_series(1, 9) i"
	keyless  = "CREATE TABLE # (id int, v int); ALTER TABLE # REPLICA IDENTITY FULL; INSERT INTO # SELECT i, i FROM generate_series(1, 9) i"
	wholeRow = keyed + "; ALTER TABLE # REPLICA IDENTITY FULL"
	mood     = "CREATE TYPE #_mood AS ENUM ('low', 'so, \"so\"', 'high'); "
	moodKey  = mood + "CREATE TABLE # (m #_mood PRIMARY KEY, v int); INSERT INTO # VALUES ('low', 1), ('high', 2)"
	pair     = "CREATE TYPE #_pair AS (a int, b text); CREATE TABLE # (id int PRIMARY KEY, p #_pair); " +
		"INSERT INTO # VALUES (1, '(1,x)'), (2, '(2,)')"
	nested = mood + "CREATE DOMAIN #_d AS #_mood; " +
		"CREATE TYPE #_r AS RANGE (subtype = #_mood, multirange_type_name = #_mr); " +
		"CREATE TYPE #_c AS (n int, d #_d[]); " +
		"CREATE TABLE # (id int PRIMARY KEY, c #_c[], r #_r, m #_mr)"
	nestedRow = `INSERT INTO # VALUES (1, ARRAY[(1, '{low,"so, \"so\"",NULL}')::#_c, NULL], '[low,high)', ` +
		`#_mr(#_r(NULL, 'so, "so"'), #_r('high', NULL)))`
	partition = "CREATE TABLE #_parent (id int PRIMARY KEY, v int) PARTITION BY RANGE (id); " +
		"CREATE TABLE # PARTITION OF #_parent DEFAULT; INSERT INTO # VALUES (1, 1), (2, 2)"
	reattach = "ALTER TABLE #_parent DETACH PARTITION #\nUPDATE # SET v = 0\nALTER TABLE #_parent ATTACH PARTITION # DEFAULT"

	largeValue = "(SELECT string_agg(md5(i::text), '') FROM generate_series(1, 400) i)"
	rename     = "ALTER TYPE #_mood RENAME VALUE 'low' TO 'sad'\n"
	list       = "; ALTER PUBLICATION redoline ADD TABLE #"
)

func unlogged(hidden string) string {
	return "ALTER TABLE # SET UNLOGGED\n" + hidden + "\nALTER TABLE # SET LOGGED\n"
}

var hiddenChanges = []detour{
	{name: "keys shift without the key", setUp: keyed, work: "resync",
		script: "ALTER TABLE # DROP CONSTRAINT #_pkey, REPLICA IDENTITY FULL; UPDATE # SET id = id + 1; " +
			"ALTER TABLE # ADD PRIMARY KEY (id)"},
	{name: "a new table gets its key late", work: "resync",
		script: keyless + "; UPDATE # SET id = id + 1; ALTER TABLE # ADD PRIMARY KEY (id)"},
	{name: "a new table loses a row unseen", script: keyed + "\n" + unlogged("DELETE FROM # WHERE id = 1"), work: "resync"},
	{name: "unlogged", setUp: keyed, script: unlogged("INSERT INTO # VALUES (10); DELETE FROM # WHERE id = 1"), work: "resync"},
	{name: "unlogged with a sequence", setUp: "CREATE TABLE # (id serial PRIMARY KEY)",
		script: unlogged("INSERT INTO # VALUES (1)"), work: "resync"},
	{name: "unlogged after TRUNCATE", setUp: keyless, script: "TRUNCATE #\n" + unlogged("INSERT INTO # VALUES (10)"), work: "resync"},
	{name: "unlogged, and then rewritten", setUp: toasted,
		script: unlogged("DELETE FROM # WHERE id = 1") + "ALTER TABLE # ALTER v TYPE bigint", work: "resync"},
	{name: "a hidden row is updated", setUp: toasted,
		script: unlogged("INSERT INTO # VALUES (10, 0, "+largeValue+")") + "UPDATE # SET v = 0", work: "resync"},
	{name: "a hidden row without a key is deleted", setUp: keyless,
		script: unlogged("INSERT INTO # VALUES (10)") + "DELETE FROM # WHERE id > 5", work: "resync"},
	{name: "a hidden row is deleted before a drop", setUp: keyless,
		script: unlogged("INSERT INTO # VALUES (10)") + "DELETE FROM #\nDROP TABLE #", work: "any"},
	{name: "a key follows a hidden delete", setUp: keyless + "; INSERT INTO # VALUES (1, 0)", work: "resync",
		script: unlogged("DELETE FROM # WHERE v = 0") +
			"ALTER TABLE # ADD PRIMARY KEY (id), REPLICA IDENTITY DEFAULT\nINSERT INTO # VALUES (10)"},
	{name: "another schema", setUp: keyed,
		script: "ALTER TABLE # SET SCHEMA aside\nUPDATE aside.# SET v = 0\nALTER TABLE aside.# SET SCHEMA public", work: "resync"},
	{name: "a label of the key", setUp: moodKey, script: rename + "UPDATE # SET v = 3", work: "resync"},
	{name: "a label there and back", setUp: moodKey,
		script: rename + "UPDATE # SET v = 3\nALTER TYPE #_mood RENAME VALUE 'sad' TO 'low'", work: "resync"},
	{name: "labels swap without a key",
		setUp: mood + "CREATE TABLE # (m #_mood, v int); ALTER TABLE # REPLICA IDENTITY FULL; " +
			"INSERT INTO # VALUES ('low', 1), ('high', 2)", work: "resync",
		script: rename + "ALTER TYPE #_mood RENAME VALUE 'high' TO 'low'; " +
			"ALTER TYPE #_mood RENAME VALUE 'sad' TO 'high'\nDELETE FROM # WHERE v = 1"},
	{name: "a label deep in a value", setUp: nested + "; " + nestedRow, script: rename, work: "reread"},
	{name: "a new label is renamed", setUp: nested, work: "reread",
		script: "ALTER TYPE #_mood ADD VALUE 'new'; COMMIT\nINSERT INTO # VALUES (2, ARRAY[(1, '{new}')::#_c])\n" +
			"ALTER TYPE #_mood RENAME VALUE 'new' TO 'newer'"},
	{name: "a new attribute", setUp: pair, script: "ALTER TYPE #_pair ADD ATTRIBUTE c int", work: "reread"},
	{name: "a dropped attribute", setUp: pair, script: "ALTER TYPE #_pair DROP ATTRIBUTE a", work: "reread"},
	{name: "a new type and a new name", setUp: "CREATE TABLE #_old (id int PRIMARY KEY); INSERT INTO #_old VALUES (1)", work: "resync",
		script: "ALTER TABLE #_old ALTER id TYPE bigint; ALTER TABLE #_old RENAME TO #"},
}

var ordinaryWork = []detour{
	{name: "upkeep", setUp: wholeRow,
		script: "VACUUM FREEZE #\nVACUUM FREEZE pg_class, pg_depend, pg_publication, pg_index\nANALYZE #\n" +
			"GRANT SELECT ON # TO PUBLIC\nCREATE INDEX ON # (v)\nUPDATE # SET v = 0"},
	{name: "REINDEX", setUp: wholeRow, script: "REINDEX TABLE #\nUPDATE # SET v = 0\nREINDEX TABLE CONCURRENTLY #\nUPDATE # SET v = 1"},
	{name: "VACUUM FULL", setUp: keyless, script: "DELETE FROM # WHERE id = 9\nVACUUM FULL #"},
	{name: "CLUSTER", setUp: toasted, script: "UPDATE # SET v = 0\nCLUSTER # USING #_pkey"},
	{name: "TRUNCATE", setUp: keyless,
		script: "DELETE FROM # WHERE id = 1\nTRUNCATE #\nINSERT INTO # VALUES (1), (2)\nDELETE FROM # WHERE id = 1"},
	{name: "TRUNCATE and GRANT", setUp: toasted, script: "TRUNCATE #\nGRANT SELECT ON # TO PUBLIC\nINSERT INTO # VALUES (1)"},
	{name: "a longer key",
		setUp:  "CREATE TABLE # (id varchar(5) PRIMARY KEY); ALTER TABLE # REPLICA IDENTITY FULL; INSERT INTO # VALUES ('a')",
		script: "ALTER TABLE # ALTER id TYPE varchar(9)\nUPDATE # SET id = 'abcdefg'"},
	{name: "a new label", setUp: moodKey,
		script: "ALTER TYPE #_mood ADD VALUE 'new' BEFORE 'high'; COMMIT\nINSERT INTO # VALUES ('new', 3)"},
	{name: "a renamed type", setUp: moodKey, script: "ALTER TYPE #_mood RENAME TO #_state\nUPDATE # SET v = 3"},
	{name: "nested values", setUp: nested, script: nestedRow},
	{name: "a renamed attribute", setUp: pair, script: "ALTER TYPE #_pair RENAME ATTRIBUTE a TO c\nUPDATE # SET p = '(,)'"},
	{name: "a partition that the schema keeps published", setUp: partition, script: reattach},
	{name: "a rewrite beside a sequence", setUp: "CREATE TABLE # (id serial PRIMARY KEY, v int); INSERT INTO # VALUES (1, 1)",
		script: "ALTER TABLE # ALTER v TYPE int USING -v", work: "reread"},
}

var listedTables = []detour{
	{name: "a detached partition", setUp: partition + list + "_parent", script: reattach, work: "resync"},
	{name: "a filter for a while", setUp: keyed + list, work: "resync",
		script: "ALTER PUBLICATION redoline DROP TABLE #" + list + " WHERE (id > 5)\nUPDATE # SET v = 0\n" +
			"ALTER PUBLICATION redoline DROP TABLE #" + list},
	{name: "another table joins", setUp: keyed + list,
		script: "CREATE TABLE aside.# (id int); ALTER PUBLICATION redoline ADD TABLE aside.#\nUPDATE # SET v = 0"},
	{name: "a default for each row", setUp: keyed + list,
		script: "ALTER TABLE # ADD c uuid NOT NULL DEFAULT gen_random_uuid()\nINSERT INTO # VALUES (10)", work: "reread"},
	{name: "a wider number", setUp: keyed + list,
		script: "ALTER TABLE # ALTER v TYPE bigint USING v * 1000\nINSERT INTO # VALUES (10, 9223372036854775807)", work: "reread"},
	{name: "new values under the same type", setUp: keyed + list, script: "ALTER TABLE # ALTER v TYPE int USING -v", work: "reread"},
}

const (
	inSchema = "CREATE SCHEMA aside; CREATE PUBLICATION redoline FOR TABLES IN SCHEMA public"
	byName   = "CREATE SCHEMA aside; CREATE PUBLICATION redoline"
)

func (d detour) table() string {
	return strings.NewReplacer(" ", "_", ",", "").Replace(strings.ToLower(d.name)) + "_t"
}

func (d detour) spell(statements string) string {
	return strings.ReplaceAll(statements, "#", d.table())
}

// beginDetours replicates their tables.
func (r *rig) beginDetours(detours []detour) {
	for _, d := range detours {
		r.exec(d.spell(d.setUp))
	}
	r.Start()
	r.awaitSameRows(nil)
}

// judgeDetours wants each table equal, by just the work that its detour needs since some events.
func (r *rig) judgeDetours(detours []detour, events int) {
	r.Helper()
	r.awaitSameRows(detours)
	work := map[string]string{}
	for _, e := range r.History()[events:] {
		if e.BeginsSnapshot() && work[e.Name.Table] != "resync" {
			work[e.Name.Table] = map[bool]string{false: "reread", true: "resync"}[e.Snapshot.Empties]
		}
	}
	for _, d := range detours {
		if got, want := cmp.Or(work[d.table()], "nothing"), cmp.Or(d.work, "nothing"); got != want && want != "any" {
			r.Errorf("%s costs %s, want %s", d.name, got, want)
		}
	}
}

// awaitSameRows compares texts, as the target has no enums or composite types.
func (r *rig) awaitSameRows(detours []detour) {
	r.Helper()
	r.AwaitThrough()
	for _, d := range detours {
		query := d.spell(`SELECT CASE WHEN to_regclass('#') IS NULL THEN 'no table' ELSE
			query_to_xml('SELECT md5(r::text), left(r::text, 99) FROM (SELECT ` + cmp.Or(d.columns, "*") +
			` FROM #) r ORDER BY 2', true, true, '')::text END`)
		want := r.Value(r.from, query)
		r.Await(func() error {
			if got := r.Value(r.To, query); got != want {
				return fmt.Errorf("%s: the source has\n%s\nand the target\n%s", d.name, want, got)
			}
			return nil
		})
	}
}

func (r *rig) detourWhileDown(detours []detour) {
	r.beginDetours(detours)
	r.Stop()
	events := len(r.History())
	for _, d := range detours {
		r.exec(d.spell(d.script))
	}
	r.Start()
	r.judgeDetours(detours, events)
}

func (r *rig) detourInOneTransaction(detours []detour) {
	r.beginDetours(detours)
	events := len(r.History())
	for _, d := range detours {
		r.exec(d.spell(strings.ReplaceAll(d.script, "\n", "; ")))
	}
	r.judgeDetours(detours, events)
}

func TestATableIsResyncedUnlessItsContinuityIsProven(t *testing.T) {
	t.Run("while the source is down", func(t *testing.T) { newRig(t, inSchema).detourWhileDown(hiddenChanges) })
	t.Run("in one transaction", func(t *testing.T) { newRig(t, inSchema).detourInOneTransaction(hiddenChanges) })
	t.Run("in a list of tables", func(t *testing.T) { newRig(t, byName).detourWhileDown(listedTables) })
	t.Run("in a list of tables, in one transaction", func(t *testing.T) { newRig(t, byName).detourInOneTransaction(listedTables) })
}

func TestOrdinaryWorkCostsNoResync(t *testing.T) {
	newRig(t, inSchema).detourWhileDown(ordinaryWork)
}

func TestAnAlteredPublicationResyncsItsTables(t *testing.T) {
	const publication = "ALTER PUBLICATION redoline "
	detours := []detour{
		{name: "deletes are left out", setUp: keyed, work: "resync",
			script: publication + "SET (publish = 'insert')\nDELETE FROM # WHERE id = 1\n" +
				publication + "SET (publish = 'insert, update, delete, truncate')"},
		{name: "a partition goes by its root", setUp: partition, work: "resync",
			script: publication + "SET (publish_via_partition_root)\nUPDATE # SET v = 0\n" +
				publication + "SET (publish_via_partition_root = false)"},
	}
	for name, take := range map[string]func(*rig, []detour){
		"while the source is down": (*rig).detourWhileDown,
		"in one transaction":       (*rig).detourInOneTransaction,
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, inSchema)
			take(r, detours)
			if slices.ContainsFunc(r.History(), func(e *event.DDL) bool { return strings.HasSuffix(e.Name.Table, "_parent") }) {
				t.Error("a partitioned table has been captured")
			}
		})
	}
}

// TestARenamedPublicationLosesNoRow has version 18, which only warns of the changes that it cannot send.
func TestARenamedPublicationLosesNoRow(t *testing.T) {
	newRigOn18(t, inSchema).detourWhileDown([]detour{{name: "renamed", setUp: keyed, work: "resync",
		script: "ALTER PUBLICATION redoline RENAME TO other\nINSERT INTO # VALUES (10)\nALTER PUBLICATION other RENAME TO redoline"}})
}

func TestATableComesBackWithItsPlaceInThePublication(t *testing.T) {
	r := newRig(t, twoTables)
	r.Start()
	r.awaitEqual()
	r.exec("ALTER TABLE t SET UNLOGGED")
	r.AwaitStatus(`it is unlogged; run ALTER TABLE "public"."t" SET LOGGED`)
	r.exec("DELETE FROM t WHERE id = 1; ALTER TABLE t RENAME TO u\nALTER TABLE u SET LOGGED")
	r.awaitEqual()
}

func TestAllThatWasCommittedReachesKafka(t *testing.T) {
	r := newRig(t, twoTables)
	r.Start()
	r.awaitEqual()
	r.Stop()
	r.exec(`UPDATE t SET b = 'first'; DELETE FROM t WHERE id = 1; UPDATE k SET b = 'second'; DELETE FROM k
		ALTER TABLE t ALTER id TYPE bigint; ALTER TABLE k ALTER a TYPE bigint; UPDATE t SET b = 'last'
		CREATE TYPE mood AS ENUM ('third'); CREATE TABLE brief (id int PRIMARY KEY, m mood); INSERT INTO brief VALUES (1, 'third')
		ALTER TABLE brief ADD c text; UPDATE brief SET c = 'fourth'
		DROP TABLE brief; DROP TYPE mood
		CREATE TABLE late (id int PRIMARY KEY, v text); INSERT INTO late VALUES (1, 'fifth'); DELETE FROM late
		ALTER TABLE late ADD c int`)
	r.Start()
	r.awaitEqual()
	r.WantText(r.Tail(), `"first"`, `"second"`, `"third"`, `"fourth"`, `"fifth"`)
}

// A firstReleaseReader starts from what the first release would have stored of a position.
type firstReleaseReader struct{ source.Reader }

func (f firstReleaseReader) Read(
	ctx context.Context, from json.RawMessage, tables source.Catalog, publish func(source.Transaction) error,
) error {
	var old struct {
		Format   int    `json:"postgres"`
		System   string `json:"system"`
		Database string `json:"database"`
		Next     uint64 `json:"next"`
		Horizon  uint32 `json:"horizon"`
		Newest   uint32 `json:"newest"`
		Tables   map[uint32]struct {
			File   uint32 `json:"file"`
			Width  int    `json:"width"`
			Member uint32 `json:"member"`
		} `json:"tables"`
	}
	if err := json.Unmarshal(from, &old); err != nil {
		return err
	}
	from, err := json.Marshal(old)
	if err != nil {
		return err
	}
	return f.Reader.Read(ctx, from, tables, publish)
}

func TestAPositionOfTheFirstReleaseGoesOn(t *testing.T) {
	detours := []detour{
		{name: "a whole row", setUp: wholeRow, script: "UPDATE # SET v = 0"},
		{name: "an enum", setUp: moodKey, script: "UPDATE # SET v = 0"},
		{name: "a label", setUp: moodKey, script: rename, work: "resync"},
		{name: "another schema", setUp: keyed,
			script: "ALTER TABLE # SET SCHEMA aside; DELETE FROM aside.#; ALTER TABLE aside.# SET SCHEMA public", work: "resync"},
	}
	r := newRig(t, inSchema)
	r.beginDetours(detours)
	r.Stop()
	events := len(r.History())
	for _, d := range detours {
		r.exec(d.spell(d.script))
	}
	r.Open = func() (source.Reader, source.Scanner, filter.Tables) {
		reader, scanner, tables := r.open()
		return firstReleaseReader{reader}, scanner, tables
	}
	r.Start()
	r.judgeDetours(detours, events)
}

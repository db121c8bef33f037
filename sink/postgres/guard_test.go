package postgres_test

import (
	"crypto/rand"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink"
	"github.com/redoline/redoline/sink/internal/targettest"
	"github.com/redoline/redoline/sink/postgres"
	"github.com/redoline/redoline/testcontainers"
)

const (
	stamp   = "CREATE FUNCTION stamp() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN new.v = 'stamped'; RETURN new; END $$"
	stamped = "CREATE TRIGGER stamped BEFORE INSERT OR UPDATE ON app.t FOR EACH ROW EXECUTE FUNCTION stamp()"
	child   = "CREATE TABLE app.child AS SELECT 1::bigint AS parent"
	ofChild = "ALTER TABLE app.child ADD CONSTRAINT of_child FOREIGN KEY (parent) REFERENCES app.t "

	everyRow = "SELECT string_agg(id || v, ' ' ORDER BY id) FROM app.t"
)

// asOrdinaryUser returns a filled table as a user has it who has the documented rights, but none to suppress triggers.
func asOrdinaryUser(t *testing.T) (table *targettest.Table, user string) {
	admin := &targettest.Table{T: t, Address: testcontainers.Postgres(t)}
	address, err := url.Parse(admin.Address)
	admin.Must(err)
	user = "u" + strings.ToLower(rand.Text())
	address.User = url.UserPassword(user, "secret")
	admin.ByHand("CREATE USER "+user+" PASSWORD 'secret'", "GRANT CONNECT, CREATE, TEMPORARY ON DATABASE "+address.Path[1:]+" TO "+user)
	table = admin.Through(address.String(), postgres.Open)
	table.Must(table.Follow("create table t (id number(9) primary key, v varchar2(10))"))
	table.Must(table.Insert("1", "a"))
	return table, user
}

func TestTriggersPauseATableUntilTheyCanBeSuppressed(t *testing.T) {
	for _, tt := range []struct {
		words  string
		byHand []string
	}{
		{`the trigger "stamped"`, []string{stamp, stamped}},
		{`the rule "kept"`, []string{"CREATE RULE kept AS ON DELETE TO app.t DO INSTEAD DELETE FROM app.child"}},
		{`the cascading foreign key "of_child"`, []string{ofChild + "ON DELETE CASCADE"}},
		{`the cascading foreign key "of_child"`, []string{ofChild + "ON UPDATE SET NULL"}},
	} {
		t.Run(tt.words, func(t *testing.T) {
			table, user := asOrdinaryUser(t)
			table.ByHand(child)
			table.ByHand(tt.byHand...)
			table.Unfit(table.Insert("2", "b"), tt.words)
			table.Refused(table.Follow("alter table t modify v char(10)"), "GRANT SET ON PARAMETER session_replication_role")
			table.Want(everyRow, "1a")

			table.ByHand("GRANT SET ON PARAMETER session_replication_role TO " + user)
			table.Must(table.Insert("2", "b"))
			table.Must(table.Insert("2", "c"))
			table.Must(table.Delete("1", "a"))
			table.Want(everyRow, "2c")
			table.Want("SELECT parent FROM app.child", "1")
		})
	}
}

func TestWhatChangesNoRowNeedsNoRight(t *testing.T) {
	table, _ := asOrdinaryUser(t)
	table.ByHand(child, ofChild, stamp, stamped, "ALTER TABLE app.t ENABLE REPLICA TRIGGER stamped")
	table.Must(table.Insert("2", "b"))
	table.ByHand("ALTER TABLE app.t DISABLE TRIGGER stamped")
	table.Must(table.Insert("3", "c"))
	table.Want(everyRow, "1a 2b 3c")
}

func TestTriggersThatFireForReplicasPauseATableUnlessTheyAreWanted(t *testing.T) {
	table := filled(t, "")
	table.ByHand(stamp, stamped)
	for _, mode := range []string{"REPLICA", "ALWAYS"} {
		table.ByHand("ALTER TABLE app.t ENABLE " + mode + " TRIGGER stamped")
		table.Unfit(table.Insert("2", "b"), `"stamped" as ENABLE `+mode)
	}
	table.ByHand("ALTER TABLE app.t ENABLE TRIGGER stamped")
	table.Must(table.Through(table.Address+"&triggers=fire", postgres.Open).Insert("2", "b"))
	table.Want(everyRow, "1a 2stamped")
}

func TestAPartitionsTriggerIsFound(t *testing.T) {
	table := targettest.Open(t, testcontainers.Postgres(t), postgres.Open)
	table.ByHand("CREATE SCHEMA app", "CREATE TABLE app.t (id bigint PRIMARY KEY, v text) PARTITION BY RANGE (id)",
		"CREATE TABLE app.rest PARTITION OF app.t DEFAULT", stamp, strings.Replace(stamped, "app.t", "app.rest", 1),
		"ALTER TABLE app.rest ENABLE ALWAYS TRIGGER stamped")
	table.Must(table.Adopt("create table t (id number(9) primary key, v varchar2(10))"))
	table.Unfit(table.Insert("1", "a"), `"stamped"`)
}

func TestRowSecurityPausesATable(t *testing.T) {
	table, user := asOrdinaryUser(t)
	table.ByHand("ALTER TABLE app.t ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY", "CREATE POLICY some_rows ON app.t USING (id > 1)")
	table.Unfit(table.Delete("1", "a"), "BYPASSRLS")
	table.ByHand("ALTER ROLE " + user + " BYPASSRLS")
	table.Must(table.Delete("1", "a"))
	table.Want("SELECT count(*) FROM app.t", "0")
}

func TestAKeyThatWouldMergeRowsPausesATable(t *testing.T) {
	table := targettest.Open(t, testcontainers.Postgres(t), postgres.Open)
	table.ByHand("CREATE COLLATION loose (provider = icu, locale = 'und-u-ks-level2', deterministic = false)", "CREATE EXTENSION citext")
	c := table.Change("create table t (id varchar2(9) primary key, v varchar2(9))")
	c.After.Columns[0].Type.Name = "public.citext" // as a PostgreSQL source has it, whose key may change its case
	table.Must(table.Alter(c))
	table.Must(table.Insert("a", "1"))
	for _, tt := range []struct{ change, words, remedy string }{
		{"ALTER TABLE app.t ALTER id TYPE text COLLATE loose", `collation "loose"`, `ALTER TABLE app.t ALTER id TYPE text COLLATE "C"`},
		{"CREATE UNIQUE INDEX theirs ON app.t (id COLLATE loose)", `collation "loose"`, "DROP INDEX app.theirs"},
		{"ALTER TABLE app.t ALTER id TYPE citext", "citext", "ALTER TABLE app.t ALTER id TYPE text"},
	} {
		table.ByHand(tt.change)
		table.Unfit(table.Insert("A", "2"), tt.words)
		table.ByHand(tt.remedy)
	}
	table.ByHand("ALTER TABLE app.t ALTER v TYPE text COLLATE loose")
	table.Must(table.Insert("A", "2"))
	table.Want(`SELECT string_agg(id || v COLLATE "C", ' ' ORDER BY v) FROM app.t`, "a1 A2")
}

func TestTheDatabasesDefaultsChangeNoValue(t *testing.T) {
	admin := &targettest.Table{T: t, Address: testcontainers.Postgres(t)}
	address, err := url.Parse(admin.Address)
	admin.Must(err)
	for _, setting := range []string{"extra_float_digits = 0", "array_nulls = off", "datestyle = 'SQL, DMY'", "timezone = 'Europe/Moscow'"} {
		admin.ByHand("ALTER DATABASE " + address.Path[1:] + " SET " + setting)
	}
	table := admin.Through(admin.Address, postgres.Open)
	c := table.Change("create table t (f binary_double, at timestamp with local time zone, list clob)")
	c.After.Columns[2].Type.Name = "text[]"
	table.Must(table.Alter(c))
	// Moscow's clocks went back between these times, and its zone kept its name.
	const first, second = "2014-10-25T21:30:00Z", "2014-10-25T22:30:00Z"
	table.Must(table.Insert("0.3", second, "{NULL}"))
	table.Must(table.Insert("0.30000000000000004", first, "{NULL}"))
	table.Must(table.Insert("0.30000000000000004", second, "{NULL}"))
	table.Must(table.Delete("0.30000000000000004", second, "{NULL}"))
	table.Want("SELECT string_agg(concat_ws(' ', f = 0.3, extract(hour FROM at AT TIME ZONE 'UTC'), list[1] IS NULL), ', ' ORDER BY f) FROM app.t",
		"t 22 t, f 21 t")
}

func TestThroughPgBouncer(t *testing.T) {
	for _, mode := range []string{"session", "transaction"} {
		t.Run(mode, func(t *testing.T) {
			direct := &targettest.Table{T: t, Address: testcontainers.Postgres(t)}
			pooled := testcontainers.PgBouncer(t, direct.Address, mode)
			table := direct.Through(pooled+"&lock_timeout=50ms", postgres.Open)
			table.Must(table.Follow("create table t (id number(9) primary key, v varchar2(10))"))
			table.ByHand(stamp, stamped)
			table.Must(table.Insert("1", "a"))
			postgres.StageAll(t)
			table.Must(table.Through(pooled, postgres.Open).Insert("2", "b"))

			// This client takes the server's session that the sink has just used, if the pooler shares them.
			other := &targettest.Table{T: t, Address: pooled + "&default_query_exec_mode=simple_protocol"}
			other.Want("SHOW session_replication_role", "origin")
			release := other.Hold("SELECT * FROM app.t")
			table.Must(table.Insert("3", "c"))
			_, err := table.Target.Load(t.Context())
			table.Must(err)
			table.Refused(table.Follow("alter table t add w date"), "lock timeout")
			release()
			table.Want(everyRow, "1a 2b 3c")
		})
	}
}

func TestAColumnMayHaveTheNameOfASystemColumn(t *testing.T) {
	const create = "create table xmin (xmin number(9), xmax number(9), cmin number(9), cmax number(9), ctid number(9), tableoid number(9))"
	table := targettest.Open(t, testcontainers.Postgres(t), postgres.Open)
	rehearsed, err := postgres.Dry().Plan(t.Context(), table.Change(create))
	table.Must(err)
	if !strings.Contains(strings.Join(rehearsed, ";"), `"app"."xmin" ("XMIN" bigint,`) {
		t.Errorf("explain would show %q", rehearsed)
	}
	table.Must(table.Follow(create))
	table.Must(table.Insert("1", "2", "3", "4", "5", "6"))
	table.Must(table.Insert("7", "2", "3", "4", "5", "6"))
	table.Must(table.Delete("1", "2", "3", "4", "5", "6"))
	table.Must(table.Alter(indexOn(table.Def, 0)))
	table.Must(table.Follow("alter table xmin modify xmin number(20)", "alter table xmin rename column ctid to c"))
	table.Want(`SELECT to_json(t)::text FROM app.xmin t`, `{"XMIN":7,"XMAX":2,"CMIN":3,"CMAX":4,"c":5,"TABLEOID":6}`)
}

func indexOn(table *schema.Table, places ...int) sink.Change {
	index := &sink.Index{Name: fmt.Sprint("I", places)}
	for _, i := range places {
		index.Columns = append(index.Columns, table.Columns[i].ID)
	}
	return sink.Change{Before: table, After: table, Index: index}
}

func TestOurIndexesTakeEveryRow(t *testing.T) {
	var letters string
	for len(letters) < 3900 {
		letters += rand.Text()
	}
	table := targettest.Open(t, testcontainers.Postgres(t), postgres.Open)
	table.Must(table.Follow("create table t (id number(9) primary key, wide varchar2(4000), narrow varchar2(10), r raw(16))"))
	table.Must(table.Insert("1", letters, "a", "00"))
	for _, places := range [][]int{{1}, {2}, {3, 2, 1}} {
		table.Must(table.Alter(indexOn(table.Def, places...)))
	}
	const indexes = `SELECT string_agg(split_part(indexdef, 'USING ', 2), ', ' ORDER BY indexname) FROM pg_indexes WHERE indexname LIKE 'i[%'`
	table.Want(indexes, "spgist (wide), btree (narrow), btree (r, narrow)")
	table.Must(table.Follow("alter table t modify narrow varchar2(4000)"))
	table.Must(table.Insert("2", letters, letters, "00"))
	table.Want(indexes, "spgist (wide), spgist (narrow), btree (r)")

	table.Must(table.Follow("truncate table t", "alter table t modify wide number(9)"))
	table.Want(indexes, "btree (wide), spgist (narrow), btree (r)")
	table.ByHand("CREATE INDEX earlier_rl0123456789ab ON app.t (narrow)")
	table.Refused(table.Insert("3", "1", letters, "00"), "so drop it")
}

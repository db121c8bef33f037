package testcontainers

import (
	"cmp"
	"fmt"
	"strings"
)

// valueOf returns an expression of a type that depends on an integer expression.
func (a *application) valueOf(typ, n string) string {
	var forms []string
	switch typ {
	case "integer", "bigint":
		forms = []string{"#", "-#"}
	case "numeric":
		forms = []string{"(# * 1.10)", "(# / 7.0)::numeric(9,3)", "#"}
	case "double precision":
		forms = []string{"(# * 0.1::float8)", "'NaN'", "'-0'"}
	case "boolean":
		forms = []string{"(# % 2 = 0)"}
	case "timestamp without time zone":
		forms = []string{"('2026-01-05'::timestamp + # * interval '1.5 s')", "'infinity'", "'12026-01-05'", "'0044-03-15 BC'"}
	case "jsonb":
		forms = []string{"jsonb_build_object('n', #)"}
	case "integer[]":
		forms = []string{"ARRAY[#, NULL]::int[]"}
	case "mood":
		forms = []string{"(enum_range(NULL::mood))[1 + abs(#) % 3]", "enum_last(NULL::mood)"}
	case "mood[]":
		forms = []string{"enum_range(NULL::mood)", "ARRAY[(enum_range(NULL::mood))[1 + abs(#) % 3], NULL]"}
	case "feeling":
		forms = []string{"(enum_range(NULL::mood))[1 + abs(#) % 3]::feeling"}
	case "moodrange":
		forms = []string{"moodrange(enum_first(NULL::mood), enum_last(NULL::mood))", "'empty'"}
	case "pair":
		forms = []string{"jsonb_populate_record(NULL::pair, jsonb_build_object('a', #, 'b', 'x y'))"}
	case "text":
		const toasted = "(SELECT string_agg(md5(i::text || #), '') FROM generate_series(1, 200) i)"
		forms = []string{"'é' || #", "''", toasted}
	default:
		forms = []string{"'v' || #"}
	}
	return strings.ReplaceAll(pick(a, forms...), "#", "("+n+")")
}

// insert uses ids that no row has had, however often the keys have been shifted.
func (a *application) insert(t liveTable) string {
	values := []string{"g"}
	for _, typ := range t.types[1:] {
		values = append(values, a.valueOf(typ, "g"))
	}
	first := a.next() * 1000
	return fmt.Sprintf("INSERT INTO %s (%s) SELECT %s FROM generate_series(%d, %d, 2) g",
		t.path, strings.Join(t.columns, ", "), strings.Join(values, ", "), first, first+2+a.random.IntN(8))
}

func (a *application) rowChange(t liveTable) string {
	some := fmt.Sprintf(" WHERE id / 2 %% 3 = %d", a.random.IntN(3))
	i := a.random.IntN(len(t.columns))
	switch chance := a.random.IntN(20); {
	case chance < 7:
		return a.insert(t)
	case chance < 14 && i > 0:
		value := pick(a, a.valueOf(t.types[i], fmt.Sprint("id + ", a.next())), a.valueOf(t.types[i], "id"), "NULL")
		return "UPDATE " + t.path + " SET " + t.columns[i] + " = " + value + some
	case chance < 16:
		return "UPDATE " + t.path + " SET id = id + 11" + some
	case chance < 19:
		return "DELETE FROM " + t.path + some
	}
	return "TRUNCATE " + t.path
}

func (a *application) structureChange(t liveTable) []string {
	alter := "ALTER TABLE " + t.path + " "
	fresh := fmt.Sprint("x", a.next())
	other := a.describe(pick(a, a.tables()...))
	typ := pick(a, "integer", "numeric", "text", "varchar(30)", "boolean", "jsonb", "integer[]", "timestamp without time zone",
		"mood", "mood[]", "feeling", "moodrange", "pair")
	label := pick(a, a.column("SELECT enumlabel::text FROM pg_enum ORDER BY enumsortorder")...)
	changes := [][]string{
		{alter + "ADD " + fresh + " " + typ},
		{alter + "ADD " + fresh + " int NOT NULL DEFAULT 7"},
		{alter + "ADD " + fresh + " text DEFAULT clock_timestamp()"},
		{alter + "ADD " + fresh + " bigint GENERATED ALWAYS AS (id * 2) STORED"},
		{alter + "ALTER id TYPE bigint"},
		{alter + "ALTER id TYPE bigint USING id + 1"},
		{alter + "REPLICA IDENTITY FULL"},
		{alter + "ADD PRIMARY KEY (id)"},
		{"CREATE INDEX ON " + t.path + " (id)"},
		{"CREATE TABLE " + fresh + " (id int PRIMARY KEY, v " + typ + ")", a.publish(fresh)},
		{"CREATE TABLE " + fresh + " AS SELECT " + strings.Join(t.columns, ", ") + " FROM " + t.path,
			"ALTER TABLE " + fresh + " REPLICA IDENTITY FULL", a.publish(fresh)},
		{"ALTER TYPE mood RENAME VALUE '" + label + "' TO '" + fresh + "'"},
		{"ALTER TYPE mood ADD VALUE '" + fresh + "'"},
		{"ALTER TYPE pair ADD ATTRIBUTE " + fresh + " int"},
		{"ALTER TYPE pair DROP ATTRIBUTE b"},
		{"GRANT SELECT ON " + t.path + " TO PUBLIC", "ANALYZE " + t.path},
		{alter + "SET (fillfactor = 70)"},
		{alter + "ADD " + fresh + " serial"},
		{"CREATE UNIQUE INDEX " + fresh + " ON " + t.path + " (id)", alter + "REPLICA IDENTITY USING INDEX " + fresh},
	}
	if a.is18 {
		changes = append(changes,
			[]string{alter + "ADD " + fresh + " bigint GENERATED ALWAYS AS (id * 3) VIRTUAL"},
			[]string{alter + "ADD NOT NULL " + pick(a, t.columns...) + " NOT VALID"})
	}
	if t.key != "" {
		changes = append(changes,
			[]string{"REINDEX INDEX " + t.key},
			[]string{alter + "REPLICA IDENTITY DEFAULT"},
			[]string{"CLUSTER " + t.path + " USING " + t.key},
			[]string{alter + "DROP CONSTRAINT " + t.key, alter + "REPLICA IDENTITY FULL", a.identifyPartitions(t)},
			[]string{
				alter + "DROP CONSTRAINT " + t.key, alter + "REPLICA IDENTITY FULL",
				"UPDATE " + t.path + " SET id = id + 2", alter + "ADD PRIMARY KEY (id)",
			})
	}
	if len(t.columns) > 1 {
		i := 1 + a.random.IntN(len(t.columns)-1)
		column := t.columns[i]
		changes = append(changes,
			[]string{alter + "DROP " + column, alter + "REPLICA IDENTITY FULL"},
			[]string{alter + "DROP " + column, alter + "ADD " + column + " " + typ, alter + "REPLICA IDENTITY FULL"},
			[]string{alter + "RENAME " + column + " TO " + fresh},
			[]string{alter + "ALTER " + column + " TYPE text"},
			[]string{alter + "ALTER " + column + " TYPE " + t.types[i] + " USING NULL"},
			[]string{alter + "ALTER " + column + " TYPE varchar(40)"},
			[]string{alter + "DROP CONSTRAINT " + cmp.Or(t.key, "none"), alter + "ADD PRIMARY KEY (" + column + ", id)"},
			[]string{alter + "ALTER " + column + " SET NOT NULL"},
			[]string{alter + "ALTER " + column + " DROP NOT NULL"})
	}
	if !t.isPartitioned() && !other.isPartitioned() {
		changes = append(changes,
			[]string{alter + "RENAME TO " + fresh},
			[]string{"DROP TABLE " + t.path},
			[]string{"DROP TABLE " + t.path, "CREATE TABLE " + t.name + " (id int PRIMARY KEY, v text)", a.publish(t.name)},
			[]string{
				alter + "RENAME TO " + fresh,
				"ALTER TABLE " + other.path + " RENAME TO " + t.name,
				"ALTER TABLE " + fresh + " RENAME TO " + other.name,
			})
	}
	return pick(a, changes...)
}

func (t liveTable) isPartitioned() bool { return strings.HasPrefix(t.name, "par") }

const nothing = "SELECT"

func (a *application) publish(table string) string {
	if !a.listsTables {
		return nothing
	}
	return "ALTER PUBLICATION redoline ADD TABLE " + table
}

func (a *application) identifyPartitions(t liveTable) string {
	if !t.isPartitioned() {
		return nothing
	}
	return "ALTER TABLE part_0 REPLICA IDENTITY FULL; ALTER TABLE part_1 REPLICA IDENTITY FULL"
}

// removeStrays lets a partition be attached again. PostgreSQL refuses the DELETE under some replica identities.
const removeStrays = `DO $$ BEGIN
	DELETE FROM part_0 WHERE NOT satisfies_hash_partition('parent'::regclass, 2, 0, id);
	EXCEPTION WHEN invalid_column_reference OR object_not_in_prerequisite_state THEN TRUNCATE part_0;
END $$`

// detour returns a change that hides rows from the stream, and the one that leaves all as it was before.
func (a *application) detour(t liveTable) (there, back []string) {
	alter := "ALTER TABLE " + t.path + " "
	const publication = "ALTER PUBLICATION redoline "
	detours := [][2]string{
		{alter + "SET UNLOGGED", alter + "SET LOGGED"},
		{alter + "SET SCHEMA aside", "ALTER TABLE aside." + t.name + " SET SCHEMA public"},
		{
			"ALTER TABLE parent DETACH PARTITION part_0",
			removeStrays + "; ALTER TABLE parent ATTACH PARTITION part_0 FOR VALUES WITH (MODULUS 2, REMAINDER 0)",
		},
		{publication + "SET (publish = 'insert')", publication + "SET (publish = 'insert, update, delete, truncate')"},
		{publication + "RENAME TO elsewhere", "ALTER PUBLICATION elsewhere RENAME TO redoline"},
		{publication + "DROP TABLES IN SCHEMA public", publication + "ADD TABLES IN SCHEMA public"},
		{publication + "SET (publish_via_partition_root = true)", publication + "SET (publish_via_partition_root = false)"},
		{publication + "DROP TABLE " + t.path, publication + "ADD TABLE " + t.path},
	}
	chosen := pick(a, detours...)
	return chosen[:1], chosen[1:]
}

package sqlite_test

import (
	"strings"
	"testing"

	"github.com/redoline/redoline/sink/internal/targettest"
)

func TestATriggerPausesATableUnlessItIsWanted(t *testing.T) {
	table := filled(t)
	table.ByHand("CREATE TRIGGER stamped AFTER INSERT ON APP_T BEGIN UPDATE app_t SET v = 'stamped' WHERE id = new.id; END")
	table.Unfit(table.Insert("2", "b", "y"), `the trigger "stamped"`)
	table.Refused(table.Follow("truncate table t"), `the trigger "stamped"`)
	table.Must(table.Through(table.Address+"?triggers=fire", open).Insert("2", "b", "y"))
	table.Want("SELECT group_concat(v) FROM app_t", "a,stamped")
}

func TestADeleteDoesNotCascade(t *testing.T) {
	table := filled(t)
	table.ByHand("CREATE TABLE child (parent REFERENCES app_t ON DELETE CASCADE)", "INSERT INTO child VALUES (1)")
	table.Must(table.Delete("1", "a", "x"))
	table.Want("SELECT count(*) FROM child", "1")
}

func TestADefinitionThatWouldMergeRowsPausesATable(t *testing.T) {
	for _, tt := range []struct{ columns, words string }{
		{"id TEXT NOT NULL COLLATE NOCASE PRIMARY KEY, v TEXT", "NOCASE"},
		{"id TEXT NOT NULL COLLATE RTRIM PRIMARY KEY, v TEXT", "RTRIM"},
		{"id TEXT NOT NULL, v TEXT, PRIMARY KEY (id COLLATE nocase)", "NOCASE"},
		{"id TEXT NOT NULL COLLATE NOCASE, v TEXT, PRIMARY KEY (id COLLATE BINARY)", "NOCASE"},
		{"id TEXT NOT NULL PRIMARY KEY, v TEXT UNIQUE ON CONFLICT REPLACE", "ON CONFLICT REPLACE"},
		{"id TEXT NOT NULL COLLATE binary PRIMARY KEY, v TEXT COLLATE NOCASE DEFAULT 'on conflict ignore'", ""},
	} {
		t.Run(tt.columns, func(t *testing.T) {
			table := targettest.Open(t, create(t), open)
			table.ByHand("CREATE TABLE app_t ("+tt.columns+")", "INSERT INTO app_t VALUES ('a', 'x')")
			table.Must(table.Adopt("create table t (id varchar2(9) primary key, v varchar2(9))"))
			if err := table.Insert("A", "x"); tt.words != "" {
				table.Unfit(err, tt.words)
			} else {
				table.Want("SELECT group_concat(id ORDER BY id) FROM app_t", "A,a")
			}
		})
	}
}

func TestRowsWithoutAKeyAreMatchedByTheirBytes(t *testing.T) {
	table := targettest.Open(t, create(t), open)
	table.ByHand("CREATE TABLE app_t (v TEXT COLLATE NOCASE)", "INSERT INTO app_t VALUES ('a'), ('A')")
	table.Must(table.Adopt("create table t (v varchar2(9))"))
	table.Must(table.Delete("A"))
	table.Want("SELECT group_concat(v) FROM app_t", "a")
}

func TestRebuildLosesNothingOfTheDefinition(t *testing.T) {
	table := filled(t)
	table.ByHand("ALTER TABLE app_t ADD note TEXT DEFAULT 'it''s unique'",
		"ALTER TABLE app_t ADD n DEFAULT (-1)", "ALTER TABLE app_t ADD word DEFAULT bare")
	table.Must(table.Follow("alter table t modify id number"))
	table.Must(table.Insert("2", "b", "y"))
	table.Want("SELECT note || n || word FROM app_t WHERE id = 2", "it's unique-1bare")

	table.ByHand("ALTER TABLE app_t ADD amount CHECK (amount > 0)")
	table.Must(table.Follow("alter table t modify v not null"))
	table.Want("SELECT sql LIKE '%CHECK (amount > 0)%' FROM sqlite_schema WHERE name = 'app_t'", "1")
}

func TestRebuildKeepsAnAdoptedTablesConstraints(t *testing.T) {
	const retype, key = "alter table t modify n number(9,2)", "id INTEGER NOT NULL PRIMARY KEY, "
	for _, tt := range []struct{ name, was, change, want string }{
		{"of columns", "(" + key + "n INTEGER CHECK (n IN (1, 2)) UNIQUE, " +
			"v TEXT COLLATE NOCASE DEFAULT ', not null)' REFERENCES app_t (n) ON DELETE SET NULL)", retype,
			`("id" INTEGER NOT NULL PRIMARY KEY, "n" TEXT CHECK (n IN (1, 2)) UNIQUE, ` +
				`"v" TEXT COLLATE NOCASE DEFAULT ', not null)' REFERENCES app_t (n) ON DELETE SET NULL)`},
		{"of the table",
			"(id INTEGER, n INTEGER, -- unique, (\n v TEXT, CONSTRAINT k PRIMARY KEY (id), UNIQUE (n, v)) STRICT, WITHOUT ROWID", retype,
			`("id" INTEGER NOT NULL, "n" TEXT, "v" TEXT, CONSTRAINT k PRIMARY KEY (id), UNIQUE (n, v)) STRICT, WITHOUT ROWID`},
		{"a generated column", "(" + key + "twice AS (n * 2) STORED, [n]INTEGER, v TEXT)", retype,
			`("id" INTEGER NOT NULL PRIMARY KEY, twice AS (n * 2) STORED, "n" TEXT, "v" TEXT)`},
		{"a renamed column", "(" + key + "n INTEGER, v TEXT, CHECK (v > ''))", retype + "; alter table t rename column v to w",
			`("id" INTEGER NOT NULL PRIMARY KEY, "n" TEXT, "w" TEXT, CHECK ("w" > ''))`},
		{"a dropped column takes its own", "(" + key + "n INTEGER, v TEXT UNIQUE)", retype + "; alter table t drop column v",
			`("id" INTEGER NOT NULL PRIMARY KEY, "n" TEXT)`},
		{"a column's key moves",
			"(id INTEGER CONSTRAINT k PRIMARY KEY ASC AUTOINCREMENT CONSTRAINT filled NOT NULL CHECK (id IS NOT NULL), n INTEGER, v TEXT)",
			"alter table t drop primary key; alter table t add primary key (n)",
			`("id" INTEGER CHECK (id IS NOT NULL), "n" INTEGER NOT NULL, "v" TEXT, PRIMARY KEY ("n"))`},
		{"the table's key goes", `(id INTEGER NOT NULL, n INTEGER, v TEXT, CONSTRAINT "a key" PRIMARY KEY (id) UNIQUE (v))`,
			"alter table t drop primary key",
			`("id" INTEGER, "n" INTEGER, "v" TEXT, UNIQUE (v))`},
	} {
		t.Run(tt.name, func(t *testing.T) {
			table := adopted(t, tt.was)
			table.Must(table.Follow(strings.Split(tt.change, "; ")...))
			table.Want("SELECT sql FROM sqlite_schema WHERE name = 'app_t'", `CREATE TABLE "app_t" `+tt.want)
			table.Want("SELECT group_concat(id || ' ' || n) FROM app_t", "7 1")
		})
	}
}

// adopted returns a table of one row that was made by hand.
func adopted(t *testing.T, definition string) *targettest.Table {
	table := targettest.Open(t, create(t), open)
	table.ByHand("CREATE TABLE app_t "+definition, "INSERT INTO app_t (id, n, v) VALUES (7, 1, 'a')")
	table.Must(table.Adopt("create table t (id number(9) primary key, n number(7), v varchar2(9))"))
	return table
}

func TestRebuildKeepsTheCountOfAnAutoincrement(t *testing.T) {
	table := adopted(t, "(id INTEGER PRIMARY KEY AUTOINCREMENT, n INTEGER, v TEXT)")
	table.ByHand("INSERT INTO app_t (id) VALUES (99)", "DELETE FROM app_t WHERE id = 99")
	table.Must(table.Follow("alter table t modify v not null"))
	table.Want("SELECT group_concat(name || ' ' || seq) FROM sqlite_sequence", "app_t 99")
}

func TestRebuildDoesNotLoseAConstraintWithItsColumn(t *testing.T) {
	for constraint, words := range map[string]string{
		"CHECK (v > n)": "no such column", `CHECK ("V" > n)`: `names "v"`, "UNIQUE (n, v)": "no such column",
	} {
		table := adopted(t, "(id INTEGER PRIMARY KEY, n INTEGER, v TEXT, "+constraint+")")
		table.Refused(table.Follow("alter table t modify n not null", "alter table t drop column v"), words)
		table.Want("SELECT v FROM app_t", "a")
	}
}

func TestRebuildIsRefusedIfARowBreaksAConstraint(t *testing.T) {
	table := adopted(t, "(id INTEGER PRIMARY KEY, n INTEGER CHECK (typeof(n) = 'integer'), v TEXT)")
	table.Refused(table.Follow("alter table t modify n number(9,2)"), "CHECK")
	table.Want("SELECT count(*) FROM app_t", "1")
}

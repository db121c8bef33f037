package sqlite_test

import (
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
	table.ByHand("ALTER TABLE app_t ADD note TEXT DEFAULT 'it''s unique'", "ALTER TABLE app_t ADD n DEFAULT (-1)", "ALTER TABLE app_t ADD word DEFAULT bare")
	table.Must(table.Follow("alter table t modify id number"))
	table.Must(table.Insert("2", "b", "y"))
	table.Want("SELECT note || n || word FROM app_t WHERE id = 2", "it's unique-1bare")

	table.ByHand("ALTER TABLE app_t ADD amount CHECK (amount > 0)")
	table.Refused(table.Follow("alter table t modify v not null"), "would lose the CHECK")
}

package oracle_test

import (
	"bytes"
	"encoding/csv"
	"errors"
	"slices"
	"strings"
	"testing"

	ora "github.com/redoline/redoline/internal/oracle"
	"github.com/redoline/redoline/sink"
	"github.com/redoline/redoline/source/oracle/orasim"
)

func TestAStatementRunsAsItIsInItsOwnersSchema(t *testing.T) {
	db := simulated(t)
	k := start(t, db)
	k.follow("verbatim " + three)
	for _, tt := range []struct{ statement, want string }{
		{"create sequence s start with 5", "done"},
		{"create view app.s as select 1 n from dual", "refused 955"},
		{"create unique index i on t (v) -- to the end of the line", "done"},
		{"create trigger g before insert on t for each row begin :new.v := q'[it's]'; end;", "done"},
		{"create or replace function f return number as begin return", "done"},
		{"create user u no authentication", "done"},
		{"grant select on t to u", "done"},
		{"comment on column t.v is 'why?'", "done"},
		{"drop synonym nothing", "refused 1434"},
		{"alter table t add (v date)", "refused 1430"},
	} {
		before := db.DDL()
		if got := codeOf(k.alter(k.change("object " + tt.statement))); got != tt.want {
			t.Errorf("%s: got %s, want %s", tt.statement, got, tt.want)
		}
		if ran := db.DDL()[len(before):]; slices.Equal(ran, []string{mark + tt.statement}) != (tt.want == "done") {
			t.Errorf("%s: ran %q", tt.statement, ran)
		}
	}
	check(t, k.Target.Traits().Exec(t.Context(), "create sequence s")) // back in its own schema
	if got := codeOf(k.alter(sink.Change{Statement: "create sequence s", Owner: "NOBODY"})); got != "refused 1435" {
		t.Errorf("an owner that is missing: got %s", got)
	}
}

func TestACreatedTableCanBeASource(t *testing.T) {
	const logging = "supplemental log data (all) columns"
	for _, tt := range []struct {
		name    string
		changes []string
	}{
		{"worked out", []string{three}},
		{"moved", []string{three, "owner OTHER"}},
		{"verbatim", []string{"verbatim " + three}},
		{"verbatim with that logging", []string{"verbatim create table t (id number, " + logging + ")"}},
		{"verbatim with less", []string{"verbatim create table t (id number, supplemental log data (primary key) columns)"}},
		{"the source adds it later", []string{"verbatim " + three, "verbatim alter table t add " + logging}},
	} {
		t.Run(tt.name, func(t *testing.T) {
			db := simulated(t)
			k := start(t, db)
			k.follow(tt.changes...)
			s, err := ora.Open(t.Context(), db, "")
			check(t, err)
			defer s.Close()
			row, err := s.One("SELECT LOG_GROUP_TYPE FROM ALL_LOG_GROUPS WHERE OWNER = :1 AND TABLE_NAME = 'T'", k.table.Name.Owner)
			check(t, err)
			if row[0] != "ALL COLUMN LOGGING" {
				t.Errorf("got %s", row[0])
			}
		})
	}
}

func TestATableCreatedFromAQueryWaitsForTheSourcesRows(t *testing.T) {
	db := simulated(t)
	check(t, db.Exec("APP", "create table seed (id number)"))
	check(t, db.Exec("APP", "insert into seed (id) values (1)"))
	k := start(t, db)
	c := k.change("create table t (id number)")
	c.Statement, c.Owner = "create table t as select * from seed", "APP"
	check(t, k.alter(c))
	check(t, k.write("+1"))
	if _, rows, _ := read(db, k.table.Name); len(rows) != 1 {
		t.Errorf("got %v, want one row", rows)
	}
}

func TestTheSourcesConstraintsAreNoDrift(t *testing.T) {
	for name, columns := range map[string]string{
		"a unique key":              "id number, v char(1) not null unique",
		"KEYCOLS without a key":     "id number, v char(1)",
		"KEYCOLS beside a real key": "id number primary key, v char(1)",
	} {
		t.Run(name, func(t *testing.T) {
			db := simulated(t)
			k := start(t, db)
			c := k.change("verbatim create table t (" + columns + ")")
			c.After.Key = []int{c.After.Columns[1].ID}
			check(t, k.alter(c))
			if plan, err := k.Plan(t.Context(), sink.Change{Before: k.table, After: k.table}); err != nil || len(plan) > 0 {
				t.Errorf("got %q, %v", plan, err)
			}
			check(t, k.write("+1|a"))
			check(t, k.write("+2|a"))
			if _, rows, _ := read(db, k.table.Name); len(rows) != 1 || rows[0][0].Text != "2" {
				t.Errorf("got %v, want the second row", rows)
			}
		})
	}
}

func TestTheRedoShowsAllWorkAsAReplicators(t *testing.T) {
	db := orasim.New(orasim.Options{})
	k := start(t, db)
	k.follow(three, "index V")
	check(t, k.write("+1|a|x"))
	check(t, k.Write(t.Context(), k.batch("+2|b|y"), nil))
	k.follow("alter table t modify w varchar2(9000)", "object create sequence s")
	for _, statement := range []string{"delete from app.t where id = 1", "create table app.u (id number)"} {
		check(t, k.Target.Traits().Exec(t.Context(), statement))
	}

	var export bytes.Buffer
	check(t, db.ExportCSV(&export))
	records, err := csv.NewReader(&export).ReadAll()
	check(t, err)
	first, writers := map[string]string{}, map[string]bool{}
	for _, record := range records[1:] {
		field := func(name string) string { return record[slices.Index(records[0], name)] }
		switch xid := field("XID"); field("OPERATION") {
		case "START":
			delete(first, xid)
		case "DDL":
			if !strings.HasPrefix(field("SQL_REDO"), mark) {
				t.Errorf("no mark on %s", field("SQL_REDO"))
			}
		case "INSERT", "UPDATE", "DELETE":
			if first[xid] == "" {
				first[xid] = field("TABLE_NAME")
			}
			if field("SEG_OWNER") == "APP" {
				writers[xid] = true
				if first[xid] != "REDOLINE$OFFSETS" {
					t.Errorf("%s follows a change to %s", field("SQL_REDO"), first[xid])
				}
			}
		}
	}
	if len(writers) != 4 {
		t.Errorf("%d transactions wrote rows, want two writes, a conversion and a statement", len(writers))
	}
}

func TestALockedTableIsBusy(t *testing.T) {
	db := simulated(t)
	k := start(t, db)
	k.follow(three)
	tx := db.Begin()
	check(t, tx.Insert("APP.T", orasim.Values{"ID": "1"}))
	c := k.change("alter table t add n number")
	if refusal, ok := errors.AsType[*sink.Refusal](k.alter(c)); !ok || !refusal.Busy || refusal.Code != "54" {
		t.Fatalf("got %+v, want ORA-00054 as busy", refusal)
	}
	check(t, tx.Commit())
	check(t, k.alter(c))
}

func TestAValueThatOracleWouldAlterIsRefused(t *testing.T) {
	for _, tt := range []struct{ column, value string }{
		{"number(5,1)", "1.25"},
		{"number", "1." + strings.Repeat("3", 40)},
		{"number", "0." + strings.Repeat("0", 130) + "1"},
		{"float(10)", "1.2345"},
		{"date", "2026-01-02T03:04:05.5"},
		{"timestamp(3)", "2026-01-02T03:04:05.0001"},
		{"interval day to second(0)", "P0DT0H0M0.5S"},
		{"varchar2(3)", "abcd"},
		{"varchar2(3)", ""},
	} {
		k := start(t, simulated(t))
		k.follow("create table t (v " + tt.column + ")")
		err := k.write("+" + tt.value)
		if !strings.HasPrefix(codeOf(err), "refused") || tt.value != "" && strings.Contains(err.Error(), tt.value) {
			t.Errorf("%q in %s: got %v, want a refusal that does not quote it", tt.value, tt.column, err)
		}
	}
}

func TestTheTargetWorksInAPluggableDatabase(t *testing.T) {
	db := orasim.New(orasim.Options{CDB: true})
	start(t, ora.InContainer(db, orasim.FirstPDB)).follow(three)
	if in, root := len(db.Tables()), len(db.PDB(orasim.Root).Tables()); in != 4 || root != 0 {
		t.Errorf("got %d tables in the PDB and %d in the root, want 4 and none", in, root)
	}
}

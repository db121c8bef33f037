package testcontainers

import (
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/ops/control"
	"github.com/redoline/redoline/ops/pipeline"
	"github.com/redoline/redoline/sink"
	"github.com/redoline/redoline/source/oracle/orasim"
)

// script runs statements as APP. "NAME: items | clauses" stands for a table of ID and V with those, and the rows 1, 2 and 11.
func (s *simScene) script(statements string) {
	s.Helper()
	for statement := range strings.SplitSeq(statements, ";") {
		name, rest, creates := strings.Cut(statement, ":")
		if !creates {
			s.must(nil, s.db.Exec("APP", statement))
			continue
		}
		items, clauses, _ := strings.Cut(rest, "|")
		const create = "create table %s (id number(9) primary key, v number(9) not null, supplemental log data (all) columns %s) %s"
		s.script(fmt.Sprintf(create, name, items, clauses))
		for _, id := range []int{1, 2, 11} {
			s.script(fmt.Sprintf("insert into %s (id, v) values (%d, %[2]d)", name, id))
		}
	}
}

// since spells the truncations, removals, drops and re-syncs after so many events, in the order of the alphabet.
func (s *simScene) since(events int) string {
	var effects []string
	for _, e := range s.history()[events:] {
		switch {
		case e.BeginsSnapshot():
			effects = append(effects, "re-sync "+e.Name.Table)
		case e.Removed != nil:
			effects = append(effects, "remove "+e.Name.Table)
		case e.Kind == event.Truncated, e.Kind == event.Dropped:
			effects = append(effects, string(e.Kind)+" "+e.Name.Table)
		}
	}
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(effects))), ", ")
}

func TestRowsThatVanishWithoutRedoLeaveTheTarget(t *testing.T) {
	t.Parallel()
	cascading := func(child, parent string) string {
		return child + ": , foreign key (v) references " + parent + " on delete cascade;"
	}
	sharing := func(child, parent string) string {
		return fmt.Sprintf("%s: , constraint to_%s foreign key (id) references %s on delete cascade | partition by reference (to_%[2]s);",
			child, strings.TrimPrefix(parent, "x."), parent)
	}
	const ranges = " (partition low values less than (10), partition high values less than (maxvalue));"
	const holders = "create tablespace one; create cluster k (id number(9)); a: | cluster k (id); b: | tablespace one; c: ;"
	tests := []struct{ name, tables, statements, want string }{
		{"a chain", "p: ;" + cascading("c", "p") + cascading("g", "c"), "truncate table p cascade; insert into g (id, v) values (5, 5)",
			"truncate C, truncate G, truncate P"},
		{"a parent that is not captured", "x.p: ;" + cascading("c", "x.p"),
			"alter table x.p rename to q; truncate table x.q cascade", "truncate C"},
		{"through a table that is not captured", "p: ;" + cascading("x.m", "p") + cascading("g", "x.m"),
			"truncate table p cascade", "re-sync G, truncate P"},
		{"past a table that is not captured", "p: ; x.m: ;" + cascading("g", "x.m"), "truncate table p cascade", "truncate P"},
		{"a key that has gone with its parent's", "p: ;" + cascading("c", "p"),
			"alter table p drop primary key cascade; alter table p add primary key (id); truncate table p cascade", "truncate P"},
		{"reference partitions", "p: | partition by range (id)" + ranges + sharing("c", "p") + sharing("g", "c"),
			"alter table p drop partition low", "remove C, remove G, remove P"},
		{"those by another column", "p: | partition by range (v)" + ranges + sharing("c", "p"),
			"alter table p truncate partition low cascade", "re-sync C, remove P"},
		{"those of tables that are not captured", "x.p: | partition by range (id)" + ranges + sharing("x.c", "x.p") + sharing("g", "x.c"),
			"alter table x.p drop partition low", "re-sync G"},
		{"an unrelated partition",
			"x.p: | partition by range (id)" + ranges + sharing("c", "x.p") + "x.q: | partition by range (id)" + ranges,
			"alter table x.q drop partition low", ""},
		{"a truncated cluster", holders, "truncate cluster k; insert into a (id, v) values (5, 5)", "truncate A"},
		{"a dropped cluster", holders, "drop cluster k including tables", "drop A"},
		{"a dropped tablespace", holders, "alter table c move tablespace one; drop tablespace one including contents", "drop B, drop C"},
		{"a partitioned table in it", holders + "p: | tablespace one partition by range (id)" + ranges,
			"drop tablespace one including contents", "drop B, drop P"},
		{"and its namesake", holders + "p: | tablespace one partition by range (id)" + ranges,
			"drop tablespace one including contents; p: ", "drop B, drop P"},
	}
	for i, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			t.Parallel()
			s := newSimScene(t)
			s.tune = func(p *pipeline.Pipeline) { p.Sink.Policy.DropTable = sink.Drop }
			s.script("create user x identified by x")
			define := func() { s.script(strings.TrimSuffix(tt.tables, ";")) }
			fromCatalog := i%2 == 0
			if fromCatalog {
				define()
			}
			stop := s.start(t, s.db)
			s.awaitSynced()
			if !fromCatalog {
				define()
				s.awaitSynced()
			}
			stop() // what is known of the tables must outlast a restart
			before := len(s.history())
			s.script(tt.statements)
			s.start(t, s.db)
			s.awaitSynced()
			s.awaitCopy()
			if got := s.since(before); got != tt.want {
				t.Errorf("got %q, want %q", got, tt.want)
			}
		})
	}
}

func TestWhatTheStatementLeavesUnsaidIsFollowed(t *testing.T) {
	t.Parallel()
	short := orasim.Column{Name: "K", Type: orasim.Char(4).InChars()}
	long := orasim.Column{Name: "K", Type: orasim.Char(8).InChars()}
	create := func(s *simScene) {
		s.must(s.db.CountingCharacters().CreateTable("APP.U", orasim.Spec{
			Columns: []orasim.Column{
				short,
				{Name: "A", Type: orasim.AnyNumber, NotNull: true},
				{Name: "B", Type: orasim.AnyNumber, NotNull: true, NotNullName: "NB"},
			},
			Keys: []orasim.Key{{Name: "PK", Columns: []string{"K"}}}, Logging: orasim.AllColumns,
		}))
		s.script("insert into u (k, a, b) values ('Zoë', 1, 1)")
	}
	pad := func(s *simScene) { s.must(s.db.CountingCharacters().ModifyColumn("APP.U", long)) }
	tests := []struct {
		name  string
		cause func(*simScene)
		want  string
	}{
		{"a NOT NULL by its name", func(s *simScene) { s.script("alter table u drop constraint nb; update u set b = null") }, ""},
		{"one by Oracle's name", func(s *simScene) {
			s.script("alter table u drop constraint " + notNullName(s.T, s.db, "U", "A") + "; update u set a = null")
		}, ""},
		{"padding to characters", pad, ""},
		{"padding to bytes after all", func(s *simScene) { s.script("alter table u modify k char(8)") }, ""},
		{"padding that the catalog no longer shows", func(s *simScene) {
			pad(s)
			s.script("alter table u modify k varchar2(40)")
		}, "re-sync U"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			t.Parallel()
			s := newSimScene(t)
			stop := s.start(t, s.db)
			s.awaitSynced()
			create(s)
			s.awaitSynced()
			stop()
			before := len(s.history())
			tt.cause(s)
			s.start(t, s.db)
			s.awaitSynced()
			s.awaitCopy()
			if got := s.since(before); got != tt.want {
				t.Errorf("got %q, want %q", got, tt.want)
			}
		})
	}
}

func notNullName(t *testing.T, in *orasim.DB, table, column string) (name string) {
	db := sql.OpenDB(in)
	defer db.Close()
	err := db.QueryRow(`SELECT CONSTRAINT_NAME FROM DBA_CONS_COLUMNS WHERE TABLE_NAME = :1 AND COLUMN_NAME = :2`, table, column).Scan(&name)
	if err != nil {
		t.Fatal(err)
	}
	return name
}

func TestAWildcardPassesOverSpecialTables(t *testing.T) {
	t.Parallel()
	special := func(n string) string {
		return "create global temporary table g" + n + " (id number); " +
			"create table e" + n + " (id number) organization external (location ('f'));" +
			"sys_export_schema_0" + n + ": ; mlog$_t" + n + ": "
	}
	s := newSimScene(t)
	s.Tables = "APP.*, APP.MLOG$_T1, APP.E1"
	s.script(special("1"))
	s.start(t, s.db)
	s.awaitSynced()
	s.script(special("2") + "; alter table g2 rename to h2")
	s.commit(func(tx *orasim.Tx) error { return tx.UseTemporary("APP.G1") })
	s.insert("APP.T", 1)
	s.awaitSynced()
	s.awaitCopy()
	for _, e := range s.history() {
		if e.Encoding != nil && !slices.Contains([]string{"T", "OTHER", "MLOG$_T1"}, e.Name.Table) {
			t.Errorf("%s is captured", e.Name)
		}
	}
	if rows := s.count("MLOG$_T1", event.Read); rows != 3 {
		t.Errorf("the table that was named has %d rows, want 3", rows)
	}
}

func TestAnUnreadableTableHoldsUpOnlyItself(t *testing.T) {
	t.Parallel()
	s := newSimScene(t)
	s.script("denied: ; broken: ")
	s.fill("APP.T", 3)
	s.must(nil, s.db.Revoke("APP.DENIED", orasim.Flashback))
	s.must(nil, s.db.SetOffline("APP.BROKEN", true))
	s.start(t, s.db)
	s.awaitCopy("T")
	s.awaitStatus("APP.DENIED stopped", `GRANT SELECT, FLASHBACK ON "APP"."DENIED"`, "ORA-00376")
	s.must(nil, s.db.SetOffline("APP.BROKEN", false))
	s.awaitCopy("T", "BROKEN")
}

func TestACascadeFromBeforeTheCaptureIsNotUndoneByARewind(t *testing.T) {
	t.Parallel()
	s := newSimScene(t)
	s.script("create user x identified by x; x.p: ; c: , foreign key (v) references x.p on delete cascade")
	from := s.db.SCN()
	s.script("insert into c (id, v) values (5, 5); truncate table x.p cascade")
	s.start(t, s.db)
	s.awaitSynced()
	s.insert("APP.T", 1)
	s.awaitCopy()
	s.order(control.Order{Action: event.ActionRewind, All: true, SCN: from})
	s.insert("APP.T", 2)
	s.awaitSynced()
	s.awaitCopy()
}

func TestAnOracleTargetIsToldWhatTheStatementLeavesUnsaid(t *testing.T) {
	t.Parallel()
	l := newLink(t, newSite(t, orasim.Options{}), newSite(t, orasim.Options{}), "TABLE app.*;", "")
	l.to.as("APP", "CREATE TABLE shifts_generated_names (id NUMBER PRIMARY KEY)")
	l.catchUp()
	_, err := l.from.CountingCharacters().CreateTable("APP.U", orasim.Spec{
		Columns: []orasim.Column{{Name: "K", Type: orasim.Char(3).InChars()}, {Name: "A", Type: orasim.AnyNumber, NotNull: true}},
	})
	l.check(err)
	l.play("# the table is made\n> CREATE TABLE APP.U (K CHAR(3 CHAR), A NUMBER NOT NULL, SUPPLEMENTAL LOG DATA (ALL) COLUMNS)\n" +
		"ALTER TABLE u DROP CONSTRAINT " + notNullName(t, l.from.DB, "U", "A") + "\n" +
		"INSERT INTO u (k) VALUES ('Zoë')\n" +
		`> ALTER TABLE "APP"."U" MODIFY ("A" NULL)`)
}

func TestATableThatWasRedefinedOutOfADroppedTablespaceGoesOn(t *testing.T) {
	t.Parallel()
	s := newSimScene(t)
	s.script("create tablespace one; b: | tablespace one")
	stop := s.start(t, s.db)
	s.awaitSynced()
	stop()
	s.must(s.db.Redefine("APP.B", orasim.Redefinition{Interim: "INTERIM", Silent: true, Spec: orasim.Spec{
		Columns: []orasim.Column{{Name: "ID", Type: orasim.Number(9, 0)}, {Name: "V", Type: orasim.Number(9, 0), NotNull: true}},
		Keys:    []orasim.Key{{Columns: []string{"ID"}}}, Logging: orasim.AllColumns,
	}}))
	s.script("drop tablespace one including contents; insert into b (id, v) values (3, 3)")
	events := len(s.history())
	s.start(t, s.db)
	s.awaitSynced()
	s.awaitCopy("B")
	if effects := s.since(events); strings.Contains(effects, "drop B") {
		t.Errorf("the effects are %q, though the table is still there", effects)
	}
}

package interpret

import (
	"fmt"
	"strings"
	"testing"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/schema"
)

// lastEffects spells the events of a script's last statement.
func lastEffects(events []*event.DDL, s script) string {
	var effects []string
	for _, e := range events {
		if e.SCN != int64(len(s)) {
			continue
		}
		text := string(e.Kind) + " " + e.Name.Table
		if e.Removed != nil {
			text += fmt.Sprint(" ", e.After.Columns[e.After.Index(e.Removed.Column)].Name, "<", e.Removed.Below)
		}
		effects = append(effects, text)
	}
	return strings.Join(effects, ", ")
}

func TestAStatementReachesTablesThatItDoesNotName(t *testing.T) {
	const (
		parent = "create table p (id int primary key); create table other (id int) tablespace one;"
		chain  = parent + "create table c (id int constraint cp primary key, p int constraint fk references p on delete cascade);" +
			"create table g (c int references c on delete cascade);"
		ranges = " (partition low values less than (10), partition high values less than (20));"
		shared = "create table c (id int primary key, p int not null, constraint fk foreign key (p) references p) " +
			"partition by reference (fk);"
		byID   = "create table p (id int primary key) partition by range (id)" + ranges + shared
		byDay  = "create table p (id int primary key, day int) partition by range (day)" + ranges + shared
		places = "create table a (id int) cluster k (id); create table b (id int) cluster x.k (id); create table c (id int) tablespace one;"
	)
	tests := []struct{ name, statements, want string }{
		{"a cascade", chain + "truncate table p cascade", "truncate P, truncate C, truncate G"},
		{"from the middle", chain + "truncate table c cascade", "truncate C, truncate G"},
		{"no cascade", chain + "truncate table p", "truncate P"},
		{"a key that does not cascade", parent + "create table c (p int references p); truncate table p cascade", "truncate P"},
		{"a disabled key", chain + "alter table c disable constraint fk; truncate table p cascade", "truncate P"},
		{"a dropped key", chain + "alter table c drop constraint fk; truncate table p cascade", "truncate P"},
		{"a key that may be dropped", chain + "alter table g drop constraint sys_c007; truncate table p cascade",
			"truncate P, truncate C, stop G"},
		{"a key that may have gone with its parent's", chain + "alter table p drop primary key cascade; truncate table p cascade",
			"truncate P, stop C, stop G"},
		{"a renamed parent", chain + "rename p to q; truncate table q cascade", "truncate Q, truncate C, truncate G"},
		{"the parent's namesake", chain + "rename p to q; create table p (id int primary key); truncate table p cascade", "truncate P"},
		{"a parent made anew",
			chain + "drop table p cascade constraints; create table p (id int primary key); truncate table p cascade", "truncate P"},
		{"a child that is back without its key",
			chain + "drop table g; flashback table g to before drop; truncate table c cascade", "truncate C"},
		{"a circle", chain + "alter table p add c int references c on delete cascade; truncate table c cascade",
			"truncate C, truncate P, truncate G"},
		{"a parent that is not captured",
			parent + "create table c (p int references x.p on delete cascade); truncate table x.p cascade", "truncate C"},
		{"through a table that is not captured", parent + "create table x.m (id int primary key references s.p on delete cascade);" +
			"create table c (m int references x.m on delete cascade); truncate table p cascade", "truncate P, truncate C"},
		{"past a table that is not captured", parent + "create table x.m (id int primary key);" +
			"create table c (m int references x.m on delete cascade); truncate table p cascade", "truncate P"},
		{"perhaps through an unknown table", parent + "create table c (m int references x.m on delete cascade); truncate table p cascade",
			"truncate P, stop C"},

		{"a partition whose bounds the child shares", byID + "alter table p drop partition low", "alter P ID<10, alter C P<10"},
		{"one that is truncated", byID + "alter table p truncate partition low cascade", "alter P ID<10, alter C P<10"},
		{"one that is truncated alone", byID + "alter table p truncate partition low", "alter P ID<10"},
		{"a partition by another column", byDay + "alter table p drop partition low", "alter P DAY<10, stop C"},
		{"another table's partition", byID + "alter table x.big drop partition low", ""},
		{"a split", byID + "alter table p split partition low at (5) into (partition a, partition b)", "alter P"},
		{"an exchange of two families", byID + "create table u (id int primary key); create table v (u int references u);" +
			"alter table p exchange partition low with table u cascade", "stop U, stop P, stop C, stop V"},

		{"a truncated cluster", places + "truncate cluster k", "truncate A"},
		{"a dropped cluster", places + "drop cluster x.k including tables", "drop B"},
		{"a dropped tablespace", parent + "drop tablespace one including contents", "stop P, drop OTHER"},
		{"a tablespace that was left",
			"create table a (id int) tablespace one; alter table a move tablespace two; drop tablespace one including contents", ""},
		{"a dropped owner", chain + "drop user s cascade", "drop P, drop OTHER, drop C, drop G"},
		{"a materialized view", parent + "drop materialized view p", "drop P"},
		{"one that leaves its table", parent + "drop materialized view p preserve table", ""},
		{"a renamed tablespace",
			"create table a (id int) tablespace one; alter tablespace one rename to two; drop tablespace two including contents", "drop A"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			s := sql(tt.statements)
			if got := lastEffects(withoutCatalog(t, nil, s), s); got != tt.want {
				t.Errorf("got %q, want %q", got, tt.want)
			}
		})
	}
}

func TestADefinitionWithoutDetailsIsInDoubt(t *testing.T) {
	history := withoutCatalog(t, nil, sql("create table p (id int primary key); "+
		"create table c (id int primary key, v int constraint nv not null)"))
	for _, e := range history {
		e.After.Storage.Details = schema.Details{}
	}
	for statement, want := range map[string]string{
		"truncate table p":                   "truncate P",
		"alter table x.big drop partition a": "",
		"truncate table p cascade":           "truncate P, stop C",
		"truncate cluster k":                 "stop P, stop C",
	} {
		if got := lastEffects(withoutCatalog(t, history, sql(statement)), sql(statement)); got != want {
			t.Errorf("%s: got %q, want %q", statement, got, want)
		}
	}
	after := withoutCatalog(t, history, sql("alter table c drop constraint nv"))[0].After
	if !after.Columns[0].NotNull || after.Columns[1].NotNull {
		t.Errorf("after the NOT NULL is dropped, the columns are %+v", after.Columns)
	}
}

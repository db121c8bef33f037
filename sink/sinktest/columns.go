package sinktest

import "github.com/redoline/redoline/sink"

const (
	id    = "id number(9) primary key, "
	three = keyed + ", w varchar2(10)"
)

// columnChanges are each one Change, however many clauses they have. A batch is written afterwards.
var columnChanges = []struct{ name, columns, rows, clauses, batch, want string }{
	{"add", keyed, "1,a", "add w date", "+2,b,2026-01-02T03:04:05", "1,a,NULL; 2,b,2026-01-02T03:04:05"},
	{"add with a default", keyed, "1,a", "add w number(5,2) default 1.5", "+2,b,NULL", "1,a,1.5; 2,b,NULL"},
	{"add NOT NULL with a default", keyed, "1,a", "add w char(3) default 'x' not null", "+2,b,yyy", "1,a,x  ; 2,b,yyy"},
	{"add a LOB with a default", keyed, "1,a", "add w clob default 'x'", "+2,b,y", "1,a,x; 2,b,y"},
	{"add NOT NULL to an empty table", keyed, "", "add w number(9) not null", "+1,a,2", "1,a,2"},
	{"add an unknown default to an empty table", keyed, "", "add w date default sysdate", "+1,a,NULL", "1,a,NULL"},
	{"add without a key", keyless, "1,a; 1,a", "add w number(9) default 7", "-1,a,7", "1,a,7"},

	{"drop", three, "1,a,x", "drop column v", "+2,y", "1,x; 2,y"},
	{"drop without a key", keyless, "1,a; 1,b", "drop column v", "-1", "1"},
	{"drop the key", keyed, "1,a; 2,a", "drop column id", "+a", "a; a; a"},
	{"drop and add a namesake", keyed, "1,a", "drop column v; add v varchar2(10)", "+2,b", "1,NULL; 2,b"},

	{"rename", keyed, "1,a", "rename column v to w", "+2,b", "1,a; 2,b"},
	{"rename the key", keyed, "1,a", "rename column id to n", "+1,b", "1,b"},
	{"rename in letter case", keyed, "1,a", `rename column v to "v"`, "+2,b", "1,a; 2,b"},
	{"rename in a chain", three, "1,a,x", "rename column w to u; rename column v to w", "+2,b,y", "1,a,x; 2,b,y"},
	{"swap names", three, "1,a,x", "rename column v to u; rename column w to v; rename column u to w", "+2,b,y", "1,a,x; 2,b,y"},
	{"rename and add a namesake", keyed, "1,a", "rename column v to w; add v number(9)", "+2,b,3", "1,a,NULL; 2,b,3"},
	{"rename to a dropped name", three, "1,a,x", "drop column v; rename column w to v", "+2,y", "1,x; 2,y"},

	{"widen text", keyed, "1,a ", "modify v varchar2(4000)", "+2,abcdefghijkl", "1,a ; 2,abcdefghijkl"},
	{"narrow text", keyed, "1,abc", "modify v varchar2(3)", "+2,b", "1,abc; 2,b"},
	{"CHAR to VARCHAR2", id + "v char(3)", "1,a  ", "modify v varchar2(5)", "+2,b", "1,a  ; 2,b"},
	{"widen a key", keyed, "1,a; 2,b", "modify id number(38)", "-1,a; +" + nines + ",c", "2,b; " + nines + ",c"},
	{"give an integer a scale", "v number(9)", "5; -70", "modify v number(12,2)", "-5; +0.25", "-70; 0.25"},
	{"free a decimal", "v number(9,2)", "1.5; 100; 0; 7; -0.05", "modify v number", "-7; -1.5; +0.001", "100; 0; -0.05; 0.001"},
	{"widen RAW", id + "v raw(2)", "1,00ff", "modify v raw(2000)", "+2,000000", "1,00ff; 2,000000"},
	{"DATE to TIMESTAMP", id + "v date", "1,2026-01-10T00:00:00",
		"modify v timestamp(3)", "+2,2026-01-10T00:00:00.125", "1,2026-01-10T00:00:00; 2,2026-01-10T00:00:00.125"},
	{"to nanoseconds", "v timestamp(6)", "2026-01-10T00:00:00; 0001-01-10T00:00:00.5; NULL",
		"modify v timestamp(9)", "-NULL", "2026-01-10T00:00:00; 0001-01-10T00:00:00.5"},
	{"a local time to nanoseconds", "v timestamp(3) with local time zone", "2026-01-10T00:00:10.25Z; NULL",
		"modify v timestamp(9) with local time zone", "-NULL", "2026-01-10T00:00:10.25Z"},
	{"an interval to nanoseconds", "v interval day to second", "-P1DT2H3M4.5S; P0DT0H0M10S; NULL",
		"modify v interval day to second(9)", "-NULL", "-P1DT2H3M4.5S; P0DT0H0M10S"},
	{"widen an interval", "v interval year(2) to month", "-P1Y2M; P0Y0M; P99Y0M",
		"modify v interval year(9) to month", "+P999999999Y0M", "-P1Y2M; P0Y0M; P99Y0M; P999999999Y0M"},

	{"pad bytes", keyed, "1,é; 2,NULL", "modify v char(12)", "-3,?", "1,é          ; 2,NULL"},
	{"pad characters", id + "v char(2 char)", "1,é😀", "modify v char(4 char)", "-3,?", "1,é😀  "},
	{"pad UTF-16 units", id + "v nchar(3)", "1,é😀", "modify v nchar(5)", "-3,?", "1,é😀  "},
	{"pad a key", "id char(2) primary key", "a ; b ", "modify id char(3)", "-a  ", "b  "},
	{"retype what is all NULL", keyed, "1,NULL", "modify v date", "+2,2026-01-02T03:04:05", "1,NULL; 2,2026-01-02T03:04:05"},
	{"retype and rename what is all NULL", keyed, "1,NULL", "modify v raw(2); rename column v to w", "+2,00ff", "1,NULL; 2,00ff"},

	{"allow NULL", keyed + " not null", "1,a", "modify v null", "+2,NULL", "1,a; 2,NULL"},
	{"forbid NULL", keyed, "1,a", "modify v not null", "+2,b", "1,a; 2,b"},
	{"add a key", keyless, "1,a", "add primary key (id)", "+1,b", "1,b"},
	{"remove the key", keyed, "1,a", "drop primary key", "+1,a; +NULL,b", "1,a; 1,a; NULL,b"},
	{"move the key", keyed, "1,a", "drop primary key; add primary key (v)", "+2,a; +2,b", "2,a; 2,b"},
	{
		"many things at once", three, "1,a,x",
		"drop column w; rename column v to u; modify u char(11); add n number(9) default 7 not null; " +
			"drop primary key; add primary key (id, n)",
		"+1,NULL,8", "1,a          ,7; 1,NULL,8",
	},
}

func testColumns(d *database) {
	for _, tt := range columnChanges {
		for _, way := range []string{"", ", made by hand"} {
			d.test(tt.name+way, func(k *task) {
				before := k.create(tt.columns, tt.rows)
				c := sink.Change{Before: before, After: k.altered(before, tt.clauses)}
				k.plan(c)
				k.want(before, tt.rows)
				k.wantProgress()
				if way != "" {
					k.byHand(c)
				}
				k.must(k.alter(c))
				if left := k.plan(sink.Change{Before: c.After, After: c.After}); len(left) > 0 {
					k.Errorf("the table still needs %q", left)
				}
				k.must(k.write(c.After, tt.batch))
				k.want(c.After, tt.want)
				k.wantProgress()
			})
		}
	}

	for _, tt := range []struct{ name, columns, rows, clauses string }{
		{"a default that is unknown", keyed, "1,a", "add w date default sysdate"},
		{"NOT NULL without a default", keyed, "1,a", "add w number(9) not null"},
		{"a conversion that is not defined", keyed, "1,7", "modify v number(9)"},
		{"a smaller scale", id + "v number(9,2)", "1,1.25", "modify v number(9,1)"},
		{"NOT NULL over a NULL", keyed, "1,NULL", "modify v not null"},
		{"a key over equal rows", keyless, "1,a; 1,b", "add primary key (id)"},
		{"a key over a NULL", keyless, "NULL,a", "add primary key (id)"},
	} {
		d.test("refuse "+tt.name, func(k *task) {
			t := k.create(tt.columns, tt.rows)
			c := sink.Change{Before: t, After: k.altered(t, tt.clauses)}
			k.wantRefusal(k.alter(c))
			k.want(t, tt.rows)
			c.Truncate = true // then there is nothing to apply it to
			k.must(k.alter(c))
			k.want(c.After, "")
		})
	}

	d.test("NOT NULL holds once it is set", func(k *task) {
		t := k.create(keyed, "1,a")
		strict := k.altered(t, "modify v not null")
		k.must(k.alter(sink.Change{Before: t, After: strict}))
		k.wantRefusal(k.write(strict, "+2,NULL"))
	})
	d.test("a column that was added by hand gets its default", func(k *task) {
		t := k.create(keyed, "1,a")
		k.byHand(sink.Change{Before: t, After: k.altered(t, "add w number(9)")})
		after := k.altered(t, "add w number(9) default 7 not null")
		k.must(k.alter(sink.Change{Before: t, After: after}))
		k.want(after, "1,a,7")
	})
	d.test("a column that was added by hand outlasts a change", func(k *task) {
		t := k.create(keyed, "1,a")
		k.byHand(sink.Change{Before: t, After: k.altered(t, "add w number(9) default 7")})
		after := k.altered(t, "modify id number(30)")
		k.must(k.alter(sink.Change{Before: t, After: after}))
		k.want(k.altered(after, "add w number(9)"), "1,a,7")
	})
	d.test("a rename does not take a name that is in use", func(k *task) {
		real := k.create(three, "1,a,x")
		t := k.altered(real, "drop column w")
		k.wantRefusal(k.alter(sink.Change{Before: t, After: k.altered(t, "rename column v to w")}))
		k.want(real, "1,a,x")
	})
	d.test("a column that was lost is not made anew", func(k *task) {
		t := k.create(keyed, "1,a")
		k.byHand(sink.Change{Before: t, After: k.altered(t, "drop column v")})
		k.wantRefusal(k.alter(sink.Change{Before: t, After: t}))
	})
}

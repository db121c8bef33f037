package ddl_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/redoline/redoline/internal/oracle/ddl"
	"github.com/redoline/redoline/schema"
)

// FuzzScript plays any script against a table. Whatever is accepted must leave
// a sound definition, and published text must read as the original did.
func FuzzScript(f *testing.F) {
	for _, seed := range []string{
		"create table u (a long, b int, v as (b), primary key (b)) organization index row archival",
		"alter table t add (d char(3) default q'[x]' unique, e date default date '2024-01-02') modify b null",
		"alter table t set unused (a); alter table t add x int default 1; alter table t drop column b",
		"alter table t rename column a to z; alter table t disable constraint pk drop unique (b)",
		"alter table t modify c encrypt identified by pw; drop table t AS \"BIN$x==$0\"",
		"REM x\nbegin null; end;\n/\ngrant x on t to a, b identified by c, \"d\"",
		"interval '1 2:3:4.5' day to second", "to_date('2024-01-02', 'yyyy-mm-dd')", "-1.5e3", "number(*,2)",
		`unistr('a\00e9')`, "interval '30' minute", "to_dsinterval('1 2:3:4')",
	} {
		f.Add(seed)
	}
	create, _ := ddl.Parse(`create table t (a number constraint pk primary key, b char(3) not null unique,
		c timestamp, d2 interval day to second, r raw(4), v as (a))`, "HR")
	start, err := create.Apply(nil)
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, script string) {
		checkValues(t, script, start)
		pieces, _ := ddl.Split(script)
		table := start
		for _, p := range append(pieces, ddl.Piece{Text: script}) {
			s, err := ddl.Parse(p.Text, "HR")
			if err != nil {
				continue
			}
			if again, err := ddl.Parse(s.Text, "HR"); err != nil || classification(again) != classification(s) || again.Effect != s.Effect {
				t.Fatalf("%q was published as %q, which reads differently: %v", p.Text, s.Text, err)
			}
			before, saved := table, table.Clone()
			if s.Effect == ddl.Create {
				before = nil
			}
			after, err := s.Apply(before)
			if !reflect.DeepEqual(table, saved) {
				t.Fatalf("%q changed the earlier definition", p.Text)
			}
			if err == nil {
				checkSound(t, after)
				table = after
			}
		}
	})
}

func checkValues(t *testing.T, text string, table *schema.Table) {
	t.Helper()
	if typ, err := ddl.ParseType(text); err == nil && typ.Kind == "" {
		t.Fatalf("type %q has no kind", text)
	}
	for _, c := range table.Columns {
		if v := ddl.Constant(text, c.Type); v.State == schema.Known && !c.Type.Takes(c.Type, v.Text) {
			t.Fatalf("%q is %q, which is no canonical %s", text, v.Text, c.Type)
		}
	}
}

func checkSound(t *testing.T, table *schema.Table) {
	t.Helper()
	slots := slices.Concat(table.Storage.Unused, table.Storage.Hidden)
	for i, c := range table.Columns {
		slots = append(slots, c.Slot)
		if table.Index(c.ID) != i || table.IndexOfName(c.Name) != i || c.ID > table.Storage.LastColumn ||
			c.Type.Kind == "" || strings.Contains(c.Name, `"`) {
			t.Fatalf("column %+v is unsound in %+v", c, table)
		}
	}
	slices.Sort(slots)
	for i, slot := range slots {
		if slot != i+1 {
			t.Fatalf("the slots are %v", slots)
		}
	}
	for _, id := range table.Key {
		if i := table.Index(id); i < 0 || !table.Columns[i].NotNull {
			t.Fatalf("the key is unsound in %+v", table)
		}
	}
}

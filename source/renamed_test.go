package source

import (
	"fmt"
	"strings"
	"testing"

	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/schema"
)

// spellByID gives each column's name with its id, which no rename changes.
func spellByID(t *schema.Table) string {
	var columns []string
	for _, c := range t.Columns {
		columns = append(columns, fmt.Sprint(c.Name, "#", c.ID))
	}
	return strings.Join(columns, " ")
}

func renames(pairs ...string) (statements string) {
	for i := 0; i < len(pairs); i += 2 {
		statements += ";alter table t rename column " + pairs[i] + " to " + pairs[i+1]
	}
	return statements
}

const createKeepAndOther = "create table t (id int primary key, keep int, other int)"

func TestAHiddenColumnIsNotLetOutByTakingAListedName(t *testing.T) {
	const drop = ";alter table t drop column keep"
	swap := renames("keep", "tmp", "other", "keep", "tmp", "other")
	tests := []struct{ name, listed, statements, want string }{
		{"a rename and a rename", "keep", renames("keep", "keep0", "other", "keep"), "KEEP0#2"},
		{"a swap", "keep", swap, "OTHER#2"},
		{"three swaps", "keep", swap + swap + swap, "OTHER#2"},
		{"a drop and a rename", "keep", drop + renames("other", "keep"), ""},
		{"a rename, a drop and a rename", "keep", renames("keep", "x") + ";alter table t drop column x" + renames("other", "keep"), ""},
		{"and a further rename", "keep", drop + renames("other", "keep", "keep", "x"), ""},
		{"listed by its first name", "other", drop + renames("other", "keep"), "KEEP#3"},
		{"listed by a name that no other has had", "x", renames("other", "x"), "X#3"},
		{"a new column of that name", "keep", drop + ";alter table t add keep int", "KEEP#4"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			s, want := sql(createKeepAndOther+tt.statements), strings.TrimSpace("ID#1 "+tt.want)
			if got := spellByID(lastOf(underRules(t, "TABLE s.t, COLS (id, "+tt.listed+");", nil, s), "T").After); got != want {
				t.Errorf("a source publishes %s, want %s", got, want)
			}
			unfiltered := lastOf(underRules(t, "TABLE s.t;", nil, s), "T").After
			if got := spellByID(bindInSink(t, "COLS (id, "+tt.listed+")", unfiltered).Table); got != want {
				t.Errorf("a sink's COLS gives %s, want %s", got, want)
			}
			if _, id, found := strings.Cut(tt.want, "#"); found {
				want = "ID#1 MAPPED#" + id
			}
			if got := spellByID(bindInSink(t, "COLMAP (id = id, mapped = "+tt.listed+")", unfiltered).Table); got != want {
				t.Errorf("a sink's COLMAP gives %s, want %s", got, want)
			}
		})
	}
}

func bindInSink(t *testing.T, option string, table *schema.Table) *filter.Binding {
	t.Helper()
	rules, _, err := filter.Parse(filter.Sink, "r.prm", "MAP s.t, TARGET s.t, "+option+";")
	if err != nil {
		t.Fatal(err)
	}
	b, err := rules.Bind(table)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func TestAWhereAndAKeyStayWithTheirColumnWhenAnotherTakesItsName(t *testing.T) {
	table := lastOf(underRules(t, "TABLE s.t;", nil, sql(createKeepAndOther+renames("keep", "keep0", "other", "keep"))), "T").After
	b := bindInSink(t, "KEYCOLS (id, keep), WHERE (keep = 1)", table)
	hidden := schema.Row{schema.Text("7"), schema.Text("0"), schema.Text("1")}
	if _, kept, err := b.Row(schema.RowChange{Op: schema.Insert, After: hidden}); kept || err != nil {
		t.Errorf("a row that the WHERE hid is kept: %v, with the error %v", kept, err)
	}
	if key := fmt.Sprint(b.Table.Key); key != "[1 2]" {
		t.Errorf("the key is %s, want [1 2]", key)
	}
}

func TestAnExchangeDoesNotLetOutAColumnThatTookAListedName(t *testing.T) {
	const create = "create table t (id int primary key, other int, keep int) partition by hash (id) (partition p1)"
	const exchange = "; alter table t exchange partition p1 with table x.u"
	for statements, want := range map[string]string{
		renames("keep", "keep0", "other", "keep") + "; create table x.u (id int, keep int, keep0 int)":        "ID#1 KEEP0#3",
		";alter table t drop column keep" + renames("other", "keep") + ";create table x.u (id int, keep int)": "ID#1",
	} {
		events := underRules(t, "TABLE s.t, COLS (id, keep); TABLE x.*;", nil, sql(create+statements+exchange))
		if got := spellByID(lastOf(events, "U").After); got != want {
			t.Errorf("after %s: got %s, want %s", statements, got, want)
		}
	}
}

func TestAWhereDoesNotPassToTheColumnThatTakesADroppedOnesName(t *testing.T) {
	s := sql(createKeepAndOther + ";alter table t drop column keep" + renames("other", "keep"))
	table := lastOf(underRules(t, "TABLE s.t;", nil, s), "T").After
	rules, _, err := filter.Parse(filter.Sink, "r.prm", "MAP s.t, TARGET s.t, WHERE (keep = 1);")
	if err != nil {
		t.Fatal(err)
	}
	if _, err = rules.Bind(table); !strings.Contains(fmt.Sprint(err), `write "OTHER"`) {
		t.Errorf("got the error %v, want one that gives the column's first name", err)
	}
	bindInSink(t, `WHERE ("OTHER" = 1)`, table)
}

func TestAnExceptedColumnStaysHiddenUnderAnothersName(t *testing.T) {
	for statements, want := range map[string]string{
		renames("keep", "keep0", "other", "keep"):                    "ID#1 KEEP0#2",
		";alter table t drop column keep" + renames("other", "keep"): "ID#1",
		renames("other", "x", "keep", "other"):                       "ID#1",
	} {
		events := underRules(t, "TABLE s.*, COLSEXCEPT (other);", nil, sql(createKeepAndOther+statements))
		if got := spellByID(lastOf(events, "T").After); got != want {
			t.Errorf("after %s: got %s, want %s", statements, got, want)
		}
	}
}

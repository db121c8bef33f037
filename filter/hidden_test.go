package filter_test

import (
	"strings"
	"testing"

	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/schema"
)

func rulesOf(t *testing.T, text, listed string) filter.Rules {
	t.Helper()
	side := filter.Source
	if strings.HasPrefix(text, "MAP") {
		side = filter.Sink
	}
	rules, _, err := filter.Parse(side, "r.prm", text)
	if err != nil {
		t.Fatal(err)
	}
	tables, err := filter.ParseTables(listed)
	if err != nil {
		t.Fatal(err)
	}
	return rules.With(tables)
}

// outcome spells what is let out of a table, beside one that has been met before.
func outcome(rules filter.Rules, met, table *schema.Table) string {
	var hidden filter.Hidden
	other, _ := rules.Bind(met)
	hidden.Note(other, 1)
	b, err := rules.Bind(table)
	if err == nil {
		err = hidden.Withhold(b, nil, 2)
	}
	switch {
	case err != nil:
		return spell(b.Table) + ": " + err.Error()
	case !b.Mapped:
		return "unmapped"
	}
	if _, kept, _ := b.Row(schema.RowChange{Op: schema.Insert, After: row("1 2 3")}); !kept {
		return spell(b.Table) + " filtered"
	}
	return spell(b.Table) + "."
}

func TestWhatIsHiddenFollowsTheData(t *testing.T) {
	payment := define(t, "CREATE TABLE hr.payment (id NUMBER PRIMARY KEY, card NUMBER, cvv NUMBER)")
	partition := define(t, "CREATE TABLE old.p1 (id NUMBER PRIMARY KEY, card NUMBER, cvv NUMBER)")
	partition.Storage.Details.Ancestors = []schema.Ancestor{{Name: payment.Name}, {Name: schema.Name{Owner: "HR", Table: "Y2026"}}}
	renamed := define(t, "CREATE TABLE hr.retired (id NUMBER PRIMARY KEY, card NUMBER, cvv NUMBER)")
	renamed.Storage.Former = []schema.FormerName{{Name: "PAYMENT"}}
	copied := define(t, "CREATE TABLE hr.copy (id NUMBER PRIMARY KEY, card NUMBER, cvv NUMBER)")
	foreign := define(t, "CREATE TABLE sales.copy (id NUMBER PRIMARY KEY, card NUMBER, cvv NUMBER)")
	mixed := define(t, `CREATE TABLE hr."Mixed" (id NUMBER PRIMARY KEY, "Card" NUMBER, cvv NUMBER)`)
	recast := define(t, "CREATE TABLE hr.recast (id NUMBER PRIMARY KEY, pan NUMBER, cvv NUMBER)")
	unlike := define(t, "CREATE TABLE hr.unlike (id NUMBER PRIMARY KEY, day DATE, cvv NUMBER)")
	untraced := foreign.Clone()
	untraced.Storage.Details.Ancestors = []schema.Ancestor{{}}

	const all, noCard = "TABLE *.*;", "TABLE hr.payment, COLSEXCEPT (card);\n"
	tests := []struct {
		name, rules, listed string
		table               *schema.Table
		want                string
	}{
		{"a partition", noCard + all, "", partition, "(ID, CVV) key [1]."},
		{"rules at two depths", noCard + "TABLE hr.y2026, COLS (id, card);" + all, "", partition, "(ID) key [1]."},
		{"a partition with a rule", noCard + "TABLE old.p1, COLSEXCEPT (cvv);", "", partition, "(ID) key [1]."},
		{"a parent's WHERE", "TABLE hr.payment, WHERE (id > 1); TABLE old.p1, WHERE (id > 0);", "", partition, "filtered"},
		{"a parent's key", "TABLE hr.payment, COLSEXCEPT (id), KEYCOLS (cvv);" + all, "", partition, "(CARD, CVV) key [3]."},
		{"a parent's MAP", "MAP hr.payment, TARGET x.p, COLMAP (k = id); MAP *.*, TARGET y.*;", "", partition, "Y.P1 (ID) key [1]."},
		{"an excluded parent", all + "TABLEEXCLUDE hr.payment", "", partition, "rows of HR.PAYMENT, which the rules exclude"},
		{"a parent that no MAP takes", "MAP *.*, TARGET y.*; MAPEXCLUDE hr.payment", "", partition, "unmapped"},
		{"a named partition of that", "TABLE old.p1; TABLEEXCLUDE hr.payment", "", partition, "(ID, CARD, CVV) key [1]."},
		{"parents that nobody can tell", noCard + all, "", untraced, "whether it was a partition"},
		{"a rename into another wildcard", "TABLE hr.pay*, COLSEXCEPT (card);" + all, "", renamed, "(ID, CVV) key [1]."},
		{"a name in REDOLINE_TABLES", "TABLE hr.*, COLSEXCEPT (card);", "hr.copy", copied, "(ID, CVV) key [1]."},

		{"a copy", noCard + all, "", copied, `(ID, CVV) key [1]: only a wildcard lists it, and it has "CARD"`},
		{"a copy beside COLS", "TABLE hr.payment, COLS (id);", "hr.*", copied,
			`(ID) key [1]: only a wildcard lists it, and it has "CARD", "CVV"`},
		{"a copy beside WHERE", "TABLE hr.payment, WHERE (id > 1);" + all, "", copied, "may be a copy of HR.PAYMENT"},
		{"a copy in a sink", "MAP hr.payment, TARGET x.p, COLSEXCEPT (card); MAP hr.*, TARGET x.*;", "", copied,
			`MAP "HR"."COPY", TARGET "X"."COPY", COLSEXCEPT ("CARD");`},
		{"a wildcard that comes too late", all + "TABLE hr.c*, COLSEXCEPT (card);", "", copied, "only a wildcard"},
		{"the name in another case", noCard + all, "", mixed, `it has "Card"`},
		{"a remedy that hides no less", noCard + "TABLE hr.*, COLSEXCEPT (cvv);", "", copied,
			"options of line 2; add `" + `TABLE "HR"."COPY", COLSEXCEPT ("CARD", "CVV");`},
		{"a copy under a new name of the column", noCard + all, "", recast,
			`(ID, CVV) key [1]: only a wildcard lists it, and it may be a copy of HR.PAYMENT with "PAN"`},
		{"that under one wildcard", "TABLE hr.*, COLSEXCEPT (card);", "", recast, `it may be a copy of HR.PAYMENT with "PAN"`},
		{"that with both names hidden", "TABLE hr.*, COLSEXCEPT (card, pan);", "", recast, "(ID, CVV) key [1]."},
		{"another type in its place", noCard + all, "", unlike, "(ID, DAY, CVV) key [1]."},
		{"a named copy", noCard + "TABLE hr.copy;" + all, "", copied, "(ID, CARD, CVV) key [1]."},
		{"a column that COLS asks for", noCard + "TABLE hr.*, COLS (id, card);", "", copied, "(ID, CARD) key [1]."},
		{"another owner", noCard + all, "", foreign, "(ID, CARD, CVV) key [1]."},

		{"a column's case", `TABLE hr."Mixed", COLSEXCEPT (card);`, "", mixed, `(ID, CVV) key []: r.prm, line 1: COLSEXCEPT names CARD`},
		{"that under a wildcard", "TABLE hr.*, COLSEXCEPT (card);", "", mixed, `letter case; write it as "Card"`},
		{"both spellings", `TABLE hr.*, COLSEXCEPT (card, "Card");`, "", mixed, "(ID, CVV) key [1]."},
		{"a table's case", "TABLE hr.mixed, WHERE (id > 1);", "hr.*", mixed, `letter case; write the name as "HR"."Mixed"`},
		{"an owner's case", `TABLE "hr".copy, COLS (id);` + all, "", copied, "(ID) key []: r.prm, line 1: hr.COPY matches HR.COPY only"},
		{"a parent's case", `TABLE hr."payment", COLS (id);` + all, "", partition, `write the name as "HR"."PAYMENT"`},
		{"an exclusion's case", all + "TABLEEXCLUDE hr.mix*", "", mixed, "the exclusion of HR.MIX*"},
		{"two tables that differ by case", `TABLE hr.mixed, COLS (id); TABLE hr."Mixed";`, "", mixed, "(ID, Card, CVV) key [1]."},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			if got := outcome(rulesOf(t, tt.rules, tt.listed), payment, tt.table); !strings.Contains(got, tt.want) {
				t.Errorf("got  %s\nwant %s", got, tt.want)
			}
		})
	}
}

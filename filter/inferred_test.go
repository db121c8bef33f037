package filter

import (
	"testing"

	"github.com/redoline/redoline/internal/oracle/ddl"
	"github.com/redoline/redoline/schema"
)

func TestAnInferredChangeIsJudgedAsItsStatementWouldBe(t *testing.T) {
	table := &schema.Table{Name: schema.Name{Owner: "S", Table: "T"}}
	changes := []Inferred{
		{Operation: "CREATE", Text: `CREATE TABLE "S"."T" ("A" DATE)`},
		{Operation: "ALTER", Text: `ALTER TABLE "S"."T" DROP COLUMN "A"`},
		{Operation: "ALTER", Text: `ALTER TABLE "S"."T" RENAME TO "U"`, NewName: schema.Name{Owner: "S", Table: "U"}},
		{Operation: "TRUNCATE", Text: `TRUNCATE TABLE "S"."T"`},
		{Operation: "DROP", Text: `DROP TABLE "S"."T"`},
	}
	for text, want := range map[string][]bool{
		"TABLE s.*;":                  {true, true, true, true, true},
		"IGNORETRUNCATES\nTABLE s.*;": {true, true, true, false, true},
		"DDL INCLUDE MAPPED EXCLUDE OPTYPE RENAME\nTABLE s.*;":       {true, true, false, true, true},
		"DDL INCLUDE OBJNAME s.u\nTABLE s.*;":                        {false, false, true, false, false},
		"DDL INCLUDE MAPPED EXCLUDE INSTR 'DROP COLUMN'\nTABLE s.*;": {true, false, true, true, true},
	} {
		rules, _, err := Parse(Source, "r.prm", text)
		if err != nil {
			t.Fatal(err)
		}
		for i, c := range changes {
			c.Table = table
			s, err := ddl.Parse(c.Text, "S")
			if err != nil {
				t.Fatal(err)
			}
			got, parsed := rules.JudgeInferred(c), rules.Judge(s, "S", table)
			if got.Pass != want[i] || got.String() != parsed.String() {
				t.Errorf("%q: %s is %s, and as a statement %s; want it to pass: %v", text, c.Text, got, parsed, want[i])
			}
		}
	}
}

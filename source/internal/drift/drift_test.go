package drift

import (
	"strconv"
	"strings"
	"testing"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/schema"
)

var types = map[string]schema.Type{
	"integer": {Kind: schema.Number, Precision: 10, Name: "integer"},
	"bigint":  {Kind: schema.Number, Precision: 19, Name: "bigint"},
	"text":    {Kind: schema.Clob, Name: "text"},
}

// table reads "slot name type, …". The first column is the key.
func table(columns string) *schema.Table {
	t := &schema.Table{Name: schema.Name{Owner: "s", Table: `t"`}, Key: []int{1}}
	t.Storage.Constraints = []schema.Constraint{{Primary: true, Columns: []int{1}}}
	for column := range strings.SplitSeq(columns, ",") {
		words := strings.Fields(column)
		slot, _ := strconv.Atoi(words[0])
		t.Columns = append(t.Columns, schema.Column{ID: slot, Slot: slot, Name: words[1], Type: types[words[2]]})
		t.Storage.LastColumn = slot
	}
	return t
}

func TestTwoDefinitionsGiveAStatement(t *testing.T) {
	tests := []struct {
		name, found string
		by          Identity
		want        string
		resync      bool
	}{
		{"the same", "1 id integer, 2 a integer", BySlot, "", false},
		{"added", "1 id integer, 2 a integer, 3 b text", ByName, `ADD COLUMN "b" text`, false},
		{"dropped", "1 id integer", ByName, `DROP COLUMN "a"`, false},
		{"renamed", "1 id integer, 2 b integer", BySlot, `RENAME COLUMN "a" TO "b"`, false},
		{"renamed, for all we know", "1 id integer, 2 b integer", ByName, `DROP COLUMN "a", ADD COLUMN "b" integer`, true},
		{"a namesake", "1 id integer, 3 a integer", BySlot, `DROP COLUMN "a", ADD COLUMN "a" integer`, false},
		{"widened", "1 id integer, 2 a bigint", ByName, `ALTER COLUMN "a" TYPE bigint`, false},
		{"converted", "1 id integer, 2 a text", BySlot, `ALTER COLUMN "a" TYPE text`, true},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			c := Altered(table("1 id integer, 2 a integer"), table(tt.found), tt.by)
			if c == nil {
				if tt.want != "" {
					t.Fatal("no change")
				}
				return
			}
			if want := `ALTER TABLE "s"."t""" ` + tt.want + event.InferredMark; c.Statement() != want || (c.Resync != "") != tt.resync {
				t.Errorf("got %s with re-sync %q, want %s with re-sync %t", c.Statement(), c.Resync, want, tt.resync)
			}
		})
	}
}

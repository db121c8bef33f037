package event

import (
	"bytes"
	"reflect"
	"testing"

	"github.com/redoline/redoline/schema"
)

func TestTheSourcesDetailsTravelBesideAnUnchangedValue(t *testing.T) {
	plain := &schema.Table{ID: 1, Storage: schema.Storage{Constraints: []schema.Constraint{{Name: "A"}, {Name: "B"}}}}
	detailed := plain.Clone()
	detailed.Storage.Constraints[1].Deferrable = true
	detailed.Storage.Details = schema.Details{Complete: true, Tablespace: "USERS", ForeignKeys: []schema.ForeignKey{
		{ConstraintName: schema.ConstraintName{Name: "FK"}, Columns: []int{1}, Parent: schema.Name{Owner: "S", Table: "P"}, Cascades: true},
	}}
	var values [][]byte
	for _, table := range []*schema.Table{plain, detailed} {
		record, err := (&DDL{Kind: Created, TableID: 1, After: table}).Record("p", 1)
		if err != nil {
			t.Fatal(err)
		}
		read, err := ReadDDL(record)
		if err != nil || !reflect.DeepEqual(read.After, table) {
			t.Fatalf("read %+v, %v; want the table %+v", read, err, table)
		}
		values = append(values, record.Value)
	}
	if !bytes.Equal(values[0], values[1]) {
		t.Error("the details have changed the record's value")
	}
}

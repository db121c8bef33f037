package event

import (
	"fmt"
	"testing"

	"github.com/redoline/redoline/schema"
)

func BenchmarkReadDDL(b *testing.B) {
	table := &schema.Table{ID: 1, Version: 2, Name: schema.Name{Owner: "SHOP", Table: "ORDERS"}, Key: []int{1}}
	encoding := &Encoding{Topic: "p.SHOP.ORDERS", Partitions: 1}
	for id := 1; id <= 12; id++ {
		c := schema.Column{ID: id, Name: fmt.Sprint("COLUMN_", id), Type: schema.Type{Kind: schema.Number, Precision: 12}}
		table.Columns = append(table.Columns, c)
		encoding.Value = append(encoding.Value, Field{Name: c.Name, Column: id, Holds: Widest(c.Type)})
	}
	e := DDL{TableID: 1, Version: 2, Kind: Truncated, Name: table.Name, Before: table, After: table, Encoding: encoding}
	record, err := e.Record("p", 1)
	if err != nil {
		b.Fatal(err)
	}
	b.ReportAllocs()
	for b.Loop() {
		if _, err := ReadDDL(record); err != nil {
			b.Fatal(err)
		}
	}
}

package sinktest

import (
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink"
)

// specials holds, for types of PostgreSQL's, an ordinary value and those that other systems may lack.
var specials = []struct {
	typ      schema.Type
	ordinary string
	values   []string
}{
	{schema.Type{Kind: schema.Number, Name: "numeric"}, "0", []string{"NaN", "Infinity", "-Infinity"}},
	{schema.Type{Kind: schema.Number, Precision: 10, Name: "numeric(10,0)"}, "0", []string{"NaN"}},
	{schema.Type{Kind: schema.Number, Precision: 10, Scale: 2, Name: "numeric(10,2)"}, "0", []string{"NaN"}},
	{
		schema.Type{Kind: schema.Timestamp, Scale: 6, Name: "timestamp without time zone"}, "1970-01-01T00:00:00",
		[]string{"infinity", "-infinity", "10000-01-01T00:00:00", "294276-12-31T23:59:59.999999"},
	},
}

// testSpecial requires that such a value is stored exactly or refused, and never taken for another.
func testSpecial(d *database) {
	for _, tt := range specials {
		d.test(tt.typ.Name, func(k *task) {
			t := k.define("v number primary key")
			t.Columns[0].Type = tt.typ
			k.must(k.alter(sink.Change{After: t}))
			ordinary := rows(tt.ordinary)
			k.must(k.store(k.batch(t, inserts(ordinary)...)))
			for _, text := range tt.values {
				row := schema.Row{schema.Text(text)}
				if err := k.store(k.batch(t, inserts([]schema.Row{row})...)); err != nil {
					k.wantRefusal(err)
				} else {
					k.wantRows(t, []schema.Row{ordinary[0], row})
				}
				if err := k.store(k.batch(t, schema.RowChange{Op: schema.Delete, Before: row})); err != nil {
					k.wantRefusal(err)
				}
				k.wantRows(t, ordinary)
			}
		})
	}
}

package bench

import (
	"fmt"
	"testing"
	"time"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/schemaregistry"
	"github.com/redoline/redoline/schema"
)

// BenchmarkEmbeddedRegistry adds 40 columns to a table, one at a time, and 160 to another. Each version is longer than
// the last, so the work is the columns of all versions together. x-per-column is 1 if the time grows as that does.
func BenchmarkEmbeddedRegistry(b *testing.B) {
	f := figures{}
	for range rounds {
		small, smallWork := addColumns(b, 40)
		large, largeWork := addColumns(b, 160)
		f.add("large-s", large.Seconds())
		f.add("x-per-column", large.Seconds()/largeWork/(small.Seconds()/smallWork))
	}
	f.report(b)
}

func addColumns(b *testing.B, added int) (took time.Duration, columns float64) {
	client, err := schemaregistry.New(schemaregistry.Options{URL: registry(b), Prefix: "p"})
	must(b, err)
	table := &schema.Table{ID: 1, Name: schema.Name{Owner: "SHOP", Table: "T"}, Key: []int{1}}
	var encoding *event.Encoding
	began := time.Now()
	for id := 1; id <= added+1; id++ {
		next := table.Clone()
		column := schema.Column{ID: id, Name: fmt.Sprint("C", id), Type: schema.Type{Kind: schema.Number, Precision: 9}}
		next.Columns = append(next.Columns, column)
		encoding, err = client.Evolve(b.Context(), next, table, encoding)
		must(b, err)
		table = next
		columns += float64(id)
	}
	return time.Since(began), columns
}

package bench

import (
	"iter"
	"runtime"
	"slices"
	"testing"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/schemaregistry"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
)

// oneTable is the catalog of a source that has found one table.
type oneTable struct {
	source.Catalog
	table *schema.Table
}

func (c *oneTable) Named(schema.Name) *schema.Table { return c.table }
func (c *oneTable) Object(int64) *schema.Table      { return nil }

func (c *oneTable) Tables() iter.Seq[*schema.Table] { return slices.Values([]*schema.Table{c.table}) }

func (c *oneTable) Stopped(*schema.Table) bool { return false }

func (*oneTable) Preview([]source.Found) {}

// BenchmarkParseAndEncode takes rows from a replay file to Kafka records, in
// one goroutine: CSV, transactions, SQL_REDO, values, Avro.
func BenchmarkParseAndEncode(b *testing.B) {
	const orders = 100_000
	reader := export(b, onlyInserts(orders))
	schemas, err := schemaregistry.New(schemaregistry.Options{URL: registry(b), Prefix: "bench"})
	must(b, err)

	var tables oneTable
	var codec *event.Codec
	var changes int64
	publish := func(tx source.Transaction) error {
		for c, err := range tx.Changes {
			switch {
			case err != nil:
			case c.Problem != nil:
				err = c.Problem
			case c.Found != nil:
				var encoding *event.Encoding
				tables.table = c.Found.Table
				encoding, err = schemas.Evolve(b.Context(), tables.table, nil, nil)
				must(b, err)
				encoding.Partitions = 4
				codec, err = event.NewCodec("bench", tables.table, encoding)
			default:
				changes++
				_, err = codec.Encode(&event.Row{RowChange: c.Row, Source: event.Source{Transaction: tx.ID, SCN: int64(c.SCN)}}, changes)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}

	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for b.Loop() {
		must(b, reader.Read(b.Context(), nil, &tables, publish))
	}
	runtime.ReadMemStats(&after)
	if changes != int64(b.N)*orders {
		b.Fatalf("encoded %d changes, want %d", changes, b.N*orders)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(changes)/b.Elapsed().Seconds(), "changes/s")
	b.ReportMetric(float64(after.Mallocs-before.Mallocs)/float64(changes), "allocs/change")
	b.ReportMetric(float64(after.TotalAlloc-before.TotalAlloc)/float64(changes), "B/change")
}

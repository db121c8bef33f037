package logminer

import (
	"bytes"
	"encoding/csv"
	"io"
	"slices"
	"strings"
	"testing"
	"time"
)

// BenchmarkSQLRedo sets the parser beside encoding/csv, which reads as many bytes of the same values.
func BenchmarkSQLRedo(b *testing.B) {
	const rounds, repeats = 5, 100_000
	names := strings.Fields(`"ID" "CUSTOMER" "ITEMS" "TOTAL" "TAX" "WEIGHT" "STATE" "CITY" "STREET" "NOTE" "PLACED" "CHANGED"`)
	texts := []string{"123456", "48271", "4", "812.35", "64.2", "12.507", "paid", "Town 456", "354 Long Street", "leave it at door 4211",
		"2026-01-02 10:17:36", "2026-01-02 10:17:36.123456000"}
	var values, where []string
	for _, text := range texts {
		values = append(values, "'"+text+"'")
	}
	values[10], values[11] = "TO_DATE("+values[10]+", 'YYYY-MM-DD HH24:MI:SS')", "TO_TIMESTAMP("+values[11]+")"
	for i := range names {
		where = append(where, names[i]+" = "+values[i])
	}
	insert := `insert into "SHOP"."ORDERS"(` + strings.Join(names, ",") + ") values (" + strings.Join(values, ",") + ")"
	update := `update "SHOP"."ORDERS" set ` + where[3] + ", " + where[6] + " where " + strings.Join(where, " and ")
	line := strings.Join(texts, ",") + "\n"
	file := bytes.Repeat([]byte(line), repeats*(len(insert)+len(update))/len(line))

	var rates, ratios []float64
	for range rounds {
		var p redoParser
		began := time.Now()
		for range repeats {
			if p.parse(opInsert, insert) != nil || p.parse(opUpdate, update) != nil || len(p.where) != len(names) {
				b.Fatal(p.err, p.where)
			}
		}
		ours, reader := time.Since(began), csv.NewReader(bytes.NewReader(file))
		reader.ReuseRecord, began = true, time.Now()
		for _, err := reader.Read(); err != io.EOF; _, err = reader.Read() {
			if err != nil {
				b.Fatal(err)
			}
		}
		rates, ratios = append(rates, 2*repeats/ours.Seconds()), append(ratios, time.Since(began).Seconds()/ours.Seconds())
	}
	slices.Sort(rates)
	slices.Sort(ratios)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(rates[rounds/2], "statements/s")
	b.ReportMetric(ratios[rounds/2], "x-csv")
}

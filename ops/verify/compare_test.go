package verify

import (
	"context"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/redoline/redoline/schema"
)

// parse reads "1,a; 2,NULL; 3,?", where ? is an unknown value.
func parse(text string) (all []schema.Row) {
	for line := range strings.SplitSeq(text, "; ") {
		var row schema.Row
		for field := range strings.SplitSeq(line, ",") {
			v, special := map[string]schema.Value{"NULL": {}, "?": unknown}[field]
			if !special {
				v = schema.Text(field)
			}
			row = append(row, v)
		}
		if line != "" {
			all = append(all, row)
		}
	}
	return all
}

func tableOf(key ...int) *schema.Table {
	return &schema.Table{Key: key, Columns: []schema.Column{{ID: 1, Name: "K"}, {ID: 2, Name: "A"}, {ID: 3, Name: "B"}}}
}

// differences compares rows, and spells the differences in one line.
func differences(t *testing.T, c comparison, source, target []schema.Row, f *flight) string {
	t.Helper()
	c.progress = func(string, int64) {}
	c.source = func(_ context.Context, visit func(schema.Row)) error {
		for _, row := range source {
			visit(slices.Clone(row))
		}
		return nil
	}
	c.target = func(_ context.Context, visit func(schema.Row, int)) error {
		overlay := f.overlay(visit)
		for _, row := range target {
			overlay.pass(slices.Clone(row))
		}
		overlay.finish()
		return nil
	}
	var result Table
	if err := c.run(t.Context(), &result); err != nil || (result.Result == Equal) != (result.Differences == nil) {
		t.Fatalf("got %+v and the error %v", result, err)
	}
	var b strings.Builder
	list(&b, result.Key, result.Differences, result.More)
	if result.Kept > 0 {
		fmt.Fprint(&b, "kept ", result.Kept)
	}
	return strings.ReplaceAll(strings.Join(strings.Fields(b.String()), " "), `"`, "")
}

func TestWhatDiffersOnceTheChangesInFlightAreApplied(t *testing.T) {
	const keyed, keyless, keeps = "keyed", "keyless", " keeps"
	tests := []struct{ name, table, source, target, inFlight, want string }{
		{"in any order", keyed, "1,a,b; 2,c,d", "2,c,d; 1,a,b", "", ""},
		{"NULL is not empty", keyed, "1,NULL,b", "1,,b", "", "changed K=1 in A"},
		{"text moved between columns", keyed, "1,ab,c", "1,a,bc", "", "changed K=1 in A, B"},
		{"values swapped between rows", keyed, "1,a,x; 2,b,x", "1,b,x; 2,a,x", "", "changed K=1 in A changed K=2 in A"},
		{"a key that is there twice", keyed, "1,a,b", "1,a,b; 1,a,b", "", "extra K=1"},
		{"changes in flight", keyed, "1,c,b; 4,a,b; 5,a,b", "1,a,b; 2,a,b; 3,a,b", "1,?,?>1,c,? 2,?,?> >4,a,b 3,a,b>5,a,b", ""},
		{"a change hides no other column", keyed, "1,c,b", "1,a,WRONG", "1,a,?>1,c,?", "changed K=1 in B"},
		{"nor a missing row that it cannot make", keyed, "1,c,b", "", "1,a,?>1,c,?", "missing K=1"},
		{"copies count", keyless, "1,a,b; 1,a,b; 1,a,b; 2,a,b", "1,a,b; 2,a,b; 2,a,b", "",
			"missing K=1 A=a B=b, 2 times extra K=2 A=a B=b"},
		{"a change takes one copy, with its LOB", keyless, "1,a,b; 1,d,b", "1,a,b; 1,a,b", "1,a,?>1,c,? 1,c,?>1,d,?", ""},
		{"a wrong LOB goes with it", keyless, "1,c,b", "1,a,x", "1,a,?>1,c,?", "missing K=1 A=c B=b extra K=1 A=c B=x"},
		{"a delete needs its row", keyless, "", "", "1,a,b>", "missing K=1 A=a B=b"},
		{"kept rows", keyed + keeps, "1,a,b; 2,a,b", "1,x,b; 3,a,b", "", "changed K=1 in A missing K=2 kept 1"},
		{"kept copies", keyless + keeps, "1,a,b", "1,a,b; 1,a,b; 2,a,b", "", "kept 2"},
		{"all rows are kept ones", keyed + keeps, "", "1,a,b", "", "kept 1"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			c := comparison{table: tableOf(), keeps: strings.HasSuffix(tt.table, keeps)}
			if strings.HasPrefix(tt.table, keyed) {
				c.table = tableOf(1)
			}
			f := &flight{key: c.table.KeyIndexes()}
			for change := range strings.FieldsSeq(tt.inFlight) {
				before, after, _ := strings.Cut(change, ">")
				_ = f.add(append(parse(before), nil)[0], append(parse(after), nil)[0])
			}
			if got := differences(t, c, parse(tt.source), parse(tt.target), f); got != tt.want {
				t.Errorf("got %q, want %q", got, tt.want)
			}
		})
	}
}

func TestATargetThatOnlyLagsIsEqual(t *testing.T) {
	for seed := range uint64(20) {
		random, c := rand.New(rand.NewPCG(seed, 0)), comparison{table: tableOf([]int{1}[:seed%2]...)}
		value := func() schema.Value { return schema.Text(strconv.Itoa(random.IntN(6))) }
		var source, target []schema.Row
		f := &flight{key: c.table.KeyIndexes()}
		for step := range 200 {
			if step == 150 {
				target, f.changes = slices.Clone(source), nil
			}
			row := schema.Row{value(), value(), value()}
			switch i := slices.IndexFunc(source, func(r schema.Row) bool { return r[0] == row[0] }); {
			case i < 0 || len(f.key) == 0 && random.IntN(2) == 0:
				source, _ = append(source, row), f.add(nil, row)
			case random.IntN(3) == 0:
				_ = f.add(source[i], nil)
				source = slices.Delete(source, i, i+1)
			default:
				_ = f.add(source[i], schema.Row{row[0], row[1], unknown})
				source[i] = schema.Row{row[0], row[1], source[i][2]}
			}
		}
		if got := differences(t, c, source, target, f); got != "" {
			t.Errorf("seed %d: %s", seed, got)
		}
	}
}

// BenchmarkCompare has rows made up as they are read, of which three differ, and reports the peak of the heap.
func BenchmarkCompare(b *testing.B) {
	for _, n := range []int{1_000_000, 10_000_000} {
		b.Run(fmt.Sprint("rows=", n), func(b *testing.B) {
			var peak uint64
			row := func(i int) schema.Row { return schema.Row{schema.Text(strconv.Itoa(i)), schema.Text("a"), {}} }
			for b.Loop() {
				c := comparison{table: tableOf(1), estimate: int64(n)}
				c.progress = func(_ string, rows int64) {
					if rows%(1<<16) == 0 {
						var m runtime.MemStats
						runtime.ReadMemStats(&m)
						peak = max(peak, m.HeapAlloc)
					}
				}
				c.source = func(_ context.Context, visit func(schema.Row)) error {
					for i := range n {
						visit(row(i))
					}
					return nil
				}
				c.target = func(_ context.Context, visit func(schema.Row, int)) error {
					for i := n; i > 1; i-- {
						visit(row(i), 1)
					}
					visit(parse("1,b,NULL")[0], 1)
					return nil
				}
				var t Table
				if err := c.run(b.Context(), &t); err != nil || len(t.Differences) != 3 {
					b.Fatal(t, err)
				}
			}
			b.ReportMetric(float64(peak>>20), "peak-MiB")
		})
	}
}

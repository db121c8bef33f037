package flashback_test

import (
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/oracle/orasim"
)

func TestChunksOfAWorkloadEqualItsModelAtTheSCN(t *testing.T) {
	var fired orasim.Counts
	for seed := range int64(4) {
		r := newRig(t, orasim.Options{Seed: seed, CDB: seed%2 == 1, Faults: orasim.AllFaults(), DBOffset: -5 * time.Hour})
		load, err := orasim.Workload(r.db, seed)
		r.must(err)
		if seed >= 2 {
			load.AllowUnlogged()
		}
		for range 3 {
			for range 300 {
				r.must(load.Step()) // which leaves transactions open
			}
			found, scn := r.describe("APP.*")
			model := r.model()
			for _, f := range found {
				tx := r.db.Begin()
				if _, err := tx.Delete(f.Table.Name.String(), orasim.Values{"ROWNUM": "2"}); err != nil {
					t.Log(err) // the workload holds the row
				}
				r.must(tx.Commit())
			}
			for _, f := range found {
				want := model[f.Table.Name]
				if f.Filled != (len(want) > 0) || f.Empty == f.Filled {
					t.Errorf("%s has %d rows, and is described as %+v", f.Table.Name, len(want), f)
				}
				r.same(f.Table.Name, slices.Concat(r.chunks(f.Table, scn, 3)...), want)
			}
		}
		fired.SnapshotTooOld += r.db.Fired().SnapshotTooOld
		fired.FreshDefinitions += r.db.Fired().FreshDefinitions
	}
	if fired.SnapshotTooOld == 0 || fired.FreshDefinitions == 0 {
		t.Errorf("a fault never struck: %+v", fired)
	}
}

func TestEveryTypeOrdersAKey(t *testing.T) {
	tests := []struct {
		orasim.Type
		ascending []string
	}{
		{orasim.AnyNumber, []string{
			"-10", "-0.5", "0", "9", "10", "12345678901234567890123456789012345678", "12345678901234567890123456789012345679",
		}},
		{orasim.Float(20), []string{"-1.5", "0.001", "2", "11"}},
		{orasim.BinaryFloat, []string{"-Infinity", "-2.5", "1e-45", "0.1", "9", "10", "Infinity", "NaN"}},
		{orasim.BinaryDouble, []string{"-1.7976931348623157e+308", "0", "0.1", "0.10000000000000002", "NaN"}},
		{orasim.Char(4), []string{"10  ", "9   ", "A   ", "a\t  ", "a   ", "é  "}},
		{orasim.Varchar2(9), []string{"'", "10", "9", "B", "a", "a ", "Жук"}},
		{orasim.NChar(3), []string{"a  ", "Ж  ", "漢字 "}},
		{orasim.NVarchar2(3), []string{"a", "Ж", "漢字"}},
		{orasim.Raw(4), []string{"00", "0000", "7f", "80", "ff"}},
		{orasim.Date, []string{
			"-4711-01-01T00:00:00", "-0001-05-05T00:00:00", "0000-05-05T00:00:00", "0001-01-01T00:00:00", "2026-03-29T01:30:59",
		}},
		{orasim.Timestamp(9), []string{"2026-03-29T01:30:00", "2026-03-29T01:30:00.000000001", "9999-12-31T23:59:59.999999999"}},
		{orasim.TimestampLTZ(6), []string{"1969-12-31T23:59:59.5Z", "2026-03-29T01:30:00Z", "2026-03-29T02:30:00Z"}},
		{orasim.TimestampTZ(6), []string{"2026-03-29T09:00:00+14:00", "2026-03-29T01:30:00.5+00:00", "2026-03-29T01:00:01-00:45"}},
		{orasim.IntervalYM(3), []string{"-P10Y0M", "-P0Y1M", "P0Y0M", "P9Y11M", "P10Y0M"}},
		{orasim.IntervalDS(3, 9), []string{"-P1DT0H0M0S", "-P0DT0H0M0.000000001S", "P9DT0H0M0S", "P10DT2H3M4.5S"}},
	}
	for _, tt := range tests {
		t.Run(tt.String(), func(t *testing.T) {
			r := newRig(t, orasim.Options{DBOffset: 3 * time.Hour})
			spec := orasim.Spec{Columns: []orasim.Column{{Name: "K", Type: tt.Type, NotNull: true}}}
			if tt.Type != orasim.TimestampTZ(6) { // which only KEYCOLS can make a key
				spec.Keys = []orasim.Key{{Columns: []string{"K"}}}
			}
			r.did(r.db.CreateTable("APP.T", spec))
			for _, text := range slices.Backward(tt.ascending) {
				r.insert(orasim.Values{"K": text})
			}
			table, scn := r.table()
			table.Key = []int{1}
			chunks := r.chunks(table, scn, 1)
			for i, text := range tt.ascending {
				want := []schema.Row{{schema.Text(text)}}
				r.same(fmt.Sprint("chunk ", i), chunks[i], want)
				r.same("only "+text, r.scan(table, scn, source.Range{Only: source.Key{text}}), want)
			}
			r.same("the rest", slices.Concat(chunks[len(tt.ascending):]...), nil)
		})
	}
}

func TestRangesOfACompositeKeyTileTheTable(t *testing.T) {
	r := newRig(t, orasim.Options{})
	r.did(r.db.CreateTable("APP.T", orasim.Spec{
		Columns: []orasim.Column{{Name: "C", Type: orasim.Raw(1)}, {Name: "A", Type: orasim.Integer}, {Name: "B", Type: orasim.Char(2)}},
		Keys:    []orasim.Key{{Columns: []string{"A", "B", "C"}}},
	}))
	const rows = 36
	for i := range rows {
		r.insert(orasim.Values{"A": strconv.Itoa(9 + i%3), "B": "xyz"[i/3%3:][:1], "C": fmt.Sprintf("%02x", i/9*80)})
	}
	table, scn := r.table()
	for _, n := range []int{1, 2, 3, 4, 5, 7, 12, 13, 35, 36, 37} {
		chunks := r.chunks(table, scn, n)
		r.same(n, slices.Concat(chunks...), r.model()[table.Name])
		for i, chunk := range chunks {
			if want := min(n, rows-i*n); len(chunk) != want {
				t.Errorf("chunk %d of %d rows has %d, want %d", i, n, len(chunk), want)
			}
		}
	}
}

func TestRowsWithNullInKeyColsAreInTheFirstRange(t *testing.T) {
	r := newRig(t, orasim.Options{})
	columns := []orasim.Column{{Name: "A", Type: orasim.Integer}, {Name: "B", Type: orasim.Varchar2(1)}}
	r.did(r.db.CreateTable("APP.T", orasim.Spec{Columns: columns}))
	for _, a := range []string{"", "1", "2", "3"} {
		for _, b := range []string{"", "x", "y"} {
			r.insert(orasim.Values{"A": a, "B": b})
		}
	}
	table, scn := r.table()
	table.Key = []int{1, 2}
	chunks := r.chunks(table, scn, 1)
	r.same("all", slices.Concat(chunks...), r.model()[table.Name])
	if len(chunks[0]) != 7 {
		t.Errorf("the first range has %q, want the six rows with a NULL and one more", spell(chunks[0]))
	}
	for _, row := range r.model()[table.Name] {
		r.same(row, r.scan(table, scn, source.Range{Only: keyOf(table, row)}), []schema.Row{row})
	}
}

func TestAnEmptyLOBIsNotNull(t *testing.T) {
	r := newRig(t, orasim.Options{})
	r.did(r.db.CreateTable("APP.T", orasim.Spec{Columns: []orasim.Column{
		{Name: "C", Type: orasim.CLOB}, {Name: "N", Type: orasim.NCLOB}, {Name: "B", Type: orasim.BLOB},
	}}))
	r.insert(orasim.Values{}, orasim.Values{"C": "a😀", "N": "漢", "B": "00ff"},
		orasim.Values{"C": orasim.EmptyLOB, "N": orasim.EmptyLOB, "B": orasim.EmptyLOB})
	table, scn := r.table()
	got, want := spell(r.scan(table, scn, source.Range{})), []string{`"" "" ""`, `"a😀" "漢" "00ff"`, "NULL NULL NULL"}
	if !slices.Equal(got, want) {
		t.Errorf("read %q, want %q", got, want)
	}
}

// BenchmarkChunks reads a simulated table of 100,000 rows in ranges of 1,000.
func BenchmarkChunks(b *testing.B) {
	db := orasim.New(orasim.Options{})
	_, err := db.CreateTable("APP.T", orasim.Spec{
		Columns: []orasim.Column{{Name: "ID", Type: orasim.Integer}, {Name: "NOTE", Type: orasim.Varchar2(20)}},
		Keys:    []orasim.Key{{Columns: []string{"ID"}}},
	})
	tx := db.Begin()
	for i := 0; i < 100_000 && err == nil; i++ {
		err = tx.Insert("APP.T", orasim.Values{"ID": strconv.Itoa(i), "NOTE": "nut"})
	}
	r := rigOf(b, db, "")
	r.must(err)
	r.must(tx.Commit())
	table, scn := r.table()
	for b.Loop() {
		if n := len(slices.Concat(r.chunks(table, scn, 1000)...)); n != 100_000 {
			b.Fatalf("read %d rows", n)
		}
	}
}

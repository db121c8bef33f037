//go:build live

package testcontainers

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/redoline/redoline/filter"
	ora "github.com/redoline/redoline/internal/oracle"
	"github.com/redoline/redoline/ops/selftest"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/oracle/flashback"
)

// liveScanned adds what only a flashback query reads, and the extremes of what the driver decodes.
var liveScanned = slices.Concat(selftest.OracleSamples(), []selftest.Sample{
	{Type: "CLOB", Literal: "'short clob'", Text: "short clob"},
	{Type: "NCLOB", Literal: "N'short nclob'", Text: "short nclob"},
	{Type: "BLOB", Literal: "HEXTORAW('CAFE')", Text: "cafe"},
	{Type: "NUMBER", Literal: "1e-130", Text: "0." + strings.Repeat("0", 129) + "1"},
	{Type: "BINARY_DOUBLE", Literal: "BINARY_DOUBLE_INFINITY", Text: "Infinity"},
	{Type: "INTERVAL DAY(1) TO SECOND(9)", Literal: "INTERVAL '-0.000000001' SECOND(1, 9)", Text: "-P0DT0H0M0.000000001S"},
	{Type: "CLOB", Literal: "EMPTY_CLOB()", Text: ""},
	{Type: "BLOB", Literal: "EMPTY_BLOB()", Text: ""},
	{Type: "CLOB", Literal: "RPAD(TO_CLOB('x'), 100000, 'x')", Text: strings.Repeat("x", 100000)},
	{Type: "LONG", Literal: "'long'", Text: "long"},
	{Type: "XMLTYPE", Literal: "XMLTYPE('<a>b</a>')", Text: "<a>b</a>"},
	{Type: "JSON", Literal: `JSON('{"a": 1}')`, Text: `{"a":1}`},
	{Type: "ROWID", Literal: "'AAAW9xAAHAAAAFbAAA'", Text: "AAAW9xAAHAAAAFbAAA"},
	{Type: "NUMBER INVISIBLE", Literal: "7", Text: "7"},
})

func TestLiveScannerReadsEveryTypeByEveryKey(t *testing.T) {
	url, owner := Oracle(t), "REDOLINE_"+rand.Text()[:8]
	run := liveSchema(t, url, owner)
	connector, pdb, err := ora.Connector(url)
	if err != nil {
		t.Fatal(err)
	}
	scanner := flashback.New(connector, pdb)
	t.Cleanup(scanner.Close)
	tables, err := filter.ParseTables(owner + ".*")
	if err != nil {
		t.Fatal(err)
	}

	var columns, names, literals string
	filled := schema.Row{schema.Text("1")}
	for i, v := range liveScanned {
		columns, names, literals = columns+fmt.Sprintf(", c%d %s", i, v.Type), names+fmt.Sprintf(", c%d", i), literals+", "+v.Literal
		filled = append(filled, schema.Text(v.Text))
	}
	nulls := append(schema.Row{schema.Text("2")}, make(schema.Row, len(liveScanned))...)
	run("CREATE TABLE t (id NUMBER(5) PRIMARY KEY" + columns + ", SUPPLEMENTAL LOG DATA (ALL) COLUMNS)")
	run("INSERT INTO t (id" + names + ") VALUES (1" + literals + "); INSERT INTO t (id) VALUES (2)")

	var table *schema.Table
	var scn source.SCN
	scan := func(keys source.Range) (rows []schema.Row, err error) {
		err = scanner.Scan(t.Context(), table, scn, keys, func(row schema.Row) error {
			rows = append(rows, row)
			return nil
		})
		slices.SortFunc(rows, func(a, b schema.Row) int { return strings.Compare(a[0].Text, b[0].Text) })
		return rows, err
	}
	simAwait(t, func() error { // ORA-01466 lasts for some seconds after a DDL
		found, at, err := scanner.Describe(t.Context(), tables)
		if err != nil {
			return err
		}
		if len(found) != 1 || !found[0].Filled || found[0].Problem != nil {
			t.Fatalf("found %+v, want one filled table", found)
		}
		table, scn = found[0].Table, at
		_, err = scan(source.Range{})
		return err
	})
	run("DELETE FROM t WHERE id = 2")

	expect := func(what string, keys source.Range, want ...schema.Row) {
		t.Helper()
		if got, err := scan(keys); err != nil || !slices.EqualFunc(got, want, slices.Equal) {
			t.Errorf("%s, %+v: read %.60v, %v; want %.60v", what, keys, got, err, want)
		}
	}
	expect("the whole table", source.Range{}, filled, nulls)
	for _, c := range table.Columns[1:] {
		if c.Type.IsLarge() {
			continue
		}
		table.Key = []int{c.ID, table.Columns[0].ID} // as KEYCOLS would make it
		want := source.Key{filled[table.Index(c.ID)].Text, "1"}
		if got, err := scanner.Bound(t.Context(), table, nil, 1); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: the first key is %q, %v; want %q", c.Type, got, err, want)
		}
		expect(c.Type.String(), source.Range{Only: want}, filled)
		expect(c.Type.String(), source.Range{Through: want}, filled, nulls)
		expect(c.Type.String(), source.Range{After: want})
	}
}

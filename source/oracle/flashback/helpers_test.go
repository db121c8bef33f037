package flashback_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/internal/retry"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/oracle/flashback"
	"github.com/redoline/redoline/source/oracle/orasim"
)

// A rig is a simulated database and a scanner of it.
type rig struct {
	testing.TB
	source.Scanner
	db *orasim.DB
}

func newRig(t *testing.T, opts orasim.Options) rig {
	db, pdb := orasim.New(opts), ""
	if opts.CDB {
		pdb = orasim.FirstPDB
	}
	return rigOf(t, db, pdb)
}

func rigOf(t testing.TB, db *orasim.DB, pdb string) rig {
	r := rig{t, flashback.New(db, pdb), db}
	t.Cleanup(r.Close)
	return r
}

func (r rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r rig) did(_ string, err error) {
	r.Helper()
	r.must(err)
}

// persist repeats a call through the few failures that faults may cause.
func (r rig) persist(call func() error) {
	r.Helper()
	err := call()
	for try := 0; err != nil && !retry.IsPermanent(err) && try < 30; try++ {
		err = call()
	}
	r.must(err)
}

// insert commits rows to APP.T.
func (r rig) insert(rows ...orasim.Values) {
	r.Helper()
	tx := r.db.Begin()
	for _, row := range rows {
		r.must(tx.Insert("APP.T", row))
	}
	r.must(tx.Commit())
}

func tables(t testing.TB, list string) filter.Tables {
	tables, err := filter.ParseTables(list)
	if err != nil {
		t.Fatal(err)
	}
	return tables
}

func (r rig) describe(list string) (found []source.Found, scn source.SCN) {
	r.Helper()
	r.persist(func() (err error) {
		found, scn, err = r.Describe(r.Context(), tables(r.TB, list))
		return err
	})
	return found, scn
}

// table describes APP.T.
func (r rig) table() (*schema.Table, source.SCN) {
	r.Helper()
	found, scn := r.describe("APP.T")
	return found[0].Table, scn
}

func (r rig) try(t *schema.Table, scn source.SCN, keys source.Range) (rows []schema.Row, err error) {
	err = r.Scan(r.Context(), t, scn, keys, func(row schema.Row) error {
		rows = append(rows, row)
		return nil
	})
	return rows, err
}

func (r rig) scan(t *schema.Table, scn source.SCN, keys source.Range) (rows []schema.Row) {
	r.Helper()
	r.persist(func() (err error) {
		rows, err = r.try(t, scn, keys)
		return err
	})
	return rows
}

// chunks reads a table in ranges of n rows.
func (r rig) chunks(t *schema.Table, scn source.SCN, n int) (chunks [][]schema.Row) {
	r.Helper()
	for keys := (source.Range{}); ; keys.After = keys.Through {
		if len(t.Key) > 0 {
			r.persist(func() (err error) {
				keys.Through, err = r.Bound(r.Context(), t, keys.After, n)
				return err
			})
		}
		chunks = append(chunks, r.scan(t, scn, keys))
		if keys.Through == nil {
			return chunks
		}
	}
}

func spell(rows []schema.Row) (texts []string) {
	for _, row := range rows {
		var values []string
		for _, v := range row {
			if v.State == schema.Null {
				values = append(values, "NULL")
			} else {
				values = append(values, fmt.Sprintf("%q", v.Text))
			}
		}
		texts = append(texts, strings.Join(values, " "))
	}
	slices.Sort(texts)
	return texts
}

// model returns the rows that each table has now.
func (r rig) model() map[schema.Name][]schema.Row {
	model := map[schema.Name][]schema.Row{}
	for _, t := range r.db.Tables() {
		name := schema.Name{Owner: t.Owner, Table: t.Name}
		for _, texts := range t.Rows {
			row := make(schema.Row, len(texts))
			for i, text := range texts {
				if text != nil {
					row[i] = schema.Text(*text)
				}
			}
			model[name] = append(model[name], row)
		}
	}
	return model
}

func (r rig) same(what any, got, want []schema.Row) {
	r.Helper()
	if got, want := spell(got), spell(want); !slices.Equal(got, want) {
		r.Fatalf("%v: read %d rows, want %d:\n%.1500s\nwant:\n%.1500s",
			what, len(got), len(want), strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func keyOf(t *schema.Table, row schema.Row) (key source.Key) {
	for _, i := range t.KeyIndexes() {
		key = append(key, row[i].Text)
	}
	return key
}

package oracle_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink"
	"github.com/redoline/redoline/sink/oracle"
	"github.com/redoline/redoline/sink/sinktest"
	"github.com/redoline/redoline/source/oracle/orasim"
)

func TestSuiteOnTheSimulator(t *testing.T) {
	var databases sync.Map
	at := func(address string) *orasim.DB {
		db, _ := databases.Load(address)
		return db.(*orasim.DB)
	}
	sinktest.Run(t, sinktest.Harness{
		Create: func(t testing.TB) string {
			databases.Store(t.Name(), simulated(t))
			return t.Name()
		},
		Open: func(ctx context.Context, address, owner string) (sink.Target, error) {
			return oracle.Open(ctx, at(address), owner)
		},
		Read: func(_ context.Context, address string, table *schema.Table) ([]string, []schema.Row, error) {
			return read(at(address), table.Name)
		},
		ByHand: func(_ context.Context, address string, statements ...string) error {
			for _, statement := range statements {
				if err := at(address).Exec("SYSTEM", statement); err != nil {
					return fmt.Errorf("%s: %w", statement, err)
				}
			}
			return nil
		},
	})
}

// simulated returns a database with the users APP and OTHER.
func simulated(t testing.TB) *orasim.DB {
	t.Helper()
	db := orasim.New(orasim.Options{})
	check(t, db.Exec("SYSTEM", "CREATE USER other NO AUTHENTICATION"))
	return db
}

func read(db *orasim.DB, name schema.Name) (columns []string, rows []schema.Row, err error) {
	tables := db.Tables()
	i := slices.IndexFunc(tables, func(t orasim.Table) bool { return t.Owner == name.Owner && t.Name == name.Table })
	if i < 0 {
		return nil, nil, fmt.Errorf("there is no table %s", name)
	}
	for _, c := range tables[i].Columns {
		columns = append(columns, c.Name)
	}
	for _, texts := range tables[i].Rows {
		row := make(schema.Row, len(texts))
		for j, text := range texts {
			if text != nil {
				row[j] = schema.Text(*text)
			}
		}
		rows = append(rows, row)
	}
	return columns, rows, nil
}

// contents spells the tables of APP and OTHER, with their keys and rows.
func contents(db *orasim.DB) string {
	var b strings.Builder
	for _, t := range db.Tables() {
		if t.Owner != orasim.SessionUser {
			_, rows, _ := read(db, schema.Name{Owner: t.Owner, Table: t.Name})
			fmt.Fprintln(&b, t.Owner, t.Name, t.Columns, t.Key, rows)
		}
	}
	return b.String()
}

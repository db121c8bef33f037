package snowflake

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink/sinktest"
	"github.com/redoline/redoline/sink/snowflake/snowflaketest"
	"github.com/redoline/redoline/testcontainers"
)

func TestMain(m *testing.M) { os.Exit(testcontainers.Main(m)) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestSuite(t *testing.T) {
	t.Parallel()
	sinktest.Run(t, harness(func(t testing.TB) string { return snowflaketest.New(t).Address }))
}

func TestSuiteWithSoftDeletes(t *testing.T) {
	t.Parallel()
	h := harness(func(t testing.TB) string { return snowflaketest.New(t).Address + "&soft_deletes=true" })
	h.Only = "^rows/"
	sinktest.Run(t, h)
}

func harness(create func(testing.TB) string) sinktest.Harness {
	var operators sync.Map
	operator := func(address string) *target {
		found, _ := operators.Load(address)
		return found.(*target)
	}
	return sinktest.Harness{
		Create: func(t testing.TB) string {
			address := create(t)
			operators.Store(address, open(t, address, "operator"))
			return address
		},
		Open: Open,
		Read: func(ctx context.Context, address string, table *schema.Table) ([]string, []schema.Row, error) {
			o := operator(address) // does what the table's sink does in time
			owners, err := column[string](ctx, o.steps.DB, "SELECT DISTINCT sink FROM "+pendingTable+" WHERE table_id = ?", table.ID)
			for _, o.owner = range owners {
				err = errors.Join(err, o.Flush(ctx, true))
			}
			if err != nil {
				return []string{err.Error()}, nil, nil //nolint:nilerr // an error would pass for the table's absence
			}
			return read(ctx, o.steps.DB, table)
		},
		ByHand: func(ctx context.Context, address string, statements ...string) (err error) {
			for i := 0; i < len(statements) && err == nil; i++ {
				_, err = operator(address).steps.DB.ExecContext(ctx, statements[i])
			}
			return err
		},
		Refuses: func(t schema.Type, text string) bool {
			return slices.Contains([]schema.Kind{schema.Date, schema.Timestamp, schema.TimestampLTZ}, t.Kind) && text < "0001"
		},
		Lacks: map[string]string{"^indexes/": "Snowflake's standard tables have no indexes"},
	}
}

func open(t testing.TB, address, owner string) *target {
	opened, err := Open(t.Context(), address, owner)
	must(t, err)
	t.Cleanup(func() { must(t, opened.Close()) })
	return opened.(*target)
}

// read returns the rows that a table has now, but for those marked as deleted.
func read(ctx context.Context, db *sql.DB, table *schema.Table) (names []string, all []schema.Row, err error) {
	quote := func(name string) string { return `"` + strings.ReplaceAll(strings.ToUpper(name), `"`, `""`) + `"` }
	from := " FROM " + quote(table.Name.Owner) + "." + quote(table.Name.Table)
	list := func(what string) []string {
		values, failed := column[string](ctx, db, `SELECT `+what+` FROM information_schema.columns `+
			`WHERE table_schema = ? AND table_name = ? ORDER BY ordinal_position`,
			strings.ToUpper(table.Name.Owner), strings.ToUpper(table.Name.Table))
		err = errors.Join(err, failed)
		return values
	}
	described, types := list("column_name"), list("data_type")
	if err != nil {
		return nil, nil, err
	}
	var items, reals []string
	for i, name := range described {
		real := types[i]
		item := quote(name)
		switch {
		case name == "_REDOLINE_DELETED":
			from += " WHERE NOT " + item
			continue
		case name == "_REDOLINE_ROW" && len(table.Key) == 0:
			continue
		case real == "BINARY":
			item = "LOWER(HEX_ENCODE(" + item + "))"
		case real == "TIMESTAMP_NTZ":
			item = "TO_VARCHAR(" + item + ", 'YYYY-MM-DD HH24:MI:SS.FF9')"
		case strings.HasPrefix(real, "TIMESTAMP"):
			item = "TO_VARCHAR(" + item + ", 'YYYY-MM-DD HH24:MI:SS.FF9 TZH:TZM')"
		case real == "NUMBER":
			item = "CAST(" + item + " AS VARCHAR)"
		}
		names, items, reals = append(names, name), append(items, item), append(reals, real)
	}
	rows, err := db.QueryContext(ctx, "SELECT "+strings.Join(append(items, "1"), ", ")+from)
	if err != nil {
		return nil, nil, err
	}
	defer rows.Close()
	for rows.Next() {
		values, row := []any{}, make(schema.Row, len(names))
		for range len(names) + 1 {
			values = append(values, &sql.NullString{})
		}
		if err := rows.Scan(values...); err != nil {
			return nil, nil, err
		}
		for i, name := range names {
			c := slices.IndexFunc(table.Columns, func(c schema.Column) bool { return strings.EqualFold(c.Name, name) })
			if v := values[i].(*sql.NullString); v.Valid && c >= 0 {
				row[i] = schema.Text(canonical(table.Columns[c].Type, reals[i], v.String))
			}
		}
		all = append(all, row)
	}
	return names, all, rows.Err()
}

func canonical(t schema.Type, real, text string) string {
	switch {
	case real == "BOOLEAN":
		digit, _ := t.Parse(text)
		return digit
	case real == "NUMBER" && strings.Contains(text, "."):
		return strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
	case real == "FLOAT":
		f, _ := strconv.ParseFloat(text, 64)
		return t.FormatFloat(f)
	case strings.HasPrefix(real, "TIMESTAMP"):
		at, err := time.Parse("2006-01-02 15:04:05.000000000 -07:00"[:len(text)], text)
		if err != nil {
			return fmt.Sprint(err)
		}
		return string(t.AppendTime(nil, at))
	}
	return text
}

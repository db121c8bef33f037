package replica

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source/oracle/orasim"
)

// Compare returns nil if the target holds exactly those columns and rows of
// each table, and otherwise says how each differs.
func Compare(ctx context.Context, address string, tables []orasim.Table) error {
	return compare(ctx, address, tables, true)
}

// CompareInAnyOrder is Compare for a source that may have put a new column
// between others, as redefinition can. A target adds its columns at the end.
func CompareInAnyOrder(ctx context.Context, address string, tables []orasim.Table) error {
	return compare(ctx, address, tables, false)
}

func compare(ctx context.Context, address string, tables []orasim.Table, ordered bool) error {
	r, err := Open(address)
	if err != nil {
		return err
	}
	defer r.Close()
	var errs []error
	for _, t := range tables {
		types := map[string]string{}
		for _, c := range t.Columns {
			types[strings.ToLower(c.Name)] = c.Type.String()
		}
		columns, rows, err := r.Rows(ctx, t.Owner, t.Name, types)
		if err == nil {
			err = compareRows(t, columns, rows, ordered)
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("%s.%s: %w", t.Owner, t.Name, err))
		}
	}
	return errors.Join(errs...)
}

// A Reader returns a table's columns and rows from a target that has no SQL.
type Reader func(ctx context.Context, address string, table *schema.Table) ([]string, []schema.Row, error)

// Compare is the function Compare for such a target.
func (read Reader) Compare(ctx context.Context, address string, tables []orasim.Table) error {
	for _, t := range tables {
		columns, values, err := read(ctx, address, &schema.Table{Name: schema.Name{Owner: t.Owner, Table: t.Name}})
		for i := range columns {
			columns[i] = strings.ToLower(columns[i])
		}
		rows := make([]Row, len(values))
		for r := range values {
			rows[r] = Row{}
			for i, v := range values[r] {
				if v.State == schema.Known {
					rows[r][columns[i]] = &v.Text
				}
			}
		}
		if err := cmp.Or(err, compareRows(t, columns, rows, true)); err != nil {
			return fmt.Errorf("%s.%s: %w", t.Owner, t.Name, err)
		}
	}
	return nil
}

func compareRows(t orasim.Table, columns []string, rows []Row, ordered bool) error {
	var names []string
	for _, c := range t.Columns {
		names = append(names, strings.ToLower(c.Name))
	}
	same := slices.Equal(columns, names)
	if !ordered {
		same = slices.Equal(slices.Sorted(slices.Values(columns)), slices.Sorted(slices.Values(names)))
	}
	if !same {
		return fmt.Errorf("the target has the columns %q, and the source %q", columns, names)
	}

	surplus := map[string]int{}
	spell := func(value func(i int) *string) string {
		var b strings.Builder
		for i, name := range names {
			if v := value(i); v == nil {
				fmt.Fprintf(&b, " %s=NULL", name)
			} else if len(*v) > 60 {
				fmt.Fprintf(&b, " %s=%.20q…(%d bytes, %.8x)", name, *v, len(*v), sha256.Sum256([]byte(*v)))
			} else {
				fmt.Fprintf(&b, " %s=%q", name, *v)
			}
		}
		return b.String()
	}
	for _, row := range rows {
		surplus[spell(func(i int) *string { return row[names[i]] })]++
	}
	for _, row := range t.Rows {
		surplus[spell(func(i int) *string { return row[i] })]--
	}
	var differences []string
	for row, n := range surplus {
		if n != 0 {
			differences = append(differences, fmt.Sprintf("%+d in the target: %s", n, row))
		}
	}
	slices.Sort(differences)
	if len(differences) > 0 {
		return fmt.Errorf("%d rows differ, such as\n%s", len(differences), strings.Join(differences[:min(len(differences), 4)], "\n"))
	}
	return nil
}

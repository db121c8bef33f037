package replica

import (
	"context"
	"strings"

	"github.com/redoline/redoline/schema"
)

// Read returns the columns that a table has in a target, and its rows as canonical text.
func Read(ctx context.Context, address string, table *schema.Table) (columns []string, rows []schema.Row, err error) {
	r, err := Open(address)
	if err != nil {
		return nil, nil, err
	}
	defer r.Close()
	types := map[string]string{}
	for _, c := range table.Columns {
		types[strings.ToLower(c.Name)] = c.Type.String()
	}
	columns, all, err := r.Rows(ctx, table.Name.Owner, table.Name.Table, types)
	for _, named := range all {
		row := make(schema.Row, len(columns))
		for i, name := range columns {
			if text := named[name]; text != nil {
				row[i] = schema.Text(*text)
			}
		}
		rows = append(rows, row)
	}
	return columns, rows, err
}

// Exec runs statements in a target, each by itself, as an operator would.
func Exec(ctx context.Context, address string, statements ...string) error {
	r, err := Open(address)
	if err != nil {
		return err
	}
	defer r.Close()
	for _, statement := range statements {
		if _, err := r.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

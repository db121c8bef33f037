package snowflake

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink"
	"github.com/redoline/redoline/sink/internal/sqltarget"
)

// Our own columns in the users' tables.
const (
	ownPrefix = "_REDOLINE"
	// rowColumn tells the rows of a table without a key apart.
	rowColumn = ownPrefix + "_ROW"
	// deletedColumn is true in a row that the source has deleted. Tables that lack it lose such rows.
	deletedColumn = ownPrefix + "_DELETED"
)

// Describe has our own columns too, which the planner leaves alone like any that the source lacks.
func (d *dialect) Describe(ctx context.Context, conn *sql.Conn, name schema.Name) (*sqltarget.Real, error) {
	columns, err := d.catalogColumns(ctx, conn, name)
	if err != nil || columns == nil {
		return nil, err
	}
	real := &sqltarget.Real{}
	for _, c := range columns {
		column := sqltarget.RealColumn{Name: c["column_name"], Type: realType(c), NotNull: c["is_nullable"] == "NO"}
		real.Columns = append(real.Columns, column)
	}
	key, err := records(ctx, conn, `SHOW PRIMARY KEYS IN TABLE `+d.Table(name))
	for _, c := range key {
		real.Key = append(real.Key, c["column_name"])
	}
	slices.Sort(real.Key)
	return real, err
}

func (d *dialect) catalogColumns(ctx context.Context, conn *sql.Conn, table schema.Name) ([]map[string]string, error) {
	return records(ctx, conn,
		`SELECT * FROM information_schema.columns WHERE table_schema = ? AND table_name = ? ORDER BY ordinal_position`,
		d.Column(table.Owner), d.Column(table.Table))
}

// records returns a query's rows by the names of their columns, in lower case. NULL is empty.
func records(ctx context.Context, conn *sql.Conn, query string, args ...any) (all []map[string]string, err error) {
	err = sqltarget.Each(ctx, conn, func(rows *sql.Rows) error {
		names, err := rows.Columns()
		values, record := make([]any, len(names)), map[string]string{}
		for i := range values {
			values[i] = new(sql.NullString)
		}
		err = errors.Join(err, rows.Scan(values...))
		for i, name := range names {
			record[strings.ToLower(name)] = values[i].(*sql.NullString).String
		}
		all = append(all, record)
		return err
	}, query, args...)
	return all, err
}

// realType spells a column's type as Type does, and with its size if that is less than Type's.
func realType(c map[string]string) string {
	name := c["data_type"]
	switch length, _ := strconv.Atoi(c["character_maximum_length"]); {
	case name == "NUMBER":
		return name + "(" + c["numeric_precision"] + "," + c["numeric_scale"] + ")"
	case name == "TEXT" && length >= maxValue:
		return textType
	case name == "TEXT":
		return fmt.Sprintf("%s(%d)", textType, length)
	case strings.HasPrefix(name, "TIMESTAMP") && cmp.Or(c["datetime_precision"], "9") != "9":
		return name + "(" + c["datetime_precision"] + ")"
	}
	return name
}

func (d *dialect) Fingerprint(ctx context.Context, conn *sql.Conn, c sink.Change) (sum string, err error) {
	for _, t := range []*schema.Table{c.Before, c.After} {
		if t != nil && err == nil {
			var real *sqltarget.Real
			real, err = d.Describe(ctx, conn, t.Name)
			sum += fmt.Sprintf("%+v;", real)
		}
	}
	return sum, err
}

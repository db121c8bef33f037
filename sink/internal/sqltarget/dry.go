package sqltarget

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink"
)

// NewModel returns a model that reaches no database. It plans DDL in a dialect and
// remembers the tables that result, takes each of those to have rows, and writes none.
func NewModel(d Dialect) sink.Model {
	tables := &dryDialect{Dialect: d, tables: map[string]*Real{}}
	tables.Indexer, _ = d.(Indexer)
	return &dry{Target{DB: sql.OpenDB(blank{}), Dialect: tables}, tables}
}

type dry struct {
	Target
	known *dryDialect
}

type dryDialect struct {
	Dialect
	Indexer
	tables  map[string]*Real
	indexes []RealIndex // their names differ from table to table
}

func (d *dryDialect) Describe(_ context.Context, _ *sql.Conn, name schema.Name) (*Real, error) {
	return d.tables[d.Table(name)].clone(), nil
}

func (d *dryDialect) Indexes(context.Context, *sql.Conn, schema.Name) ([]RealIndex, error) {
	return d.indexes, nil
}

func (d *dryDialect) CheckIndex(real *Real, index RealIndex) error {
	if checker, ok := d.Dialect.(IndexChecker); ok {
		return checker.CheckIndex(real, index)
	}
	return nil
}

func (t *dry) Traits() sink.Traits { return t.Dialect.Traits() }

func (t *dry) Plan(ctx context.Context, c sink.Change) ([]string, error) {
	if m, ok := t.known.Dialect.(Mirror); ok && c.Statement != "" {
		return m.Script(c), nil
	}
	if c.Index != nil && t.known.Indexer == nil {
		return nil, nil
	}
	return t.Target.Plan(ctx, c)
}

func (t *dry) Assume(c sink.Change) error {
	ctx := context.Background()
	known := t.known
	if c.Index != nil {
		name := t.indexName(c.After.ID, c.Index.Name)
		known.indexes = slices.DeleteFunc(known.indexes, func(i RealIndex) bool { return i.Name == name })
		if c.Index.Columns != nil {
			known.indexes = append(known.indexes, RealIndex{Name: name})
		}
	}
	if c.Before == nil && c.After == nil {
		return nil
	}
	return t.Transact(ctx, func(conn *sql.Conn) error {
		steps, err := reconciler{ctx, conn, known}.steps(c)
		if steps == nil || err != nil {
			return err
		}
		delete(known.tables, known.Table(steps.From))
		if !steps.Drop {
			if steps.Result.KeyName == "" && len(steps.Result.Key) > 0 { // as PostgreSQL would name it
				steps.Result.KeyName = known.Column(steps.To.Table) + "_pkey"
			}
			known.tables[known.Table(steps.To)] = steps.Result
		}
		return nil
	})
}

// blank is a database that accepts every statement. Whatever it is asked to
// find or count is there, and whatever it is asked to list is not. It finds no
// NULL in a column that is to be NOT NULL, as the source would have refused that.
type blank struct{ query string }

func (b blank) Connect(context.Context) (driver.Conn, error) { return b, nil }
func (blank) Driver() driver.Driver                          { return nil }
func (blank) Prepare(query string) (driver.Stmt, error)      { return blank{query}, nil }
func (blank) Begin() (driver.Tx, error)                      { return nil, errors.ErrUnsupported }
func (blank) Close() error                                   { return nil }
func (blank) NumInput() int                                  { return -1 }
func (blank) Exec([]driver.Value) (driver.Result, error)     { return driver.ResultNoRows, nil }

func (b blank) Query([]driver.Value) (driver.Rows, error) {
	query := strings.ToUpper(b.query)
	rows := &blankRows{more: strings.HasPrefix(query, "SELECT EXISTS") || strings.HasPrefix(query, "SELECT COUNT("), found: 1}
	if strings.HasSuffix(query, " IS NULL)") {
		rows.found = 0
	}
	return rows, nil
}

type blankRows struct {
	more  bool
	found int64
}

func (*blankRows) Columns() []string { return []string{"found"} }
func (*blankRows) Close() error      { return nil }

func (r *blankRows) Next(row []driver.Value) error {
	if !r.more {
		return io.EOF
	}
	row[0], r.more = r.found, false
	return nil
}

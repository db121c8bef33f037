package sqltarget

import (
	"context"
	"database/sql"
	"slices"

	"github.com/redoline/redoline/schema"
)

// A Catalog is all that planning knows of a database. It is a real database's, or a model's.
type Catalog interface {
	// Describe returns a table, or nil if there is none. The caller may change the result.
	Describe(table schema.Name) (*Real, error)
	// HasIndex reports whether a table has one of our indexes.
	HasIndex(table schema.Name, name string) (bool, error)
	// Indexes returns our indexes on a table. A model returns none, as it does not know their columns.
	Indexes(table schema.Name) ([]RealIndex, error)

	// HasRow reports whether a row meets a condition. A model takes it that one does.
	HasRow(table schema.Name, condition string) (bool, error)
	// HasOddRow is HasRow for a row that a replica should not have. A model takes it that there is none.
	HasOddRow(table schema.Name, condition string) (bool, error)

	// Inspect lets a dialect look for what it alone knows of, such as triggers.
	// A model has no such things, and does not call look.
	Inspect(look func(context.Context, *sql.Conn) error) error
}

// Ask is Inspect for a result. A model gives the zero value.
func Ask[T any](catalog Catalog, look func(context.Context, *sql.Conn) (T, error)) (result T, err error) {
	err = catalog.Inspect(func(ctx context.Context, conn *sql.Conn) error {
		result, err = look(ctx, conn)
		return err
	})
	return result, err
}

// A Prober is a dialect that cannot have EXISTS in a select list.
type Prober interface {
	// Any reports whether a row of the quoted table meets the condition.
	Any(ctx context.Context, conn *sql.Conn, table, condition string) (bool, error)
}

// A liveCatalog asks the database, in one call's session.
type liveCatalog struct {
	ctx     context.Context
	conn    *sql.Conn
	dialect Dialect
}

func (c liveCatalog) Describe(table schema.Name) (*Real, error) {
	return c.dialect.Describe(c.ctx, c.conn, table)
}

func (c liveCatalog) HasIndex(table schema.Name, name string) (bool, error) {
	all, err := c.Indexes(table)
	return slices.ContainsFunc(all, func(index RealIndex) bool { return index.Name == name }), err
}

func (c liveCatalog) Indexes(table schema.Name) ([]RealIndex, error) {
	if indexer := c.dialect.Traits().Indexer; indexer != nil {
		return indexer.Indexes(c.ctx, c.conn, table)
	}
	return nil, nil
}

func (c liveCatalog) HasRow(table schema.Name, condition string) (found bool, err error) {
	quoted := c.dialect.Table(table)
	if prober := c.dialect.Traits().Prober; prober != nil {
		return prober.Any(c.ctx, c.conn, quoted, condition)
	}
	err = c.conn.QueryRowContext(c.ctx, `SELECT EXISTS (SELECT 1 FROM `+quoted+` WHERE `+condition+`)`).Scan(&found)
	return found, err
}

func (c liveCatalog) HasOddRow(table schema.Name, condition string) (bool, error) {
	return c.HasRow(table, condition)
}

func (c liveCatalog) Inspect(look func(context.Context, *sql.Conn) error) error {
	return look(c.ctx, c.conn)
}

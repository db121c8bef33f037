package query

import (
	"context"
	"database/sql/driver"
)

// A Conn runs statements without preparing them.
type Conn interface {
	driver.ExecerContext
	driver.QueryerContext
}

// Prepare returns a statement that sends its text to conn each time it runs.
func Prepare(conn Conn, text string) driver.Stmt { return stmt{conn, text} }

type stmt struct {
	conn Conn
	text string
}

func (stmt) Close() error  { return nil }
func (stmt) NumInput() int { return -1 }

func (s stmt) Exec(args []driver.Value) (driver.Result, error) {
	return s.conn.ExecContext(context.Background(), s.text, Binds(args))
}

func (s stmt) Query(args []driver.Value) (driver.Rows, error) {
	return s.conn.QueryContext(context.Background(), s.text, Binds(args))
}

// Binds numbers positional arguments.
func Binds(args []driver.Value) []driver.NamedValue {
	binds := make([]driver.NamedValue, len(args))
	for i, arg := range args {
		binds[i] = driver.NamedValue{Ordinal: i + 1, Value: arg}
	}
	return binds
}

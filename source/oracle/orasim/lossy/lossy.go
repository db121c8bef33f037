// Package lossy gives a simulated database's results as go-ora would: without what a LOB that
// is marked as JSON has beyond 32 KB, and with 0 for a number whose first byte is that of zero.
package lossy

import (
	"context"
	"database/sql/driver"
	"strings"
)

// Connector wraps the connector of a simulated database. It takes every long text for JSON.
type Connector struct{ driver.Connector }

// Streaming is a Connector that also has sessions which read LOBs whole.
type Streaming struct{ driver.Connector }

// Connect implements driver.Connector.
func (s Streaming) Connect(ctx context.Context) (driver.Conn, error) {
	return Connector(s).Connect(ctx)
}

// WholeLOBs is for oracle.ForWholeLOBs.
func (s Streaming) WholeLOBs() driver.Connector { return s.Connector }

type simulated interface {
	driver.Conn
	driver.Validator
	driver.ExecerContext
	driver.QueryerContext
	driver.NamedValueChecker
}

type session struct{ simulated }

// Connect implements driver.Connector.
func (c Connector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return session{conn.(simulated)}, nil
}

func (s session) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	all, err := s.simulated.QueryContext(ctx, query, args)
	return rows{all}, err
}

type rows struct{ driver.Rows }

func (r rows) Next(values []driver.Value) error {
	const prefetched = 32 << 10
	err := r.Rows.Next(values)
	for i, v := range values {
		text, _ := v.(string)
		switch characters := []rune(text); {
		case strings.HasPrefix(text, "0."+strings.Repeat("0", 128)):
			values[i] = "0"
		case len(characters) > prefetched:
			values[i] = string(characters[:prefetched])
		}
	}
	return err
}

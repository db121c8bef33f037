package bridge

import (
	"context"
	"database/sql/driver"
	"net"
	"net/rpc"

	"github.com/redoline/redoline/source/oracle/orasim/query"
)

// Dial returns a connector to the database that Serve offers at a TCP address.
func Dial(addr string) driver.Connector {
	registerTypes()
	return connector(addr)
}

type connector string

func (c connector) Driver() driver.Driver { return c }

func (connector) Open(addr string) (driver.Conn, error) {
	return connector(addr).Connect(context.Background())
}

func (c connector) Connect(ctx context.Context) (driver.Conn, error) {
	socket, err := new(net.Dialer).DialContext(ctx, "tcp", string(c))
	if err != nil {
		return nil, err
	}
	opened := &conn{client: rpc.NewClient(socket)}
	if _, err := opened.call(ctx, "Connect", request{}); err != nil {
		_ = opened.Close() // err says more
		return nil, err
	}
	return opened, nil
}

type conn struct {
	client *rpc.Client
	broken bool
}

// call returns the reply even with an error, since a fetch may have both.
func (c *conn) call(ctx context.Context, method string, in request) (reply, error) {
	if err := ctx.Err(); err != nil {
		return reply{}, err
	}
	defer context.AfterFunc(ctx, func() { _ = c.client.Close() })()
	var out reply
	if err := c.client.Call("Session."+method, in, &out); err != nil {
		c.broken = true
		if ctx.Err() != nil {
			return reply{}, ctx.Err()
		}
		return reply{}, driver.ErrBadConn
	}
	const endOfChannel = 3113
	c.broken = c.broken || out.Failure.BadConn || out.Failure.Code == endOfChannel
	return out, out.Failure.err()
}

func statement(text string, args []driver.NamedValue) request {
	in := request{Text: text}
	for _, arg := range args {
		in.Args = append(in.Args, cell{arg.Value})
	}
	return in
}

func (c *conn) Prepare(text string) (driver.Stmt, error) { return query.Prepare(c, text), nil }
func (c *conn) Close() error                             { return c.client.Close() }
func (c *conn) IsValid() bool                            { return !c.broken }

func (c *conn) CheckNamedValue(v *driver.NamedValue) error { return query.CheckBind(v) }

func (c *conn) Begin() (driver.Tx, error) { return c, c.control("Begin") }
func (c *conn) Commit() error             { return c.control("Commit") }
func (c *conn) Rollback() error           { return c.control("Rollback") }

func (c *conn) control(method string) error {
	_, err := c.call(context.Background(), method, request{})
	return err
}

func (c *conn) ExecContext(ctx context.Context, text string, args []driver.NamedValue) (driver.Result, error) {
	out, err := c.call(ctx, "Exec", statement(text, args))
	return driver.RowsAffected(out.Changed), err
}

func (c *conn) QueryContext(ctx context.Context, text string, args []driver.NamedValue) (driver.Rows, error) {
	out, err := c.call(ctx, "Query", statement(text, args))
	if err != nil {
		return nil, err
	}
	return &rows{conn: c, cursor: out.Cursor, columns: out.Columns}, nil
}

type rows struct {
	conn    *conn
	cursor  int
	columns []string
	fetched [][]cell
	ended   bool  // the server has closed the cursor
	err     error // follows the fetched rows
}

func (r *rows) Columns() []string { return r.columns }

func (r *rows) Next(dest []driver.Value) error {
	if len(r.fetched) == 0 && !r.ended {
		var out reply
		out, r.err = r.conn.call(context.Background(), "Fetch", request{Cursor: r.cursor})
		r.fetched, r.ended = out.Rows, r.err != nil
	}
	if len(r.fetched) == 0 {
		return r.err
	}
	for i, c := range r.fetched[0] {
		dest[i] = c.Value
	}
	r.fetched = r.fetched[1:]
	return nil
}

func (r *rows) Close() error {
	if r.ended {
		return nil
	}
	_, err := r.conn.call(context.Background(), "Release", request{Cursor: r.cursor})
	return err
}

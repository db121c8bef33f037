package bridge

import (
	"context"
	"database/sql/driver"
	"errors"
	"net"
	"net/rpc"
	"sync"

	"github.com/redoline/redoline/source/oracle/orasim/query"
)

const rowsPerFetch = 200

// Serve gives each client of the listener a session of db. Once the listener
// is closed, it ends those sessions and returns nil.
func Serve(db driver.Connector, listener net.Listener) error {
	registerTypes()
	var sessions sync.WaitGroup
	defer sessions.Wait()
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	for {
		socket, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return nil
		} else if err != nil {
			return err
		}
		s, server := &session{db: db, cursors: map[int]driver.Rows{}}, rpc.NewServer()
		if err := server.RegisterName("Session", s); err != nil {
			return errors.Join(err, socket.Close())
		}
		sessions.Go(func() {
			defer context.AfterFunc(ctx, func() { _ = socket.Close() })()
			server.ServeConn(socket)
			s.close()
		})
	}
}

// A session answers one client, which makes one call at a time and starts
// with Connect. Its methods put the database's errors in the reply.
type session struct {
	db         driver.Connector
	mu         sync.Mutex
	conn       driver.Conn
	tx         driver.Tx
	cursors    map[int]driver.Rows
	lastCursor int
}

func (s *session) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.conn != nil {
		_ = s.conn.Close() // the client is gone, so nobody could be told
	}
}

func (s *session) answer(out *reply, call func(query.Conn) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	conn, ok := s.conn.(query.Conn)
	if !ok {
		return errors.New("no session that can run statements is open")
	}
	out.Failure = failureOf(call(conn))
	return nil
}

func (s *session) Connect(_ request, out *reply) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	conn, err := s.db.Connect(context.Background())
	s.conn, out.Failure = conn, failureOf(err)
	return nil
}

func (s *session) Exec(in request, out *reply) error {
	return s.answer(out, func(conn query.Conn) error {
		result, err := conn.ExecContext(context.Background(), in.Text, binds(in.Args))
		if err == nil {
			out.Changed, err = result.RowsAffected()
		}
		return err
	})
}

func (s *session) Begin(_ request, out *reply) error {
	return s.answer(out, func(query.Conn) (err error) {
		s.tx, err = s.conn.Begin() //nolint:staticcheck // the simulator has no options for a transaction
		return err
	})
}

func (s *session) Commit(_ request, out *reply) error {
	return s.answer(out, func(query.Conn) error { return s.tx.Commit() })
}

func (s *session) Rollback(_ request, out *reply) error {
	return s.answer(out, func(query.Conn) error { return s.tx.Rollback() })
}

func (s *session) Query(in request, out *reply) error {
	return s.answer(out, func(conn query.Conn) error {
		rows, err := conn.QueryContext(context.Background(), in.Text, binds(in.Args))
		if err == nil {
			s.lastCursor++
			s.cursors[s.lastCursor] = rows
			out.Cursor, out.Columns = s.lastCursor, rows.Columns()
		}
		return err
	})
}

// Fetch closes the cursor when its rows end or fail.
func (s *session) Fetch(in request, out *reply) error {
	return s.answer(out, func(query.Conn) error {
		rows, ok := s.cursors[in.Cursor]
		if !ok {
			return query.Errorf(1001, "invalid cursor")
		}
		values := make([]driver.Value, len(rows.Columns()))
		for len(out.Rows) < rowsPerFetch {
			if err := rows.Next(values); err != nil {
				return errors.Join(err, s.release(in.Cursor))
			}
			row := make([]cell, len(values))
			for i, value := range values {
				row[i].Value = value
			}
			out.Rows = append(out.Rows, row)
		}
		return nil
	})
}

func (s *session) Release(in request, out *reply) error {
	return s.answer(out, func(query.Conn) error { return s.release(in.Cursor) })
}

func (s *session) release(cursor int) error {
	rows, ok := s.cursors[cursor]
	if !ok {
		return nil
	}
	delete(s.cursors, cursor)
	return rows.Close()
}

func binds(cells []cell) []driver.NamedValue {
	values := make([]driver.Value, len(cells))
	for i, c := range cells {
		values[i] = c.Value
	}
	return query.Binds(values)
}

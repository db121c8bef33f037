package postgres

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

// A pipeline gathers statements, and sends them in one round trip. After one has failed, the server runs none of the rest.
type pipeline struct {
	// prepares is set if the session is ours alone, and so can keep statements.
	prepares bool
	steps    []step
}

// A step is one statement of a pipeline.
type step struct {
	statement string
	// args are in text.
	args [][]byte
	// once has the statement planned for these arguments, and then forgotten.
	once bool
	// read, if set, is given each row, and done is called once the statement has succeeded.
	read func(pgx.Rows) error
	done func() error
	// fail, if set, says what an error of the step means.
	fail func(error) error

	// preparing is set if the statement is prepared on the way.
	preparing bool
}

func (p *pipeline) add(s step) { p.steps = append(p.steps, s) }

// send returns the error of the first step that has one, and leaves the pipeline empty.
func (p *pipeline) send(ctx context.Context, conn *sql.Conn) error {
	steps := p.steps
	p.steps = nil
	if len(steps) == 0 {
		return nil
	}
	return withDriver(conn, func(conn *pgx.Conn) error {
		cache := statementsOf(conn.PgConn())
		wire := conn.PgConn().StartPipeline(ctx)
		evicted := cache.evict()
		for _, name := range evicted {
			wire.SendDeallocate(name)
		}
		for i := range steps {
			p.request(wire, cache, &steps[i])
		}
		err := wire.Sync()
		for range evicted {
			if err == nil {
				_, err = wire.GetResults()
			}
		}
		for _, s := range steps {
			if err == nil {
				err = s.explain(s.receive(wire, conn))
			}
			if err != nil && s.preparing {
				cache.forget(s.statement) // the server may or may not have come to it
			}
		}
		return cmp.Or(err, wire.Close())
	})
}

func withDriver(conn *sql.Conn, work func(*pgx.Conn) error) error {
	return conn.Raw(func(driverConn any) error { return work(driverConn.(*stdlib.Conn).Conn()) })
}

// request prepares a statement in its turn. The driver's own batch would prepare all before
// the first, in a round trip of their own, and wait for their tables without our lock_timeout.
func (p *pipeline) request(wire *pgconn.Pipeline, cache *statementCache, s *step) {
	if s.once || !p.prepares {
		wire.SendQueryParams(s.statement, s.args, nil, nil, nil)
		return
	}
	name, isNew := cache.name(s.statement)
	if isNew {
		wire.SendPrepare(name, s.statement, nil)
		s.preparing = true
	}
	wire.SendQueryPrepared(name, s.args, nil, nil)
}

func (s step) explain(err error) error {
	if err == nil || s.fail == nil {
		return err
	}
	return s.fail(err)
}

func (s step) receive(wire *pgconn.Pipeline, conn *pgx.Conn) error {
	result, err := wire.GetResults()
	if err == nil && s.preparing {
		result, err = wire.GetResults()
	}
	if err != nil {
		return err
	}
	reader, ok := result.(*pgconn.ResultReader)
	if !ok {
		return fmt.Errorf("PostgreSQL has answered a statement with %T", result)
	}
	rows := pgx.RowsFromResultReader(conn.TypeMap(), reader)
	for err == nil && s.read != nil && rows.Next() {
		err = s.read(rows)
	}
	rows.Close()
	err = cmp.Or(err, rows.Err())
	if err != nil || s.done == nil {
		return err
	}
	return s.done()
}

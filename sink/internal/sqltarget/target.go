// Package sqltarget is what the SQL targets share: the progress tables, and
// the comparison of a wanted table with the real one. Target serves a database
// whose DDL is transactional, and Stepwise one whose DDL commits by itself.
package sqltarget

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"strings"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink"
)

// A Dialect is what differs between databases.
type Dialect interface {
	// Traits returns those that are no operations.
	Traits() sink.Traits

	// Table returns a table's quoted name, and Column a column's unquoted one.
	Table(schema.Name) string
	Column(name string) string
	// Type returns the type that a column gets, spelled as Describe spells it.
	Type(schema.Type) string
	// Holds reports whether a real type, which someone else may have chosen, takes every value of t.
	Holds(real string, t schema.Type) bool

	// Describe returns a table as it really is, or nil if there is none.
	Describe(ctx context.Context, conn *sql.Conn, name schema.Name) (*Real, error)
	// Statements returns the SQL for the steps.
	Statements(ctx context.Context, conn *sql.Conn, s *Steps) ([]string, error)
	// Apply writes a batch that changes no key, inside a transaction, and counts its unmet expectations.
	Apply(ctx context.Context, conn *sql.Conn, b sink.Batch) (sink.Evidence, error)
	// Refusal returns what an error of the driver means for one table, or nil for an outage.
	Refusal(error) *sink.Refusal
}

// A Target is a sink.Target on a SQL database.
type Target struct {
	DB      *sql.DB
	Dialect Dialect
	// Sink names whose progress this is.
	Sink string
	// Tables and Offsets are the names of the progress tables.
	Tables, Offsets string
	// Begin starts a transaction, and ShareLock ends a SELECT that must keep its rows from changing.
	Begin, ShareLock string
}

// Quote returns a name as a quoted SQL identifier.
func Quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// QuoteAll returns a list of quoted identifiers.
func QuoteAll(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = Quote(name)
	}
	return strings.Join(quoted, ", ")
}

// Literal returns text as a SQL string, for DDL, where nothing can be bound.
func Literal(text string) string { return `'` + strings.ReplaceAll(text, `'`, `''`) + `'` }

// Refuse returns a *sink.Refusal.
func Refuse(format string, args ...any) error {
	return &sink.Refusal{Reason: fmt.Sprintf(format, args...)}
}

// Each calls scan for each row of a query.
func Each(ctx context.Context, conn *sql.Conn, scan func(*sql.Rows) error, query string, args ...any) error {
	rows, err := conn.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// Transact runs work in a transaction. It works on the connection itself, so
// that a dialect can reach its driver's bulk path.
func (t *Target) Transact(ctx context.Context, work func(*sql.Conn) error) error {
	conn, err := t.DB.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	if _, err = conn.ExecContext(ctx, t.Begin); err == nil {
		err = work(conn)
	}
	if err == nil {
		_, err = conn.ExecContext(ctx, "COMMIT")
		return t.abandon(ctx, conn, t.refusal(err)) // a deferred constraint fails only now
	}
	return t.abandon(ctx, conn, err)
}

// abandon rolls back after an error, and discards a connection on which even that fails.
func (t *Target) abandon(ctx context.Context, conn *sql.Conn, cause error) error {
	if cause == nil {
		return nil
	}
	if _, err := conn.ExecContext(ctx, "ROLLBACK"); err != nil {
		_ = conn.Raw(func(any) error { return driver.ErrBadConn })
	}
	return cause
}

func (t *Target) refusal(err error) error {
	if _, ours := errors.AsType[*sink.Refusal](err); err != nil && !ours {
		if r := t.Dialect.Refusal(err); r != nil {
			return r
		}
	}
	return err
}

// ofBatch notes in a refusal which batch it is for.
func ofBatch(i int, err error) error {
	if unfit, ok := errors.AsType[sink.Unfit](err); ok {
		unfit.Batch = i
		return unfit
	}
	if r, ok := errors.AsType[*sink.Refusal](err); ok {
		placed := *r
		placed.Batch = i
		return &placed
	}
	return err
}

// Write implements sink.Target.
func (t *Target) Write(ctx context.Context, batches []sink.Batch, moves []sink.Move) error {
	return t.Transact(ctx, func(conn *sql.Conn) error {
		if err := t.fence(t.advance(ctx, conn, batches, moves)); err != nil {
			return err
		}
		return t.applyAll(ctx, conn, batches)
	})
}

// Plan implements sink.Target.
func (t *Target) Plan(ctx context.Context, c sink.Change) (statements []string, err error) {
	err = t.Transact(ctx, func(conn *sql.Conn) error {
		statements, err = t.plan(ctx, conn, c)
		return t.refusal(err)
	})
	return statements, err
}

// Alter implements sink.Target.
func (t *Target) Alter(ctx context.Context, c sink.Change, next sink.TableState) error {
	return t.Transact(ctx, func(conn *sql.Conn) error {
		if err := t.fence(t.storeState(ctx, conn, next)); err != nil {
			return err
		}
		statements, err := t.plan(ctx, conn, c)
		for i := 0; i < len(statements) && err == nil; i++ {
			_, err = conn.ExecContext(ctx, statements[i])
		}
		return t.refusal(err)
	})
}

func (t *Target) plan(ctx context.Context, conn *sql.Conn, c sink.Change) ([]string, error) {
	if c.Before == nil && c.After == nil {
		return nil, nil
	}
	if c.Index != nil {
		return t.planIndex(ctx, conn, c)
	}
	if c.Remove != nil {
		return reconciler{ctx, conn, t.Dialect}.remove(c)
	}
	steps, err := reconciler{ctx, conn, t.Dialect}.steps(c)
	if steps == nil || err != nil {
		return nil, err
	}
	return t.Dialect.Statements(ctx, conn, steps)
}

// Traits implements sink.Target.
func (t *Target) Traits() sink.Traits {
	traits := t.Dialect.Traits()
	traits.Exec, traits.As, traits.Sum, traits.Read = t.Exec, t.As, t.Sum, t.Read
	return traits
}

// Name implements sink.Target.
func (t *Target) Name(n schema.Name) string { return t.Dialect.Table(n) }

// Close implements sink.Target.
func (t *Target) Close() error { return t.DB.Close() }

// The refusals of a change whose row cannot be found. Their code is that of
// ORA-01403, by which GoldenGate's REPERROR knows them on every database.
var (
	ErrNoRow error = &sink.Refusal{Code: "1403", Reason: "the target lacks that row, and the change has only some of its values; insert the row by hand"}

	ErrNoMatch error = &sink.Refusal{Code: "1403", Reason: "the table has no key, and the target has no row with the old values, " +
		"or several that differ where the source logged nothing; make the change by hand, and skip the row"}
)

package sqltarget

import (
	"context"
	"database/sql"
	"database/sql/driver"
)

// InTransaction runs work, which uses the connection itself, in the driver's own
// transaction. It ends a session whose commit or rollback has failed.
//
// A sql.Tx will not do: when a statement beside it loses the connection,
// database/sql waits for that Tx to end, and so for ever.
func InTransaction(conn *sql.Conn, work func() error) error {
	var tx driver.Tx
	err := conn.Raw(func(raw any) (err error) {
		if c, ok := raw.(driver.ConnBeginTx); ok {
			tx, err = c.BeginTx(context.Background(), driver.TxOptions{})
		} else {
			tx, err = raw.(driver.Conn).Begin() //nolint:staticcheck // it is all that such a driver has
		}
		return err
	})
	if err != nil {
		return err
	}
	end := func(how func() error) error {
		err := conn.Raw(func(any) error { return how() })
		if err != nil {
			discard(conn)
		}
		return err
	}
	if err := work(); err != nil {
		_ = end(tx.Rollback) // ending the session rolls back too
		return err
	}
	return end(tx.Commit)
}

// discard ends a session whose state is not known.
func discard(conn *sql.Conn) { _ = conn.Raw(func(any) error { return driver.ErrBadConn }) }

// rollBack ends a transaction that a statement began, and discards a connection on which even that fails.
func rollBack(ctx context.Context, conn *sql.Conn) {
	if _, err := conn.ExecContext(ctx, "ROLLBACK"); err != nil {
		discard(conn)
	}
}

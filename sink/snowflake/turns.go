package snowflake

// Snowflake has no row locks, enforces no key, and has no lock that outlasts a
// commit. But an UPDATE locks its table, so every transaction begins with one of
// the gate. A change of structure holds a lease, which each of its transactions renews.

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/redoline/redoline/internal/retry"
	"github.com/redoline/redoline/sink"
	"github.com/redoline/redoline/sink/internal/sqltarget"
)

const (
	serverSeconds = `DATE_PART(EPOCH_SECOND, CURRENT_TIMESTAMP())`
	leaseSeconds  = 120
	// sessionMark precedes the id of the session in the name of a lease's holder.
	sessionMark = "@"
	// maxLeaseWaits is how often a task waits for another's lease before it gives up.
	maxLeaseWaits = 7
)

var leaseBackoff = retry.Backoff{First: 50 * time.Millisecond, Longest: 5 * time.Second}

func (d *dialect) Exclude(ctx context.Context, conn *sql.Conn) error {
	if _, err := conn.ExecContext(ctx, `UPDATE `+gateTable+` SET turns = turns + 1`); err != nil {
		return err
	}
	return d.renew(ctx, conn)
}

func (d *dialect) renew(ctx context.Context, conn *sql.Conn) error {
	if d.holder == "" {
		return nil
	}
	n, err := affected(ctx, conn, `UPDATE `+leasesTable+` SET expires = `+serverSeconds+` + ? WHERE holder = ?`, leaseSeconds, d.holder)
	if err == nil && n == 0 {
		return sink.ErrFenced
	}
	return err
}

func (d *dialect) inTurn(ctx context.Context, conn *sql.Conn, work func() error) error {
	return sqltarget.InTransaction(conn, func() error {
		if err := d.Exclude(ctx, conn); err != nil {
			return err
		}
		return work()
	})
}

func (d *dialect) Lock(ctx context.Context, conn *sql.Conn, name string, wait bool) (bool, error) {
	var session string
	if err := conn.QueryRowContext(ctx, `SELECT CURRENT_SESSION()`).Scan(&session); err != nil {
		return false, err
	}
	holder := rand.Text() + sessionMark + session
	for waits := 0; ; waits++ {
		var held bool
		err := d.inTurn(ctx, conn, func() (err error) {
			if err := revokeExpired(ctx, conn, name, session); err != nil {
				return err
			}
			held, err = found(ctx, conn, `SELECT 1 FROM `+leasesTable+` WHERE name = ?`, name)
			if err == nil && !held {
				_, err = conn.ExecContext(ctx, `INSERT INTO `+leasesTable+` SELECT ?, ?, `+serverSeconds+` + ?`, name, holder, leaseSeconds)
			}
			return err
		})
		if err == nil && !held {
			d.holder = holder
			return true, nil
		} else if err != nil || !wait || waits == maxLeaseWaits {
			return false, err
		}
		if err := leaseBackoff.Sleep(ctx, waits); err != nil {
			return false, err
		}
	}
}

// revokeExpired removes a lease that has run out, and ends its holder's session. DDL cannot
// share a transaction with the lease, so a task that was only frozen would still send its next step.
func revokeExpired(ctx context.Context, conn *sql.Conn, name, ownSession string) error {
	var holder string
	err := conn.QueryRowContext(ctx, `SELECT holder FROM `+leasesTable+` WHERE name = ? AND expires < `+serverSeconds, name).Scan(&holder)
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	} else if err != nil {
		return err
	}
	_, session, _ := strings.Cut(holder, sessionMark)
	if id, err := strconv.ParseInt(session, 10, 64); err == nil && session != ownSession {
		_, _ = conn.ExecContext(ctx, fmt.Sprintf(`SELECT SYSTEM$ABORT_SESSION(%d)`, id)) // it fails if the session has ended
	}
	_, err = conn.ExecContext(ctx, `DELETE FROM `+leasesTable+` WHERE holder = ?`, holder)
	return err
}

// Unlock tries even for a task that is being stopped, which spares its successor the wait.
func (d *dialect) Unlock(ctx context.Context, conn *sql.Conn, _ string) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	_, err := conn.ExecContext(ctx, `DELETE FROM `+leasesTable+` WHERE holder = ?`, d.holder)
	d.holder = ""
	return err
}

// Run first deals with the rows that have reached the table's journal since the change was
// planned. No more can follow. A step that may take long keeps the gate, and so the lease.
func (d *dialect) Run(ctx context.Context, conn *sql.Conn, c sink.Change, statement string) error {
	isDDL := strings.HasPrefix(statement, "CREATE") || strings.HasPrefix(statement, "ALTER") || strings.HasPrefix(statement, "DROP")
	err := d.inTurn(ctx, conn, func() (err error) {
		if c.Before != nil {
			err = d.empty(ctx, conn, !discardsRows(c), `sink = ? AND table_id = ?`, d.owner, c.Before.ID)
		}
		if err == nil && !isDDL {
			_, err = conn.ExecContext(ctx, statement)
		}
		if err != nil {
			return err
		}
		return d.renew(ctx, conn)
	})
	if err == nil && isDDL {
		_, err = conn.ExecContext(ctx, statement)
	}
	return err
}

package selftest

import (
	"context"
	"database/sql"
	"fmt"
	"time"
)

// statementLimit ends a statement that the server does not answer.
const statementLimit = 2 * time.Minute

// A session is one connection. Outside BEGIN, each statement commits.
type session struct {
	db *sql.DB
	// guard runs each use of db, and hangUp closes it.
	guard  func(ctx context.Context, work func(context.Context) error) error
	hangUp func() error

	tx *sql.Tx
}

// call lets work that has begun run to its end, even if ctx ends. A statement
// that is cut off could still take effect, after the clean-up has looked.
func (s *session) call(ctx context.Context, work func(context.Context) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), statementLimit)
	defer cancel()
	return s.guard(ctx, work)
}

// exec takes BEGIN, COMMIT and ROLLBACK too.
func (s *session) exec(ctx context.Context, statement string, args ...any) error {
	return s.call(ctx, func(ctx context.Context) (err error) {
		tx := s.tx
		switch {
		case statement == "BEGIN":
			s.tx, err = s.db.BeginTx(context.WithoutCancel(ctx), nil) // it outlives this call
		case statement == "COMMIT":
			s.tx = nil
			err = tx.Commit()
		case statement == "ROLLBACK":
			s.tx = nil
			err = tx.Rollback()
		case tx != nil:
			_, err = tx.ExecContext(ctx, statement, args...)
		default:
			_, err = s.db.ExecContext(ctx, statement, args...)
		}
		return err
	})
}

// query returns a whole result, with NULL as the empty text.
func (s *session) query(ctx context.Context, query string, args ...any) (all [][]string, err error) {
	err = s.call(ctx, func(ctx context.Context) error {
		rows, err := s.db.QueryContext(ctx, query, args...)
		if err != nil {
			return err
		}
		defer rows.Close()
		names, err := rows.Columns()
		if err != nil {
			return err
		}
		for rows.Next() {
			row, err := scanTexts(rows, len(names))
			if err != nil {
				return err
			}
			all = append(all, row)
		}
		return rows.Err()
	})
	return all, err
}

func scanTexts(rows *sql.Rows, width int) ([]string, error) {
	values := make([]sql.NullString, width)
	into := make([]any, width)
	for i := range values {
		into[i] = &values[i]
	}
	err := rows.Scan(into...)
	texts := make([]string, width)
	for i, value := range values {
		texts[i] = value.String
	}
	return texts, err
}

// queryRow is query for one that always has a row.
func (s *session) queryRow(ctx context.Context, query string, args ...any) ([]string, error) {
	all, err := s.query(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	if len(all) == 0 {
		return nil, fmt.Errorf("%s: %w", query, sql.ErrNoRows)
	}
	return all[0], nil
}

// close rolls back what is open. It does nothing to a nil session.
func (s *session) close() {
	if s == nil {
		return
	}
	if s.tx != nil {
		_ = s.exec(context.Background(), "ROLLBACK") // if that fails, so has the connection
	}
	_ = s.hangUp()
}

package oracle

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"strconv"
	"time"
)

// A Session is one database session. After any error other than an ORA- error
// the driver's state is unsound, so close it and open another.
type Session struct {
	life context.Context
	end  context.CancelFunc
	pool *sql.DB
	conn *sql.Conn
}

// settings fix the spelling of values, in query results and in SQL_REDO.
// Oracle's defaults lose the century and the time of day.
var settings = []string{
	`NLS_CALENDAR = 'GREGORIAN'`,
	`NLS_DATE_FORMAT = 'SYYYY-MM-DD HH24:MI:SS'`,
	`NLS_TIMESTAMP_FORMAT = 'SYYYY-MM-DD HH24:MI:SS.FF9'`,
	`NLS_TIMESTAMP_TZ_FORMAT = 'SYYYY-MM-DD HH24:MI:SS.FF9 TZH:TZM'`,
	`NLS_NUMERIC_CHARACTERS = '.,'`,
	`NLS_SORT = 'BINARY'`,
	`NLS_COMP = 'BINARY'`,
	`TIME_ZONE = '+00:00'`,
}

// Open starts a session that lasts until Close, or until ctx ends. It moves
// to the container, unless that is empty.
func Open(ctx context.Context, connector driver.Connector, container string) (*Session, error) {
	s := &Session{pool: sql.OpenDB(settingsConnector{InContainer(connector, container), settings})}
	s.life, s.end = context.WithCancel(ctx)
	var err error
	s.conn, err = s.pool.Conn(context.WithValue(s.life, sessionContextKey{}, s.life))
	if err != nil {
		s.Close()
		return nil, fmt.Errorf("connect to Oracle: %w", err)
	}
	return s, nil
}

// Close ends the session. It does nothing to a nil one.
func (s *Session) Close() {
	if s == nil {
		return
	}
	defer s.end()
	defer time.AfterFunc(closeTimeout, s.end).Stop() // a dead server does not answer the log-off
	if s.conn != nil {
		_ = s.conn.Close()
	}
	_ = s.pool.Close()
}

// Exec runs a statement.
func (s *Session) Exec(statement string, args ...any) error {
	_, err := s.conn.ExecContext(s.life, statement, args...)
	return err
}

// A Row is one row of a result. Every value is text, since the driver's own
// numbers and times are lossy, and NULL is the empty text, as in Oracle.
type Row []string

// Int returns a column that Oracle declares as a whole number, or 0 for NULL.
func (r Row) Int(i int) int64 {
	n, _ := strconv.ParseInt(r[i], 10, 64)
	return n
}

// Query calls visit for each row. The Row is reused; its strings are not.
func (s *Session) Query(query string, args []any, visit func(Row) error) error {
	rows, err := s.conn.QueryContext(s.life, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	if err != nil {
		return err
	}
	row, values, into := make(Row, len(columns)), make([]sql.NullString, len(columns)), make([]any, len(columns))
	for i := range into {
		into[i] = &values[i]
	}
	for rows.Next() {
		if err := rows.Scan(into...); err != nil {
			return err
		}
		for i, v := range values {
			row[i] = v.String
		}
		if err := visit(row); err != nil {
			return err
		}
	}
	return rows.Err()
}

// All returns a query's whole result.
func (s *Session) All(query string, args ...any) ([]Row, error) {
	var all []Row
	err := s.Query(query, args, func(r Row) error {
		all = append(all, append(Row(nil), r...))
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("%.60s…: %w", query, err)
	}
	return all, nil
}

// One returns the first row of a query that always has one.
func (s *Session) One(query string, args ...any) (Row, error) {
	all, err := s.All(query, args...)
	if err == nil && len(all) == 0 {
		err = fmt.Errorf("%.60s…: %w", query, sql.ErrNoRows)
	}
	if err != nil {
		return nil, err
	}
	return all[0], nil
}

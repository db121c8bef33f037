package orasim

import (
	"context"
	"database/sql/driver"
	"regexp"
	"strings"

	"github.com/redoline/redoline/source/oracle/orasim/query"
)

// SessionUser is the user of every connection but those of Login. Each user has every right that no Setup withholds.
const SessionUser = "REDOLINE"

// Connect opens a session, in the root if the database is a CDB.
func (db *DB) Connect(ctx context.Context) (driver.Conn, error) {
	return db.Service(db.catalogs[0].name).Connect(ctx)
}

// Driver implements driver.Connector.
func (db *DB) Driver() driver.Driver { return service{db: db} }

// Service returns a connector whose sessions start in that container.
func (db *DB) Service(container string) driver.Connector { return service{db, container, SessionUser} }

// Login returns a connector whose sessions are those of a user, and start in this container.
func (c *Container) Login(user string) driver.Connector { return service{c.db, c.catalog.name, user} }

type service struct {
	db        *DB
	container string
	user      string
}

func (s service) Driver() driver.Driver { return s }

func (s service) Open(container string) (driver.Conn, error) {
	return s.db.Service(container).Connect(context.Background())
}

func (s service) Connect(ctx context.Context) (driver.Conn, error) {
	db, container := s.db, s.db.PDB(s.container)
	if container == nil {
		return nil, refuse(12514, "TNS:listener does not currently know of service %s", s.container)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	db.mu.Lock()
	defer db.mu.Unlock()
	if container.catalog.lacks("CREATE SESSION") {
		return nil, refuse(1045, "user %s lacks CREATE SESSION privilege; logon denied", s.user)
	}
	opened := &session{db: db, catalog: container.catalog, nls: defaultNLS(), user: s.user, schema: s.user}
	if db.sessionDice.strikes(db.faults.DropsAtConnect, 5, &db.fired.DropsAtConnect) {
		return nil, opened.drop()
	}
	return opened, nil
}

// A session is one connection. database/sql never uses it from two goroutines
// at once, so only what it shares with others needs the database's lock.
type session struct {
	db        *DB
	catalog   *catalog
	nls       nls
	mining    mining
	dropped   bool
	fetchFuse fuse // of the query that is starting

	user, schema string
	explicit     bool // between Begin and the end of the transaction; else each statement commits
	tx           *Tx  // nil until a statement needs one
}

func (s *session) inPDB() bool { return s.catalog != s.db.catalogs[0] }

// drop loses the connection, and returns one of the errors that tell of it.
func (s *session) drop() error {
	s.logOff()
	if s.db.sessionDice.oneIn(2) {
		return driver.ErrBadConn
	}
	return refuse(3113, "end-of-file on communication channel")
}

// roundTrip runs a call under the database's lock, if the connection holds.
func (s *session) roundTrip(ctx context.Context, call func() error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	db := s.db
	db.mu.Lock()
	defer db.mu.Unlock()
	switch {
	case s.dropped:
		return driver.ErrBadConn
	case db.sessionDice.strikes(db.faults.DropsAtQuery, 150, &db.fired.DropsAtQuery):
		return s.drop()
	}
	return call()
}

func (s *session) Prepare(text string) (driver.Stmt, error) { return query.Prepare(s, text), nil }
func (s *session) IsValid() bool                            { return !s.dropped }

func (s *session) Ping(ctx context.Context) error {
	return s.roundTrip(ctx, func() error { return nil })
}

var alterSession = regexp.MustCompile(`(?i)^ALTER\s+SESSION\s+SET\s+(\w+)\s*=\s*(?:'([^']*)'|"([^"]+)"|([\w$#]+))$`)

func (s *session) ExecContext(ctx context.Context, text string, binds []driver.NamedValue) (driver.Result, error) {
	var changed int64
	err := s.roundTrip(ctx, func() (err error) {
		changed, err = s.exec(ctx, strings.TrimSpace(text), binds)
		return err
	})
	return driver.RowsAffected(changed), err
}

func (s *session) exec(ctx context.Context, text string, binds []driver.NamedValue) (int64, error) {
	if m := logmnrCall.FindStringSubmatch(text); m != nil {
		if err := s.mayMine(m[1]); err != nil {
			return 0, err
		}
		return 0, s.callLogmnr(strings.ToUpper(m[1]), m[2], binds)
	}
	if called, err := s.callOutbound(text, binds); called {
		return 0, err
	}
	for _, c := range commands {
		if m := c.pattern.FindStringSubmatch(text); m != nil {
			return 0, c.run(s, m[1:])
		}
	}
	if m := alterSession.FindStringSubmatch(text); m != nil {
		return 0, s.set(strings.ToUpper(m[1]), m[2]+m[3]+strings.ToUpper(m[4]))
	}
	if query.IsChange(text) {
		return s.change(ctx, text, binds)
	}
	if len(binds) > 0 {
		return 0, refuse(1027, "bind variables not allowed for data definition operations")
	}
	return 0, s.define(text)
}

func (s *session) set(name, value string) error {
	switch name {
	case "CONTAINER":
		return s.setContainer(value)
	case "CURRENT_SCHEMA":
		if !s.knows(value) {
			return refuse(1435, "user does not exist")
		}
		s.schema = value
		return nil
	case "DDL_LOCK_TIMEOUT": // DDL does not wait here
		return errOf(query.Int(value))
	}
	return s.nls.set(name, value)
}

func (s *session) setContainer(value string) error {
	if !s.db.isCDB() {
		return refuse(65090, "operation only allowed in a container database")
	}
	container := s.db.PDB(strings.ToUpper(value))
	if container == nil {
		return refuse(65011, "Pluggable database %s does not exist.", value)
	}
	if s.catalog.lacks("SET CONTAINER") {
		return refuse(1031, "insufficient privileges")
	}
	s.catalog = container.catalog
	return nil
}

func (s *session) QueryContext(ctx context.Context, text string, binds []driver.NamedValue) (driver.Rows, error) {
	var result driver.Rows
	err := s.roundTrip(ctx, func() error {
		s.fetchFuse = s.db.sessionDice.light(s.db.faults.DropsInFetch, 100, 5)
		return s.autocommit(s.patiently(ctx, func() error {
			rows, err := query.Run(text, s.db.decodeBinds(binds), guarded{s})
			if err == nil {
				result = &fetch{rows, s, s.fetchFuse}
			}
			return err
		}))
	})
	return result, err
}

// A fetch is a result whose connection may drop between two rows.
type fetch struct {
	driver.Rows
	session *session
	fuse    fuse
}

func (f *fetch) Next(dest []driver.Value) error {
	if f.session.dropped {
		return driver.ErrBadConn
	}
	if err := f.Rows.Next(dest); err != nil {
		return err
	}
	db := f.session.db
	db.mu.Lock()
	defer db.mu.Unlock()
	if f.fuse.blows(&db.fired.DropsInFetch) {
		return f.session.drop()
	}
	return nil
}

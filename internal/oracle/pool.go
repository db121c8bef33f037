package oracle

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"slices"
	"time"
)

// closeTimeout is how long a server has to answer a break or a log-off before its socket is closed.
const closeTimeout = 2 * time.Second

// A Pool is a database/sql pool of one session, which it replaces when that may be
// broken. It is used by one goroutine at a time, and only inside Call.
type Pool struct {
	DB *sql.DB

	life   context.Context // its end closes the session's socket
	hangUp context.CancelFunc
}

// NewPool returns a pool whose sessions have the settings of a Session, and more.
func NewPool(connector driver.Connector, more ...string) *Pool {
	p := &Pool{DB: sql.OpenDB(settingsConnector{connector, slices.Concat(settings, more)})}
	p.DB.SetMaxOpenConns(1)
	p.life, p.hangUp = context.WithCancel(context.Background())
	return p
}

// Call runs work, which ends soon after ctx does even if the server is dead.
// After an error for which keepsSession is false, the next call gets a new session.
func (p *Pool) Call(ctx context.Context, keepsSession func(error) bool, work func(context.Context) error) error {
	hangUp := p.hangUp
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(closeTimeout, hangUp) })
	err := work(context.WithValue(ctx, sessionContextKey{}, p.life))
	if !stop() || err != nil && !keepsSession(err) {
		p.endSession(func() { p.DB.SetMaxIdleConns(0) })
		p.DB.SetMaxIdleConns(1)
		p.life, p.hangUp = context.WithCancel(context.Background())
	}
	return err
}

// Close ends the session, and the pool.
func (p *Pool) Close() (err error) {
	p.endSession(func() { err = p.DB.Close() })
	return err
}

func (p *Pool) endSession(logOff func()) {
	defer p.hangUp()
	defer time.AfterFunc(closeTimeout, p.hangUp).Stop()
	logOff()
}

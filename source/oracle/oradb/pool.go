package oradb

import (
	"context"
	"database/sql/driver"
	"errors"
	"sync"

	"github.com/redoline/redoline/internal/oracle"
	"github.com/redoline/redoline/internal/retry"
)

// maxIdle is how many sessions a pool keeps between calls.
const maxIdle = 8

// A pool lends each call a session of its own. No call waits for another, so a
// scan that is held up by its visitor cannot keep that from asking for an SCN.
type pool struct {
	connector driver.Connector
	container string

	mu     sync.Mutex
	idle   []pooled
	closed bool
}

type pooled struct {
	*oracle.Session
	hangUp context.CancelFunc
}

func (p pooled) close() {
	p.Close()
	p.hangUp()
}

// do runs work once. The session ends with ctx, and after any error.
func (p *pool) do(ctx context.Context, work func(*oracle.Session) error) (err error) {
	if err := ctx.Err(); err != nil {
		return err
	}
	s, err := p.take(ctx)
	if err == nil {
		stop := context.AfterFunc(ctx, s.hangUp)
		err = work(s.Session)
		if !stop() || err != nil || !p.keep(s) {
			s.close()
		}
	}
	if err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}

func (p *pool) take(ctx context.Context) (s pooled, err error) {
	p.mu.Lock()
	closed := p.closed
	if n := len(p.idle); n > 0 {
		s, p.idle = p.idle[n-1], p.idle[:n-1]
	}
	p.mu.Unlock()
	switch {
	case closed:
		return s, retry.Permanent(errors.New("the scanner is closed"))
	case s.Session != nil:
		return s, nil
	}
	life, hangUp := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, hangUp)()
	session, err := oracle.Open(life, p.connector, p.container)
	if err != nil {
		hangUp()
	}
	return pooled{session, hangUp}, err
}

func (p *pool) keep(s pooled) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed || len(p.idle) == maxIdle {
		return false
	}
	p.idle = append(p.idle, s)
	return true
}

// close ends the idle sessions now, and the others when their calls return.
func (p *pool) close() {
	p.mu.Lock()
	idle := p.idle
	p.idle, p.closed = nil, true
	p.mu.Unlock()
	for _, s := range idle {
		s.close()
	}
}

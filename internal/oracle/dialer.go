package oracle

import (
	"context"
	"fmt"
	"net"
	"time"
)

// sessionContextKey holds, in the context of a dial, the context whose end closes the session's socket.
type sessionContextKey struct{}

// A dialer opens the sockets of one log-on, which may try several addresses.
//
// It closes a socket when its session ends: the driver does not watch a context
// while it fetches, and a dead server never answers its break. It also closes one
// whose log-on takes too long, as the driver's own timeout ends with the dial.
type dialer struct {
	// timeout is for each address, or 0.
	timeout time.Duration

	socket    net.Conn
	deadline  *time.Timer
	stopWatch func() bool
}

func (d *dialer) DialContext(ctx context.Context, kind, address string) (net.Conn, error) {
	d.stopDeadline()
	d.hangUp()
	socket, err := (&net.Dialer{Timeout: d.timeout}).DialContext(ctx, kind, address)
	if err != nil {
		return nil, err
	}
	d.socket = socket
	closeSocket := func() { _ = socket.Close() }
	if d.timeout > 0 {
		d.deadline = time.AfterFunc(d.timeout, closeSocket)
	}
	if life, ok := ctx.Value(sessionContextKey{}).(context.Context); ok {
		d.stopWatch = context.AfterFunc(life, closeSocket)
	}
	return socket, nil
}

// finish takes the result of the log-on, and returns what to report of it.
func (d *dialer) finish(err error) error {
	if late := d.stopDeadline(); late {
		err = fmt.Errorf("%s has not let us log on within %v; the option connection timeout sets that limit",
			d.socket.RemoteAddr(), d.timeout)
	}
	if err != nil {
		d.hangUp() // the driver leaves the socket open
	}
	return err
}

// stopDeadline reports whether the deadline has passed already.
func (d *dialer) stopDeadline() (late bool) {
	late = d.deadline != nil && !d.deadline.Stop()
	d.deadline = nil
	return late
}

func (d *dialer) hangUp() {
	if d.stopWatch != nil {
		d.stopWatch()
	}
	if d.socket != nil {
		_ = d.socket.Close() // the socket is being abandoned
	}
}

package xstream

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/redoline/redoline/internal/retry"
	"github.com/redoline/redoline/source"
)

// A pump makes every call to the client library, on one thread. It passes on
// each record after its start once, however often it has to attach again.
type pump struct {
	*Reader
	ctx   context.Context
	admin *admin
	start position

	out  chan delivery
	room *semaphore.Weighted // bounds the bytes in out
	err  error               // why out was closed

	mu     sync.Mutex
	stored lcrID // the highest position that Kafka has committed

	// sent is the position of the last record passed on, and scn the highest commit so far.
	sent          lcrID
	scn           source.SCN
	inTransaction bool
	busy          int
}

// A delivery is a record, or news of the server, or with neither a batch that brought nothing.
type delivery struct {
	*lcr
	status  *serverStatus
	trouble error
}

const pumpBytes = 8 << 20

func (r *Reader) newPump(ctx context.Context, a *admin, start position) *pump {
	return &pump{
		Reader: r, ctx: ctx, admin: a, start: start, stored: start.Last, sent: start.Last, scn: start.SCN,
		out: make(chan delivery, 1024), room: semaphore.NewWeighted(pumpBytes),
	}
}

// store notes that Kafka has committed a position. Any goroutine may call it.
func (p *pump) store(id lcrID) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if id.after(p.stored) {
		p.stored = id
	}
}

func (p *pump) lastStored() lcrID {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.stored
}

func (p *pump) run() {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	defer close(p.out)
	defer p.admin.Close()
	what := "reading from outbound server " + p.server
	for p.err == nil {
		p.err = retry.Do(p.ctx, p.config.Log, what, func() error {
			before := p.sent
			err := p.attempt()
			if p.sent.after(before) && !retry.IsPermanent(err) && p.ctx.Err() == nil {
				p.config.Log.Warn(what+" failed; attaching again", "error", err)
				return nil // a session that got somewhere leaves no wait for the next
			}
			return err
		})
	}
}

func (p *pump) attempt() error {
	now, err := p.admin.status()
	if err != nil {
		return err
	}
	from, err := p.origin(now)
	if err != nil {
		return retry.Permanent(err)
	}
	return p.judge(p.session(from))
}

// origin checks that the server can carry on. It never asks for more than
// Kafka has, since a server may take the position to attach at for processed.
func (p *pump) origin(now serverStatus) (origin, error) {
	if err := now.continues(p.start.identity, p.scn); err != nil {
		return origin{}, err
	}
	p.start.identity = now.identity
	switch stored, since := p.lastStored(), p.start.Since; {
	case now.version != p.start.Version:
		return origin{}, fmt.Errorf("outbound server %s has changed its LCRID_VERSION from %d to %d; "+
			"run redoline rewind --to %d --tables active",
			p.server, p.start.Version, now.version, p.scn-1)
	case now.start > p.scn, stored == nil && now.processed > since:
		return origin{}, p.gap(fmt.Errorf("it begins after SCN %d", now.ready()))
	case stored != nil:
		return origin{position: stored}, nil
	case now.processed == since: // the position of that SCN may lie just below the watermark
		return origin{}, nil
	default:
		return origin{scn: since, version: now.version}, nil
	}
}

func (p *pump) gap(cause error) error {
	return fmt.Errorf("outbound server %s cannot carry on from SCN %d: %w; "+
		"another client has read from it, it was made anew, or its redo is gone. "+
		"Restore the redo and run redoline rewind --to %[2]d --tables active, or take a new snapshot under another REDOLINE_PREFIX",
		p.server, p.scn-1, cause)
}

// session attaches, and receives until something fails.
func (p *pump) session(from origin) error {
	a, err := p.attach(from)
	if err != nil {
		return err
	}
	defer a.detach()
	p.busy = 0
	var acknowledged lcrID
	var checked time.Time
	for {
		if stored := p.lastStored(); stored.after(acknowledged) {
			if err := a.acknowledge(stored); err != nil {
				return err
			}
			acknowledged = stored
		}
		if err := p.ctx.Err(); err != nil {
			return err
		}
		l, err := a.next()
		if err != nil {
			return err
		}
		if p.isNew(l) {
			p.send(delivery{lcr: l})
		} else if l.command == cmdEndOfBatch && !p.inTransaction {
			p.send(delivery{})
		}
		if !p.inTransaction && time.Since(checked) >= p.checkEvery {
			now, err := p.admin.status()
			if err != nil {
				return err
			}
			checked = time.Now()
			p.send(delivery{status: &now})
		}
	}
}

// isNew reports whether a record is to be passed on, and if so counts it as sent.
func (p *pump) isNew(l *lcr) bool {
	switch {
	case !l.position.after(p.sent), l.commit <= p.start.Since:
		return false
	case l.command == cmdEndOfBatch:
		if p.inTransaction {
			return false
		}
	case l.command == cmdCommit && p.start.covers(l): // of the transaction that was Passed, which has a position at last
		l.command = cmdEndOfBatch
	case l.command == cmdStart, l.command == cmdControl && !p.inTransaction, p.start.covers(l):
		return false
	default:
		p.inTransaction = l.command != cmdCommit
	}
	p.sent, p.scn = l.position, max(p.scn, l.through())
	return true
}

func (d delivery) room() int64 {
	if d.lcr == nil {
		return 0
	}
	return min(d.weight(), pumpBytes)
}

// send gives up when the context ends.
func (p *pump) send(d delivery) {
	if p.room.Acquire(p.ctx, d.room()) == nil {
		select {
		case p.out <- d:
		case <-p.ctx.Done():
		}
	}
}

// receive returns what was sent, in order.
func (p *pump) receive(timeout <-chan time.Time) (delivery, error) {
	select {
	case d, ok := <-p.out:
		if !ok {
			return d, p.err
		}
		p.room.Release(d.room())
		return d, p.ctx.Err() // after which a send may have been given up
	case <-timeout:
		return delivery{}, errTimeout
	case <-p.ctx.Done():
		return delivery{}, p.ctx.Err()
	}
}

var errTimeout = errors.New("the outbound server is behind")

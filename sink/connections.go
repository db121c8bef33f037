package sink

import (
	"context"
	"errors"
	"log/slog"
	"time"
)

const (
	// maxSideConnections is how many a task opens besides its own. Each alters one table, or writes one lane.
	maxSideConnections = 4
	// spareLifetime is how long those connections are kept without use.
	spareLifetime = 5 * time.Second
)

// connections are those that a task opens to its target besides its own. Only the task's goroutine touches them between calls.
type connections struct {
	reopen func(context.Context) (Target, error)
	log    *slog.Logger
	// open counts them. most is how many there may be, and 0 if all work is to be done on the task's own.
	open, most int

	// spares are those that are not in use. used is when one last was.
	spares []Target
	used   time.Time
}

func newConnections(target Traits, log *slog.Logger) *connections {
	cs := &connections{reopen: target.Reopen, log: log}
	if cs.reopen != nil {
		cs.most = maxSideConnections
	}
	return cs
}

func (cs *connections) closeUnused() {
	if time.Since(cs.used) > spareLifetime {
		cs.closeSpares()
	}
}

func (cs *connections) closeSpares() {
	for len(cs.spares) > 0 {
		_ = cs.takeSpare().Close() // it has no work that could be lost
		cs.open--
	}
}

// takeSpare returns nil if there is none.
func (cs *connections) takeSpare() Target {
	if len(cs.spares) == 0 {
		return nil
	}
	last := cs.spares[len(cs.spares)-1]
	cs.spares = cs.spares[:len(cs.spares)-1]
	return last
}

var errAbandoned = errors.New("the task has ended")

// call does some work on another connection, or on the task's own if none can be had.
func (cs *connections) call(ctx context.Context, own Target, work func(Target) error, await suspender) error {
	other := cs.takeSpare()
	if other == nil && cs.open >= cs.most {
		return work(own)
	} else if other == nil {
		cs.open++
	}
	var openErr, err error
	returned := make(chan struct{})
	go func() {
		defer close(returned)
		if other == nil {
			other, openErr = cs.reopen(ctx)
		}
		if openErr == nil {
			err = work(other)
		}
	}()
	resumed := await(returned)
	<-returned
	if openErr == nil {
		cs.spares = append(cs.spares, other)
		cs.used = time.Now()
	}

	switch {
	case !resumed:
		return errAbandoned
	case openErr == nil:
		return err
	}
	cs.open--
	cs.most = cs.open
	cs.log.Warn("could not open another connection to the target; going on with fewer", "connections", 1+cs.open, "error", openErr)
	return work(own)
}

// callAll does the first of some works on the task's own connection, and meanwhile each of the rest on another.
func (cs *connections) callAll(ctx context.Context, own Target, works []func(Target) error) error {
	var others []*coroutine
	for _, work := range works[1:] {
		c := newCoroutine(func(suspend suspender) error { return cs.call(ctx, own, work, suspend) })
		c.advance()
		others = append(others, c)
	}
	err := works[0](own)
	for _, c := range others {
		c.advance()
		err = errors.Join(err, c.err)
	}
	return err
}

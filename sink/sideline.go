package sink

import (
	"context"
	"errors"
	"iter"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/redoline/redoline/sink/internal/phase"
)

const (
	// slowAfter is how long the other tables wait for a step of DDL.
	slowAfter = 50 * time.Millisecond
	// maxSideConnections is how many a task opens besides its own. Each alters one table, or writes one lane.
	maxSideConnections = 4
	// spareLifetime is how long those connections are kept without use.
	spareLifetime = 5 * time.Second
)

// A sideline has a task's further connections, and runs slow DDL on them beside the rows of other tables.
// To the target each is like another task, and is fenced like one.
//
// A decision that it starts is a coroutine of the task, so the two never run at once. Only its calls to the
// target do. If one of those is slow, the decision is suspended, and a later turn resumes it.
type sideline struct {
	reopen func(context.Context) (Target, error)
	// open counts its connections. most is how many it may have, and 0 if all work is to be done on the task's own.
	open, most int
	log    *slog.Logger

	// spares are the targets that have been reopened and are not in use. used is when one last was.
	spares    []Target
	used      time.Time
	suspended map[*phase.Table]*coroutine
}

// A coroutine is a decision that yields a channel whenever it waits for that to be closed.
type coroutine struct {
	next func() (<-chan struct{}, bool)
	stop func()

	awaits <-chan struct{}
	err    error
}

// A suspender has a coroutine wait for a channel, and reports whether the task is still there.
type suspender = func(<-chan struct{}) bool

func newCoroutine(decide func(suspender) error) *coroutine {
	c := &coroutine{}
	c.next, c.stop = iter.Pull(func(suspend suspender) { c.err = decide(suspend) })
	return c
}

// advance runs it until it waits or ends.
func (c *coroutine) advance() (waits bool) {
	c.awaits, waits = c.next()
	return waits
}

func newSideline(target Traits, log *slog.Logger) *sideline {
	s := &sideline{reopen: target.Reopen, log: log, suspended: map[*phase.Table]*coroutine{}}
	if s.reopen != nil {
		s.most = maxSideConnections
	}
	return s
}

func (s *sideline) idle() bool { return len(s.suspended) == 0 }

// admits reports whether a decision on a table can be started.
func (s *sideline) admits(t *phase.Table) bool {
	return s.suspended[t] == nil && (s.idle() || s.free() > 0)
}

// free returns how many more connections may be used.
func (s *sideline) free() int { return s.most - len(s.suspended) }

// start takes a decision on a table until it ends or is suspended. It must change the table through the target that it is given.
func (s *sideline) start(t *phase.Table, own Target, decide func(Target) error) error {
	if s.most == 0 {
		return decide(own)
	}
	return s.advance(t, newCoroutine(func(suspend suspender) error {
		return decide(sideTarget{Target: own, sideline: s, table: t, suspend: suspend})
	}))
}

func (s *sideline) advance(t *phase.Table, c *coroutine) error {
	if c.advance() {
		s.suspended[t] = c
		return nil
	}
	delete(s.suspended, t)
	return c.err
}

// resume goes on with the decisions whose calls have returned, and reports whether there were any.
func (s *sideline) resume() (resumed bool, err error) {
	if time.Since(s.used) > spareLifetime {
		s.closeSpares()
	}
	for _, t := range slices.Collect(maps.Keys(s.suspended)) {
		c := s.suspended[t]
		select {
		case <-c.awaits:
			resumed = true
			if err := s.advance(t, c); err != nil {
				return true, err
			}
		default:
		}
	}
	return resumed, nil
}

// close waits for the calls under way, so that a failure elsewhere does not undo a long rewrite.
func (s *sideline) close() {
	for _, c := range s.suspended {
		c.stop()
	}
	s.closeSpares()
}

func (s *sideline) closeSpares() {
	for len(s.spares) > 0 {
		_ = s.takeSpare().Close() // it has no work that could be lost
		s.open--
	}
}

// takeSpare returns nil if there is none.
func (s *sideline) takeSpare() Target {
	if len(s.spares) == 0 {
		return nil
	}
	last := s.spares[len(s.spares)-1]
	s.spares = s.spares[:len(s.spares)-1]
	return last
}

var errAbandoned = errors.New("the task has ended")

// callElsewhere does some work on another connection, or on the task's own if none can be had.
func (s *sideline) callElsewhere(ctx context.Context, own Target, work func(Target) error, await suspender) error {
	other := s.takeSpare()
	if other == nil && s.open >= s.most {
		return work(own)
	} else if other == nil {
		s.open++
	}
	var openErr, err error
	returned := make(chan struct{})
	go func() {
		defer close(returned)
		if other == nil {
			other, openErr = s.reopen(ctx)
		}
		if openErr == nil {
			err = work(other)
		}
	}()
	resumed := await(returned)
	<-returned
	if openErr == nil {
		s.spares = append(s.spares, other)
		s.used = time.Now()
	}

	switch {
	case !resumed:
		return errAbandoned
	case openErr == nil:
		return err
	}
	s.open--
	s.most = s.open
	s.log.Warn("could not open another connection to the target; going on with fewer", "connections", 1+s.open, "error", openErr)
	return work(own)
}

// callAll does the first of some works on the task's own connection, and meanwhile each of the rest on another.
func (s *sideline) callAll(ctx context.Context, own Target, works []func(Target) error) error {
	var others []*coroutine
	for _, work := range works[1:] {
		c := newCoroutine(func(suspend suspender) error { return s.callElsewhere(ctx, own, work, suspend) })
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

// A sideTarget is the task's target as one decision on the sideline uses it.
type sideTarget struct {
	Target
	sideline *sideline
	table    *phase.Table
	suspend  suspender
}

func (t sideTarget) Plan(ctx context.Context, c Change) (statements []string, err error) {
	revision := t.table.Revision
	err = t.call(ctx, c, func(target Target) (err error) {
		statements, err = target.Plan(ctx, c)
		return err
	})
	if t.table.Revision != revision {
		return nil, ErrFenced
	}
	return statements, err
}

// Alter may succeed though the table's revision has moved on, as a reload can see it before it returns.
func (t sideTarget) Alter(ctx context.Context, c Change, next TableState) error {
	revision := t.table.Revision
	err := t.call(ctx, c, func(target Target) error { return target.Alter(ctx, c, next) })
	if err != nil && t.table.Revision != revision {
		return ErrFenced
	}
	return err
}

// staysInPlace reports whether a change leaves the names in the target as they are. Only then can other tables' decisions disregard it.
func (t sideTarget) staysInPlace(c Change) bool {
	replica := t.table.Replica()
	return replica != nil && c.Before != nil && c.After != nil && c.Before.Name == replica.Name && c.After.Name == replica.Name
}

// call does some work for a change, on another connection if it can.
func (t sideTarget) call(ctx context.Context, c Change, work func(Target) error) error {
	if !t.staysInPlace(c) {
		return work(t.Target)
	}
	return t.sideline.callElsewhere(ctx, t.Target, work, t.await)
}

// await is a suspender that first gives a call some time to return.
func (t sideTarget) await(returned <-chan struct{}) bool {
	select {
	case <-returned:
		return true
	case <-time.After(slowAfter):
		return t.suspend(returned)
	}
}

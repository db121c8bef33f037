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
	// maxSlowTables is how many tables may be altered at once, each on a connection of its own.
	maxSlowTables = 4
)

// A sideline runs slow DDL beside the rows of other tables. To the target it is like another task, and is fenced like one.
//
// A decision that it starts is a coroutine of the task, so the two never run at once. Only its calls to the
// target do. If one of those is slow, the decision is suspended, and a later turn resumes it.
type sideline struct {
	// reopen is nil if all DDL is to run on the task's own connection.
	reopen func(context.Context) (Target, error)
	log    *slog.Logger

	// spare is a target that has been reopened and is not in use, or nil.
	spare     Target
	suspended map[*phase.Table]*coroutine
}

// A coroutine is a decision that yields a channel whenever it waits for that to be closed.
type coroutine struct {
	next func() (<-chan struct{}, bool)
	stop func()

	awaits <-chan struct{}
	err    error
}

func newSideline(target Traits, log *slog.Logger) *sideline {
	return &sideline{reopen: target.Reopen, log: log, suspended: map[*phase.Table]*coroutine{}}
}

func (s *sideline) idle() bool { return len(s.suspended) == 0 }

// admits reports whether a decision on a table can be started.
func (s *sideline) admits(t *phase.Table) bool {
	return s.suspended[t] == nil && len(s.suspended) < maxSlowTables
}

// start takes a decision on a table until it ends or is suspended. It must change the table through the target that it is given.
func (s *sideline) start(t *phase.Table, own Target, decide func(Target) error) error {
	if s.reopen == nil {
		return decide(own)
	}
	c := &coroutine{}
	c.next, c.stop = iter.Pull(func(suspend func(<-chan struct{}) bool) {
		c.err = decide(sideTarget{Target: own, sideline: s, table: t, suspend: suspend})
	})
	return s.advance(t, c)
}

func (s *sideline) advance(t *phase.Table, c *coroutine) error {
	var waits bool
	c.awaits, waits = c.next()
	if waits {
		s.suspended[t] = c
		return nil
	}
	delete(s.suspended, t)
	return c.err
}

// resume goes on with the decisions whose calls have returned, and reports whether there were any.
func (s *sideline) resume() (resumed bool, err error) {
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
	s.keep(nil)
}

// keep makes a target the spare one.
func (s *sideline) keep(target Target) {
	if s.spare != nil {
		_ = s.spare.Close() // it has no work that could be lost
	}
	s.spare = target
}

// A sideTarget is the task's target as one decision on the sideline uses it.
type sideTarget struct {
	Target
	sideline *sideline
	table    *phase.Table
	suspend  func(<-chan struct{}) bool
}

var errAbandoned = errors.New("the task has ended")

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
	s := t.sideline
	if s.reopen == nil || !t.staysInPlace(c) {
		return work(t.Target)
	}
	other, reopen := s.spare, s.reopen
	s.spare = nil
	var openErr, err error
	returned := make(chan struct{})
	go func() {
		defer close(returned)
		if other == nil {
			other, openErr = reopen(ctx)
		}
		if openErr == nil {
			err = work(other)
		}
	}()
	resumed := t.await(returned)
	if openErr == nil {
		s.keep(other)
	}

	switch {
	case !resumed:
		return errAbandoned
	case openErr == nil:
		return err
	}
	s.log.Warn("could not open another connection for DDL, so the other tables wait for it", "error", openErr)
	s.reopen = nil
	return work(t.Target)
}

// await returns once a call has returned, and reports whether the task is still there.
func (t sideTarget) await(returned <-chan struct{}) bool {
	select {
	case <-returned:
		return true
	case <-time.After(slowAfter):
	}
	resumed := t.suspend(returned)
	<-returned
	return resumed
}

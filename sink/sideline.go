package sink

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/redoline/redoline/sink/internal/phase"
)

// slowAfter is how long the other tables wait for a step of DDL.
const slowAfter = 50 * time.Millisecond

// A sideline runs slow DDL beside the rows of other tables. To the target it is like another task, and is fenced like one.
//
// A decision that it starts is a coroutine of the task, so the two never run at once. Only its calls to the
// target do. If one of those is slow, the decision is suspended, and a later turn resumes it.
type sideline struct {
	connections *connections
	suspended   map[*phase.Table]*coroutine
}

func newSideline(target Traits, log *slog.Logger) *sideline {
	return &sideline{connections: newConnections(target, log), suspended: map[*phase.Table]*coroutine{}}
}

func (s *sideline) idle() bool { return len(s.suspended) == 0 }

// admits reports whether a decision on a table can be started.
func (s *sideline) admits(t *phase.Table) bool {
	return s.suspended[t] == nil && (s.idle() || s.free() > 0)
}

// free returns how many more connections may be used.
func (s *sideline) free() int { return s.connections.most - len(s.suspended) }

// start takes a decision on a table until it ends or is suspended. It must change the table through the target that it is given.
func (s *sideline) start(t *phase.Table, own Target, decide func(Target) error) error {
	if s.connections.most == 0 {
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
	s.connections.closeUnused()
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
	s.connections.closeSpares()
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
	return t.sideline.connections.call(ctx, t.Target, work, t.await)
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

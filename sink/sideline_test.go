package sink_test

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/ops/control"
	"github.com/redoline/redoline/sink"
)

// A reopening target has a function stand in for its Reopen.
type reopening struct {
	sink.Target
	reopen func(context.Context) (sink.Target, error)
}

func (r reopening) Traits() sink.Traits {
	traits := r.Target.Traits()
	traits.Reopen = r.reopen
	return traits
}

// slowDDL runs a task whose first change of the table A on another connection is left to a function.
func (r *rig) slowDDL(slow func(run func() error) error) {
	var met atomic.Bool
	gate := func(c call, run func() error) error {
		if c.change.After != nil && c.change.After.Name.Table == "A" && !met.Swap(true) {
			return slow(run)
		}
		return run()
	}
	target := r.open()
	r.startTask(r.config(), reopening{target, func(ctx context.Context) (sink.Target, error) {
		other, err := target.Traits().Reopen(ctx)
		return gated{other, gate}, err
	}})
}

func (r *rig) request(table string, action event.Action) {
	_, err := control.Send(r.Context(), r.ops(), control.Request{Table: table, Action: action, By: "test"})
	r.check(err)
}

const twoEmptyTables = `CREATE TABLE a (id NUMBER(9) PRIMARY KEY)
	CREATE TABLE b (id NUMBER(9) PRIMARY KEY)
	= b id:
	`

func TestOtherTablesGoOnDuringSlowDDL(t *testing.T) {
	refusal := &sink.Refusal{Reason: "no room"}
	tests := []struct {
		name, kind string
		// slow is the change, which wait holds up.
		slow   func(run func() error, wait func()) error
		follow bool
	}{
		{"it succeeds", "postgres", func(run func() error, wait func()) error { wait(); return run() }, false},
		{"it succeeds, where DDL commits by itself", "mysql", func(run func() error, wait func()) error { wait(); return run() }, false},
		{"its answer is late", "postgres", func(run func() error, wait func()) error { defer wait(); return run() }, false},
		{"it is fenced", "postgres", func(_ func() error, wait func()) error { wait(); return sink.ErrFenced }, false},
		{"its connection breaks", "postgres", func(_ func() error, wait func()) error { wait(); return errors.New("broken") }, false},
		{"it is refused", "postgres", func(_ func() error, wait func()) error { wait(); return refusal }, true},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, tt.kind)
			r.play(twoEmptyTables + "ALTER TABLE a ADD v NUMBER(9)\n+ a 1 1\nALTER TABLE a ADD w NUMBER(9)\n+ a 2 2 2")
			r.publish()
			begun, release := r.gate()
			r.slowDDL(func(run func() error) error { return tt.slow(run, begun) })

			release(func() {
				r.play("+ b 1\nALTER TABLE b ADD v NUMBER(9)\n+ b 2 2")
				r.publish()
				r.untilAltered("b", "v", "id v: 1 -, 2 2")
			})
			if tt.follow {
				r.untilPaused("no room")
				r.request("a", event.ActionFollow)
			}
			r.untilAltered("a", "w", "id v w: 1 1 -, 2 2 2")
		})
	}
}

// gate returns a function that waits, and one that does some work during that wait and then ends it.
func (r *rig) gate() (wait func(), release func(meanwhile func())) {
	begun, released := make(chan struct{}), make(chan struct{})
	wait = func() {
		close(begun)
		<-released
	}
	return wait, func(meanwhile func()) {
		defer close(released)
		r.until(func() string {
			select {
			case <-begun:
				return ""
			default:
				return "no DDL has come on another connection"
			}
		})
		meanwhile()
	}
}

// untilAltered is untilHolds, but first waits for a column, as PostgreSQL will not repeat a query whose columns have changed.
func (r *rig) untilAltered(table, column, want string) {
	r.until(func() string {
		if _, err := r.replica.Exec("SELECT " + column + " FROM " + r.replica.Name(splitName(table))); err != nil {
			return err.Error()
		}
		return ""
	})
	r.untilHolds(table, want)
}

func (r *rig) untilPaused(reason string) {
	r.until(func() string {
		if !strings.Contains(r.status(), reason) {
			return "no table is paused for " + reason
		}
		return ""
	})
}

func TestARequestOutlastsItsSlowDDLBeingFenced(t *testing.T) {
	t.Parallel()
	r := newRig(t, "postgres")
	r.play(twoEmptyTables + "policy add=pause\nALTER TABLE a ADD v NUMBER(9)\n+ a 1 1\n? S.A is paused\nask a follow")
	wait, release := r.gate()
	r.slowDDL(func(func() error) error {
		wait()
		return sink.ErrFenced
	})
	release(func() {
		r.play("+ b 1")
		r.publish()
		r.untilHolds("b", "id: 1")
	})
	r.untilAltered("a", "v", "id v: 1 1")
}

func TestDDLNeedsNoSecondConnection(t *testing.T) {
	t.Parallel()
	r := newRig(t, "sqlite")
	r.play(twoEmptyTables + "ALTER TABLE a ADD v NUMBER(9)\n+ a 1 1")
	r.publish()
	r.check(r.apply(reopening{r.open(), func(context.Context) (sink.Target, error) { return nil, errors.New("too many clients") }}))
	r.untilHolds("a", "id v: 1 1")
}

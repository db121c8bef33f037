package sink_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/sink"
)

const twoKeyedTables = `CREATE TABLE a (id NUMBER(9) PRIMARY KEY, v NUMBER(9) NOT NULL)
	CREATE TABLE b (id NUMBER(9) PRIMARY KEY, v NUMBER(9) NOT NULL)
	= b id v:`

// Three tasks share two tables. One partition of A lags while DDL and later rows
// arrive. Its task then leaves and another joins, and only then may it go on.
func TestTheBarrierHoldsThroughARebalance(t *testing.T) {
	tests := []struct {
		name, then, wantA, wantB string
		morePartitions           int
	}{
		{name: "truncate", then: "TRUNCATE TABLE a\n" + lines("+ a 1# 3"), wantA: rows("1# 3"), wantB: rows("# 2")},
		{name: "two tables swap names", wantA: rows("# 4"), wantB: rows("# 3"),
			then: "RENAME a TO tmp\nRENAME b TO a\nRENAME tmp TO b\n" + lines("~ a # 2 > # 4") + lines("~ b # 1 > # 3")},
		{name: "drop and re-create", wantA: rows("x# 3"), wantB: rows("# 2"),
			then: "DROP TABLE a PURGE\nCREATE TABLE a (id VARCHAR2(9) PRIMARY KEY, v NUMBER(9))\n" + lines("+ a x# 3")},
		{name: "a change of key", wantA: rows("0 #"), wantB: rows("# 2"),
			then: lines("~ a # 1 > # #") + "ALTER TABLE a DROP PRIMARY KEY\nALTER TABLE a ADD PRIMARY KEY (v)\n" + lines("~ a # # > 0 #")},
		{name: "more partitions", morePartitions: 4, then: lines("~ a # 1 > # 3"), wantA: rows("# 3"), wantB: rows("# 2")},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, "postgres")
			r.play("policy table=drop\n" + twoKeyedTables)
			tasks := &laggingTasks{rig: r}
			for range 3 {
				tasks.join()
			}
			r.untilShared(3)

			r.play(lines("+ a # 1") + lines("+ b # 2"))
			r.publish()
			admin := kadm.NewClient(r.client())
			if tt.morePartitions > 0 {
				added, err := admin.CreatePartitions(t.Context(), tt.morePartitions, "p.S.A")
				r.check(errors.Join(err, added.Error()))
			}
			r.play(tt.then)
			r.publish()
			tasks.untilHeldUp()
			tasks.stops[tasks.laggard.Load()]()
			tasks.join()
			r.untilShared(3)
			tasks.untilHeldUp()
			tasks.released.Store(true)

			r.untilCaughtUp()
			r.untilHolds("a", "id v: "+tt.wantA)
			r.untilHolds("b", "id v: "+tt.wantB)
			ends, err := admin.ListEndOffsets(t.Context(), "p.S.A")
			r.check(err)
			var inNew int64
			for i := range tt.morePartitions {
				inNew += ends["p.S.A"][int32(3+i)].Offset
			}
			if tt.morePartitions > 0 && inNew == 0 {
				t.Error("no row went to a new partition")
			}
		})
	}
}

// laggingTasks cannot write one partition of A until they are released.
type laggingTasks struct {
	rig      *rig
	stops    []func()
	released atomic.Bool
	// laggard is the place among the stops of the task that last tried that partition.
	laggard, refusals, writes atomic.Int64
}

func (l *laggingTasks) join() {
	r := l.rig
	c, number := r.config(), int64(len(l.stops))
	c.OnDDL = func(e *event.DDL, _ []string) {
		if !l.released.Load() {
			r.Errorf("version %d, %q, has overtaken a partition", e.Version, e.Statement)
		}
	}
	lags := func(m sink.Move) bool { return m.Partition == sink.Partition{Topic: "p.S.A", Index: 2} }
	gate := func(c call, run func() error) error {
		if !l.released.Load() && slices.ContainsFunc(c.moves, lags) {
			l.laggard.Store(number)
			l.refusals.Add(1)
			return sink.ErrFenced // the task tries again, and stays in its group
		}
		l.writes.Add(int64(len(c.batches)))
		return run()
	}
	l.stops = append(l.stops, r.startTask(c, gated{r.open(), gate}))
}

func (l *laggingTasks) untilHeldUp() {
	before := l.refusals.Load()
	l.rig.until(func() string {
		if l.refusals.Load() < before+10 || l.writes.Load() == 0 {
			return "the tasks have not come to the barrier"
		}
		return ""
	})
}

// untilCaughtUp waits until the running tasks have applied all that is published.
func (r *rig) untilCaughtUp() {
	r.Helper()
	r.until(func() string {
		status, err := r.ops().Status(r.Context())
		r.check(err)
		for _, t := range status.Tables {
			if t.Behind > 0 && t.Pause == nil {
				return fmt.Sprintf("%s is behind", t.Name)
			}
		}
		return ""
	})
}

func TestAFrozenTaskChangesNothingAfterItsSuccessorsTruncate(t *testing.T) {
	for name, freezesAt := range map[string]func(call) bool{
		"with earlier rows in hand": func(c call) bool { return len(c.batches) > 0 },
		"with the TRUNCATE in hand": func(c call) bool { return c.change.Truncate },
	} {
		for _, kind := range targetKinds {
			t.Run(name+"/"+kind, func(t *testing.T) {
				t.Parallel()
				r := newRig(t, kind)
				r.play(twoKeyedTables + "\n" + lines("+ a # 1") + "TRUNCATE TABLE a\n" + lines("+ a 1# 2"))
				r.publish()
				var frozen atomic.Bool
				thaw, outcome := make(chan struct{}), make(chan error, 1)
				wake := sync.OnceFunc(func() { close(thaw) })
				defer wake()
				// In one process its heartbeats would go on. In a group of its own, it is as one that has been evicted.
				evicted := r.config()
				evicted.Name = "evicted"
				stop := r.startTask(evicted, gated{r.open(), func(c call, run func() error) error {
					if !freezesAt(c) || frozen.Swap(true) {
						return run()
					}
					<-thaw
					err := run()
					outcome <- err
					return err
				}})
				r.until(func() string { return map[bool]string{false: "the task has not frozen"}[frozen.Load()] })

				r.play("= a id v: " + rows("1# 2"))
				wake()
				if err := <-outcome; !errors.Is(err, sink.ErrFenced) {
					t.Errorf("its call returned %v, want ErrFenced", err)
				}
				r.play("+ a 20 3")
				r.publish()
				r.untilHolds("a", "id v: "+rows("1# 2")+", 20 3") // it works on
				stop()
			})
		}
	}
}

// A task that is stopped leaves its group at once, so that nobody waits for its session to run out.
func TestAStoppedTaskHandsOver(t *testing.T) {
	t.Parallel()
	r := newRig(t, "postgres")
	r.play(twoKeyedTables + "\nCREATE TABLE bag (n NUMBER(9))\n= bag n:")
	var writing atomic.Bool
	stop := r.startTask(r.config(), gated{r.open(), func(c call, run func() error) error {
		err := run()
		if len(c.batches) > 0 && !writing.Swap(true) {
			<-c.ctx.Done() // the signal comes between a commit and its answer
			return c.ctx.Err()
		}
		return err
	}})
	r.startTask(r.config(), r.open())
	r.untilShared(2)

	r.play(lines("+ a # 1 & + b # 1 & + bag #"))
	r.publish()
	r.until(func() string { return map[bool]string{false: "the task has not written"}[writing.Load()] })
	stop()
	if members, _ := r.workers(kadm.NewClient(r.client())); members != 1 {
		t.Errorf("the group has %d members once one of two has stopped", members)
	}
	r.play(lines("~ a # 1 > # 2 & - b # 1 & + bag #"))
	r.publish()
	r.untilCaughtUp()
	r.untilHolds("a", "id v: "+rows("# 2"))
	r.untilHolds("b", "id v:")
	r.untilHolds("bag", "n: "+rows("#, #"))
	if status := r.status(); strings.Contains(status, "paused") {
		t.Error(status)
	}
}

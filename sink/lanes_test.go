package sink_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/redoline/redoline/sink"
)

// applyWatching runs a task to its end. The calls on its further connections go through a gate, and it may open only so many.
func (r *rig) applyWatching(connections int32, gate func(c call, run func() error) error) {
	r.publish()
	target := r.open()
	var opened atomic.Int32
	r.check(r.apply(reopening{target, func(ctx context.Context) (sink.Target, error) {
		if opened.Add(1) > connections {
			return nil, errors.New("too many clients")
		}
		other, err := target.Traits().Reopen(ctx)
		return gated{other, gate}, err
	}}))
	r.settled = true
}

// backlog returns steps that insert so many rows into the table A, and then raise the value of each.
func backlog(rows int) string {
	var inserts, updates []string
	for id := range rows {
		inserts = append(inserts, fmt.Sprintf("+ a %d 1", id))
		updates = append(updates, fmt.Sprintf("~ a %d 1 > %[1]d 2", id))
	}
	return strings.Join(inserts, " & ") + "\n" + strings.Join(updates, " & ") + "\n"
}

func (r *rig) expectTotals(want string) {
	r.Helper()
	var rows, sum int
	r.check(r.replica.QueryRow("SELECT count(*), sum(v) FROM "+r.replica.Name(splitName("a"))).Scan(&rows, &sum))
	if got := fmt.Sprintf("%d rows, sum %d", rows, sum); got != want {
		r.Errorf("the table has %s, want %s\n%s", got, want, r.status())
	}
}

func TestABacklogIsWrittenInLanes(t *testing.T) {
	broken := errors.New("broken")
	tests := []struct {
		name, kind  string
		connections int32
		// first stands for the first write in a lane.
		first func(run func() error) error
	}{
		{"all goes well", "postgres", 4, func(run func() error) error { return run() }},
		{"all goes well in MySQL", "mysql", 4, func(run func() error) error { return run() }},
		{"there is only one more connection", "postgres", 1, func(run func() error) error { return run() }},
		{"a lane breaks", "postgres", 4, func(func() error) error { return broken }},
		{"a lane's answer is lost", "postgres", 4, func(run func() error) error { return errors.Join(run(), broken) }},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, tt.kind)
			r.play("CREATE TABLE a (id NUMBER(9) PRIMARY KEY, v NUMBER(9))\n" + backlog(6000))
			var writes atomic.Int32
			r.applyWatching(tt.connections, func(c call, run func() error) error {
				if len(c.batches) > 0 && writes.Add(1) == 1 {
					return tt.first(run)
				}
				return run()
			})
			if writes.Load() == 0 {
				t.Error("no rows were written on another connection")
			}
			r.expectTotals("6000 rows, sum 12000")
			if status := r.status(); strings.Contains(status, "suspect") {
				t.Error(status)
			}
		})
	}
}

func TestARowThatALaneMeetsPausesItsTable(t *testing.T) {
	t.Parallel()
	r := newRig(t, "postgres")
	r.play("CREATE TABLE a (id NUMBER(9) PRIMARY KEY, v NUMBER(9))\nhand ALTER TABLE {a} ADD CONSTRAINT few CHECK (id % 1000 <> 999)")
	r.play(backlog(6000) + "? S.A is paused .* few\nhand ALTER TABLE {a} DROP CONSTRAINT few\nask a retry")
	r.catchUp()
	r.expectTotals("6000 rows, sum 12000")
}

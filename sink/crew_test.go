package sink_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/redoline/redoline/sink"
)

// A call is a Write's batches and moves, or an Alter's change.
type call struct {
	ctx     context.Context
	batches []sink.Batch
	moves   []sink.Move
	change  sink.Change
}

// A gated target leaves it to a function whether and when each call runs.
type gated struct {
	sink.Target
	gate func(c call, run func() error) error
}

func (gated) Traits() sink.Traits { return sink.Traits{} }

func (g gated) Write(ctx context.Context, batches []sink.Batch, moves []sink.Move) error {
	return g.gate(call{ctx: ctx, batches: batches, moves: moves}, func() error { return g.Target.Write(ctx, batches, moves) })
}

func (g gated) Alter(ctx context.Context, c sink.Change, next sink.TableState) error {
	return g.gate(call{ctx: ctx, change: c}, func() error { return g.Target.Alter(ctx, c, next) })
}

// startTask runs a sink task until stop is called, which is to it what SIGTERM is to the command.
func (r *rig) startTask(c sink.Config, target sink.Target) (stop func()) {
	ctx, cancel := context.WithCancel(r.Context())
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer target.Close()
		if err := sink.Run(ctx, c, target); !errors.Is(err, context.Canceled) {
			r.Errorf("a task ended: %v", err)
		}
	}()
	stop = func() { cancel(); <-done }
	r.Cleanup(stop)
	return stop
}

// until repeats a check until it finds nothing amiss.
func (r *rig) until(amiss func() string) {
	r.Helper()
	for began := time.Now(); ; time.Sleep(50 * time.Millisecond) {
		problem := amiss()
		if problem == "" {
			return
		}
		if r.Failed() || time.Since(began) > patience {
			r.Fatalf("%s\n%.2000s", problem, r.status())
		}
	}
}

// untilHolds waits for the running tasks to give a table those contents.
func (r *rig) untilHolds(table, want string) {
	r.Helper()
	r.until(func() string {
		if got := r.contents(table); got != want {
			return fmt.Sprintf("%s holds %q, want %q", table, got, want)
		}
		return ""
	})
}

// workers returns how many tasks are in the group, and how many of them have partitions.
func (r *rig) workers(admin *kadm.Client) (members, busy int) {
	groups, err := admin.DescribeGroups(r.Context(), "sink")
	r.check(err)
	for _, m := range groups["sink"].Members {
		if assigned, ok := m.Assigned.AsConsumer(); ok && len(assigned.Topics) > 0 {
			busy++
		}
	}
	return len(groups["sink"].Members), busy
}

// untilShared waits until n tasks have partitions.
func (r *rig) untilShared(n int) {
	r.Helper()
	admin := kadm.NewClient(r.client())
	r.until(func() string {
		if members, busy := r.workers(admin); members != n || busy != n {
			return fmt.Sprintf("%d of %d tasks have partitions, want %d", busy, members, n)
		}
		return ""
	})
}

// nine repeats a pattern with # as 1 to 9, which are keys of every partition.
func nine(pattern, separator string) string {
	var all []string
	for digit := '1'; digit <= '9'; digit++ {
		all = append(all, strings.ReplaceAll(pattern, "#", string(digit)))
	}
	return strings.Join(all, separator)
}

func lines(pattern string) string { return nine(pattern, "\n") + "\n" }
func rows(pattern string) string  { return nine(pattern, ", ") }

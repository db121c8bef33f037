package kafka

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/retry"
)

// outageGrace is how long work must keep failing before it counts as an outage.
const outageGrace = 3 * time.Second

// ReportOutages returns a context under which lasting failures of retry.Do are
// put on the control topic, as is their end. sink is empty for a source task.
// stop ends the reports.
func (c Cluster) ReportOutages(ctx context.Context, p event.Prefix, sink string) (_ context.Context, stop func()) {
	host, _ := os.Hostname()
	troubles := &retry.Troubles{}
	reporter := &outageReporter{cluster: c, prefix: p, sink: sink, task: fmt.Sprintf("%s/%.6s", host, rand.Text())}
	life, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() {
		for retry.Sleep(life, time.Second) == nil {
			reporter.report(ctx, outageOf(troubles))
		}
		reporter.report(ctx, event.Outage{}) // a task that has ended has none
	})
	stop = func() {
		cancel()
		running.Wait()
	}
	return retry.Watch(ctx, troubles), stop
}

// outageOf returns the work that has kept failing longest, or the zero Outage.
func outageOf(troubles *retry.Troubles) event.Outage {
	since, err := troubles.Oldest()
	if err == nil || time.Since(since) <= outageGrace {
		return event.Outage{}
	}
	return event.Outage{Since: since.UTC(), Error: err.Error()}
}

// An outageReporter keeps the control topic up to date on one task's outage.
type outageReporter struct {
	cluster    Cluster
	prefix     event.Prefix
	sink, task string

	last     event.Outage
	lastSent time.Time
}

// report writes a record if the outage has changed, or is due to be repeated.
func (r *outageReporter) report(ctx context.Context, now event.Outage) {
	changed := !now.Since.Equal(r.last.Since)
	due := !now.Since.IsZero() && time.Since(r.lastSent) >= event.OutageRepeat
	if !changed && !due {
		return
	}
	// The wait is short, as the cluster may be the trouble. The next call tries again.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	_, err := r.cluster.WriteControls(ctx, r.prefix, event.Control{By: r.task, Sink: r.sink, Outage: &now})
	if err == nil {
		r.last = now
		r.lastSent = time.Now()
	}
}

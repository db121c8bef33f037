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
	task, troubles := fmt.Sprintf("%s/%.6s", host, rand.Text()), &retry.Troubles{}
	life, cancel := context.WithCancel(ctx)
	var reporter sync.WaitGroup
	reporter.Go(func() {
		var told event.Outage
		var at time.Time
		for ended := false; !ended; {
			ended = retry.Sleep(life, time.Second) != nil
			now := event.Outage{}
			if since, err := troubles.Oldest(); err != nil && time.Since(since) > outageGrace && !ended {
				now = event.Outage{Since: since.UTC(), Error: err.Error()}
			}
			if now.Since.Equal(told.Since) && (now.Since.IsZero() || time.Since(at) < event.OutageRepeat) {
				continue
			}
			if c.tell(ctx, p, event.Control{By: task, Sink: sink, Outage: &now}) == nil {
				told, at = now, time.Now()
			}
		}
	})
	return retry.Watch(ctx, troubles), func() { cancel(); reporter.Wait() }
}

// tell writes one record, and does not wait long for a cluster that may be the trouble.
func (c Cluster) tell(ctx context.Context, p event.Prefix, control event.Control) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	_, err := c.WriteControls(ctx, p, control)
	return err
}

package sink

import (
	"context"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/sink/internal/phase"
)

// A oneState target keeps the state of one table, and calls stored once after the next change.
type oneState struct {
	Target
	state  TableState
	stored func()
}

func (o *oneState) Load(context.Context) (Progress, error) {
	return Progress{Tables: []TableState{o.state}}, nil
}

func (o *oneState) Alter(_ context.Context, _ Change, next TableState) error {
	o.state = next
	if stored := o.stored; stored != nil {
		o.stored = nil
		stored()
	}
	return nil
}

func TestTheLastReportIsTrueWhenAnotherTaskEndsASnapshot(t *testing.T) {
	for name, overtakes := range map[string]bool{"in turn": false, "before the first has reported": true} {
		t.Run(name, func(t *testing.T) {
			check := func(err error) {
				t.Helper()
				if err != nil {
					t.Fatal(err)
				}
			}
			broker, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, "p.control"))
			check(err)
			defer broker.Close()
			config, target := Config{Brokers: broker.ListenAddrs(), Prefix: "p", Name: "s"}, &oneState{}
			client, err := config.cluster().Client()
			check(err)
			defer client.Close()
			start := func() *applier {
				progress := newProgress(config, target)
				reports := newReporter(controlWriter{client, config.Prefix, config.Name}, progress, false)
				return &applier{progress: progress, reports: reports}
			}
			store := func(task *applier, revision int64, data string) {
				state, err := phase.Decode(data)
				check(err)
				check(task.store(t.Context(), task.progress.target, phase.Store{Table: 1, Revision: revision, State: state}))
				check(task.reports.confirm(t.Context()))
			}
			first, second := start(), start()

			end := func() {
				check(second.progress.reload(t.Context()))
				store(second, 2, `{"format":1}`)
			}
			if overtakes {
				target.stored = end
			}
			store(first, 1, `{"format":1,"filling":true}`)
			if !overtakes {
				end()
			}

			var last *event.Report
			check(config.cluster().Controls(t.Context(), "p", func(c *event.Control, _ int64) { last = c.Report }))
			if last == nil || last.Filling {
				t.Errorf("the last report is %+v, though the table is filled", last)
			}
		})
	}
}

func (*oneState) Traits() Traits { return Traits{} }

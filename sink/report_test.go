package sink

import (
	"context"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/redoline/redoline/event"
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
			first, second := newTask(config, target), newTask(config, target)
			first.own, err = first.cluster().Client()
			check(err)
			defer first.own.Close()
			second.own = first.own

			end := func() {
				check(second.reload(t.Context()))
				check(second.store(t.Context(), second.table(1), Change{}, state{}))
				check(second.confirmReports(t.Context()))
			}
			if overtakes {
				target.stored = end
			}
			check(first.store(t.Context(), first.table(1), Change{}, state{Filling: true}))
			check(first.confirmReports(t.Context()))
			if !overtakes {
				end()
			}

			var last *event.Report
			check(first.cluster().Controls(t.Context(), "p", func(c *event.Control, _ int64) { last = c.Report }))
			if last == nil || last.Filling {
				t.Errorf("the last report is %+v, though the table is filled", last)
			}
		})
	}
}

func (*oneState) Traits() Traits { return Traits{} }

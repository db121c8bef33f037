package sink

import (
	"context"
	"reflect"

	"github.com/redoline/redoline/event"
)

// Status goes by the last report on a table, and any task may change a table's
// state. So a task reports each change that it stores. Its report may then land
// after that of a later change, so it reads the state once more, and corrects itself.

// report tells the control topic of a table's state, unless that is what this task knows the topic to have.
func (k *task) report(ctx context.Context, t *table) error {
	if reflect.DeepEqual(k.reportOf(t), t.reported) {
		return nil
	}
	return k.sendReport(ctx, t)
}

func (k *task) reportOf(t *table) event.Report {
	r := t.report()
	r.HoldsSink = r.Pause != nil && k.pausesAll()
	return r
}

func (k *task) sendReport(ctx context.Context, t *table) error {
	if k.own == nil { // a rehearsal has no Kafka
		return nil
	}
	r := k.reportOf(t)
	if err := k.tell(ctx, t, event.Control{Report: &r}); err != nil {
		return err
	}
	t.reported = r
	k.unconfirmed = append(k.unconfirmed, t)
	return nil
}

// confirmReports reports again on the tables that another task has changed since this one's report was made.
func (k *task) confirmReports(ctx context.Context) error {
	if len(k.unconfirmed) == 0 {
		return nil
	}
	if err := k.reload(ctx); err != nil {
		return err
	}
	for range len(k.unconfirmed) { // those that are added meanwhile need another reload
		if err := k.report(ctx, k.unconfirmed[0]); err != nil {
			return err
		}
		k.unconfirmed = k.unconfirmed[1:]
	}
	return nil
}

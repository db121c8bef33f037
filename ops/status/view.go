package status

import (
	"cmp"
	"context"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/catalogimage"
	"github.com/redoline/redoline/internal/kafka"
)

// A view follows a pipeline's own topics.
type view struct {
	pipeline Pipeline
	// client is nil until the first catchUp.
	client *kgo.Client
	// next holds the offset up to which each of the own topics has been read.
	next map[string]int64

	checkpoint *event.Checkpoint
	fold       *fold
	histories  *histories
	lag        *lagMeter
}

func newView(p Pipeline) *view {
	v := &view{pipeline: p}
	v.reset()
	return v
}

// reset forgets all that has been read.
func (v *view) reset() {
	v.next = map[string]int64{}
	v.checkpoint = &event.Checkpoint{}
	v.fold = newFold()
	v.histories = newHistories(v.pipeline)
	v.lag = newLagMeter(v.pipeline.Cluster())
}

func (v *view) close() {
	if v.client != nil {
		v.client.Close()
	}
}

// catchUp reads what the own topics have gained.
func (v *view) catchUp(ctx context.Context) (err error) {
	if v.client == nil {
		v.client, err = v.pipeline.Cluster().Client()
		if err != nil {
			return err
		}
	}
	prefix := v.pipeline.Prefix
	ddl, control, checkpoint := prefix.DDL(), prefix.Control(), prefix.Checkpoint()
	admin := kadm.NewClient(v.client)
	starts, err := kafka.ListOffsets(ctx, admin.ListStartOffsets, ddl, control)
	if err != nil {
		return err
	}
	ends, err := kafka.ListOffsets(ctx, admin.ListCommittedOffsets, ddl, control, checkpoint)
	if err != nil {
		return err
	}
	if err := kafka.CheckHistoryStart(prefix, starts[ddl]); err != nil {
		return err
	}
	if ends[ddl] < v.next[ddl] || ends[control] < v.next[control] { // the topics were made anew
		v.reset()
	}
	if ends[checkpoint] != v.next[checkpoint] {
		if err := v.readCheckpoint(ctx); err != nil {
			return err
		}
		v.next[checkpoint] = ends[checkpoint]
		// The ends are listed again, so that they include all that this checkpoint covers.
		ends, err = kafka.ListOffsets(ctx, admin.ListCommittedOffsets, ddl, control)
		if err != nil {
			return err
		}
	}
	if v.next[ddl] == 0 && ends[ddl] > catalogimage.MinSaving {
		if err := v.takeImage(ctx); err != nil {
			return err
		}
	}
	v.next[control] = max(v.next[control], starts[control])
	return v.read(ctx, kafka.Between(ddl, v.next[ddl], ends[ddl]), kafka.Between(control, v.next[control], ends[control]))
}

// takeImage folds the image of the catalog, in place of the events that it stands for.
func (v *view) takeImage(ctx context.Context) error {
	image, err := catalogimage.Load(ctx, v.pipeline.Cluster(), v.pipeline.Prefix)
	if err != nil {
		return err
	}
	for _, e := range image.Events {
		v.fold.takeDDL(e.DDL)
	}
	v.next[v.pipeline.Prefix.DDL()] = image.Next()
	return nil
}

func (v *view) readCheckpoint(ctx context.Context) error {
	last, err := v.pipeline.Cluster().LastCheckpoint(ctx, v.pipeline.Prefix)
	if err != nil {
		return err
	}
	last = cmp.Or(last, &event.Checkpoint{})
	if v.checkpoint.Stream != "" && last.Stream != v.checkpoint.Stream { // the topics were made anew
		v.reset()
	}
	v.checkpoint = last
	v.lag.remember(last)
	return nil
}

// read folds ranges of the DDL and control topics. After an error, the next call goes on where it left off.
func (v *view) read(ctx context.Context, ranges ...kafka.Range) error {
	prefix := v.pipeline.Prefix
	visitors := map[string]kafka.Visitor{
		prefix.DDL():     kafka.VisitDDL(v.fold.takeDDL),
		prefix.Control(): kafka.VisitControls(v.fold.takeControl, v.fold.unreadable.Add),
	}
	visit := func(r *kgo.Record) error {
		if err := visitors[r.Topic](r); err != nil {
			return err
		}
		v.next[r.Topic] = r.Offset + 1
		return nil
	}
	if err := v.pipeline.Cluster().Read(ctx, visit, ranges...); err != nil {
		return err
	}
	for _, r := range ranges { // they may end in markers
		v.next[r.Topic] = max(v.next[r.Topic], r.End)
	}
	return nil
}

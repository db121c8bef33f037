// Package status tells the state of a pipeline. It works through Kafka alone,
// so it needs no access to a source or target, and no running task.
package status

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/kafka"
)

// refreshLimit ends a wait for a cluster that has gone. What was read by then is kept.
const refreshLimit = 30 * time.Second

// A Pipeline names a source's topics, and one sink of them.
type Pipeline struct {
	Brokers []string
	Kafka   kafka.Options
	Prefix  event.Prefix
	Sink    string
}

// Cluster returns the one that has the topics.
func (p Pipeline) Cluster() kafka.Cluster { return kafka.NewCluster(p.Brokers, p.Kafka) }

// Status reads the pipeline's state.
func (p Pipeline) Status(ctx context.Context) (*Status, error) {
	v := newView(p)
	defer v.close()
	all, err := v.refresh(ctx, false)
	if err != nil {
		return nil, kafka.Advise(err)
	}
	return all[0], nil
}

// Watch yields the pipeline's state each time it is asked, and reads only what
// is new since the last time. The first Status is that of the Pipeline's sink,
// and those of the other sinks follow. It goes on after an error, until ctx ends.
func (p Pipeline) Watch(ctx context.Context) iter.Seq2[[]*Status, error] {
	return func(yield func([]*Status, error) bool) {
		v := newView(p)
		defer v.close()
		var recent rates
		for {
			limited, cancel := context.WithTimeout(ctx, refreshLimit)
			all, err := v.refresh(limited, true)
			if err == nil {
				recent.measure(all)
			}
			cancel()
			if ctx.Err() != nil || !yield(all, kafka.Advise(err)) {
				return
			}
		}
	}
}

// Tables returns the tables as the Pipeline's sink has them, oldest first, without their lag.
func (p Pipeline) Tables(ctx context.Context) ([]*Table, error) {
	f := p.Follow()
	defer f.Close()
	tables, err := f.Tables(ctx)
	f.view.fold.unreadable.Warn(p.Kafka.Log)
	return tables, err
}

// Position returns the id of the topics' stream, and an SCN up to which they have every commit.
func (p Pipeline) Position(ctx context.Context) (stream string, scn int64, err error) {
	checkpoint, err := p.Cluster().LastCheckpoint(ctx, p.Prefix)
	if err != nil {
		return "", 0, err
	}
	if checkpoint == nil {
		return "", 0, fmt.Errorf("no source has published under the prefix %s yet; REDOLINE_START says where the first begins", p.Prefix)
	}
	through := cmp.Or(checkpoint.Through, checkpoint.SCN)
	return checkpoint.Stream, min(through, checkpoint.SCN), nil
}

// SourceRuns reports whether a source task runs, or was killed only seconds ago.
func (p Pipeline) SourceRuns(ctx context.Context) (bool, error) {
	return p.hasTasks(ctx, kafka.SourceGroup(p.Prefix))
}

// SinkRuns reports the same of the sink.
func (p Pipeline) SinkRuns(ctx context.Context) (bool, error) { return p.hasTasks(ctx, p.Sink) }

func (p Pipeline) hasTasks(ctx context.Context, group string) (bool, error) {
	client, err := p.Cluster().Client()
	if err != nil {
		return false, err
	}
	defer client.Close()
	tasks, err := countTasks(ctx, kadm.NewClient(client), group)
	return tasks > 0, err
}

// countTasks counts a group's members. Groups are asked one by one, as one that is denied fails the whole request.
func countTasks(ctx context.Context, admin *kadm.Client, group string) (int, error) {
	groups, err := admin.DescribeGroups(ctx, group)
	if err != nil {
		return 0, fmt.Errorf("describe the consumer group %s: %w", group, err)
	}
	return len(groups[group].Members), nil
}

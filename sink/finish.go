package sink

import (
	"cmp"
	"context"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/kafka"
)

// A goal is where the topics ended when the task was told to finish.
type goal struct {
	event.Checkpoint
	control, checkpoints int64
}

// A finish turns Config.Finish into a goal.
type finish struct {
	signal  <-chan struct{}
	cluster kafka.Cluster
	prefix  event.Prefix

	known *goal
}

func (f *finish) begun() bool { return f.known != nil }

// goal returns nil until the task has been told to finish.
func (f *finish) goal(ctx context.Context) (*goal, error) {
	select {
	case <-f.signal:
	default:
		return nil, nil
	}
	if f.known != nil {
		return f.known, nil
	}
	checkpoint, err := f.cluster.LastCheckpoint(ctx, f.prefix)
	if err != nil {
		return nil, err
	}
	control, err := f.cluster.End(ctx, f.prefix.Control())
	if err != nil {
		return nil, err
	}
	checkpoints, err := f.cluster.End(ctx, f.prefix.Checkpoint())
	if err != nil {
		return nil, err
	}
	f.known = &goal{*cmp.Or(checkpoint, &event.Checkpoint{}), control, checkpoints}
	return f.known, nil
}

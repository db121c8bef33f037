package sink

import (
	"context"
	"time"
)

// A Shared target lets a sink see what other sinks store in it.
type Shared interface {
	// As returns the target with the progress of another owner. That is not to be closed, or given rows.
	As(owner string) Target
}

// A Scattered target is one whose tables can be written by sinks that keep their progress in different places.
type Scattered interface {
	// LoadElsewhere returns its owner's states in each other place that it can read, by the place's name.
	LoadElsewhere(ctx context.Context) (map[string][]TableState, error)
}

// A Summed target can tell, at less cost than a Load, whether its progress has changed.
type Summed interface {
	// Sum adds up all revisions and offsets.
	Sum(ctx context.Context) (int64, error)
}

// A Metered target is paid for by the time for which queries keep it awake.
type Metered interface {
	// IdleInterval is how long an idle sink leaves it alone.
	IdleInterval() time.Duration
}

// Owner returns the name under which a target keeps the sink's progress.
func (c Config) Owner() string { return string(c.Prefix) + "/" + c.Name }

// stillSums reports whether a target's progress is known to add up to a sum.
func stillSums(ctx context.Context, target Target, sum int64) (bool, error) {
	summed, ok := target.(Summed)
	if !ok {
		return false, nil
	}
	now, err := summed.Sum(ctx)
	return err == nil && now == sum, err
}

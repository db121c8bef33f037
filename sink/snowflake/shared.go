package snowflake

import (
	"time"

	"github.com/redoline/redoline/sink"
)

func (t *target) As(owner string) sink.Target {
	steps := *t.steps
	steps.Sink = owner
	steps.Dialect = &dialect{owner: owner, softDeletes: t.softDeletes}
	return &steps
}

// IdleInterval lets the warehouse suspend.
func (*target) IdleInterval() time.Duration { return time.Hour }

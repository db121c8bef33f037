package snowflake

import (
	"github.com/redoline/redoline/sink"
)

func (t *target) As(owner string) sink.Target {
	steps := *t.steps
	steps.Sink = owner
	steps.Dialect = &dialect{owner: owner, softDeletes: t.softDeletes}
	return &steps
}

package sink_test

import (
	"context"
	"testing"

	"github.com/redoline/redoline/sink"
)

// An unflushable target refuses to bring the rows of the first table to its readers.
type unflushable struct{ sink.Target }

func (u unflushable) Traits() sink.Traits {
	traits := u.Target.Traits()
	traits.Flush = func(context.Context, bool) error {
		return sink.Unflushed{1: {Reason: "no right to merge"}}
	}
	return traits
}

func TestATableWhoseRowsCannotBeFlushedPauses(t *testing.T) {
	r := newRig(t, "sqlite")
	r.play(`CREATE TABLE t (id INT PRIMARY KEY)
		CREATE TABLE u (id INT PRIMARY KEY)
		+ t 1
		= t id: 1`)
	r.check(r.apply(unflushable{r.open()}))
	r.play(`+ t 2
		+ u 2
		? S.T paused .* no right to merge
		= t id: 1
		= u id: 2
		ask t retry
		= t id: 1, 2`)
}

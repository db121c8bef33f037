package sink_test

import (
	"slices"
	"testing"

	"github.com/redoline/redoline/sink"
)

// An inertRecorder is a recorder with its target's own traits.
type inertRecorder struct{ *recorder }

func (r inertRecorder) Traits() sink.Traits { return r.Target.Traits() }

func TestATransactionIsFoldedOnlyWhereItsOrderCannotShow(t *testing.T) {
	const changes = "+ parent 1 1 & + child 1 1 & ~ parent 1 1 > 1 2 & + parent 2 1 & + child 2 2 & - child 1 1"
	const swap = changes + "\n= parent id v: 1 2, 2 1\n"
	tests := []struct{ name, options, before, changes, want, parents string }{
		{"without triggers", "", "", changes, "PARENT c 1, PARENT c 2, CHILD d 1, CHILD c 2", "1 2, 2 1"},
		{"with triggers", "triggers=fire", "", changes, "PARENT c 1, CHILD c 1, PARENT u 1, PARENT c 2, CHILD c 2, CHILD d 1", "1 2, 2 1"},
		{
			"a unique value changes hands", "", swap + "hand CREATE UNIQUE INDEX one_each ON {parent} (v)\n",
			"~ parent 1 2 > 1 9 & ~ parent 2 1 > 2 2 & ~ parent 1 9 > 1 1", "PARENT u 1, PARENT u 2, PARENT u 1", "1 1, 2 2",
		},
		{"a key changes", "", swap, "~ child 2 2 > 2 3 & ~ parent 2 1 > 3 1 & ~ child 2 3 > 2 4", "PARENT u 3, CHILD u 2", "1 2, 3 1"},
	}
	for kind, separator := range map[string]string{"sqlite": "?", "postgres": "&"} {
		for _, tt := range tests {
			t.Run(kind+"/"+tt.name, func(t *testing.T) {
				t.Parallel()
				r := newRig(t, kind)
				r.tune = func(c *sink.Config) { c.Transactional = true }
				if tt.options != "" {
					r.address += separator + tt.options
				}
				r.play(family + tt.before + tt.changes)
				r.publish()
				target := &recorder{Target: r.open()}
				r.check(r.apply(inertRecorder{target}))
				if !slices.Equal(target.writes, []string{tt.want}) {
					t.Errorf("the target's transactions are %q, want %q", target.writes, tt.want)
				}
				r.untilHolds("parent", "id v: "+tt.parents)
			})
		}
	}
}

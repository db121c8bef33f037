package sinktest

import (
	"math"
	"slices"

	"github.com/redoline/redoline/sink"
)

func testSharing(d *database) {
	d.test("every sink sees the states of an owner that is no sink", func(k *task) {
		if k.target.Traits().As == nil {
			k.Fatal("this case needs the trait As; set it, or give Lacks an entry that matches the case")
		}
		owner := "(" + k.owner + ")"
		state := sink.TableState{ID: math.MaxInt64, Revision: 1, Data: "{}"}
		k.must(k.target.Traits().As(owner).Alter(k.Context(), sink.Change{}, state))
		other := k.stranger().target.Traits().As(owner)
		k.wantFenced(other.Alter(k.Context(), sink.Change{}, state))
		progress, err := other.Load(k.Context())
		k.must(err)
		if !slices.Equal(progress.Tables, []sink.TableState{state}) {
			k.Errorf("got %v, want %v", progress.Tables, state)
		}
		k.wantProgress()
	})
	d.test("a sum is that of the revisions and offsets", func(k *task) {
		sumOf := k.target.Traits().Sum
		if sumOf == nil {
			return
		}
		k.create(keyed, "")
		k.must(k.target.Write(k.Context(), nil, []sink.Move{{Partition: partition, To: 1 << 40}}))
		if sum, err := sumOf(k.Context()); err != nil || sum != 1<<40+1 {
			k.Errorf("Sum = %d, %v; want %d", sum, err, 1<<40+1)
		}
	})
}

package sink_test

import (
	"fmt"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
)

// A row that was applied twice would show in bag, as would a held one that was forgotten.
func TestATaskThatRejoinsForItsManyTablesLosesAndRepeatsNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t, "sqlite")
	r.play("CREATE TABLE bag (n NUMBER(9))\n+ bag 1\n= bag n: 1\nask bag pause\n? S.BAG is paused\n+ bag 2")
	r.startTask(r.config(), r.open())
	r.untilShared(1)
	admin := kadm.NewClient(r.client())
	member := func() string {
		groups, err := admin.DescribeGroups(t.Context(), "sink")
		r.check(err)
		for _, m := range groups["sink"].Members {
			return m.MemberID
		}
		return ""
	}
	first := member()
	for i := range 400 {
		r.play(fmt.Sprintf("CREATE TABLE t%d (n NUMBER(9))", i))
	}
	r.publish()
	r.until(func() string {
		if member() == first {
			return "the task has not rejoined"
		}
		return ""
	})

	r.request("bag", "retry")
	r.play("+ bag 3\n+ t399 1")
	r.publish()
	r.untilHolds("t399", "n: 1")
	r.untilHolds("bag", "n: 1, 2, 3")
}

package kafka

import (
	"maps"
	"slices"
	"testing"
)

func TestTopicsAreCreatedTogetherUnlessTheirOrderMatters(t *testing.T) {
	for await, want := range map[bool][]string{false: {"p.A.ONE", "p.A.OLD", "p.A.TWO"}, true: {"p.A.OLD"}} {
		c := newBroker(t, "p.A.OLD")
		c.AwaitTopics = await
		client, err := c.Client()
		must(t, err)
		defer client.Close()
		ready := CreateTableTopics(t.Context(), client, []string{"p.A.ONE", "p.A_B.C", "p.A.OLD", "p.A.B_C", "p.A.TWO"}, 600)
		slices.Sort(want)
		if got := slices.Sorted(maps.Keys(ready)); !slices.Equal(got, want) || ready["p.A.OLD"].Partitions != 1 {
			t.Errorf("with AwaitTopics %v, %v are ready, want %v", await, ready, want)
		}
		if !await && ready["p.A.TWO"].Partitions != 600 {
			t.Errorf("a new topic is %+v", ready["p.A.TWO"])
		}
	}
}

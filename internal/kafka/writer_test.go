package kafka

import (
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/event"
)

func TestAFencedWriterLeavesNothing(t *testing.T) {
	const p = event.Prefix("p")
	c := newBroker(t, p.Checkpoint())
	checkpoints := func(scn int64, count int) (records []*kgo.Record) {
		for range count {
			r, err := (&event.Checkpoint{SCN: scn}).Record(p)
			must(t, err)
			records = append(records, r)
		}
		return records
	}
	former := newFencedWriter(t, c)
	commit(t, former, checkpoints(1, 1))
	must(t, former.Begin(t.Context(), checkpoints(2, 40))) // more than the first look back covers

	newFencedWriter(t, c)
	if err := former.Commit(t.Context(), checkpoints(3, 1)); !IsFenced(err) {
		t.Errorf("the former writer's commit gave %v", err)
	}
	must(t, c.AwaitEnd(t.Context(), p.Checkpoint(), 42))
	last, err := c.LastCheckpoint(t.Context(), p)
	if err != nil || last == nil || last.SCN != 1 {
		t.Errorf("the last checkpoint is %+v, %v; want that of SCN 1", last, err)
	}
}

func TestABatchKeepsToItsTopicsLimit(t *testing.T) {
	w := newFencedWriter(t, newBroker(t, "t"))
	w.Topics.Set("t", Topic{MaxMessageBytes: 1024})
	err := w.Begin(t.Context(), words("t", strings.Repeat("x", 2048)))
	if err == nil || !strings.Contains(err.Error(), "MESSAGE_TOO_LARGE") {
		t.Errorf("a record over the limit gave %v", err)
	}
}

func TestEndsShowATopicThatHasLostRows(t *testing.T) {
	ends := Ends{}
	if !ends.Advance(&kgo.Record{Topic: "t", Partition: 1, Offset: 4}) {
		t.Error("a first row was refused")
	}
	if ends.Advance(&kgo.Record{Topic: "t", Partition: 1, Offset: 4}) {
		t.Error("an offset was taken twice")
	}
	if got := ends.Cite("t"); !slices.Equal(got, []int64{0, 5}) {
		t.Errorf("the ends are %v", got)
	}
	for now, want := range map[int64]bool{4: true, 5: false} {
		listed := kadm.ListedOffsets{"t": {1: {Offset: now}}}
		if _, lost := ends.Lost("t", listed); lost != want {
			t.Errorf("with the partition at offset %d, lost is %v", now, lost)
		}
	}
}

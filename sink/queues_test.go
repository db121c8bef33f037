package sink

import (
	"fmt"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

func TestATurnLooksOnlyAtQueuesWithRecords(t *testing.T) {
	progress := newProgress(Config{}, nil)
	progress.offsets = map[Partition]int64{}
	qs := newQueues(progress, false)
	for i := range int32(1000) {
		qs.add(Partition{Index: i}, 0)
	}
	visited := func() (n int) {
		qs.rest()
		for range qs.active() {
			n++
		}
		return n
	}
	p := Partition{Index: 7}
	qs.push(qs.queue(p), []*kgo.Record{{Partition: p.Index}})
	if n := visited(); n != 1 {
		t.Errorf("with one record, it looks at %d queues", n)
	}
	progress.offsets[p] = 1
	if n := visited(); n != 0 {
		t.Errorf("once the target has that, it looks at %d queues", n)
	}
}

func TestAConsumerIsReplacedOnlyWhenItHasGrownAndIsIdle(t *testing.T) {
	tests := []struct {
		joinedWith, topics int
		idle               time.Duration
		want               bool
	}{
		{0, 399, time.Hour, false},
		{0, 400, time.Hour, true},
		{0, 400, 0, false},
		{400, 1500, time.Hour, false},
		{400, 1600, time.Hour, true},
	}
	for _, tt := range tests {
		c := newConsumer(Config{}, newProgress(Config{}, nil))
		for i := range tt.topics {
			c.want(fmt.Sprint(i), 1)
		}
		c.joinedWith = tt.joinedWith
		c.lastBusy = time.Now().Add(-tt.idle)
		if got := c.outgrown(); got != tt.want {
			t.Errorf("%+v: outgrown is %t", tt, got)
		}
	}
}

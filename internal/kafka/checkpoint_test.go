package kafka

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/retry"
)

func TestTheLastCheckpointIsPutTogetherFromItsDeltas(t *testing.T) {
	const p = event.Prefix("p")
	c := newBroker(t, p.Checkpoint())
	ends := Ends{}
	for i := range 500 {
		ends[fmt.Sprint("p.S.T", i)] = []int64{1}
	}
	next := func(n int) []*kgo.Record {
		number, moved := fmt.Append(nil, n), fmt.Appendf(nil, `{"p.S.T%d":[7]}`, n)
		r, err := event.Delta{Step: n, Patch: map[string]json.RawMessage{"scn": number, "position": number, "ends": moved}}.Record(p)
		if n == 0 {
			r, err = (&event.Checkpoint{Ends: ends}).Record(p)
		}
		must(t, err)
		return []*kgo.Record{r}
	}
	former := newFencedWriter(t, c)
	for n := range 20 { // more than the first look back covers
		commit(t, former, next(n))
	}
	must(t, former.Begin(t.Context(), next(20)))
	w := newFencedWriter(t, c)
	must(t, c.AwaitEnd(t.Context(), p.Checkpoint(), 42))

	last, err := c.LastCheckpoint(t.Context(), p)
	must(t, err)
	got := fmt.Sprint(last.SCN, " ", string(last.Position), " ", len(last.Ends), last.Ends["p.S.T1"], last.Ends["p.S.T20"])
	if want := "19 19 500 [7] [1]"; got != want {
		t.Errorf("the last checkpoint has %s, want %s from deltas", got, want)
	}

	_, err = kadm.NewClient(w.Client()).DeleteRecords(t.Context(), kadm.Offsets{p.Checkpoint(): {0: {Topic: p.Checkpoint(), At: 2}}})
	must(t, err)
	if _, err := c.LastCheckpoint(t.Context(), p); !retry.IsPermanent(err) || !strings.Contains(err.Error(), "has lost records") {
		t.Errorf("without its image, it gives %v", err)
	}
}

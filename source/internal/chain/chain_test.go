package chain

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"pgregory.net/rapid"

	"github.com/redoline/redoline/event"
)

// A chainTopic is a checkpoint topic with its writer.
type chainTopic struct {
	chain   Chain
	ends    map[string][]int64
	records []*kgo.Record
}

func newChainTopic(tables int) *chainTopic {
	topic := &chainTopic{ends: map[string][]int64{}}
	for i := range tables {
		topic.ends[fmt.Sprint("p.APP.T", i)] = []int64{1, 2, 3, 4}
	}
	return topic
}

func (ct *chainTopic) write(t rapid.TB, d Draft) *kgo.Record {
	d.Ends = ct.ends
	chain, r, err := ct.chain.Append("p", d)
	if err != nil {
		t.Fatal(err)
	}
	r.Offset = int64(2 * len(ct.records)) // a marker follows each
	ct.chain, ct.records = chain, append(ct.records, r)
	maps.Copy(ct.ends, d.Moved)
	return r
}

func (ct *chainTopic) writeRows(t rapid.TB, commits int) {
	for range commits {
		n := int64(len(ct.records))
		ct.write(t, Draft{Checkpoint: event.Checkpoint{Sequence: n}, Moved: map[string][]int64{"p.APP.T0": {n}}, ReaderPosition: n})
	}
}

func drawJSON(t *rapid.T, depth int) any {
	switch rapid.IntRange(0, 1+depth).Draw(t, "kind") {
	case 0:
		return rapid.SampledFrom([]any{int64(1<<62 + 1), int64(1<<62 + 2), "a<b", true}).Draw(t, "value")
	case 1:
		return rapid.SliceOfN(rapid.IntRange(0, 1), 1, 2).Draw(t, "list")
	}
	object := map[string]any{}
	for _, name := range rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c"}), 0, 3).Draw(t, "names") {
		object[name] = drawJSON(t, depth-1)
	}
	return object
}

func drawDraft(t *rapid.T) Draft {
	id, end := rapid.Int64Range(1, 3), rapid.Int64Min(1)
	progress := rapid.Map(id, func(n int64) event.Progress { return event.Progress{Rows: n - 1} })
	d := Draft{
		Checkpoint: event.Checkpoint{
			Stream: "S", Sequence: end.Draw(t, "sequence"), Through: rapid.Int64Range(0, 1).Draw(t, "through"),
			Snapshots: rapid.MapOf(id, progress).Draw(t, "snapshots"),
		},
		Moved: rapid.MapOf(rapid.SampledFrom([]string{"p.APP.T1", "p.APP.NEW"}), rapid.SliceOfN(end, 1, 4)).Draw(t, "moved"),
	}
	if rapid.Bool().Draw(t, "has a position") {
		d.ReaderPosition = drawJSON(t, 3)
	}
	if rapid.Bool().Draw(t, "is partial") {
		d.Partial = &event.Partial{Changes: rapid.MapOf(id, end).Draw(t, "changes")}
	}
	return d
}

func TestDeltasGiveTheCheckpointsThatImagesWould(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		topic := newChainTopic(200)
		var reader event.CheckpointReader
		for range rapid.IntRange(2, 40).Draw(t, "commits") {
			d := drawDraft(t)
			known, err := reader.Add(topic.write(t, d))
			if !known || err != nil {
				t.Fatalf("known is %v, with error %v", known, err)
			}
			got, err := reader.Checkpoint()
			if err != nil {
				t.Fatal(err)
			}
			want := d.Checkpoint
			want.Ends = topic.ends
			want.Position, _ = json.Marshal(d.ReaderPosition)
			gotText, _ := json.Marshal(got)
			wantText, _ := json.Marshal(&want)
			if string(gotText) != string(wantText) {
				t.Fatalf("read\n%s\nwant\n%s", gotText, wantText)
			}
		}
	})
}

func TestCheckpointsOfManyTablesTakeNoMoreThanThoseOfFew(t *testing.T) {
	written := func(tables int) (bytes int) {
		topic := newChainTopic(tables)
		topic.writeRows(t, 5000)
		for _, r := range topic.records {
			bytes += len(r.Value)
		}
		return bytes
	}
	if few, many := written(10), written(2000); many > few {
		t.Errorf("2,000 tables take %d bytes, and 10 take %d", many, few)
	}
}

func TestSmallCheckpointsKeepTheFirstFormat(t *testing.T) {
	topic := newChainTopic(10)
	topic.writeRows(t, 3)
	for _, r := range topic.records {
		if c, err := event.ReadCheckpoint(r); err != nil || len(c.Ends) != 10 {
			t.Errorf("read %+v, %v", c, err)
		}
	}
}

func TestAReaderOfTheFirstFormatRefusesADelta(t *testing.T) {
	topic := newChainTopic(200)
	topic.writeRows(t, 2)
	if _, err := event.ReadCheckpoint(topic.records[1]); !errors.Is(err, event.ErrNewerFormat) {
		t.Errorf("got %v", err)
	}
}

// Compaction keeps the last record of each key, as far as it has come.
func TestCompactionLeavesNoWrongCheckpointAndKeepsTheNewest(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		topic := newChainTopic(200)
		topic.writeRows(t, rapid.IntRange(1, 150).Draw(t, "commits"))
		newest := map[string]*kgo.Record{}
		for _, r := range topic.records[:rapid.IntRange(0, len(topic.records)).Draw(t, "compacted")] {
			newest[string(r.Key)] = r
		}
		readBefore := rapid.IntRange(0, len(topic.records)).Draw(t, "read before")
		var reader event.CheckpointReader
		for i, r := range topic.records {
			if kept := newest[string(r.Key)]; i >= readBefore && kept != nil && kept.Offset > r.Offset {
				continue
			}
			known, err := reader.Add(r)
			if err != nil || !known && i == len(topic.records)-1 {
				t.Fatalf("record %d is not known: %v", i, err)
			}
			if !known {
				continue
			}
			if c, _ := reader.Outline(); c.Sequence != int64(i) || !reflect.DeepEqual(c.Ends["p.APP.T0"], []int64{int64(i)}) {
				t.Fatalf("record %d gives %+v", i, c)
			}
		}
	})
}

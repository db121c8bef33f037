package publish

import (
	"fmt"
	"log/slog"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/kafka"
)

const (
	prefix = event.Prefix("p")
	table  = "p.S.T"
)

// A rig is a committer with a broker of its own.
type rig struct {
	*testing.T
	cluster   kafka.Cluster
	committer *committer
	// produces counts the broker's requests of that kind.
	produces atomic.Int64
}

func newRig(t *testing.T) *rig {
	r := &rig{T: t}
	broker, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, table, prefix.DDL(), prefix.Checkpoint(), prefix.Control()))
	r.must(err)
	t.Cleanup(broker.Close)
	broker.ControlKey(int16(kmsg.Produce), func(kmsg.Request) (kmsg.Response, error, bool) {
		r.produces.Add(1)
		return nil, nil, false
	})
	r.cluster = kafka.At(broker.ListenAddrs())
	p, err := Open(t.Context(), Config{Cluster: r.cluster, Prefix: prefix, Log: slog.New(slog.DiscardHandler)})
	r.must(err)
	t.Cleanup(p.Close)
	_, err = p.Topics.Ensure(t.Context(), table)
	r.must(err)
	r.committer = p.newCommitter(nil, 0)
	return r
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// commit writes a row for each value, and returns the requests that this took.
func (r *rig) commit(values ...string) (produces int64) {
	var b Batch
	for _, value := range values {
		b.Items = append(b.Items, Item{Row: &kgo.Record{Topic: table, Value: []byte(value)}})
	}
	before := r.produces.Load()
	r.must(r.committer.commit(r.Context(), b))
	r.must(r.committer.writer.AwaitVisible(r.Context()))
	return r.produces.Load() - before
}

// read returns what readers see of a topic.
func (r *rig) read(topic string, spell func(*kgo.Record) string) (seen []string) {
	end, err := r.cluster.End(r.Context(), topic)
	r.must(err)
	r.must(r.cluster.Read(r.Context(), func(record *kgo.Record) error {
		seen = append(seen, spell(record))
		return nil
	}, kafka.Between(topic, 0, end)))
	return seen
}

func (r *rig) want(rows, ends string) {
	r.Helper()
	gotRows := r.read(table, func(row *kgo.Record) string { return fmt.Sprintf("%s@%d", row.Value, row.Offset) })
	gotEnds := r.read(prefix.Checkpoint(), func(record *kgo.Record) string {
		c, err := event.ReadCheckpoint(record)
		r.must(err)
		return fmt.Sprint(c.Ends[table][0])
	})
	if fmt.Sprint(gotRows) != rows || fmt.Sprint(gotEnds) != ends {
		r.Errorf("the rows are %v and end at %v, want %s and %s", gotRows, gotEnds, rows, ends)
	}
}

func TestRowsAndTheirCheckpointShareARequest(t *testing.T) {
	r := newRig(t)
	r.commit("a")
	// The client may send a record by itself if its linger ends early, so one of several tries is enough.
	if produces := []int64{r.commit("b", "c"), r.commit("d"), r.commit("e")}; !slices.Contains(produces, 1) {
		t.Errorf("the commits took %v requests", produces)
	}
	r.want("[a@0 b@2 c@3 d@5 e@7]", "[1 4 6 8]")
}

func TestACheckpointWithAWrongForecastIsNeverSeen(t *testing.T) {
	r := newRig(t)
	r.commit("a")
	stranger, err := r.cluster.Client()
	r.must(err)
	defer stranger.Close()
	r.must(stranger.ProduceSync(t.Context(), &kgo.Record{Topic: table, Value: []byte("foreign")}).FirstErr())
	r.commit("b")
	r.commit("c")
	r.want("[a@0 foreign@2 b@5 c@7]", "[1 6 8]")
}

func TestCommitsAreSpacedOutOnlyUnderHeavyLoad(t *testing.T) {
	var p pace
	now := time.Now()
	for _, tt := range []struct {
		rate int
		want time.Duration
	}{{2_000, 0}, {50_000, longestInterval}, {7_000, longestInterval / 2}, {4_000, 0}} {
		for range 100 {
			now = now.Add(10 * time.Millisecond)
			p.begin(now, tt.rate/100)
		}
		if got := p.next().Sub(now); got != tt.want {
			t.Errorf("at %d records a second, the interval is %v, want %v", tt.rate, got, tt.want)
		}
	}
}

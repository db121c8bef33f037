package status_test

import (
	"log/slog"
	"regexp"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/ops/control"
	"github.com/redoline/redoline/ops/status"
)

// newPipeline starts a broker with those topics, and returns a function that writes to it.
func newPipeline(t *testing.T, topics ...string) (_ status.Pipeline, produce func(...*kgo.Record)) {
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, topics...))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(cluster.Close)
	p := status.Pipeline{Brokers: cluster.ListenAddrs(), Prefix: "p"}
	client, err := p.Cluster().Client()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.Close)
	return p, func(records ...*kgo.Record) {
		if err := client.ProduceSync(t.Context(), records...).FirstErr(); err != nil {
			t.Fatal(err)
		}
	}
}

func TestDeadLettersAreCountedByTheirSink(t *testing.T) {
	const topic = "p.dead-letters.strict"
	p, produce := newPipeline(t, topic)
	produce(&kgo.Record{Topic: topic}, &kgo.Record{Topic: topic})
	for sink, want := range map[string]int64{"strict": 2, "lenient": 0} {
		p.Sink = sink
		if status, err := p.Status(t.Context()); err != nil || status.DeadLetters != want {
			t.Errorf("sink %s: got %+v, %v; want %d dead letters", sink, status, err, want)
		}
	}
}

func TestUnreadableControlRecordsAreReportedAndStopNothing(t *testing.T) {
	var log strings.Builder
	p, produce := newPipeline(t, "p.control", "p.ddl", "p.checkpoint")
	p.Kafka.Log = slog.New(slog.NewTextHandler(&log, nil))
	p.Sink = "s"
	unreadable := []string{"hello", "", "[1]", `{"format":"json"}`, "{}", `{"format":1,"table_id":"x"}`, `{"format":2,"table_id":"x"}`}
	for _, value := range unreadable {
		produce(&kgo.Record{Topic: "p.control", Value: []byte(value)})
	}
	produce(&kgo.Record{Topic: "p.control", Value: []byte(`{"format":1,"kind_of_a_later_release":{}}`)})
	if _, err := control.SendOrder(t.Context(), p, control.Order{Action: event.ActionSnapshot, All: true, By: "test"}); err != nil {
		t.Fatal("snapshot:", err)
	}
	if _, err := control.Send(t.Context(), p, control.Request{Action: event.ActionRetry}); err != nil {
		t.Fatal("resume:", err)
	}
	status, err := p.Status(t.Context())
	if err != nil || !status.Healthy() || len(status.Decisions) != 1 {
		t.Fatalf("got %+v, %v; want the order that followed them", status, err)
	}
	status.Checkpointed = status.Time
	commands := log.String()
	log.Reset()
	if err := p.Cluster().Controls(t.Context(), p.Prefix, func(*event.Control, int64) {}); err != nil {
		t.Fatal(err)
	}
	want := regexp.MustCompile(`Foreign records .*: 6\. The first: p.control, offset 0: .*\n` +
		`.*newer format .*: 1\. The first: p.control, offset 6: .*upgrade Redoline`)
	for reader, text := range map[string]string{"status": status.String(), "a command": commands, "a task": log.String()} {
		if !want.MatchString(text) {
			t.Errorf("%s says\n%s", reader, text)
		}
	}
}

package status_test

import (
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/schema"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestLagIsTheAgeOfTheFirstRowThatWaits(t *testing.T) {
	const topic = "p.APP.T"
	const retention = 7 * 24 * time.Hour
	tests := []struct {
		name string
		// applied is the sink's offset, and deleted the topic's first.
		applied, deleted int64
		behind           int64
		lag              time.Duration
	}{
		{"nothing is applied", 0, 0, 2, 2 * time.Hour},
		{"one row is", 1, 0, 1, time.Hour},
		{"all are", 2, 0, 0, 0},
		{"the row has been deleted", 0, 1, 2, retention},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			p, produce := newPipeline(t, "p.ddl", "p.checkpoint", topic)
			p.Sink = "s"
			name := schema.Name{Owner: "APP", Table: "T"}
			created := &event.DDL{
				Kind: event.Created, TableID: 1, Version: 1, Name: name, After: &schema.Table{Name: name},
				Encoding: &event.Encoding{Topic: topic, Partitions: 1},
			}
			ddl, err := created.Record(p.Prefix, 1)
			must(t, err)
			checkpoint, err := (&event.Checkpoint{Version: 1, Ends: map[string][]int64{topic: {2}}}).Record(p.Prefix)
			must(t, err)
			now := time.Now()
			produce(&kgo.Record{Topic: topic, Timestamp: now.Add(-2 * time.Hour)})
			produce(&kgo.Record{Topic: topic, Timestamp: now.Add(-time.Hour)})
			produce(ddl, checkpoint)

			client, err := p.Cluster().Client()
			must(t, err)
			defer client.Close()
			admin := kadm.NewClient(client)
			at := func(offset int64) kadm.Offsets {
				return kadm.Offsets{topic: {0: {Topic: topic, At: offset, LeaderEpoch: -1}}}
			}
			must(t, admin.CommitAllOffsets(t.Context(), p.Sink, at(tt.applied)))
			_, err = admin.DeleteRecords(t.Context(), at(tt.deleted))
			must(t, err)

			s, err := p.Status(t.Context())
			must(t, err)
			table := s.Tables[0]
			lag := (time.Duration(table.LagSeconds) * time.Second).Round(time.Hour)
			if table.Behind != tt.behind || lag != tt.lag || table.Deadline.IsZero() != (tt.behind == 0) {
				t.Errorf("it is %d behind, by %v, with the deadline %v; want %d and %v",
					table.Behind, lag, table.Deadline, tt.behind, tt.lag)
			}
		})
	}
}

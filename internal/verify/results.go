package verify

import (
	"context"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/kafka"
)

// storeLimit ends the wait for a cluster that does not take the results.
const storeLimit = 30 * time.Second

// beginVerification notes the place from which tables are compared, each once the sink has reached the goal.
func (v *verifier) beginVerification(ctx context.Context, goal *event.Checkpoint) (*event.Verification, error) {
	offset, err := v.cluster.End(ctx, v.Sink.Prefix.Control())
	return &event.Verification{Began: time.Now().UTC(), Offset: offset, SCN: goal.Through}, err
}

// storeResults puts on the control topic which of the tables are equal, and which differ.
func (v *verifier) storeResults(ctx context.Context, results *event.Verification, tables []*Table) error {
	for _, t := range tables {
		if t.Result == Equal {
			results.Equal = append(results.Equal, t.id)
		} else if t.Result == Differs {
			results.Differ = append(results.Differ, event.Mismatch{TableID: t.id, Version: t.version, Rows: int64(len(t.Differences))})
		}
	}
	if len(results.Equal)+len(results.Differ) == 0 {
		return nil
	}
	control := event.Control{Time: time.Now().UTC(), By: v.By, Sink: v.Sink.Name, Verification: results}
	record, err := control.Record(v.Sink.Prefix)
	if err != nil {
		return err
	}
	limited, cancel := context.WithTimeout(ctx, storeLimit)
	defer cancel()
	if err = v.write(limited, record); err == nil || v.needsResults {
		return err
	}
	v.Sink.Log.Warn("the results are not stored, so redoline status will not show them", "error", err)
	return nil
}

// write puts a record on its topic, and sets its offset.
func (v *verifier) write(ctx context.Context, record *kgo.Record) error {
	client, err := v.cluster.Client()
	if err != nil {
		return err
	}
	defer client.Close()
	defer context.AfterFunc(ctx, client.Close)() // a record in flight outlasts its context
	if err := client.ProduceSync(ctx, record).FirstErr(); err != nil {
		return kafka.Advise(fmt.Errorf("write to %s: %w", record.Topic, err))
	}
	return nil
}

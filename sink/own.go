package sink

import (
	"context"
	"fmt"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/internal/kafka"
	"github.com/redoline/redoline/internal/retry"
)

// readOwnTopics starts to follow the DDL and control topics, and reads what they hold.
func (k *task) readOwnTopics(ctx context.Context) (err error) {
	cluster := k.cluster()
	k.own, err = cluster.Client()
	if err != nil {
		return err
	}
	defer func() {
		if err != nil {
			k.own.Close()
		}
	}()
	if err := kafka.EnsureOwnTopics(ctx, k.own, k.Prefix); err != nil {
		return err
	}
	ends := map[string]int64{}
	for _, topic := range []string{k.Prefix.DDL(), k.Prefix.Control()} {
		ends[topic], err = cluster.End(ctx, topic)
		if err != nil {
			return err
		}
		k.own.AddConsumePartitions(map[string]map[int32]kgo.Offset{topic: {0: kgo.NewOffset().At(0)}})
	}
	for ends[k.Prefix.DDL()] > 0 || ends[k.Prefix.Control()] > 0 {
		fetches := k.own.PollFetches(ctx)
		if err := k.takeOwn(fetches); err != nil {
			return err
		}
		for r := range fetches.RecordsAll() {
			if r.Offset+1 >= ends[r.Topic] {
				delete(ends, r.Topic)
			}
		}
	}
	return nil
}

func (k *task) takeOwn(fetches kgo.Fetches) error {
	for _, e := range fetches.Errors() {
		return fmt.Errorf("read %s: %w", e.Topic, e.Err)
	}
	for r := range fetches.RecordsAll() {
		var err error
		switch {
		case r.Topic == k.Prefix.Control():
			k.takeControl(r)
		case r.Topic == k.Prefix.Checkpoint():
			err = k.takeCheckpoint(r)
		case !kafka.IsMarker(r):
			err = k.takeDDL(r)
		}
		if err != nil {
			return retry.Permanent(err)
		}
	}
	return nil
}

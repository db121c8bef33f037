package testcontainers

import (
	"context"
	"crypto/rand"
	"errors"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/kafka"
	"github.com/redoline/redoline/internal/retry"
)

func TestOwnTopicsOnABrokerThatCompactsSoon(t *testing.T) {
	t.Parallel()
	const setting = "log.cleaner.max.compaction.lag.ms"
	client, err := kafka.At(Kafka(t)).Client()
	recordOK(t, err)
	t.Cleanup(client.Close)
	admin := kadm.NewClient(client)
	_, err = admin.AlterBrokerConfigs(t.Context(), []kadm.AlterConfig{{Name: setting, Value: new("600000")}})
	recordOK(t, err)
	t.Cleanup(func() {
		_, err := admin.AlterBrokerConfigs(context.Background(), []kadm.AlterConfig{{Op: kadm.DeleteConfig, Name: setting}})
		recordOK(t, err)
	})

	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	prefix := event.Prefix("soon" + rand.Text())
	unbounded := kafka.At(Kafka(t)).ProgressTopic(prefix)
	delete(unbounded.Config, "max.compaction.lag.ms")
	for !errors.Is(kafka.TryCreating(ctx, client, unbounded), kerr.InvalidConfig) { // until the setting has taken effect
		recordOK(t, retry.Sleep(ctx, 50*time.Millisecond))
	}
	recordOK(t, kafka.EnsureCopyTopics(ctx, client, prefix))
}

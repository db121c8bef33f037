package verify

import (
	"log/slog"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/kafka"
	"github.com/redoline/redoline/internal/retry"
	"github.com/redoline/redoline/sink"
)

func denyProduce(request kmsg.Request) kmsg.Response {
	response := request.ResponseKind().(*kmsg.ProduceResponse)
	for _, topic := range request.(*kmsg.ProduceRequest).Topics {
		response.Topics = append(response.Topics, kmsg.ProduceResponseTopic{
			Topic: topic.Topic, TopicID: topic.TopicID,
			Partitions: []kmsg.ProduceResponseTopicPartition{{ErrorCode: kerr.TopicAuthorizationFailed.Code}},
		})
	}
	return response
}

func TestOnlyARepeatedVerifyNeedsTheRightToStoreItsResults(t *testing.T) {
	broker, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, "p.control"))
	if err != nil {
		t.Fatal(err)
	}
	defer broker.Close()
	broker.ControlKey(int16(kmsg.Produce), func(request kmsg.Request) (kmsg.Response, error, bool) {
		broker.KeepControl()
		return denyProduce(request), nil, true
	})
	var log strings.Builder
	v := &verifier{
		Config:  Config{Sink: sink.Config{Prefix: "p", Log: slog.New(slog.NewTextHandler(&log, nil))}},
		cluster: kafka.At(broker.ListenAddrs()),
	}
	store := func() error {
		return v.storeResults(t.Context(), &event.Verification{}, []*Table{{id: 1, Result: Equal}})
	}

	if err := store(); err != nil || !strings.Contains(log.String(), "the results are not stored") {
		t.Errorf("a single verify gives %v, and logs %q", err, log.String())
	}
	v.needsResults = true
	if err := permanentIfDenied(store()); !retry.IsPermanent(err) || !strings.Contains(err.Error(), "grant the ACLs") {
		t.Errorf("a repeated verify gives %v", err)
	}
}

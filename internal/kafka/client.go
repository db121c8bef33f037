// Package kafka sets up every Kafka client in one way. It has the one Reader
// and the one transactional Writer of Redoline's topics, and creates them.
package kafka

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/retry"
)

// A Cluster is the seed brokers' addresses, and how to use them.
type Cluster struct {
	Brokers []string
	Options
}

// NewCluster returns the cluster of those seed brokers.
func NewCluster(brokers []string, options Options) Cluster { return Cluster{brokers, options} }

// At returns a cluster that needs no options.
func At(brokers []string) Cluster { return Cluster{Brokers: brokers} }

// Client returns a client that reads only what is committed, and never resets
// an offset. It is given transaction markers as records, so that its position
// can reach a partition's end: see IsMarker.
func (c Cluster) Client(opts ...kgo.Opt) (*kgo.Client, error) {
	return kgo.NewClient(slices.Concat([]kgo.Opt{
		kgo.SeedBrokers(c.Brokers...),
		kgo.ClientID("redoline"),
		kgo.WithContext(context.WithValue(context.Background(), clusterKey{}, c)),
		kgo.ProducerBatchMaxBytes(int32(c.RecordLimit())),
		// Batches from before the limit was lowered must still be read.
		kgo.MaxDecompressBatchBytes(max(c.RecordLimit(), MaxMessageBytes)),
		kgo.DisableClientMetrics(), // or closing waits for a broker that is gone
		kgo.FetchIsolationLevel(kgo.ReadCommitted()),
		kgo.KeepControlRecords(),
		kgo.ConsumeResetOffset(kgo.NoResetOffset()),
		// A partition that is added or resumed waits for the fetch under way.
		kgo.FetchMaxWait(100 * time.Millisecond),
		// Tables come and go, and each is a topic to discover.
		kgo.MetadataMinAge(20 * time.Millisecond),
		kgo.RetryBackoffFn(retry.Backoff{First: 20 * time.Millisecond, Longest: 2 * time.Second}.Delay),
	}, c.Options.Client, opts)...)
}

type clusterKey struct{}

// clusterOf returns the cluster whose Client made a client.
func clusterOf(client *kgo.Client) Cluster {
	c, _ := client.Context().Value(clusterKey{}).(Cluster)
	return c
}

// SourceGroup returns the consumer group of a prefix's source tasks, which is their transactional id too.
func SourceGroup(p event.Prefix) string { return string(p) + ".source" }

// Group returns the options for joining a consumer group that only shares out
// partitions: our positions are stored elsewhere.
func Group(name string) []kgo.Opt {
	return []kgo.Opt{
		kgo.ConsumerGroup(name),
		kgo.DisableAutoCommit(),
		// This is how long a killed task keeps its partitions. Being evicted
		// by mistake is harmless, since stale tasks are fenced.
		kgo.SessionTimeout(10 * time.Second),
		kgo.HeartbeatInterval(500 * time.Millisecond),
		// This is how soon the group shares out partitions that are added to a topic.
		kgo.MetadataMaxAge(5 * time.Second),
	}
}

// IsMarker reports whether a record only marks the end of a Kafka transaction.
func IsMarker(r *kgo.Record) bool { return r.Attrs.IsControl() }

// Ping fails soon if no broker answers, or lets us in.
func (c Cluster) Ping(ctx context.Context) error {
	client, err := c.Client()
	if err == nil {
		defer client.Close()
		ctx, cancel := context.WithTimeout(ctx, 15*time.Second)
		defer cancel()
		err = client.Ping(ctx)
	}
	if err != nil {
		return fmt.Errorf("reach Kafka at %s: %w; %s", strings.Join(c.Brokers, ","), err,
			cmp.Or(remedy(err), "check REDOLINE_KAFKA_BROKERS and the other REDOLINE_KAFKA_ settings, and that the brokers run"))
	}
	return nil
}

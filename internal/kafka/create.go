package kafka

import (
	"context"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

// partitionsAtOnce keeps a request well below the 10,000 records that Kafka's controller writes at a time.
const partitionsAtOnce = 1000

// CreateTableTopics creates many in few requests, and returns those that are ready for rows by then.
// It only saves time, and leaves the others, with their errors, to EnsureTableTopic.
func CreateTableTopics(ctx context.Context, client *kgo.Client, names []string, partitions int) map[string]Topic {
	cluster := clusterOf(client)
	names = withoutLookalikes(names)
	ready := map[string]Topic{}
	for some := range slices.Chunk(names, max(1, partitionsAtOnce/max(1, partitions))) {
		if !cluster.AwaitTopics {
			_, _ = cluster.TableTopic("", partitions).send(ctx, kadm.NewClient(client).CreateTopics, some...)
		}
		found, _ := DescribeAll(ctx, client, some...)
		for name, topic := range found {
			if cluster.TableTopic(name, partitions).Misfit(topic) == nil {
				ready[name] = topic
			}
		}
	}
	return ready
}

// withoutLookalikes leaves out the names that differ from another only in dots and underscores. Kafka takes the first that it is asked for.
func withoutLookalikes(names []string) []string {
	plain := func(name string) string { return strings.ReplaceAll(name, ".", "_") }
	count := map[string]int{}
	for _, name := range names {
		count[plain(name)]++
	}
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return count[plain(name)] > 1 })
}

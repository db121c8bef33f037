package bench

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	_ "github.com/redoline/redoline/sink/redis"
	"github.com/redoline/redoline/testcontainers"
)

// BenchmarkRedisTarget sets a sink beside pipelines of HSET and UNLINK, which keep no list of a table's keys.
func BenchmarkRedisTarget(b *testing.B) {
	url := testcontainers.Redis(b)
	options, err := redis.ParseURL(url)
	must(b, err)
	client := redis.NewClient(options)
	defer client.Close()
	takeKeys := func(b *testing.B) []string {
		keys, err := client.Keys(b.Context(), "shop:*").Result()
		must(b, err)
		must(b, client.FlushAll(b.Context()).Err())
		return slices.Sorted(slices.Values(keys))
	}
	besideBulkPath(b, func(b *testing.B, l backlog) (bySink, direct time.Duration) {
		bySink = l.applyTo(b, url)
		want, commands := takeKeys(b), redisCommands(l)
		began := time.Now()
		for some := range slices.Chunk(commands, 10_000) {
			pipeline := client.Pipeline()
			for _, command := range some {
				pipeline.Do(b.Context(), command...)
			}
			_, err := pipeline.Exec(b.Context())
			must(b, err)
		}
		direct = time.Since(began)
		if got := takeKeys(b); !slices.Equal(got, want) {
			b.Fatalf("the direct way has left %d keys, and the sink %d or others", len(got), len(want))
		}
		return bySink, direct
	})
}

func redisCommands(l backlog) (commands [][]any) {
	for _, t := range slices.Concat(l.folded()...) {
		key := func(id int64) string { return fmt.Sprintf("shop:t%d:%d", t.table, id) }
		for _, o := range t.stored {
			command := []any{"HSET", key(o.id)}
			for i, v := range o.values("2006-01-02T15:04:05.999999") {
				command = append(command, columnNames[i], v)
			}
			commands = append(commands, command)
		}
		for _, id := range t.deleted {
			commands = append(commands, []any{"UNLINK", key(id)})
		}
	}
	return commands
}

package bench

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/testcontainers"
)

// The worker has the heap and collector that Kafka's own script gives it. JSON without
// schemas is the fastest converter that comes with Kafka.
const workerProperties = `bootstrap.servers=%s
listeners=http://127.0.0.1:0
offset.storage.file.filename=offsets
plugin.discovery=service_load
key.converter=org.apache.kafka.connect.json.JsonConverter
key.converter.schemas.enable=false
value.converter=org.apache.kafka.connect.json.JsonConverter
value.converter.schemas.enable=false
producer.batch.size=%d
producer.linger.ms=10
producer.compression.type=lz4
`

const connectorProperties = `name=bench
connector.class=io.debezium.connector.postgresql.PostgresConnector
database.hostname=%s
database.port=%s
database.user=%s
database.password=%s
database.dbname=%s
topic.prefix=%s
plugin.name=pgoutput
publication.name=redoline
slot.name=%s
decimal.handling.mode=string
max.batch.size=8192
max.queue.size=32768
poll.interval.ms=%d
`

// startDebezium makes its topics and the target's tables for it, and starts its connector and a sink.
func startDebezium(b *testing.B, from shop, to distantDatabase) pipeline {
	prefix, tables := newTopics(b), map[string]*shopTable{}
	for _, t := range from.tables {
		tables[fmt.Sprint(prefix, ".shop.", t.name)] = t
	}
	created, err := kafkaAdmin(b).CreateTopics(b.Context(), debeziumPartitions, 1, nil, slices.Collect(maps.Keys(tables))...)
	must(b, cmp.Or(err, created.Error()))
	to.run(b, from.createTables())
	connector := startConnector(b, from, string(prefix))
	upsertFromDebezium(b, tables, connect(b, to.far.url))
	return pipeline{from, to, []*process{connector}}
}

// debeziumPartitions is Redoline's default.
const debeziumPartitions = 4

func startConnector(b *testing.B, from shop, prefix string) *process {
	const pollMillis = 20 // its default of 500 would decide the latency
	// The producer's buffer of 32 MiB must hold a batch for each partition.
	batchBytes := min(200_000, 32<<20/(debeziumPartitions*len(from.tables)))
	u, err := url.Parse(from.url)
	must(b, err)
	password, _ := u.User.Password()
	java, err := exec.LookPath("java")
	must(b, err)
	command := []string{java, "-Xms256m", "-Xmx2g", "-XX:+UseG1GC", "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
		"-cp", testcontainers.Debezium(b), "org.apache.kafka.connect.cli.ConnectStandalone"}
	slot := strings.ToLower(prefix)
	for _, text := range []string{
		fmt.Sprintf(workerProperties, testcontainers.Kafka(b)[0], batchBytes),
		fmt.Sprintf(connectorProperties, u.Hostname(), u.Port(), u.User.Username(), password, u.Path[1:], prefix, slot, pollMillis),
	} {
		path := filepath.Join(b.TempDir(), "bench.properties")
		must(b, os.WriteFile(path, []byte(text), 0o600))
		command = append(command, path)
	}
	return start(b, nil, command...)
}

// upsertFromDebezium stands in for Debezium's JDBC sink until the benchmark ends. It takes the tables by their topics.
func upsertFromDebezium(b *testing.B, tables map[string]*shopTable, to database) {
	client, err := kgo.NewClient(
		kgo.SeedBrokers(testcontainers.Kafka(b)...),
		kgo.ConsumeTopics(slices.Collect(maps.Keys(tables))...),
		kgo.MetadataMinAge(time.Second),
	)
	must(b, err)
	ctx := b.Context()
	var running sync.WaitGroup
	running.Go(func() {
		defer client.Close()
		for ctx.Err() == nil {
			all, err := debeziumWrites(tables, client.PollRecords(ctx, 50_000).Records())
			if err == nil && all != nil {
				err = upsertInBatches(ctx, to.Conn, all)
			}
			if err != nil && ctx.Err() == nil {
				b.Error(err)
				return
			}
		}
	})
	b.Cleanup(running.Wait)
}

func debeziumWrites(tables map[string]*shopTable, records []*kgo.Record) (all []tableWrite, err error) {
	for _, r := range records {
		if r.Value == nil { // the tombstone that follows a delete
			continue
		}
		var e struct{ Before, After map[string]any }
		if err := json.Unmarshal(r.Value, &e); err != nil {
			return nil, err
		}
		t := tables[r.Topic]
		row, columns := e.After, t.columns
		if row == nil {
			row, columns = e.Before, t.columns[:t.keys]
		}
		values := make(write, len(columns))
		for i, column := range columns {
			values[i] = debeziumValue(t.types[i], row[column])
		}
		all = append(all, tableWrite{t, values})
	}
	return all, nil
}

// debeziumValue turns JSON's numbers into integers and times. The workloads have none that a float would round.
func debeziumValue(columnType string, value any) any {
	number, isNumber := value.(float64)
	switch {
	case !isNumber:
		return value
	case columnType == "timestamp(0)":
		return time.UnixMilli(int64(number)).UTC()
	case columnType == "timestamp(6)":
		return time.UnixMicro(int64(number)).UTC()
	default:
		return int64(number)
	}
}

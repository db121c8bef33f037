package bench

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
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
producer.batch.size=200000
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
slot.name=debezium
decimal.handling.mode=string
max.batch.size=8192
max.queue.size=32768
poll.interval.ms=%d
topic.creation.default.partitions=4
topic.creation.default.replication.factor=1
`

func startDebezium(b *testing.B, from database, prefix string) *process {
	const pollMillis = 20 // its default of 500 would decide the latency
	u, err := url.Parse(from.url)
	must(b, err)
	password, _ := u.User.Password()
	java, err := exec.LookPath("java")
	must(b, err)
	command := []string{java, "-Xms256m", "-Xmx2g", "-XX:+UseG1GC", "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
		"-cp", testcontainers.Debezium(b), "org.apache.kafka.connect.cli.ConnectStandalone"}
	for _, text := range []string{
		fmt.Sprintf(workerProperties, testcontainers.Kafka(b)[0]),
		fmt.Sprintf(connectorProperties, u.Hostname(), u.Port(), u.User.Username(), password, u.Path[1:], prefix, pollMillis),
	} {
		path := filepath.Join(b.TempDir(), "bench.properties")
		must(b, os.WriteFile(path, []byte(text), 0o600))
		command = append(command, path)
	}
	return start(b, nil, command...)
}

// upsertFromDebezium stands in for Debezium's JDBC sink until stop is called.
func upsertFromDebezium(b *testing.B, prefix string, to database) (stop func()) {
	client, err := kgo.NewClient(
		kgo.SeedBrokers(testcontainers.Kafka(b)...),
		kgo.ConsumeTopics(prefix+".shop.orders"),
		kgo.MetadataMinAge(time.Second),
	)
	must(b, err)
	to = connect(b, to.url)
	to.run(b, createOrders)
	ctx, cancel := context.WithCancel(b.Context())
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer client.Close()
		for ctx.Err() == nil {
			all, err := debeziumWrites(client.PollRecords(ctx, 50_000).Records())
			if err == nil && all != nil {
				err = batchedUpserts(ctx, to.Conn, all)
			}
			if err != nil && ctx.Err() == nil {
				b.Error(err)
				return
			}
		}
	}()
	stop = func() { cancel(); <-done }
	b.Cleanup(stop)
	return stop
}

func debeziumWrites(records []*kgo.Record) (all []write, err error) {
	type row struct {
		ID, Customer, Items, Placed, Changed          int64
		Total, Tax, Weight, State, City, Street, Note string
	}
	for _, r := range records {
		var e struct{ Before, After *row }
		if r.Value == nil {
			continue
		} else if err := json.Unmarshal(r.Value, &e); err != nil {
			return nil, err
		}
		if o := e.After; o == nil {
			all = append(all, write{e.Before.ID})
		} else {
			all = append(all, write{o.ID, o.Customer, o.Items, o.Total, o.Tax, o.Weight, o.State, o.City, o.Street, o.Note,
				time.UnixMilli(o.Placed).UTC(), time.UnixMicro(o.Changed).UTC()})
		}
	}
	return all, nil
}

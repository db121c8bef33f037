package bench

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/schema"
	_ "github.com/redoline/redoline/sink/file"
	_ "github.com/redoline/redoline/sink/kafka"
)

// A parquetChange has the fields of the file target's.
type parquetChange struct {
	Op, Transaction                      string
	Sequence, SCN, CommitSCN, CommitTime int64
	Again                                bool

	ID, Customer, Items, Total, Tax   int64
	Weight, State, City, Street, Note string
	Placed, Changed                   int64
}

// BenchmarkFileTarget sets a sink beside writing one Parquet file for each table from memory, and waiting for the disk.
func BenchmarkFileTarget(b *testing.B) {
	besideBulkPath(b, func(b *testing.B, l backlog) (bySink, direct time.Duration) {
		folder := b.TempDir()
		bySink = l.applyTo(b, "file:"+folder)
		if got := parquetRows(b, folder); got != len(l.changes) {
			b.Fatalf("the sink's files have %d rows, want %d", got, len(l.changes))
		}
		tables := make([][]parquetChange, l.tables)
		for i, c := range l.changes {
			o, scn := c.after, int64(i/10)
			if c.op == schema.Delete {
				o = c.before
			}
			tables[l.tableOf(c)] = append(tables[l.tableOf(c)], parquetChange{
				string(rune(c.op)), fmt.Sprint("10.27.", scn), int64(i), scn, scn, o.placed.UnixMicro(), false,
				o.id, o.customer, o.items, o.cents, o.taxCents, decimalText(o.grams, 1000), o.state, o.city, o.street, o.note,
				o.placed.UnixMicro(), o.changed.UnixMicro(),
			})
		}
		folder = b.TempDir()
		began := time.Now()
		for t, rows := range tables {
			file, err := os.Create(filepath.Join(folder, fmt.Sprint(t)))
			must(b, err)
			must(b, parquet.Write(file, rows, parquet.Compression(&parquet.Snappy)))
			must(b, file.Sync())
			must(b, file.Close())
		}
		return bySink, time.Since(began)
	})
}

func parquetRows(b *testing.B, folder string) (rows int) {
	must(b, filepath.Walk(folder, func(path string, info os.FileInfo, err error) error {
		if err != nil || filepath.Ext(path) != ".parquet" {
			return err
		}
		file, err := os.Open(path)
		must(b, err)
		defer file.Close()
		opened, err := parquet.OpenFile(file, info.Size())
		must(b, err)
		rows += int(opened.NumRows())
		return nil
	}))
	return rows
}

// BenchmarkKafkaTarget sets a sink beside a client that passes the same records on as they are, in transactions.
func BenchmarkKafkaTarget(b *testing.B) {
	besideBulkPath(b, func(b *testing.B, l backlog) (bySink, direct time.Duration) {
		copied := newPrefix()
		defer deleteTopics(b, copied)
		bySink = l.applyTo(b, fmt.Sprintf("kafka://%s/%s?registry_url=%s", l.config.Brokers[0], copied, registry(b)))
		// It reads what the sink has written, and so ends only if that is all there.
		return bySink, mirror(b, l, copied)
	})
}

// mirror times copying the records of a backlog from one prefix's topics to new ones with the same partitions.
func mirror(b *testing.B, l backlog, from event.Prefix) time.Duration {
	const partitions = 4 // as publish makes them
	to := newPrefix()
	defer deleteTopics(b, to)
	admin := kafkaAdmin(b)
	var topics []string
	var firsts []*kgo.Record
	renamed := map[string]string{}
	for t := range l.tables {
		topic := fmt.Sprintf("%s.SHOP.T%d", from, t)
		topics = append(topics, topic)
		renamed[topic] = strings.Replace(topic, string(from), string(to), 1)
		_, err := admin.CreateTopic(b.Context(), partitions, 1, nil, renamed[topic])
		must(b, err)
		for p := range int32(partitions) {
			firsts = append(firsts, &kgo.Record{Topic: renamed[topic], Partition: p})
		}
	}
	client, err := kgo.NewClient(kgo.SeedBrokers(l.config.Brokers...), kgo.ConsumeTopics(topics...), kgo.UnknownTopicRetries(100),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.TransactionalID(string(to)), kgo.RecordPartitioner(kgo.ManualPartitioner()))
	must(b, err)
	defer client.Close()
	ctx, cancel := context.WithTimeout(b.Context(), 2*time.Minute) // which only ends a run that has gone wrong
	defer cancel()
	commit := func(records []*kgo.Record) {
		must(b, client.BeginTransaction())
		must(b, client.ProduceSync(ctx, records...).FirstErr())
		must(b, client.EndTransaction(ctx, kgo.TryCommit))
	}
	commit(firsts) // which waits for the new partitions' leaders
	var began time.Time
	for changes := 0; changes < len(l.changes); {
		fetches := client.PollRecords(ctx, bulkChanges)
		must(b, fetches.Err())
		if began.IsZero() {
			began = time.Now()
		}
		var records []*kgo.Record
		for r := range fetches.RecordsAll() {
			copied := kgo.Record{Topic: renamed[r.Topic], Partition: r.Partition, Key: r.Key, Value: r.Value, Headers: r.Headers}
			records = append(records, &copied)
			if r.Value != nil { // a tombstone belongs to its delete
				changes++
			}
		}
		commit(records)
	}
	return time.Since(began)
}

package bench

import (
	"context"
	"testing"
	"time"

	"github.com/redoline/redoline/sink"
	"github.com/redoline/redoline/sink/postgres"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/testcontainers"
)

// publish puts a reader's changes on Apache Kafka, and returns the settings of a sink that ends once it has applied them.
func publish(b *testing.B, reader source.Reader) sink.Config {
	finish := make(chan struct{})
	close(finish)
	c := sink.Config{Brokers: testcontainers.Kafka(b), Prefix: newPrefix(), Finish: finish, Log: quiet}
	config := source.Config{Brokers: c.Brokers, RegistryURL: registry(b), Prefix: c.Prefix, Partitions: 4, Log: quiet}
	must(b, source.Run(b.Context(), config, reader))
	return c
}

// A timedTarget notes when each table was last written to.
type timedTarget struct {
	sink.Target
	written map[string]time.Time
}

func (t timedTarget) Write(ctx context.Context, batches []sink.Batch, moves []sink.Move) error {
	err := t.Target.Write(ctx, batches, moves)
	for _, batch := range batches {
		t.written[batch.Table.Name.Table] = time.Now()
	}
	return err
}

// apply runs a sink task of a new name, and returns how long after its start the last row was stored, but for one table's.
func apply(b *testing.B, c sink.Config, d database, except string) time.Duration {
	target, err := postgres.Open(b.Context(), d.url, "bench")
	must(b, err)
	defer target.Close()
	c.Name = string(newPrefix())
	timed, began := timedTarget{target, map[string]time.Time{}}, time.Now()
	must(b, sink.Run(b.Context(), c, timed))
	var took time.Duration
	for table, at := range timed.written {
		if table != except {
			took = max(took, at.Sub(began))
		}
	}
	return took
}

// expected returns the digest of the table that some changes leave.
func expected(b *testing.B, changes []change) string {
	d := newDatabase(b)
	d.run(b, createOrders)
	must(b, copyAndUpsert(b.Context(), d.Conn, writes(changes)))
	return d.digest(b, "shop.orders")
}

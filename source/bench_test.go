package source

import (
	"context"
	"log/slog"
	"testing"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/schemaregistry"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source/internal/life"
	"github.com/redoline/redoline/source/internal/publish"
)

// A bench is a processor without Kafka, which takes transactions in any order.
type bench struct {
	*processor
	Rehearsal
	t *testing.T
	// records counts those of rows.
	records int
	// flushed is the last checkpoint that has left the outbox.
	flushed event.Checkpoint
}

func newBench(t *testing.T, scanner Scanner, history []*event.DDL) *bench {
	return resumeBench(t, scanner, history, event.Checkpoint{Version: int64(len(history))})
}

func resumeBench(t *testing.T, scanner Scanner, history []*event.DDL, checkpoint event.Checkpoint) *bench {
	b := &bench{t: t}
	c := Config{Prefix: "p", Log: slog.New(slog.DiscardHandler)}
	s := surroundings{
		dialect: ScriptDialect, source: life.Source{CanSnapshot: scanner != nil}, scanner: scanner,
		topic: anyTopic, registry: schemaregistry.NewModel(c.registryOptions(), history), send: b.send,
	}
	b.processor = newProcessor(c, s, checkpoint, history)
	return b
}

func (b *bench) send(ctx context.Context, batch publish.Batch) error {
	for _, item := range batch.Items {
		if item.Row != nil {
			b.records++
		}
	}
	b.flushed = batch.Checkpoint.Checkpoint
	return b.collect(ctx, batch)
}

func (b *bench) publish(tx Transaction) error {
	ctx := b.t.Context()
	if err := b.begin(ctx, tx); err != nil {
		return err
	}
	if err := b.process(ctx, tx); err != nil {
		return err
	}
	return b.outbox.Flush(ctx)
}

func (b *bench) read(s script) {
	b.t.Helper()
	if err := s.Read(b.t.Context(), nil, b.catalog(), b.publish); err != nil {
		b.t.Fatal(err)
	}
}

func (b *bench) commit(scn SCN, c Change) {
	b.t.Helper()
	changes := func(yield func(Change, error) bool) { yield(c, nil) }
	if err := b.publish(Transaction{SCN: scn, Changes: changes}); err != nil {
		b.t.Fatal(err)
	}
}

// insertion and deletion are changes to S.T.
func (b *bench) insertion() Change { return insert(b.catalog(), "T", "1", "x") }

func (b *bench) deletion() Change {
	c := b.insertion()
	c.Row = schema.RowChange{Op: schema.Delete, Before: c.Row.After}
	return c
}

package source

import (
	"cmp"
	"context"
	"log/slog"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/internal/kafka"
)

// A Rehearsal is what a source task would make of a reader's statements.
type Rehearsal struct {
	Events []*event.DDL
	// Verdicts holds the decision on each statement, by its SCN.
	Verdicts map[SCN]filter.Verdict
}

// Rehearse reads as a task would that has published the history, but touches
// neither Kafka nor the registry.
func Rehearse(ctx context.Context, c Config, history []*event.DDL, r Reader) (Rehearsal, error) {
	c.Log = cmp.Or(c.Log, slog.Default())
	var checkpoint event.Checkpoint
	c.Scanner = nil
	if len(history) == 0 || history[len(history)-1].Backfills {
		c.Scanner = struct{ Scanner }{} // never called in a rehearsal
	}
	if len(history) > 0 {
		last := history[len(history)-1]
		checkpoint.Stream, checkpoint.Version = last.Stream, last.Version
	}
	out := &stage{Rehearsal{Verdicts: map[SCN]filter.Verdict{}}}
	registry := event.NewDryRegistry(event.RegistryOptions{Prefix: c.Prefix, KeepNames: c.KeepNames}, history)
	c.dialect = r.Dialect()
	c.onVerdict = func(scn SCN, v filter.Verdict) { out.Verdicts[scn] = v }
	f := newFeed(c, out, registry, checkpoint, history)
	err := r.Read(ctx, nil, rehearsalCatalog{f.tables}, func(tx Transaction) error {
		if err := f.publish(ctx, tx); err != nil {
			return err
		}
		for _, t := range f.tables.inOrder() { // snapshots take no time here
			if t.snapshot != nil && t.streams() {
				if err := f.emit(ctx, t, 0, &event.DDL{Kind: event.Synced, After: t.def.Clone()}, nil); err != nil {
					return err
				}
			}
		}
		return f.enqueue(ctx)
	})
	return out.Rehearsal, err
}

// A stage is the outlet of a rehearsal.
type stage struct{ Rehearsal }

func (*stage) topic(context.Context, string) (kafka.Topic, error) {
	return kafka.Topic{Partitions: 1, MaxMessageBytes: kafka.MaxMessageBytes}, nil
}

func (s *stage) enqueue(_ context.Context, c chunk) error {
	for _, it := range c.items {
		if it.ddl != nil {
			s.Events = append(s.Events, it.ddl)
		}
	}
	return nil
}

// A rehearsalCatalog has no past, as a rehearsal follows no rewind.
type rehearsalCatalog struct{ *catalog }

// Preview has nothing to learn, as a rehearsal resumes from no position.
func (rehearsalCatalog) Preview([]Found) {}

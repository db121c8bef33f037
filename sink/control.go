package sink

import (
	"context"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/event"
)

// A controlWriter writes to the control topic in a sink's name. It is safe for concurrent use.
type controlWriter struct {
	client *kgo.Client
	prefix event.Prefix
	sink   string
}

func (w controlWriter) write(ctx context.Context, c event.Control) (offset int64, err error) {
	c.Time = time.Now().UTC()
	c.By = "sink " + w.sink
	c.Sink = w.sink
	record, err := c.Record(w.prefix)
	if err != nil {
		return 0, err
	}
	err = w.client.ProduceSync(ctx, record).FirstErr()
	return record.Offset, err
}

// report writes a record about a table.
func (w controlWriter) report(ctx context.Context, c event.Control) error {
	if _, err := w.write(ctx, c); err != nil {
		return fmt.Errorf("report to %s: %w", w.prefix.Control(), err)
	}
	return nil
}

// claim writes a claim to the sink's name, and returns its offset.
func (w controlWriter) claim(ctx context.Context, claim event.Claim) (int64, error) {
	offset, err := w.write(ctx, event.Control{Claim: &claim})
	if err != nil {
		return 0, fmt.Errorf("claim the sink's name on %s: %w", w.prefix.Control(), err)
	}
	return offset, nil
}

package kafka

import (
	"context"
	"fmt"
	"time"

	"github.com/redoline/redoline/event"
)

// WriteControls puts records on the control topic in order, each with the present time, and returns their offsets.
func (c Cluster) WriteControls(ctx context.Context, p event.Prefix, controls ...event.Control) (offsets []int64, err error) {
	client, err := c.Client()
	if err != nil {
		return nil, err
	}
	defer client.Close()
	defer context.AfterFunc(ctx, client.Close)() // a record in flight outlasts its context
	for _, control := range controls {
		control.Time = time.Now().UTC()
		record, err := control.Record(p)
		if err == nil {
			err = client.ProduceSync(ctx, record).FirstErr()
		}
		if err != nil {
			return nil, Advise(fmt.Errorf("write to %s: %w", p.Control(), err))
		}
		offsets = append(offsets, record.Offset)
	}
	return offsets, nil
}

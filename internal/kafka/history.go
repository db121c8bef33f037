package kafka

import (
	"context"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/event"
)

// History returns every DDL event that is committed now, oldest first.
func (c Cluster) History(ctx context.Context, p event.Prefix) ([]*event.DDL, error) {
	all, err := c.committed(ctx, p.DDL())
	if err != nil {
		return nil, err
	}
	if err := CheckHistoryStart(p, all.From); err != nil {
		return nil, err
	}
	var history []*event.DDL
	collect := func(e *event.DDL) { history = append(history, e) }
	err = c.Read(ctx, VisitDDL(collect), all)
	return history, err
}

// Controls calls visit with every record that is on the control topic now, and its offset.
// It warns of those that it passes over.
func (c Cluster) Controls(ctx context.Context, p event.Prefix, visit func(*event.Control, int64)) error {
	all, err := c.committed(ctx, p.Control())
	if err != nil {
		return err
	}
	var unreadable Unreadable
	err = c.Read(ctx, VisitControls(visit, unreadable.Add), all)
	unreadable.Warn(c.Log)
	return err
}

// LastCheckpoint returns the newest committed checkpoint, or nil if there is none.
func (c Cluster) LastCheckpoint(ctx context.Context, p event.Prefix) (*event.Checkpoint, error) {
	all, err := c.committed(ctx, p.Checkpoint())
	if err != nil {
		return nil, err
	}
	var last *kgo.Record
	keep := func(r *kgo.Record) error {
		last = r
		return nil
	}
	// The topic is long, and may end in aborted records: look back in growing steps.
	end := all.End
	for step := int64(16); end > all.From; step *= 4 {
		from := max(all.From, end-step)
		if err := c.Read(ctx, keep, Between(p.Checkpoint(), from, end)); err != nil {
			return nil, err
		}
		if last != nil {
			return DecodeCheckpoint(last)
		}
		end = from
	}
	return nil, nil
}

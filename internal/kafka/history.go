package kafka

import (
	"context"

	"github.com/redoline/redoline/event"
)

// History returns every DDL event that is committed now, oldest first.
func (c Cluster) History(ctx context.Context, p event.Prefix) ([]*event.DDL, error) {
	all, err := c.HistoryRange(ctx, p)
	if err != nil {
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

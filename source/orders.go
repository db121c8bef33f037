package source

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/kafka"
)

// byOperator is the reason of a snapshot that an operator has ordered.
var byOperator = coded{event.CauseOperator, "an operator asked for it"}

// maxRefusals is how many a checkpoint keeps, for the commands that wait for their answers.
const maxRefusals = 8

// errMoving ends a term, so that the next can begin by moving the reader.
var errMoving = errors.New("the reader is to be moved")

// An order is an operator's or a sink's, at its offset on the control topic.
type order struct {
	event.Order
	sink, by string
	reason   coded
	offset   int64
	// err is set instead if the topic can no longer be read.
	err error
}

// moves reports whether the order can be obeyed only before the reader starts.
func (o order) moves() bool {
	return o.Action != event.ActionSnapshot && o.Action != event.ActionRepair
}

// A refusal is why an order makes no sense.
type refusal struct{ error }

// An orderReader picks the orders from the control topic, which it is given from the start.
type orderReader map[sinkTable]int64 // what each is awaiting

type sinkTable struct {
	sink  string
	table int64
}

func (awaiting orderReader) read(c *event.Control, offset int64) (_ order, ok bool) {
	o := order{sink: c.Sink, by: c.By, reason: byOperator, offset: offset}
	switch at := (sinkTable{c.Sink, c.TableID}); {
	case c.Order != nil:
		o.Order = *c.Order
	case c.Report != nil && c.Report.Awaiting != 0 && c.Report.Awaiting != awaiting[at]:
		awaiting[at] = c.Report.Awaiting
		o.Order = event.Order{Action: event.ActionSnapshot, Tables: []int64{c.TableID}}
		o.reason = coded{event.CauseSink, "sink " + c.Sink + " asked for it"}
	default:
		return o, false
	}
	return o, true
}

// start obeys the orders that wait, starts to listen for more, and returns the position to read from.
func (f *feed) start(ctx context.Context, r Reader) (json.RawMessage, error) {
	var waiting []order
	reader, next := orderReader{}, int64(0)
	err := f.cluster().Controls(ctx, f.Prefix, func(c *event.Control, offset int64) {
		if o, ok := reader.read(c, offset); ok && offset >= f.mark.Answered {
			waiting = append(waiting, o)
		}
		next = offset + 1
	})
	if err != nil {
		return nil, err
	}
	f.tx.SCN = SCN(f.mark.SCN)
	if string(f.mark.Position) == "null" {
		f.mark.Position = nil
	}
	for i, o := range waiting {
		switch {
		case f.copier.repair != nil:
			f.copier.deferred = append(f.copier.deferred, o)
		case o.Action == event.ActionRepair && slices.ContainsFunc(waiting[i:], order.moves): // it may never be able to read from here
			f.answer(o, refusal{errors.New("a later order moves the source in its log")})
		default:
			if err := f.obey(ctx, o, r); err != nil {
				return nil, err
			}
		}
	}
	if len(waiting) > 0 {
		f.mark.position = f.mark.Position
		err = f.enqueue(ctx)
	}
	if f.mark.Rewind != nil {
		f.past = newPast(f.history, f.mark.Rewind.Tables)
	}
	orders := make(chan order, 64)
	f.orders, f.history = orders, nil
	f.copier.jobs.Go(func() { f.listen(ctx, reader, next, orders) })
	return f.mark.Position, err
}

// listen runs in the background.
func (f *feed) listen(ctx context.Context, reader orderReader, from int64, orders chan<- order) {
	send := func(o order) {
		select {
		case orders <- o:
		case <-ctx.Done():
		}
	}
	client, err := f.cluster().Client(kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{f.Prefix.Control(): {0: kgo.NewOffset().At(from)}}))
	if err == nil {
		defer client.Close()
	}
	for err == nil {
		fetches := client.PollFetches(ctx)
		err = fetches.Err()
		for r := range fetches.RecordsAll() {
			if kafka.IsMarker(r) {
				continue
			}
			c, unreadable := event.ReadControl(r)
			if unreadable != nil {
				f.Log.Warn("passing over a record on the control topic", "error", unreadable)
				continue
			}
			if o, ok := reader.read(c, r.Offset); ok {
				send(o)
			}
		}
	}
	send(order{err: fmt.Errorf("read %s: %w", f.Prefix.Control(), err)})
}

// takeOrders obeys those that have arrived. They are answered in turn, so all wait for a repair.
func (f *feed) takeOrders(ctx context.Context) error {
	c := &f.copier
	for len(f.orders) > 0 {
		c.deferred = append(c.deferred, <-f.orders)
	}
	for len(c.deferred) > 0 && c.repair == nil {
		o := c.deferred[0]
		c.deferred = c.deferred[1:]
		switch {
		case o.err != nil:
			return o.err
		case o.moves():
			return errMoving
		default:
			if err := f.obey(ctx, o, nil); err != nil {
				return err
			}
		}
	}
	return nil
}

// obey deals with an order. Those that move the reader come only before it reads.
func (f *feed) obey(ctx context.Context, o order, r Reader) (err error) {
	f.Log.Info("an order", "action", o.Action, "by", o.by)
	switch {
	case f.Scanner == nil:
		err = refusal{errors.New("this source can neither take snapshots nor move in its log")}
	case o.Action == event.ActionSnapshot:
		err = f.resync(ctx, o.Tables, event.Snapshot{Empties: true, Sink: o.sink, Reason: o.reason.text, Cause: o.reason.cause})
	case o.Action == event.ActionRepair:
		if err = f.beginRepair(o); err == nil {
			return nil
		}
	case o.Action == event.ActionRewind:
		err = f.rewind(ctx, o, r)
	case o.Action == event.ActionCancel:
		err = f.cancelRewind(ctx)
	case o.Action == event.ActionSkip:
		err = f.skipToLatest(ctx)
	default:
		err = refusal{fmt.Errorf("this source knows no action %q; upgrade Redoline", o.Action)}
	}
	if _, refused := errors.AsType[refusal](err); err != nil && !refused {
		return err
	}
	f.answer(o, err)
	return nil
}

// answer has the next checkpoint say that an order is done, or why it is refused.
func (f *feed) answer(o order, refused error) {
	if refused != nil {
		f.Log.Warn("an order is refused", "action", o.Action, "by", o.by, "reason", refused)
		all := maps.Collect(maps.All(f.mark.Refusals))
		all[o.offset] = refused.Error()
		if len(all) > maxRefusals {
			delete(all, slices.Min(slices.Collect(maps.Keys(all))))
		}
		f.mark.Refusals = all
	}
	f.mark.Answered, f.chunk.urgent = o.offset+1, true
}

// resync begins a snapshot like s of each of the tables.
func (f *feed) resync(ctx context.Context, ids []int64, s event.Snapshot) error {
	for _, id := range ids {
		switch t := f.tables.byID[id]; {
		case t == nil, t.dropped:
		case !t.wanted:
			f.Log.Warn("no snapshot is taken of a table that is no longer listed", "table", t.def.Name)
		default:
			if err := f.begin(ctx, t, new(s)); err != nil {
				return err
			}
		}
	}
	return nil
}

// skipToLatest gives up the position. What the log holds from there to its end is made up for by snapshots.
func (f *feed) skipToLatest(ctx context.Context) error {
	f.mark.Position, f.mark.Rewind, f.mark.Former, f.mark.Partial, f.skip = nil, nil, nil, nil, nil
	f.mark.SCN, f.mark.Through = 0, 0 // a restored database's log may be shorter than the one that was read
	for _, t := range f.tables.inOrder() {
		if err := f.stop(ctx, t.def, 0, curable{errors.New("an operator has skipped part of the log"), true}); err != nil {
			return err
		}
	}
	return nil
}

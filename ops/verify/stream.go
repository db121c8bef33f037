package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/kafka"
	"github.com/redoline/redoline/internal/retry"
	"github.com/redoline/redoline/source"
)

// A history follows the DDL topic.
type history struct {
	close func()

	mu      sync.Mutex
	events  map[int64][]*event.DDL // by table id
	version int64
	err     error
	// alarm hears of each event.
	alarm func(*event.DDL)
}

func follow(ctx context.Context, cluster kafka.Cluster, p event.Prefix) (*history, error) {
	client, err := cluster.Client(kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{p.DDL(): {0: kgo.NewOffset().At(0)}}))
	if err != nil {
		return nil, err
	}
	h, done := &history{events: map[int64][]*event.DDL{}}, make(chan struct{})
	h.close = func() { client.Close(); <-done }
	go func() {
		defer close(done)
		for h.take(client.PollFetches(ctx)) {
		}
	}()
	return h, nil
}

func (h *history) take(fetches kgo.Fetches) (ok bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.err = fetches.Err()
	for r := range fetches.RecordsAll() {
		if kafka.IsMarker(r) {
			continue
		}
		e, err := event.ReadDDL(r)
		if err != nil {
			h.err = err
			break
		}
		h.version = e.Version
		if e.Kind != event.Other {
			h.events[e.TableID] = append(h.events[e.TableID], e)
		}
		if h.alarm != nil {
			h.alarm(e)
		}
	}
	return h.err == nil
}

// of returns a table's events so far.
func (h *history) of(id int64) []*event.DDL {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clip(h.events[id])
}

// latest returns each table's last event, in the order of their names.
func (h *history) latest() (all []*event.DDL) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, events := range h.events {
		all = append(all, events[len(events)-1])
	}
	slices.SortFunc(all, func(a, b *event.DDL) int {
		return cmp.Or(cmp.Compare(a.Name.String(), b.Name.String()), cmp.Compare(a.TableID, b.TableID))
	})
	return all
}

// watch calls alarm at each later event of a table, until the next call.
func (h *history) watch(id int64, alarm func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.alarm = func(e *event.DDL) {
		if e.TableID == id {
			alarm()
		}
	}
}

// reach waits for the event of a version.
func (h *history) reach(ctx context.Context, version int64) error {
	for {
		h.mu.Lock()
		reached, err := h.version >= version, h.err
		h.mu.Unlock()
		if err != nil {
			return fmt.Errorf("read the DDL topic: %w", err)
		}
		if reached {
			return nil
		}
		if err := retry.Sleep(ctx, poll/10); err != nil {
			return err
		}
	}
}

// await returns the first checkpoint that meets a condition, with the history up to it.
func (v *verifier) await(ctx context.Context, done func(*event.Checkpoint) bool) (*event.Checkpoint, error) {
	var reached [3]int64
	for moved := time.Now(); ; {
		c, err := v.cluster.LastCheckpoint(ctx, v.Sink.Prefix)
		switch {
		case err != nil:
			return nil, err
		case c == nil:
			return nil, fmt.Errorf("%s has lost its records", v.Sink.Prefix.Checkpoint())
		case c.Rewind != nil:
			return nil, errors.New("the source is in a rewind, so the targets are behind it; try again when redoline status shows that ended")
		case done(c):
			return c, v.history.reach(ctx, c.Version)
		case reached != [...]int64{c.SCN, c.Through, c.Sequence}:
			reached, moved = [...]int64{c.SCN, c.Through, c.Sequence}, time.Now()
		case time.Since(moved) > v.Wait:
			return nil, fmt.Errorf("the source has not got past SCN %d for %s; see that it runs, or give a longer --wait", c.SCN, v.Wait)
		}
		if err := retry.Sleep(ctx, poll); err != nil {
			return nil, err
		}
	}
}

// catchUp waits until every commit so far is published.
func (v *verifier) catchUp(ctx context.Context) (*event.Checkpoint, error) {
	v.Progress(Progress{Stage: "waiting for the source"})
	now, err := v.now(ctx)
	if err != nil {
		return nil, err
	}
	return v.await(ctx, func(c *event.Checkpoint) bool { return c.Through >= now })
}

// now reads the source's clock, and rides out a lost connection.
func (v *verifier) now(ctx context.Context) (int64, error) {
	for try := 1; ; try++ {
		scn, err := v.Scanner.Now(ctx)
		if err == nil || try == tries || retry.IsPermanent(err) {
			return int64(scn), err
		}
	}
}

// cut returns an SCN that no commit exceeds of which a sink can have seen a row
// by now, and a checkpoint that covers every commit up to it.
func (v *verifier) cut(ctx context.Context) (scn int64, c *event.Checkpoint, err error) {
	if err := v.awaitMarkers(ctx); err != nil {
		return 0, nil, err
	}
	c, err = v.await(ctx, func(*event.Checkpoint) bool { return true })
	if err != nil {
		return 0, nil, err
	}
	scn = max(c.SCN, c.Through)
	if c.Partial != nil {
		scn, err = v.now(ctx)
	}
	if err == nil && c.Through < scn {
		c, err = v.await(ctx, func(c *event.Checkpoint) bool { return c.Through >= scn })
	}
	return scn, c, err
}

// pinnedCut is cut for a source that can be read only at the moment that it has just pinned.
func (v *verifier) pinnedCut(ctx context.Context, pinned source.Scanner) (int64, *event.Checkpoint, error) {
	scn, err := pinned.Now(ctx)
	if err != nil {
		return 0, nil, err
	}
	c, err := v.await(ctx, func(c *event.Checkpoint) bool { return c.Through >= int64(scn) })
	return int64(scn), c, err
}

// awaitMarkers waits until the checkpoints written so far can be read. Kafka may show a transaction's rows first.
func (v *verifier) awaitMarkers(ctx context.Context) error {
	client, err := v.cluster.Client()
	if err != nil {
		return err
	}
	defer client.Close()
	topic := v.Sink.Prefix.Checkpoint()
	written, err := kadm.NewClient(client).ListEndOffsets(ctx, topic)
	err = cmp.Or(err, written.Error())
	for began := time.Now(); err == nil; err = retry.Sleep(ctx, poll/10) {
		if end, err := v.cluster.End(ctx, topic); err != nil || end >= written[topic][0].Offset {
			return err
		}
		if time.Since(began) > v.Wait {
			return fmt.Errorf("the source has left a transaction open on %s; see that it runs", topic)
		}
	}
	return err
}

// read visits a topic's records from the sink's offsets to the ends, each partition's in order.
func (v *verifier) read(ctx context.Context, topic string, offsets map[int32]int64, ends []int64, visit func(*kgo.Record) error) error {
	open := map[int32]kgo.Offset{}
	for i, end := range ends {
		if from := offsets[int32(i)]; from < end {
			open[int32(i)] = kgo.NewOffset().At(from)
		}
	}
	left := len(open)
	if left == 0 {
		return nil
	}
	client, err := v.cluster.Client(kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{topic: open}))
	if err != nil {
		return err
	}
	defer client.Close()
	for left > 0 {
		fetches := client.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			return fmt.Errorf("read %s: %w", topic, err)
		}
		for r := range fetches.RecordsAll() {
			if r.Offset >= ends[r.Partition] || kafka.IsMarker(r) {
				continue
			}
			if err := visit(r); err != nil {
				return err
			}
			if r.Offset == ends[r.Partition]-1 {
				left--
			}
		}
	}
	return nil
}

package sink

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/kafka"
	"github.com/redoline/redoline/sink/internal/phase"
)

// gaps deals with rows that Kafka no longer has.
//
// An offset that retention has overtaken is never reset. It moves on only once
// each table that may have had rows there is to be filled by a later snapshot.
type gaps struct {
	cluster  kafka.Cluster
	prefix   event.Prefix
	own      *ownTopics
	progress *progress
	consumer *consumer
	applier  *applier
}

// errMoved has the task start again, and fetch from the new offsets.
var errMoved = errors.New("offsets have moved past rows that Kafka no longer has")

// bridgeAll looks at every topic, before any is fetched.
func (g *gaps) bridgeAll(ctx context.Context) error {
	_, err := g.bridge(ctx, slices.Collect(maps.Keys(g.consumer.topics)))
	return err
}

// bridgeLost looks again at the partitions that could not be fetched, when something may have changed for them.
func (g *gaps) bridgeLost(ctx context.Context) error {
	tables := g.progress.tables
	topics := map[string]bool{}
	for p, q := range g.consumer.active() {
		if !q.lost || len(q.records) > 0 || q.lossCheckedAt == tables.Changes() {
			continue
		}
		q.lossCheckedAt = tables.Changes()
		if t := tables.UserOf(p.Topic); t == nil || t.Phase() != phase.Paused {
			topics[p.Topic] = true
		}
	}
	moved, err := g.bridge(ctx, slices.Collect(maps.Keys(topics)))
	if moved && err == nil {
		return errMoved
	}
	return err
}

// bridge deals with the rows that some topics have lost, and reports whether it has moved an offset.
func (g *gaps) bridge(ctx context.Context, topics []string) (moved bool, err error) {
	if len(topics) == 0 {
		return false, nil
	}
	starts, err := kadm.NewClient(g.own.client()).ListStartOffsets(ctx, topics...)
	if err != nil {
		return false, fmt.Errorf("list the topics' offsets: %w", err)
	}
	checkpoint, err := g.cluster.LastCheckpoint(ctx, g.prefix)
	if err != nil || checkpoint == nil {
		return false, err
	}
	for topic, partitions := range starts {
		moves, lost := g.survey(partitions, checkpoint.Ends[topic])
		needed, err := g.tellTables(ctx, lost)
		if err != nil {
			return false, err
		}
		if needed || len(moves) == 0 {
			continue
		}
		if err := g.progress.write(ctx, nil, moves); err != nil {
			return false, err
		}
		moved = true
	}
	return moved, nil
}

// survey returns the moves that take a topic's partitions to their first records, and one of the gaps in which rows lay, if any did.
func (g *gaps) survey(starts map[int32]kadm.ListedOffset, ends []int64) (moves []Move, lost *phase.RowsLost) {
	for _, start := range starts {
		p := Partition{Topic: start.Topic, Index: start.Partition}
		m := Move{Partition: p, From: g.progress.offset(p), To: start.Offset}
		q := g.consumer.queue(p)
		overtaken := m.To > m.From
		remade := !overtaken && q != nil && q.lost // the topic has been made anew, or cut short
		if start.Err != nil || !overtaken && !remade {
			continue
		}
		if m.From != m.To {
			moves = append(moves, m)
		}
		if remade || int(p.Index) < len(ends) && m.From < ends[p.Index] {
			lost = &phase.RowsLost{Topic: p.Topic, Partition: p.Index, Offset: m.From}
		}
	}
	return moves, lost
}

// tellTables has each table deal with a gap, if there is one. It reports whether any still needs its rows, and so is paused.
func (g *gaps) tellTables(ctx context.Context, lost *phase.RowsLost) (needed bool, err error) {
	if lost == nil {
		return false, nil
	}
	for t := range g.progress.tables.All() {
		if err := g.applier.apply(ctx, t, *lost); err != nil {
			return false, err
		}
		needed = needed || t.Needs(lost.Topic) && t.Phase() == phase.Paused
	}
	return needed, nil
}

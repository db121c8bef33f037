package sink

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/redoline/redoline/event"
)

// An offset that retention has overtaken is never reset. It moves on only once
// each table that may have had rows there is to be filled by a later snapshot.

var errMoved = errors.New("offsets have moved past rows that Kafka no longer has")

// uses reports whether a topic may hold rows of the table that are yet to be applied.
func (t *table) uses(topic string) bool {
	on := func(e *event.DDL) bool { return e != nil && e.Encoding != nil && e.Encoding.Topic == topic }
	return on(t.current) || slices.ContainsFunc(t.pending, func(e *pending) bool { return on(e.DDL) })
}

// userOf returns the table whose rows come next on a topic, or nil.
func (k *task) userOf(topic string) (first *table) {
	for _, t := range k.tables {
		if t.uses(topic) && (first == nil || t.id < first.id) {
			first = t
		}
	}
	return first
}

// checkLost looks again at the partitions that could not be fetched, when something may have changed for them.
func (k *task) checkLost(ctx context.Context) error {
	topics := map[string]bool{}
	for p, q := range k.queues {
		if t := k.userOf(p.Topic); q.lost && len(q.records) == 0 && (t == nil || t.Pause == nil) && !q.reported(k.revisions) {
			topics[p.Topic] = true
		}
	}
	moved, err := k.bridgeGaps(ctx, slices.Collect(maps.Keys(topics)))
	if moved && err == nil {
		return errMoved
	}
	return err
}

// reported reports whether the loss was dealt with when the tables' states were as they are.
func (q *queue) reported(revisions int64) bool {
	same := q.lostAt == revisions+1
	q.lostAt = revisions + 1
	return same
}

// bridgeGaps deals with the rows that those topics have lost, and reports whether it has moved an offset.
func (k *task) bridgeGaps(ctx context.Context, topics []string) (moved bool, err error) {
	if len(topics) == 0 {
		return false, nil
	}
	starts, err := kadm.NewClient(k.own).ListStartOffsets(ctx, topics...)
	if err != nil {
		return false, fmt.Errorf("list the topics' offsets: %w", err)
	}
	checkpoint, err := k.cluster().LastCheckpoint(ctx, k.Prefix)
	if err != nil || checkpoint == nil {
		return false, err
	}
	for topic, partitions := range starts {
		var moves []Move
		var gap *Move
		for _, start := range partitions {
			p, ends := Partition{topic, start.Partition}, checkpoint.Ends[topic]
			switch m := (Move{p, k.offsets[p], start.Offset}); {
			case start.Err != nil:
			case m.To > m.From:
				moves = append(moves, m)
				if int(p.Index) < len(ends) && m.From < ends[p.Index] {
					gap = &m
				}
			case k.queues[p] != nil && k.queues[p].lost: // the topic has been made anew, or cut short
				gap = &m
				moves = append(moves, m)
			}
		}
		free := len(moves) > 0
		if gap != nil {
			free, err = k.doWithout(ctx, *gap)
			if err != nil {
				return false, err
			}
		}
		moves = slices.DeleteFunc(moves, func(m Move) bool { return m.From == m.To })
		if free && len(moves) > 0 {
			if err := k.target.Write(ctx, nil, moves); err != nil {
				return false, err
			}
			for _, m := range moves {
				k.offsets[m.Partition], moved = m.To, true
			}
		}
	}
	return moved, nil
}

// doWithout reports whether no table needs the rows of a gap. One that the
// target has nothing of yet asks for a backfill, and any other pauses.
func (k *task) doWithout(ctx context.Context, gap Move) (free bool, err error) {
	free = true
	for _, t := range k.tables {
		s := t.state
		switch {
		case !t.uses(gap.Topic), t.Detached, t.Unmapped:
		case t.Pause != nil:
			free = false
		case t.Awaiting != 0 && !slices.ContainsFunc(t.pending, func(e *pending) bool { return s.wants(e.DDL) }):
		case t.Awaiting != 0, t.Target == nil && t.last().Backfills:
			k.Log.Info("Kafka no longer has all of the table's history; asking the source for a backfill", "table", t.name())
			k.await(t, &s)
			err = k.store(ctx, t, Change{}, s)
		default:
			free, err = false, k.pause(ctx, t, s, pauseLost, "", event.Pause{Reason: fmt.Sprintf(
				"%s, partition %d, no longer has offset %d, so changes are lost to this sink; raise the topic's retention, and take a snapshot",
				gap.Topic, gap.Index, gap.From)})
		}
		if err != nil {
			return false, err
		}
	}
	return free, nil
}

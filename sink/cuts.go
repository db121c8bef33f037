package sink

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/kafka"
)

// A Transactional sink goes from cut to cut: from one checkpoint at which the
// topics agree with a commit of the source to a later one. All rows between
// them are one transaction of the target, in the source's order. DDL, which
// the source commits by itself too, ends such a transaction early.

const (
	// maxCuts is how many are read ahead, and cutRecords how many records it takes to stop adding more of them.
	maxCuts    = 256
	cutRecords = 5000
	// maxCutBytes bounds the records of one cut, which are all in memory at once.
	maxCutBytes = 512 << 20
)

// A cut is a checkpoint that ends no transaction in its middle.
type cut struct {
	sequence, version int64
	ends              map[string][]int64
	// next is the checkpoint topic's offset after it.
	next int64
}

// allToOne is a group's balancer that gives all partitions of a prefix to one member. Sinks of several prefixes may have one name.
type allToOne struct{ kgo.GroupBalancer }

func (allToOne) ProtocolName() string { return "redoline-transaction" }

func (a allToOne) MemberBalancer(members []kmsg.JoinGroupResponseMember) (kgo.GroupMemberBalancer, map[string]struct{}, error) {
	b, err := kgo.NewConsumerBalancer(a, members)
	if err != nil {
		return nil, nil, err
	}
	return b, b.MemberTopics(), nil
}

func (allToOne) Balance(b *kgo.ConsumerBalancer, sizes map[string]int32) kgo.IntoSyncAssignment {
	plan := b.NewPlan()
	type candidate struct {
		member *kmsg.JoinGroupResponseMember
		topics []string
	}
	var candidates []candidate
	b.EachMember(func(m *kmsg.JoinGroupResponseMember, wishes *kmsg.ConsumerMemberMetadata) {
		candidates = append(candidates, candidate{m, wishes.Topics})
	})
	// A frozen member falls behind, and wishes for fewer topics.
	slices.SortStableFunc(candidates, func(a, b candidate) int { return len(b.topics) - len(a.topics) })
	given := map[string]bool{}
	for _, c := range candidates {
		if slices.ContainsFunc(c.topics, func(topic string) bool { return given[topic] }) {
			continue
		}
		for _, topic := range c.topics {
			given[topic] = true
			for i := range sizes[topic] {
				plan.AddPartition(c.member, topic, i)
			}
		}
	}
	return plan
}

func (k *task) cutPartition() Partition { return Partition{k.Prefix.Checkpoint(), 0} }

func (k *task) takeCheckpoint(r *kgo.Record) error {
	k.cutsAt = r.Offset + 1
	if kafka.IsMarker(r) {
		return nil
	}
	c, err := event.ReadCheckpoint(r)
	if err != nil {
		return err
	} else if c.Partial != nil {
		return k.checkUncut(c)
	}
	if n := len(k.cuts); n > 0 && k.cuts[n-1].sequence == c.Sequence {
		k.cuts = k.cuts[:n-1]
	}
	k.cuts = append(k.cuts, cut{c.Sequence, c.Version, c.Ends, k.cutsAt})
	return nil
}

// throttleCuts reads ahead only so far.
func (k *task) throttleCuts() {
	if len(k.cuts) > maxCuts {
		k.own.PauseFetchTopics(k.Prefix.Checkpoint())
	} else {
		k.own.ResumeFetchTopics(k.Prefix.Checkpoint())
	}
}

// holds returns how many of a partition's queued records a cut covers, and whether those are all that it does.
func (k *task) holds(c cut, p Partition) (n int, all bool) {
	var end int64
	if ends := c.ends[p.Topic]; int(p.Index) < len(ends) {
		end = ends[p.Index]
	}
	q := k.queues[p]
	if k.offsets[p] >= end || q == nil {
		return 0, k.offsets[p] >= end
	}
	n, _ = slices.BinarySearchFunc(q.records, end, func(r *kgo.Record, end int64) int { return cmp.Compare(r.Offset, end) })
	return n, n > 0 && q.records[n-1].Offset == end-1
}

// gather returns the records up to a cut, partition by partition, and whether they have all arrived.
func (k *task) gather(c cut) (records [][]*kgo.Record, total int, complete bool) {
	complete = k.version >= c.version
	for topic, ends := range c.ends {
		for i := range ends {
			p := Partition{topic, int32(i)}
			n, all := k.holds(c, p)
			complete = complete && all
			if n > 0 {
				records, total = append(records, k.queues[p].records[:n]), total+n
			}
		}
	}
	return records, total, complete
}

// applyCuts takes the target one step on, by rows or by a DDL event.
func (k *task) applyCuts(ctx context.Context) error {
	k.pending = slices.DeleteFunc(k.pending, func(e *pending) bool { return e.Version <= k.tables[e.TableID].Version })
	if k.find(nil, func(t *table) bool { return time.Now().Before(t.busyUntil) }) != nil || k.held() {
		return nil
	}
	var parts [][]*kgo.Record
	reached := 0
	for i, c := range k.cuts {
		records, total, complete := k.gather(c)
		if !complete || i > 0 && (total > cutRecords || k.singly) {
			break
		}
		parts, reached = records, i+1
	}
	if reached == 0 {
		return k.checkCutSize(ctx)
	}
	c, limit := k.cuts[reached-1], k.cuts[reached-1].sequence
	var ddl *pending
	if len(k.pending) > 0 && k.pending[0].Sequence <= limit {
		ddl, limit = k.pending[0], k.pending[0].Sequence
	}

	var rows []sequenced
	var moves []Move
	for _, records := range parts {
		p := Partition{records[0].Topic, records[0].Partition}
		move := Move{p, k.offsets[p], k.offsets[p]}
		for _, r := range records {
			h, err := event.ReadHeader(r)
			if err == nil && h.Sequence > limit && h.Sequence <= c.sequence { // a later one is foreign
				break
			}
			switch t := k.tables[h.Table]; {
			case kafka.IsMarker(r), len(k.skipped) > 0 && k.skipped[placeOf(r)]:
			case err == nil && h.Sequence <= limit && t != nil && t.writable() && t.Version == h.Version && t.current.Encoding != nil:
				rows = append(rows, sequenced{h.Sequence, t, r})
			default:
				return k.blame(ctx, r, cmp.Or(err, errMisplaced(h)))
			}
			move.To = r.Offset + 1
		}
		if move.To > move.From {
			moves = append(moves, move)
		}
	}
	switch at := k.offsets[k.cutPartition()]; {
	case len(moves) > 0 && ddl == nil && c.next > at:
		return k.writeCut(ctx, rows, append(moves, Move{k.cutPartition(), at, c.next}))
	case len(moves) > 0:
		return k.writeCut(ctx, rows, moves)
	case ddl != nil:
		t := k.tables[ddl.TableID]
		return k.alter(ctx, t, t.state, decision{})
	}
	k.cuts, k.progressed = slices.Delete(k.cuts, 0, reached), true
	return nil
}

// checkCutSize pauses the sink if the next cut would not fit in memory.
func (k *task) checkCutSize(ctx context.Context) error {
	total, largest := 0, &queue{}
	for p, q := range k.queues {
		if k.awaited(p) {
			total += q.bytes
			if q.bytes > largest.bytes {
				largest = q
			}
		}
	}
	if total <= maxCutBytes {
		return nil
	}
	r := largest.records[0]
	t := k.userOf(r.Topic)
	if t == nil {
		return nil
	}
	return k.pause(ctx, t, t.state, pauseLarge, placeOf(r), event.Pause{Reason: fmt.Sprintf(
		"a transaction of the source takes more than %d MiB; run this sink without REDOLINE_CONSISTENCY=transaction until it is applied", maxCutBytes>>20)})
}

// awaited reports whether the next cut needs more of a partition.
func (k *task) awaited(p Partition) bool {
	if !k.Transactional || len(k.cuts) == 0 || k.held() {
		return false
	}
	_, all := k.holds(k.cuts[0], p)
	return !all
}

package kafka

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/event"
	clients "github.com/redoline/redoline/internal/kafka"
	"github.com/redoline/redoline/internal/retry"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink"
)

const (
	ledgerFormat = 1
	// patience is how long the cluster may take before that counts as an outage. Its client would wait for ever.
	patience = time.Minute
)

// An entry is a record of the progress topic, with one of its parts set. The last under each key counts.
type entry struct {
	Format int `json:"format"`

	// Owner is the sink whose State or Offset it is.
	Owner  string  `json:"owner,omitempty"`
	State  *state  `json:"state,omitempty"`
	Offset *offset `json:"offset,omitempty"`

	Head *head `json:"head,omitempty"`
	Ends *ends `json:"ends,omitempty"`
	// Event is a table's last record on the DDL topic.
	Event []byte `json:"event,omitempty"`

	key string
}

type state struct {
	ID       int64  `json:"table_id"`
	Revision int64  `json:"revision"`
	Data     string `json:"data"`
}

// An offset is the next that the sink reads of a partition.
type offset struct {
	Topic string `json:"topic"`
	Index int32  `json:"partition"`
	Next  int64  `json:"next"`
}

// A head is how far the copy as a whole has come.
type head struct {
	Stream   string `json:"stream"`
	Feeder   feeder `json:"feeder"`
	Version  int64  `json:"version"`
	Sequence int64  `json:"sequence"`
	SCN      int64  `json:"scn"`
}

// ends are, for each partition of one of the copy's topics, the offset of its last row plus one.
type ends struct {
	Topic   string  `json:"topic"`
	Offsets []int64 `json:"offsets"`
}

// A ledger is what the progress topic holds, as far as it has been read. Even a task's own writes reach it that way.
type ledger struct {
	cluster      clients.Cluster
	topic, owner string

	client *kgo.Client
	// next is the offset to read next.
	next int64

	states  map[int64]sink.TableState
	offsets map[sink.Partition]int64
	head    head
	ends    map[string][]int64
	events  map[int64]*event.DDL
	// others holds the states of other owners.
	others map[string]map[int64]sink.TableState
}

func (l *ledger) forget() {
	if l.client != nil {
		l.client.Close()
	}
	*l = ledger{cluster: l.cluster, topic: l.topic, owner: l.owner, states: map[int64]sink.TableState{},
		offsets: map[sink.Partition]int64{}, ends: map[string][]int64{}, events: map[int64]*event.DDL{},
		others: map[string]map[int64]sink.TableState{}}
}

// end returns the offset after all that is committed, or with open set after all that is written. A missing topic is empty.
func (l *ledger) end(ctx context.Context, open bool) (int64, error) {
	list := kadm.NewClient(l.client).ListCommittedOffsets
	if open {
		list = kadm.NewClient(l.client).ListEndOffsets
	}
	// This context takes the request past the client's cache.
	offsets, err := list(kadm.WithAuthorizedOps(ctx), l.topic)
	if err == nil {
		err = offsets.Error()
	}
	if errors.Is(err, kerr.UnknownTopicOrPartition) {
		return 0, nil
	}
	return offsets[l.topic][0].Offset, err
}

// catchUp reads whole transactions up to an offset, or if that is 0 all that are committed.
func (l *ledger) catchUp(ctx context.Context, end int64) (err error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	defer func() {
		if err != nil {
			l.forget() // it may have part of a transaction
			err = fmt.Errorf("read %s: %w", l.topic, err)
		}
	}()
	if l.client == nil {
		l.forget()
		l.client, err = l.cluster.Client()
		if err != nil {
			return err
		}
	}
	if end == 0 {
		end, err = l.end(ctx, false)
		if err == nil && end == 0 && l.next > 0 {
			err = errors.New("it has been deleted")
		}
	}
	if err == nil && l.next == 0 && end > 0 {
		l.client.AddConsumePartitions(map[string]map[int32]kgo.Offset{l.topic: {0: kgo.NewOffset().At(0)}})
	}
	for whole := true; err == nil && (l.next < end || !whole); {
		fetches := l.client.PollFetches(ctx)
		err = fetches.Err()
		for r := range fetches.RecordsAll() {
			l.next, whole = r.Offset+1, clients.IsMarker(r) || !r.Attrs.IsTransactional()
			if !clients.IsMarker(r) && err == nil {
				err = retry.Permanent(l.take(r))
			}
		}
	}
	return err
}

func (l *ledger) take(r *kgo.Record) error {
	var e entry
	if err := json.Unmarshal(r.Value, &e); err != nil || e.Format != ledgerFormat {
		return fmt.Errorf("offset %d is not in format %d; upgrade Redoline, or if another producer wrote it give another prefix in REDOLINE_SINK", r.Offset, ledgerFormat)
	}
	switch {
	case e.Head != nil:
		l.head = *e.Head
	case e.Ends != nil:
		l.ends[e.Ends.Topic] = e.Ends.Offsets
	case e.Event != nil:
		d, err := event.ReadDDL(&kgo.Record{Topic: r.Topic, Offset: r.Offset, Value: e.Event})
		if err != nil {
			return err
		}
		l.events[d.TableID] = d
	case e.Owner != l.owner && e.State != nil:
		if l.others[e.Owner] == nil {
			l.others[e.Owner] = map[int64]sink.TableState{}
		}
		l.others[e.Owner][e.State.ID] = sink.TableState(*e.State)
	case e.Owner != l.owner:
	case e.State != nil:
		l.states[e.State.ID] = sink.TableState(*e.State)
	case e.Offset != nil:
		l.offsets[sink.Partition{Topic: e.Offset.Topic, Index: e.Offset.Index}] = e.Offset.Next
	}
	return nil
}

func (l *ledger) record(e entry) (*kgo.Record, error) {
	e.Format = ledgerFormat
	value, err := json.Marshal(e)
	return &kgo.Record{Topic: l.topic, Key: []byte(e.key), Value: value}, err
}

func (l *ledger) stateEntry(s sink.TableState) entry { return stateEntryOf(l.owner, s) }

func stateEntryOf(owner string, s sink.TableState) entry {
	return entry{key: fmt.Sprintf("state %d %s", s.ID, owner), Owner: owner, State: new(state(s))}
}

func (l *ledger) offsetEntry(m sink.Move) entry {
	return entry{key: fmt.Sprintf("offset %s %d %s", m.Topic, m.Index, l.owner), Owner: l.owner, Offset: &offset{m.Topic, m.Index, m.To}}
}

func (l *ledger) progress() sink.Progress {
	return sink.Progress{Tables: slices.Collect(maps.Values(l.states)), Offsets: maps.Clone(l.offsets)}
}

// definition returns a table as the copy has it, or nil.
func (l *ledger) definition(id int64) *schema.Table {
	if e := l.events[id]; e != nil {
		return e.After
	}
	return nil
}

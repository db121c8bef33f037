package ops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/kafka"
)

// refreshLimit ends a wait for a cluster that has gone. What was read by then is kept.
const refreshLimit = 30 * time.Second

// A view follows a pipeline's own topics.
type view struct {
	Pipeline
	client *kgo.Client
	// next holds the offset up to which each of the own topics has been read.
	next map[string]int64

	checkpoint *event.Checkpoint
	*fold
	*ages
}

func newView(p Pipeline) *view {
	v := &view{Pipeline: p}
	v.reset()
	return v
}

func (v *view) reset() {
	v.next, v.checkpoint, v.fold, v.ages = map[string]int64{}, &event.Checkpoint{}, newFold(), &ages{}
}

func (v *view) close() {
	if v.client != nil {
		v.client.Close()
	}
}

// tables returns the tables as the Pipeline's sink has them, oldest first.
func (p Pipeline) tables(ctx context.Context) ([]*Table, error) {
	f := p.Follow()
	defer f.Close()
	tables, err := f.Tables(ctx)
	f.view.unreadable.Warn(p.Kafka.Log)
	return tables, err
}

// refresh returns the state of the Pipeline's sink, and then if asked of the others.
func (v *view) refresh(ctx context.Context, others bool) ([]*Status, error) {
	if err := v.catchUp(ctx); err != nil {
		return nil, err
	}
	names := append([]string{v.Sink}, slices.DeleteFunc(slices.Sorted(maps.Keys(v.reports)), func(name string) bool { return name == v.Sink })...)
	admin := kadm.NewClient(v.client)
	sourceTasks, err := tasksOf(ctx, admin, kafka.SourceGroup(v.Prefix))
	if err != nil {
		return nil, err
	}
	c := v.checkpoint
	var all []*Status
	var seen []string
	for i, name := range names {
		sinkTasks, err := tasksOf(ctx, admin, name)
		if i > 0 && errors.Is(err, kerr.GroupAuthorizationFailed) {
			continue // a sink's account need not have rights on the other sinks
		} else if err != nil {
			return nil, err
		}
		applied, err := admin.FetchOffsets(ctx, name)
		if err != nil && !errors.Is(err, kerr.GroupIDNotFound) {
			return nil, fmt.Errorf("read the offsets of group %s: %w", name, err)
		}
		s := &Status{
			Prefix: v.Prefix, Sink: name, Time: time.Now().UTC(), SCN: c.SCN, Checkpointed: c.Time, Events: c.Sequence, Rewind: c.Rewind, Health: c.Health,
			SourceTasks: sourceTasks, SinkTasks: sinkTasks,
			Outages: v.outagesOf(name), Decisions: v.decisionsOf(name, c), Tables: []Table{}, Unreadable: v.unreadable,
		}
		// Reports stay for ever, so a sink counts as retired once its group has gone.
		s.SinkSeen = len(applied) > 0 || s.SinkTasks > 0 || slices.ContainsFunc(s.Outages, func(o Outage) bool { return o.Task == "sink" })
		if s.SinkSeen {
			seen = append(seen, name)
		}
		if i > 0 && (!others || !s.SinkSeen) {
			continue
		}
		letters := v.Prefix.DeadLetters(name)
		ends, err := offsetsOf(ctx, admin.ListEndOffsets, letters)
		if err != nil && !errors.Is(err, kerr.TopicAuthorizationFailed) { // an account that sets nothing aside needs no right to it
			return nil, err
		}
		s.DeadLetters = ends[letters]
		tables, users := v.tablesOf(name)
		if err := v.measure(ctx, s, applied, users); err != nil {
			return nil, err
		}
		for _, t := range tables {
			t.follow(c)
			s.Tables = append(s.Tables, *t)
		}
		slices.SortStableFunc(s.Tables, func(a, b Table) int { return cmp.Compare(a.Name.String(), b.Name.String()) })
		all = append(all, s)
	}
	for _, s := range all {
		s.OtherSinks = slices.DeleteFunc(slices.Clone(seen), func(name string) bool { return name == s.Sink })
	}
	return all, nil
}

// tasksOf counts a group's members. Groups are asked one by one, as one that is denied fails the whole request.
func tasksOf(ctx context.Context, admin *kadm.Client, group string) (int, error) {
	groups, err := admin.DescribeGroups(ctx, group)
	if err != nil {
		return 0, fmt.Errorf("describe the consumer group %s: %w", group, err)
	}
	return len(groups[group].Members), nil
}

// catchUp reads what the own topics have gained.
func (v *view) catchUp(ctx context.Context) (err error) {
	if v.client == nil {
		v.client, err = v.cluster().Client()
		if err != nil {
			return err
		}
	}
	ddl, control, checkpoint := v.Prefix.DDL(), v.Prefix.Control(), v.Prefix.Checkpoint()
	admin := kadm.NewClient(v.client)
	starts, err := offsetsOf(ctx, admin.ListStartOffsets, ddl, control)
	if err != nil {
		return err
	}
	ends, err := offsetsOf(ctx, admin.ListCommittedOffsets, ddl, control, checkpoint)
	if err != nil {
		return err
	}
	if starts[ddl] > 0 {
		return fmt.Errorf("topic %s has lost its first %d records, and the schema history with them; "+
			"it needs retention.ms=-1. Start afresh under another REDOLINE_PREFIX", ddl, starts[ddl])
	}
	if ends[ddl] < v.next[ddl] || ends[control] < v.next[control] { // the topics were made anew
		v.reset()
	}
	if ends[checkpoint] != v.next[checkpoint] {
		last, err := v.cluster().LastCheckpoint(ctx, v.Prefix)
		if err != nil {
			return err
		}
		last = cmp.Or(last, &event.Checkpoint{})
		if v.checkpoint.Stream != "" && last.Stream != v.checkpoint.Stream {
			v.reset()
		}
		v.checkpoint, v.next[checkpoint] = last, ends[checkpoint]
		v.remember(last)
		// Whatever the checkpoint covers is to be known, so these ends must be the later.
		ends, err = offsetsOf(ctx, admin.ListCommittedOffsets, ddl, control)
		if err != nil {
			return err
		}
	}
	v.next[control] = max(v.next[control], starts[control])
	return v.read(ctx, map[string]int64{ddl: ends[ddl], control: ends[control]})
}

// offsetsOf lists an offset of topics that have one partition. That of a missing topic is 0.
func offsetsOf(ctx context.Context, list func(context.Context, ...string) (kadm.ListedOffsets, error), topics ...string) (map[string]int64, error) {
	listed, err := list(ctx, topics...)
	if err != nil {
		return nil, fmt.Errorf("list the offsets of %s: %w", topics[0], err)
	}
	offsets := map[string]int64{}
	for topic, partitions := range listed {
		for _, o := range partitions {
			if o.Err == nil {
				offsets[topic] = o.Offset
			} else if !errors.Is(o.Err, kerr.UnknownTopicOrPartition) {
				return nil, fmt.Errorf("list the offsets of %s: %w", topic, o.Err)
			}
		}
	}
	return offsets, nil
}

// read folds the DDL and control topics up to those ends.
func (v *view) read(ctx context.Context, ends map[string]int64) error {
	unread := map[string]map[int32]kgo.Offset{}
	for topic, end := range ends {
		if v.next[topic] < end {
			unread[topic] = map[int32]kgo.Offset{0: kgo.NewOffset().At(v.next[topic])}
		}
	}
	if len(unread) == 0 {
		return nil
	}
	client, err := v.cluster().Client(kgo.ConsumePartitions(maps.Clone(unread)))
	if err != nil {
		return err
	}
	defer client.Close()
	for len(unread) > 0 {
		fetches := client.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			return fmt.Errorf("read %s and %s: %w", v.Prefix.DDL(), v.Prefix.Control(), err)
		}
		for r := range fetches.RecordsAll() {
			if err := v.take(r); err != nil {
				return err
			}
			v.next[r.Topic] = r.Offset + 1
			if r.Offset+1 >= ends[r.Topic] {
				delete(unread, r.Topic)
			}
		}
	}
	return nil
}

func (v *view) take(r *kgo.Record) error {
	if kafka.IsMarker(r) {
		return nil
	}
	if r.Topic == v.Prefix.DDL() {
		e, err := event.ReadDDL(r)
		if err == nil {
			v.takeDDL(e)
		}
		return err
	}
	if c, err := event.ReadControl(r); err != nil {
		v.unreadable.Add(err)
	} else {
		v.takeControl(c, r.Offset)
	}
	return nil
}

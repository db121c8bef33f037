package source

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/kafka"
	"github.com/redoline/redoline/internal/retry"
)

// Keys are spread over the partitions that a table's last DDL event names,
// whatever its topic has by now. More are used only after a further event, whose
// barrier has sinks apply a key's rows on its old partition before any on its new one.

// errTopicLost stops a table for good: sinks hold offsets that its topic would give out again.
var errTopicLost = coded{event.CauseTopicLost, "it has been deleted and made anew, or has lost its newest records"}

// knownTopics is what a term has learnt of the topics that it writes to.
type knownTopics struct {
	mu     sync.Mutex
	byName map[string]kafka.Topic
	// grown is set when one has got more partitions.
	grown atomic.Bool
	// lost holds, for each that ends before its last published row, how. It is fixed at the start.
	lost map[string]error
}

func (k *knownTopics) get(name string) (kafka.Topic, bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	t, ok := k.byName[name]
	return t, ok
}

func (k *knownTopics) set(name string, t kafka.Topic) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.byName[name] = t
}

func (k *knownTopics) names() []string {
	k.mu.Lock()
	defer k.mu.Unlock()
	return slices.Collect(maps.Keys(k.byName))
}

// survey describes our own topics and those of the history, and finds the ones that have lost rows.
func (p *publisher) survey(ctx context.Context, history []*event.DDL, ends map[string][]int64) error {
	specs := map[string]kafka.Spec{}
	for _, d := range history {
		if e := d.Encoding; e != nil && specs[e.Topic].Name == "" {
			specs[e.Topic] = p.cluster().TableTopic(e.Topic, e.Partitions)
		}
	}
	own := p.cluster().OwnTopics(p.Prefix)
	for _, spec := range own {
		specs[spec.Name] = spec
	}
	found, err := kafka.DescribeAll(ctx, p.client, slices.Collect(maps.Keys(specs))...)
	if err != nil {
		return err
	}
	for _, spec := range own {
		t, ok := found[spec.Name]
		if !ok {
			return fmt.Errorf("topic %s has been deleted", spec.Name)
		} else if err := spec.Misfit(t); err != nil { // a standby may have looked long ago
			return retry.Permanent(err)
		}
	}
	offsets, err := kadm.NewClient(p.client).ListEndOffsets(ctx, slices.Collect(maps.Keys(found))...)
	if err == nil {
		err = offsets.Error()
	}
	if err != nil {
		return kafka.Advise(fmt.Errorf("list the topics' offsets: %w", err))
	}
	for name, t := range found {
		for i, end := range ends[name] {
			if now, _ := offsets.Lookup(name, int32(i)); now.Offset < end {
				p.topics.lost[name] = fmt.Errorf("topic %s had rows up to offset %d of partition %d, but %w", name, end-1, i, errTopicLost)
			}
		}
		if specs[name].Misfit(t) == nil {
			p.topics.set(name, t)
		}
	}
	for name := range ends {
		if _, ok := found[name]; !ok {
			p.topics.lost[name] = fmt.Errorf("topic %s had rows, but %w", name, errTopicLost)
		}
	}
	return nil
}

// topic makes sure that a table's topic exists, and describes it. It waits for one that it may not create.
func (p *publisher) topic(ctx context.Context, name string) (kafka.Topic, error) {
	t, known := p.topics.get(name)
	if err := p.topics.lost[name]; known || err != nil {
		return t, err
	}
	err := inPlace(ctx, p.Config, "preparing topic "+name, kerr.InvalidTopicException, func() (err error) {
		t, err = kafka.EnsureTableTopic(ctx, p.client, name, p.Partitions)
		return err
	})
	if err == nil {
		p.topics.set(name, t)
	}
	return t, err
}

// inPlace repeats work, unless it fails with final. Ending the term instead
// would have the reader go over its open transactions again for each try.
func inPlace(ctx context.Context, c Config, what string, final error, work func() error) error {
	return retry.Do(ctx, c.Log, what, func() error {
		err := work()
		if errors.Is(err, final) {
			return retry.Permanent(err)
		} else if err != nil {
			retry.Note(ctx, taskName, nil) // what ended the last term is not the trouble now
		}
		return err
	})
}

// watch looks at the topics until ctx ends, or one is no longer the same.
func (p *publisher) watch(ctx context.Context) error {
	for retry.Sleep(ctx, p.idle()) == nil {
		names := p.topics.names()
		now, err := kafka.List(ctx, p.client, names...)
		if err != nil {
			continue // publishing meets the same trouble, and tells of it
		}
		if err := p.sameTopics(names, now); err != nil {
			return err
		}
		grown := slices.DeleteFunc(names, func(name string) bool {
			was, _ := p.topics.get(name)
			return now[name].Partitions <= was.Partitions
		})
		if len(grown) == 0 {
			continue
		}
		// A producer that has not heard of the partitions after this fails, and the next term's has.
		p.client.ForceMetadataRefresh()
		_ = retry.Sleep(ctx, 500*time.Millisecond)
		for _, name := range grown {
			t, _ := p.topics.get(name)
			t.Partitions = now[name].Partitions
			p.topics.set(name, t)
		}
		p.topics.grown.Store(true)
	}
	return nil
}

// sameTopics fails if a topic has gone, or is another of its name. The next term finds out what that has lost.
func (p *publisher) sameTopics(names []string, now map[string]kafka.Topic) error {
	for _, name := range names {
		was, _ := p.topics.get(name)
		if t, ok := now[name]; !ok || t.ID != was.ID {
			return fmt.Errorf("topic %s has been deleted", name)
		}
	}
	return nil
}

// checkFirstUse looks again at the topics that a chunk is the term's first to
// write to. From then on the producer itself refuses another of the same name.
func (p *publisher) checkFirstUse(ctx context.Context, c chunk) error {
	var fresh []string
	for _, it := range c.items {
		name := p.Prefix.DDL()
		if it.row != nil {
			name = it.row.Topic
		}
		if !p.used[name] {
			fresh, p.used[name] = append(fresh, name), true
		}
	}
	now, err := kafka.List(ctx, p.client, fresh...)
	if err != nil {
		return err
	}
	return p.sameTopics(fresh, now)
}

// followTopics publishes the new size of each table's topic that has one, and stops a table whose topic is lost.
func (f *feed) followTopics(ctx context.Context) error {
	for _, t := range f.tables.inOrder() {
		if !t.streams() {
			continue
		}
		topic, err := f.publisher.topic(ctx, t.topic)
		partitions := event.PartitionsFor(t.shape, topic.Partitions)
		switch {
		case errors.Is(err, errTopicLost):
			err = f.emit(ctx, t, SCN(f.mark.SCN), &event.DDL{Kind: event.Stopped, After: t.def.Clone()}, err)
		case err == nil && partitions != t.encoding.Partitions:
			f.Log.Info("a table's keys are spread over another number of partitions", "topic", t.topic, "partitions", partitions)
			err = f.emit(ctx, t, SCN(f.mark.SCN), &event.DDL{Kind: event.Altered, After: t.def.Clone()}, nil)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

package source

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/semaphore"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/kafka"
	"github.com/redoline/redoline/internal/retry"
)

const (
	// chunkBytes is where a source transaction is cut, and where a Kafka
	// transaction takes no more chunks.
	chunkBytes = 4 << 20
	// queueBytes is how far the reader may run ahead of Kafka.
	queueBytes = 4 * chunkBytes
	// markerWait lets the broker finish a commit. A write that comes sooner is put off for 20 ms.
	markerWait = 2 * time.Millisecond
	// shutdownGrace is how long the queue may take to drain when the task stops.
	shutdownGrace = 10 * time.Second
)

// A chunk is a source transaction, or a part of a huge one, ready to publish.
type chunk struct {
	items []item
	bytes int
	mark  mark
	// urgent is set if the mark is to be stored at once, even without items.
	urgent bool
}

// An item is a row's record, or a DDL event that still lacks its Offsets.
type item struct {
	row *kgo.Record
	ddl *event.DDL
}

// A mark is a checkpoint that still lacks its Ends, and the JSON of its position.
type mark struct {
	event.Checkpoint
	position any
	stored   func()
}

// A publisher writes chunks in Kafka transactions, each with a checkpoint. It
// takes all that have queued up meanwhile, so transactions are short under
// light load and large under heavy load.
type publisher struct {
	Config
	client    *kgo.Client
	ddlSchema int
	topics    knownTopics
	// used holds the topics that this term has written to.
	used map[string]bool

	queue chan chunk
	room  *semaphore.Weighted
	// last holds the offset of the last record written to the DDL and checkpoint topics.
	last map[string]int64
}

// newPublisher takes the transactional id. That fences a former task, and
// settles the transaction that it left open.
func newPublisher(ctx context.Context, c Config) (*publisher, error) {
	p := &publisher{Config: c, queue: make(chan chunk, 1<<13), room: semaphore.NewWeighted(queueBytes), last: map[string]int64{}}
	p.topics.byName, p.topics.lost, p.used = map[string]kafka.Topic{}, map[string]error{}, map[string]bool{}
	var err error
	p.client, err = c.cluster().Client(
		kgo.TransactionalID(groupName(c)),
		kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.UnknownTopicRetries(20),
		kgo.MetadataMinAge(250*time.Millisecond), // also the wait before a refused batch is sent again
		kgo.MaxBufferedRecords(1<<18),
		kgo.ProducerBatchMaxBytesFn(func(name string) int32 {
			if topic, ok := p.topics.get(name); ok {
				return int32(topic.MaxMessageBytes)
			}
			return int32(c.cluster().RecordLimit())
		}),
	)
	if err != nil {
		return nil, err
	}
	if _, _, err := p.client.ProducerID(ctx); err != nil {
		p.client.Close()
		return nil, kafka.Advise(fmt.Errorf("take the transactional id %s: %w", groupName(c), err))
	}
	return p, nil
}

func (p *publisher) idle() time.Duration { return cmp.Or(p.IdleCheckpoint, 5*time.Second) }

func (p *publisher) topicsHaveGrown() bool { return p.topics.grown.Swap(false) }

func (p *publisher) enqueue(ctx context.Context, c chunk) error {
	c.bytes = min(c.bytes, queueBytes)
	if err := p.room.Acquire(ctx, int64(c.bytes)); err != nil {
		return err
	}
	select {
	case p.queue <- c:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// run publishes until the queue is closed and empty. ends are those of the last checkpoint.
func (p *publisher) run(ctx context.Context, ends map[string][]int64) error {
	if ends == nil {
		ends = map[string][]int64{}
	}
	draining, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(shutdownGrace, cancel) })()

	var unstored *mark
	var stored time.Time
	for first := range p.queue {
		time.Sleep(time.Until(stored.Add(markerWait)))
		batch := first
		for batch.bytes < chunkBytes && len(p.queue) > 0 {
			next := <-p.queue
			batch = chunk{append(batch.items, next.items...), batch.bytes + next.bytes, next.mark, batch.urgent || next.urgent}
		}
		unstored = &batch.mark
		if len(batch.items) == 0 && !batch.urgent && time.Since(stored) < p.idle() {
			continue
		}
		if err := p.commit(draining, batch, ends); err != nil {
			return kafka.Advise(fmt.Errorf("publish to Kafka: %w", err))
		}
		p.room.Release(int64(batch.bytes))
		unstored, stored = nil, time.Now()
	}
	if unstored == nil {
		return nil
	}
	return p.commit(draining, chunk{mark: *unstored}, ends)
}

// commit writes one Kafka transaction. After an error it is left open, for the
// next holder of the transactional id to settle.
func (p *publisher) commit(ctx context.Context, c chunk, ends map[string][]int64) error {
	defer retry.Note(ctx, publishing, nil)
	defer noteDelay(ctx)()
	if err := p.checkFirstUse(ctx, c); err != nil {
		return err
	}
	if err := p.client.BeginTransaction(); err != nil {
		return err
	}
	records := make([]*kgo.Record, 0, len(c.items))
	for _, it := range c.items {
		if it.row != nil {
			records = append(records, it.row)
		}
	}
	if err := p.client.ProduceSync(ctx, records...).FirstErr(); err != nil {
		return err
	}

	// The rows have their offsets now, which the DDL events and the checkpoint cite.
	records = nil
	for _, it := range c.items {
		if r := it.row; r != nil {
			for len(ends[r.Topic]) <= int(r.Partition) {
				ends[r.Topic] = append(ends[r.Topic], 0)
			}
			if end := ends[r.Topic][r.Partition]; r.Offset < end {
				return retry.Permanent(fmt.Errorf("topic %s had rows up to offset %d of partition %d, but %w; start afresh under another REDOLINE_PREFIX",
					r.Topic, end-1, r.Partition, errTopicLost))
			}
			ends[r.Topic][r.Partition] = r.Offset + 1
			continue
		}
		it.ddl.Offsets = slices.Clone(ends[it.ddl.Topic])
		for i, rows := range it.ddl.Depends {
			it.ddl.Depends[i].Offsets = slices.Clone(ends[rows.Topic])
		}
		r, err := it.ddl.Record(p.Prefix, p.ddlSchema)
		if err != nil {
			return retry.Permanent(err)
		}
		records = append(records, r)
	}
	checkpoint := c.mark.Checkpoint
	checkpoint.Time, checkpoint.Ends = time.Now().UTC(), ends
	var err error
	checkpoint.Position, err = json.Marshal(c.mark.position)
	if err != nil {
		return retry.Permanent(err)
	}
	r, err := checkpoint.Record(p.Prefix)
	if err != nil {
		return retry.Permanent(err)
	}
	if err := p.client.ProduceSync(ctx, append(records, r)...).FirstErr(); err != nil {
		return err
	}
	for _, r := range append(records, r) {
		p.last[r.Topic] = r.Offset
	}
	if err := p.client.EndTransaction(ctx, kgo.TryCommit); err != nil {
		return err
	}
	retry.Note(ctx, taskName, nil)
	if c.mark.stored != nil {
		c.mark.stored()
	}
	return nil
}

const publishing = "publishing to Kafka"

var errUnacknowledged = errors.New("the brokers have not acknowledged a transaction; check that each partition has a leader, and min.insync.replicas in sync")

// noteDelay counts a slow commit as a failure, since the client retries in silence. Nothing is noted after stop.
func noteDelay(ctx context.Context) (stop func()) {
	noted := make(chan struct{})
	timer := time.AfterFunc(2*time.Second, func() { retry.Note(ctx, publishing, errUnacknowledged); close(noted) })
	return func() {
		if !timer.Stop() {
			<-noted
		}
	}
}

// awaitVisible returns once readers see the last commit. Kafka acknowledges a
// commit before it writes the markers that make it so.
func (p *publisher) awaitVisible(ctx context.Context) error {
	for topic, offset := range p.last {
		for {
			end, err := p.cluster().End(ctx, topic)
			if err != nil {
				return err
			}
			if end > offset {
				break
			}
			if err := retry.Sleep(ctx, 10*time.Millisecond); err != nil {
				return err
			}
		}
	}
	return nil
}

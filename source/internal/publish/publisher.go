package publish

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/semaphore"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/kafka"
	"github.com/redoline/redoline/internal/retry"
	"github.com/redoline/redoline/source/internal/chain"
	"github.com/redoline/redoline/source/internal/life"
)

const (
	// queueBytes is how far the reader may run ahead of Kafka.
	queueBytes = 4 * BatchBytes
	// markerWait lets the broker finish a commit. A write that comes sooner is put off for 20 ms.
	markerWait = 2 * time.Millisecond
	// shutdownGrace is how long the queue may take to drain when the task stops.
	shutdownGrace = 10 * time.Second
)

// Config says where a Publisher writes.
type Config struct {
	Cluster kafka.Cluster
	Prefix  event.Prefix
	// Partitions is the size of a table's topic, if the task creates it.
	Partitions int
	// Interval is how often a checkpoint that covers no new record is stored, and the topics are looked at.
	Interval time.Duration
	// WholeCheckpoints has none written as a delta.
	WholeCheckpoints bool
	Log              *slog.Logger
}

// A Publisher writes batches in Kafka transactions, each with a checkpoint. It
// takes all that have queued up meanwhile, so transactions are short under
// light load and large under heavy load.
type Publisher struct {
	Topics *Topics

	config Config
	writer *kafka.Writer
	queue  chan Batch
	room   *semaphore.Weighted
	// The rest is Run's. ends and chain are as of the last commit.
	chain     chain.Chain
	ends      kafka.Ends
	ddlSchema int
}

// Open takes the transactional id. That fences a former task, and settles the transaction that it left open.
func Open(ctx context.Context, c Config) (*Publisher, error) {
	id := kafka.SourceGroup(c.Prefix)
	writer, err := c.Cluster.NewWriter(id,
		kgo.UnknownTopicRetries(20),
		kgo.MetadataMinAge(250*time.Millisecond), // also the wait before a refused batch is sent again
	)
	if err != nil {
		return nil, err
	}
	if err := writer.Fence(ctx); err != nil {
		writer.Close()
		return nil, err
	}
	return &Publisher{
		Topics: newTopics(c, writer),
		config: c,
		writer: writer,
		queue:  make(chan Batch, 1<<13),
		room:   semaphore.NewWeighted(queueBytes),
		ends:   kafka.Ends{},
	}, nil
}

// Close ends its connections.
func (p *Publisher) Close() { p.writer.Close() }

// Enqueue waits until the queue has room for a batch.
func (p *Publisher) Enqueue(ctx context.Context, b Batch) error {
	b.bytes = min(b.bytes, queueBytes)
	if err := p.room.Acquire(ctx, int64(b.bytes)); err != nil {
		return err
	}
	select {
	case p.queue <- b:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Drain has Run return once the queue is empty. Nothing may be enqueued after it.
func (p *Publisher) Drain() { close(p.queue) }

// AwaitVisible returns once readers see Run's last commit. Kafka acknowledges a
// commit before it writes the markers that make it so.
func (p *Publisher) AwaitVisible(ctx context.Context) error { return p.writer.AwaitVisible(ctx) }

// Run publishes until the queue is drained. It takes the Ends of the last checkpoint, and the id of the DDL events' schema.
func (p *Publisher) Run(ctx context.Context, ends kafka.Ends, ddlSchema int) error {
	p.ddlSchema = ddlSchema
	for topic := range ends {
		p.ends[topic] = ends.Cite(topic)
	}
	draining, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	stopGrace := context.AfterFunc(ctx, func() { time.AfterFunc(shutdownGrace, cancel) })
	defer stopGrace()

	var last Checkpoint
	var unstored bool
	var lastCommit time.Time
	for batch := range p.queue {
		time.Sleep(time.Until(lastCommit.Add(markerWait)))
		for batch.bytes < BatchBytes && len(p.queue) > 0 {
			batch.merge(<-p.queue)
		}
		last = batch.Checkpoint
		unstored = len(batch.Items) == 0 && !batch.urgent && time.Since(lastCommit) < p.config.Interval
		if unstored {
			continue
		}
		if err := p.commit(draining, batch); err != nil {
			return kafka.Advise(fmt.Errorf("publish to Kafka: %w", err))
		}
		p.room.Release(int64(batch.bytes))
		lastCommit = time.Now()
	}
	if !unstored && !p.chain.EndsInDelta() {
		return nil
	}
	p.chain = chain.Chain{} // an earlier release can go on from an image
	return p.commit(draining, Batch{Checkpoint: last})
}

// commit writes one Kafka transaction. After an error it is left open, for the
// next holder of the transactional id to settle.
func (p *Publisher) commit(ctx context.Context, b Batch) error {
	defer retry.Note(ctx, publishing, nil)
	stopTimer := noteDelay(ctx)
	defer stopTimer()
	if err := p.Topics.checkFirstUse(ctx, b.Items); err != nil {
		return err
	}
	rows := make([]*kgo.Record, 0, len(b.Items))
	for _, item := range b.Items {
		if item.Row != nil {
			rows = append(rows, item.Row)
		}
	}
	if err := p.writer.Begin(ctx, rows); err != nil {
		return err
	}

	// The rows have their offsets now, which the DDL events and the checkpoint cite.
	end, err := p.conclude(b)
	if err != nil {
		return retry.Permanent(err)
	}
	if err := p.writer.Commit(ctx, end.records); err != nil {
		return err
	}
	maps.Copy(p.ends, end.moved)
	if !p.config.WholeCheckpoints {
		p.chain = end.chain
	}
	retry.Note(ctx, Task, nil)
	if b.Checkpoint.Stored != nil {
		b.Checkpoint.Stored()
	}
	return nil
}

// A conclusion is the records that cite a batch's rows: its DDL events and its checkpoint.
type conclusion struct {
	records []*kgo.Record
	// moved and chain are what the Publisher goes on with, once those are committed.
	moved kafka.Ends
	chain chain.Chain
}

// conclude returns that of a batch whose rows have their offsets.
func (p *Publisher) conclude(b Batch) (conclusion, error) {
	moves := kafka.NewMoves(p.ends)
	events, err := p.eventRecords(b.Items, moves)
	if err != nil {
		return conclusion{}, err
	}
	draft := chain.Draft{Checkpoint: b.Checkpoint.Checkpoint, Moved: moves.To, ReaderPosition: b.Checkpoint.ReaderPosition}
	draft.Time = time.Now().UTC()
	draft.Ends = p.ends
	longer, checkpoint, err := p.chain.Append(p.config.Prefix, draft)
	return conclusion{records: append(events, checkpoint), moved: moves.To, chain: longer}, err
}

// eventRecords moves the ends past the written rows, and has each event cite the rows before it.
func (p *Publisher) eventRecords(items []Item, moves kafka.Moves) ([]*kgo.Record, error) {
	var records []*kgo.Record
	for _, item := range items {
		if row := item.Row; row != nil {
			if !moves.Advance(row) {
				return nil, fmt.Errorf("%w; start afresh under another REDOLINE_PREFIX", errRowsLost(moves.To, kafka.PartitionOf(row)))
			}
			continue
		}
		e := item.DDL
		e.Offsets = moves.Cite(e.Topic)
		for i, rows := range e.Depends {
			e.Depends[i].Offsets = moves.Cite(rows.Topic)
		}
		record, err := e.Record(p.config.Prefix, p.ddlSchema)
		if err != nil {
			return nil, err
		}
		records = append(records, record)
	}
	return records, nil
}

func errRowsLost(ends kafka.Ends, p kafka.Partition) error {
	return fmt.Errorf("topic %s had rows up to offset %d of partition %d, but %w", p.Topic, ends.Of(p)-1, p.Index, life.ErrTopicLost)
}

// Task and publishing are the names under which outages are reported.
const (
	Task       = "the source task"
	publishing = "publishing to Kafka"
)

var errUnacknowledged = errors.New("the brokers have not acknowledged a transaction; " +
	"check that each partition has a leader, and min.insync.replicas in sync")

// noteDelay counts a slow commit as a failure, since the client retries in silence. Nothing is noted after stop.
func noteDelay(ctx context.Context) (stop func()) {
	noted := make(chan struct{})
	timer := time.AfterFunc(2*time.Second, func() {
		retry.Note(ctx, publishing, errUnacknowledged)
		close(noted)
	})
	return func() {
		if !timer.Stop() {
			<-noted
		}
	}
}

// RetryInPlace repeats work, unless it fails with final. Ending the term instead
// would have the reader go over its open transactions again for each try.
func RetryInPlace(ctx context.Context, log *slog.Logger, what string, final error, work func() error) error {
	return retry.Do(ctx, log, what, func() error {
		err := work()
		if errors.Is(err, final) {
			return retry.Permanent(err)
		}
		if err != nil {
			retry.Note(ctx, Task, nil) // what ended the last term is not the trouble now
		}
		return err
	})
}

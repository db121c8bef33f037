package kafka

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
)

// A Writer writes a prefix's topics in Kafka transactions, under a transactional
// id that only one task can hold.
//
// A transaction has two steps, because DDL events and checkpoints cite the
// offsets of the rows before them: Begin writes the rows, and Commit the rest.
// After an error in either, the Writer can only be closed. The transaction
// is left open, for the next holder of the id to settle.
type Writer struct {
	// Topics holds what the caller has learnt of the topics. A batch keeps to its topic's limit if that is here.
	Topics KnownTopics

	cluster Cluster
	id      string
	client  *kgo.Client
	// committed holds, for each topic that Commit has written to, the offset after its last record.
	committed map[string]int64
	// early holds the records that the last Begin was given for Commit.
	early []*kgo.Record
}

// NewWriter returns a Writer, which must be closed. It does not connect yet. Each record names its partition.
func (c Cluster) NewWriter(transactionalID string, opts ...kgo.Opt) (*Writer, error) {
	w := &Writer{cluster: c, id: transactionalID, committed: map[string]int64{}}
	shared := []kgo.Opt{
		kgo.TransactionalID(transactionalID),
		kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.MaxBufferedRecords(1 << 18),
		kgo.ProducerBatchMaxBytesFn(w.batchLimit),
	}
	client, err := c.Client(append(shared, opts...)...)
	if err != nil {
		return nil, err
	}
	w.client = client
	return w, nil
}

func (w *Writer) batchLimit(name string) int32 {
	if topic, ok := w.Topics.Get(name); ok {
		return int32(topic.MaxMessageBytes)
	}
	return int32(w.cluster.RecordLimit())
}

// Client returns the Writer's own, for requests on topics.
func (w *Writer) Client() *kgo.Client { return w.client }

// Close ends its connections, and fails the records that are in flight. Any goroutine may call it.
func (w *Writer) Close() { w.client.Close() }

// Fence takes the transactional id. A former holder can write no more, and the transaction that it left open is settled.
func (w *Writer) Fence(ctx context.Context) error {
	if _, _, err := w.client.ProducerID(ctx); err != nil {
		return Advise(fmt.Errorf("take the transactional id %s: %w", w.id, err))
	}
	return nil
}

// Begin opens a transaction and writes its rows, which then have their offsets.
// It may be given some of Commit's records early, to be sent with the rows.
func (w *Writer) Begin(ctx context.Context, rows []*kgo.Record, early ...*kgo.Record) error {
	if err := w.client.BeginTransaction(); err != nil {
		return err
	}
	w.early = early
	return w.client.ProduceSync(ctx, slices.Concat(rows, early)...).FirstErr()
}

// Commit writes the transaction's records for topics of one partition, and commits it.
func (w *Writer) Commit(ctx context.Context, records []*kgo.Record) error {
	if err := w.client.ProduceSync(ctx, records...).FirstErr(); err != nil {
		return err
	}
	if err := w.client.EndTransaction(ctx, kgo.TryCommit); err != nil {
		return err
	}
	for _, r := range slices.Concat(w.early, records) {
		w.committed[r.Topic] = r.Offset + 1
	}
	return nil
}

// Abort takes back what Begin has written.
func (w *Writer) Abort(ctx context.Context) error { return w.client.EndTransaction(ctx, kgo.TryAbort) }

// AwaitVisible returns once readers see all that has been committed.
func (w *Writer) AwaitVisible(ctx context.Context) error {
	for topic, end := range w.committed {
		if err := w.cluster.AwaitEnd(ctx, topic, end); err != nil {
			return err
		}
	}
	return nil
}

// IsFenced reports whether another task may have taken a Writer's id, or the cluster has forgotten it.
func IsFenced(err error) bool {
	signs := []error{
		kerr.ProducerFenced, kerr.InvalidProducerEpoch, kerr.InvalidTxnState,
		kerr.ConcurrentTransactions, kerr.InvalidProducerIDMapping, kerr.TransactionAbortable,
	}
	return slices.ContainsFunc(signs, func(sign error) bool { return errors.Is(err, sign) })
}

// KnownTopics holds topics by name. The zero value is empty, and it is safe for concurrent use.
type KnownTopics struct {
	mu     sync.Mutex
	byName map[string]Topic
}

// Get returns a topic, if it is known.
func (k *KnownTopics) Get(name string) (Topic, bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	t, ok := k.byName[name]
	return t, ok
}

// Set adds or replaces a topic.
func (k *KnownTopics) Set(name string, t Topic) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.byName == nil {
		k.byName = map[string]Topic{}
	}
	k.byName[name] = t
}

// Names returns those of the known topics.
func (k *KnownTopics) Names() []string {
	k.mu.Lock()
	defer k.mu.Unlock()
	return slices.Collect(maps.Keys(k.byName))
}

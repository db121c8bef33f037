package kafka

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/event"
	clients "github.com/redoline/redoline/internal/kafka"
	"github.com/redoline/redoline/internal/retry"
	"github.com/redoline/redoline/internal/schemaregistry"
	"github.com/redoline/redoline/sink"
)

const (
	// transactionTimeout has room for the largest transaction that a sink takes.
	transactionTimeout = 10 * time.Minute
	// maxTakes is how often one call takes the transactional id back from other tasks.
	maxTakes = 10
)

// A writer holds the transactional id, and what stays true while nobody else takes that.
type writer struct {
	client *kgo.Client
	// next is the ledger's, after this writer's last transaction. Any other shows that it has been fenced.
	next int64

	registry  *schemaregistry.Client
	ddlSchema int
	// confirmed holds the tables whose schema ids the registry is known to have, and compared is when it was last asked if it is the same.
	confirmed map[int64]bool
	compared  time.Time
	// codecs holds the last one used for each table.
	codecs map[int64]*event.Codec
	// topics holds a clients.Topic for each that has been found whole.
	topics sync.Map
}

// transact commits what prepare returns, if fits holds when this task is the
// only one that can write. It returns sink.ErrFenced otherwise.
func (t *target) transact(ctx context.Context, fits func() bool, prepare func(context.Context) (*transaction, error)) error {
	for takes := 1; ; takes++ {
		var tx *transaction
		err := t.hold(ctx, fits)
		if err == nil {
			limited, cancel := context.WithTimeout(ctx, patience)
			tx, err = prepare(limited)
			cancel()
		}
		if err == nil {
			err = t.commit(ctx, tx)
		}
		if _, refused := errors.AsType[*sink.Refusal](err); err == nil || refused || errors.Is(err, sink.ErrFenced) {
			return reword(err)
		}
		t.release() // the next holder settles what is left open
		if !lostID(err) && !errors.Is(err, schemaregistry.ErrChanged) || takes == maxTakes {
			return reword(err)
		}
		if err := retry.Sleep(ctx, rand.N(10*time.Millisecond<<takes)); err != nil {
			return err
		}
	}
}

// lostID reports whether another task may have taken the transactional id, or the cluster has forgotten it.
func lostID(err error) bool {
	return slices.ContainsFunc([]error{
		kerr.ProducerFenced, kerr.InvalidProducerEpoch, kerr.InvalidTxnState, kerr.ConcurrentTransactions, kerr.InvalidProducerIDMapping, kerr.TransactionAbortable,
	}, func(sign error) bool { return errors.Is(err, sign) })
}

// hold makes this task the writer, unless its work is stale. That is checked first, so that it fences nobody in vain.
func (t *target) hold(ctx context.Context, fits func() bool) error {
	if t.writer != nil && t.writer.next == t.ledger.next && fits() {
		return nil
	}
	t.release()
	if err := t.ledger.catchUp(ctx, 0); err != nil {
		return err
	}
	if !fits() {
		return sink.ErrFenced
	}
	if err := t.take(ctx); err != nil {
		return err
	}
	if !fits() {
		return sink.ErrFenced
	}
	return nil
}

// take takes the transactional id, which settles the transaction that a former holder has left open.
func (t *target) take(ctx context.Context) (err error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	w, id := &writer{codecs: map[int64]*event.Codec{}, confirmed: map[int64]bool{}}, clients.CopyWriter(t.config.Prefix)
	w.registry, err = schemaregistry.New(t.config.Registry())
	if err != nil {
		return retry.Permanent(err)
	}
	w.client, err = t.cluster.Client(
		kgo.TransactionalID(id),
		kgo.TransactionTimeout(transactionTimeout),
		kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.UnknownTopicRetries(100),
		kgo.MaxBufferedRecords(1<<18),
		kgo.ProducerBatchMaxBytesFn(func(name string) int32 {
			if topic, ok := w.topics.Load(name); ok {
				return int32(topic.(clients.Topic).MaxMessageBytes)
			}
			return int32(t.cluster.RecordLimit())
		}),
	)
	if err != nil {
		return err
	}
	t.writer = w
	if err := clients.EnsureCopyTopics(ctx, w.client, t.config.Prefix); err != nil {
		return err
	}
	if _, _, err := w.client.ProducerID(ctx); err != nil {
		return fmt.Errorf("take the transactional id %s: %w", id, err)
	}
	err = t.readLedger(ctx)
	w.next = t.ledger.next
	return err
}

func (t *target) release() {
	if t.writer != nil {
		t.writer.client.Close()
		t.writer = nil
	}
}

// topic describes a table's topic. It refuses one that has lost rows, whose offsets would be given out again.
func (t *target) topic(ctx context.Context, name string) (clients.Topic, error) {
	if known, ok := t.writer.topics.Load(name); ok {
		return known.(clients.Topic), nil
	}
	topic, err := clients.Describe(ctx, t.writer.client, name)
	lost := errors.Is(err, kerr.UnknownTopicOrPartition)
	if had := t.ledger.ends[name]; err == nil && len(had) > 0 {
		var offsets kadm.ListedOffsets
		offsets, err = kadm.NewClient(t.writer.client).ListEndOffsets(ctx, name)
		if err == nil {
			err = offsets.Error()
		}
		for i, end := range had {
			now, _ := offsets.Lookup(name, int32(i))
			lost = lost || err == nil && now.Offset < end
		}
	}
	if lost {
		return topic, refusef("the copy's topic %s has been deleted, or has lost its newest records; give another prefix in REDOLINE_SINK", name)
	} else if err == nil {
		t.writer.topics.Store(name, topic)
	}
	return topic, err
}

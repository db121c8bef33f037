package source

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/internal/kafka"
	"github.com/redoline/redoline/internal/retry"
)

// Config configures a source task.
type Config struct {
	Brokers     []string
	Kafka       event.KafkaOptions
	RegistryURL string
	Prefix      event.Prefix
	// Partitions is the size of a table's topic, if the task creates it.
	Partitions int
	// Tables are captured besides those that the Rules list.
	Tables filter.Tables
	Rules  filter.Rules

	// Scanner reads the tables' rows. Without one, what needs those stops its table. Run closes it.
	Scanner Scanner
	// SkipSnapshot streams tables that have rows already, on the word that the
	// targets have those rows too.
	SkipSnapshot bool
	Snapshots    SnapshotLimits
	// KeepNames lets a retyped column keep its Avro field's name.
	KeepNames bool
	// EmitTruncate writes Debezium's "t" event to a truncated table's topic.
	EmitTruncate bool

	// DriftCheck is how often the definitions are compared with the catalog, besides at the start. Zero is never.
	DriftCheck time.Duration
	// IdleCheckpoint is how often a position that covers no new record is stored,
	// and the topics and the registry are looked at: by default every 5 s.
	IdleCheckpoint time.Duration

	Log *slog.Logger

	// dialect is the reader's.
	dialect Dialect
	// onVerdict is set in a rehearsal, and hears of the decision on each statement.
	onVerdict func(SCN, filter.Verdict)
}

func (c Config) cluster() kafka.Cluster {
	return kafka.Cluster{Brokers: c.Brokers, KafkaOptions: c.Kafka}
}

const taskName = "the source task"

// Run is the source task. It waits until it is the prefix's active one, and
// publishes until ctx or the reader's input ends, or the reader fails. It
// rides out outages of Kafka and the registry.
func Run(ctx context.Context, c Config, r Reader) error {
	c.Log = cmp.Or(c.Log, slog.Default())
	c.dialect = r.Dialect()
	if c.Scanner != nil {
		defer c.Scanner.Close()
	}
	if err := c.cluster().Ping(ctx); err != nil {
		return err
	}
	ctx, stop := c.cluster().ReportOutages(ctx, c.Prefix, "")
	defer stop()
	return retry.Do(ctx, c.Log, taskName, func() error {
		return whileElected(ctx, c, func(ctx context.Context) (err error) {
			for err = errMoving; errors.Is(err, errMoving); {
				err = serve(ctx, c, r)
			}
			return err
		})
	})
}

// serve is one term as the active task. All its state comes from Kafka.
func serve(ctx context.Context, c Config, r Reader) error {
	p, err := newPublisher(ctx, c)
	if err != nil {
		return err
	}
	defer p.client.Close()
	registry, err := event.NewRegistry(event.RegistryOptions{URL: c.RegistryURL, Access: c.Kafka.Registry, Prefix: c.Prefix, KeepNames: c.KeepNames})
	if err != nil {
		return retry.Permanent(err)
	}
	f, checkpoint, err := resume(ctx, c, p, registry)
	if err != nil {
		return err
	}

	reading, stop := context.WithCancel(ctx)
	defer stop()
	var watchers errgroup.Group
	watchers.Go(func() error {
		defer stop()
		return p.watch(reading)
	})
	watchers.Go(func() error {
		defer stop()
		return watchRegistry(reading, registry, p.idle())
	})
	published := make(chan error, 1)
	go func() {
		published <- p.run(ctx, checkpoint.Ends)
		stop()
	}()

	var readErr error
	position, feedErr := f.start(reading, r)
	if feedErr == nil {
		readErr = r.Read(reading, position, readersCatalog{f}, func(tx Transaction) error {
			feedErr = f.publish(reading, tx)
			return feedErr
		})
	}
	if cmp.Or(feedErr, readErr, reading.Err()) == nil { // the input has ended
		feedErr = f.end(reading)
	}
	stop()
	f.copier.wait(f.tables)
	close(p.queue)
	switch err := cmp.Or(<-published, watchers.Wait()); {
	case err != nil:
		return err
	case feedErr != nil:
		return feedErr
	case ctx.Err() != nil:
		return context.Cause(ctx)
	}
	if err := p.awaitVisible(ctx); err != nil {
		return err
	}
	return retry.Permanent(readErr)
}

// resume reads the checkpoint and history. The publisher must have fenced
// former tasks by now, or one of them could still add to both.
func resume(ctx context.Context, c Config, p *publisher, registry *event.Registry) (*feed, *event.Checkpoint, error) {
	cluster := c.cluster()
	checkpoint, err := cluster.LastCheckpoint(ctx, c.Prefix)
	if err != nil {
		return nil, nil, err
	}
	history, err := cluster.History(ctx, c.Prefix)
	if err != nil {
		return nil, nil, err
	}
	if checkpoint == nil {
		checkpoint = &event.Checkpoint{Stream: rand.Text()}
	}
	var version int64
	if len(history) > 0 {
		version = history[len(history)-1].Version
	}
	if version != checkpoint.Version {
		return nil, nil, retry.Permanent(fmt.Errorf("%s ends at version %d but %s at version %d, so one has lost records; "+
			"restore it, or start afresh under another REDOLINE_PREFIX", c.Prefix.DDL(), version, c.Prefix.Checkpoint(), checkpoint.Version))
	}

	switch end, err := cluster.End(ctx, c.Prefix.Control()); {
	case err != nil:
		return nil, nil, err
	case end < checkpoint.Answered:
		return nil, nil, retry.Permanent(fmt.Errorf("topic %s had orders up to offset %d, but %w; start afresh under another REDOLINE_PREFIX",
			c.Prefix.Control(), checkpoint.Answered-1, errTopicLost))
	}
	if err := p.survey(ctx, history, checkpoint.Ends); err != nil {
		return nil, nil, err
	}

	p.ddlSchema, err = registry.RegisterDDL(ctx)
	if errors.Is(err, event.ErrSchemaRefused) {
		return nil, nil, retry.Permanent(fmt.Errorf("%w, or choose another REDOLINE_PREFIX", err))
	} else if err != nil {
		return nil, nil, err
	}

	f := newFeed(c, p, registry, *checkpoint, history)
	f.history = history
	c.Log.Info("the source task is active", "prefix", c.Prefix, "scn", checkpoint.SCN)
	return f, checkpoint, nil
}

package selftest

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/internal/embedded"
	"github.com/redoline/redoline/internal/kafka"
	"github.com/redoline/redoline/internal/retry"
	"github.com/redoline/redoline/ops/status"
	"github.com/redoline/redoline/sink"
	"github.com/redoline/redoline/sink/sqlite"
	"github.com/redoline/redoline/source"
)

const (
	topicPrefix = "selftest"
	sinkName    = "sink"
	// pollInterval is the time between two looks at the source's checkpoint, and between two idle checkpoints.
	pollInterval = 50 * time.Millisecond
	// chunkRows is small, so that a scenario's snapshot has several chunks.
	chunkRows = 100
)

var errStalled = errors.New("the source has not caught up")

// An opener returns a source's parts, for one start. The Scanner is nil for a replay.
type opener func(spillDir string) (source.Reader, source.Scanner, error)

// A capture is a pipeline of the run's own, into SQLite. Its source runs in the
// background. Its sink runs only to catch up, so nothing moves during a comparison.
type capture struct {
	open      opener
	tables    filter.Tables
	heartbeat func(context.Context) error
	patience  time.Duration
	log       *slog.Logger

	dir     string
	servers *embedded.Servers
	// clock tells how far the source has to come.
	clock source.Scanner
	// task is nil while the source is stopped.
	task *sourceTask
}

// A sourceTask is one start of the source. Its err is set once done is closed.
type sourceTask struct {
	stop context.CancelFunc
	done chan struct{}
	err  error
}

func (t *sourceTask) ended() error { return fmt.Errorf("the source has ended: %w", t.err) }

// newCapture starts the servers, and not yet the source.
func newCapture(ctx context.Context, r *run, open opener) (_ *capture, err error) {
	c := &capture{
		open:      open,
		tables:    r.site.tables(r.prefix + scenarioTables),
		heartbeat: r.Database.heartbeat,
		patience:  r.Patience,
		log:       r.Log,
	}
	c.dir, err = os.MkdirTemp(r.dir, "capture-")
	if err != nil {
		return nil, err
	}
	c.servers, err = embedded.Open(ctx, embedded.Options{Dir: c.dir, Broker: true, Registry: true, Log: c.log})
	if err != nil {
		return nil, err
	}
	_, c.clock, err = open(c.dir)
	if err != nil {
		return nil, errors.Join(err, c.close())
	}
	return c, nil
}

func (c *capture) close() error {
	c.stopSource()
	if c.clock != nil {
		c.clock.Close()
	}
	return c.servers.Close()
}

func (c *capture) copyFile() string { return filepath.Join(c.dir, "copy.db") }

func (c *capture) pipeline() status.Pipeline {
	return status.Pipeline{Brokers: c.servers.Brokers, Prefix: topicPrefix, Sink: sinkName}
}

func (c *capture) isRunning() bool { return c.task != nil }

func (c *capture) startSource(ctx context.Context) error {
	reader, scanner, err := c.open(c.dir)
	if err != nil {
		return err
	}
	config := source.Config{
		Brokers: c.servers.Brokers, RegistryURL: c.servers.RegistryURL, Prefix: topicPrefix, Partitions: 2, Tables: c.tables,
		Scanner: scanner, Snapshots: source.SnapshotLimits{Sessions: 4, ChunkRows: chunkRows, Dir: c.dir},
		IdleCheckpoint: pollInterval, Log: c.log,
	}
	ctx, stop := context.WithCancel(ctx)
	task := &sourceTask{stop: stop, done: make(chan struct{})}
	go func() {
		defer close(task.done)
		task.err = source.Run(ctx, config, reader)
	}()
	c.task = task
	return nil
}

func (c *capture) stopSource() {
	if c.task != nil {
		c.task.stop()
		<-c.task.done
		c.task = nil
	}
}

// awaitSource returns once Kafka has every commit so far, and each snapshot of the tables that have a prefix.
func (c *capture) awaitSource(ctx context.Context, prefix string) error {
	return c.patiently(ctx, func(ctx context.Context) error { return c.pollSource(ctx, prefix) })
}

func (c *capture) pollSource(ctx context.Context, prefix string) error {
	now, err := c.clock.Now(ctx)
	if err != nil {
		return err
	}
	for {
		select {
		case <-c.task.done:
			return c.task.ended()
		default:
		}
		if err := c.heartbeat(ctx); err != nil {
			return err
		}
		if published, err := c.hasPublished(ctx, now, prefix); err != nil || published {
			return err
		}
		if err := retry.Sleep(ctx, pollInterval); err != nil {
			return err
		}
	}
}

func (c *capture) hasPublished(ctx context.Context, scn source.SCN, prefix string) (bool, error) {
	checkpoint, err := kafka.At(c.servers.Brokers).LastCheckpoint(ctx, topicPrefix)
	if err != nil || checkpoint == nil || checkpoint.Through < int64(scn) {
		return false, err
	}
	tables, err := c.states(ctx, prefix)
	isCopying := func(t status.Table) bool { return t.Snapshot != nil && t.Stopped == "" }
	return !slices.ContainsFunc(tables, isCopying), err
}

// catchUp returns once the copy has all that the source will give of those tables.
func (c *capture) catchUp(ctx context.Context, prefix string) error {
	return c.patiently(ctx, func(ctx context.Context) error {
		for {
			if err := c.pollSource(ctx, prefix); err != nil {
				return err
			}
			tables, err := c.apply(ctx, prefix)
			// The sink may have asked for a snapshot.
			if err != nil || !slices.ContainsFunc(tables, func(t status.Table) bool { return t.State == status.Syncing || t.Behind > 0 }) {
				return err
			}
		}
	})
}

// apply runs the sink over all that is on Kafka. It fails if one of those tables is paused or stopped.
func (c *capture) apply(ctx context.Context, prefix string) ([]status.Table, error) {
	target, err := sqlite.Open(ctx, c.copyFile(), topicPrefix+"/"+sinkName)
	if err != nil {
		return nil, err
	}
	defer target.Close()
	finish := make(chan struct{})
	close(finish)
	config := sink.Config{
		Brokers: c.servers.Brokers, Prefix: topicPrefix, Name: sinkName,
		Policy: sink.Policy{DropTable: sink.Drop}, Finish: finish, Log: c.log,
	}
	if err := sink.Run(ctx, config, target); err != nil {
		return nil, fmt.Errorf("the sink has ended: %w", err)
	}
	tables, err := c.states(ctx, prefix)
	for _, t := range tables {
		switch {
		case t.State == status.Stopped:
			return nil, errStopped{resumeAdvice.ReplaceAllString(t.Stopped, "")}
		case t.Pause != nil:
			return nil, fmt.Errorf("the sink has paused %s: %s", t.Name.Table, t.Pause.Reason)
		}
	}
	return tables, err
}

// An errStopped tells of a table that the source has given up.
type errStopped struct{ cause string }

func (e errStopped) Error() string { return e.cause }

// resumeAdvice ends the cause of a stop. It is for a pipeline's operator, and differs in a replay.
var resumeAdvice = regexp.MustCompile(` (Then bring it back|This source takes no snapshots).*`)

func (c *capture) states(ctx context.Context, prefix string) ([]status.Table, error) {
	current, err := c.pipeline().Status(ctx)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(current.Tables, func(t status.Table) bool { return !hasPrefix(t.Name.Table, prefix) }), nil
}

// patiently bounds a wait. If that runs out, the error says what keeps failing.
func (c *capture) patiently(ctx context.Context, wait func(context.Context) error) error {
	limited, cancel := context.WithTimeout(ctx, c.patience)
	defer cancel()
	err := wait(limited)
	if err == nil || limited.Err() == nil {
		return err
	}
	status, err := c.pipeline().Status(ctx)
	if err != nil {
		return err
	}
	var causes []string
	for _, o := range status.Outages {
		causes = append(causes, o.Error)
	}
	for _, t := range status.Tables {
		if t.Snapshot != nil && t.Snapshot.Error != "" {
			causes = append(causes, t.Snapshot.Error)
		}
	}
	causes = append(causes, "if the database is only slow, raise --timeout")
	return fmt.Errorf("%w in %v; %s", errStalled, c.patience, strings.Join(causes, "; "))
}

// resyncs reports whether one of those tables was read again, after its capture had begun.
func (c *capture) resyncs(ctx context.Context, prefix string) (bool, error) {
	history, err := kafka.At(c.servers.Brokers).History(ctx, topicPrefix)
	return slices.ContainsFunc(history, func(e *event.DDL) bool {
		return hasPrefix(e.Name.Table, prefix) && e.BeginsSnapshot() && e.Before != nil
	}), err
}

// hasPrefix takes a name in any letter case.
func hasPrefix(name, prefix string) bool { return strings.HasPrefix(strings.ToUpper(name), prefix) }

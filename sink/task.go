package sink

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/internal/kafka"
	"github.com/redoline/redoline/internal/retry"
)

// Config configures a sink task.
type Config struct {
	Brokers []string
	Kafka   event.KafkaOptions
	Prefix  event.Prefix
	// Name is the sink's consumer group. Tasks of one name share its work.
	Name   string
	Policy Policy
	Rules  filter.Rules

	// Address says where the target is, without secrets. Replaces is the id of
	// the target that had the sink's name, if this one is to take it over.
	Address, Replaces string
	// SharedTables lists the tables that other sinks are meant to write too.
	SharedTables filter.Tables
	// Recheck is how often the target is compared with what the task knows of it: by default every 5 s.
	Recheck time.Duration

	// InstanceID, if set, lets a task that restarts under it keep its partitions.
	InstanceID string
	// Transactional has one task apply whole transactions of the source, in their order.
	Transactional bool
	// PauseSink makes any table's pause hold up the others too, as Transactional does.
	PauseSink bool
	// DeadLetters sets a row that the target refuses aside, unless a REPERROR says otherwise.
	DeadLetters bool
	// NUL, if set, stands in for each NUL character in text.
	NUL string

	// Finish, once closed, makes the task apply all that it can of what is on
	// Kafka by then, and return.
	Finish <-chan struct{}
	// OnDDL, if set, hears of each event that takes effect, with the statements run for it.
	OnDDL func(e *event.DDL, statements []string)

	Log *slog.Logger
}

func (c Config) cluster() kafka.Cluster {
	return kafka.Cluster{Brokers: c.Brokers, KafkaOptions: c.Kafka}
}

const taskName = "the sink task"

// Run is the sink task. It applies until ctx ends or it has finished, and
// rides out outages of Kafka and the target.
func Run(ctx context.Context, c Config, target Target) error {
	c.Log = cmp.Or(c.Log, slog.Default())
	if err := c.cluster().Ping(ctx); err != nil {
		return err
	}
	if err := attach(ctx, c, target); err != nil {
		return err
	}
	if err := execute(ctx, c, target, false); err != nil {
		return err
	}
	ctx, stop := c.cluster().ReportOutages(ctx, c.Prefix, c.Name)
	defer stop()
	var claimant claimant
	err := retry.Do(ctx, c.Log, taskName, func() error {
		err := errMoved
		for errors.Is(err, errMoved) {
			err = newTask(c, target).run(ctx, &claimant)
		}
		return err
	})
	exiting, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	return cmp.Or(execute(exiting, c, target, true), err)
}

func newTask(c Config, target Target) *task {
	var traits Traits
	if target != nil {
		traits = target.Traits()
	}
	return &task{Config: c, target: target, traits: traits, verbatim: traits.Verbatim, logs: traits.Log, relays: traits.Relay,
		tables: map[int64]*table{}, queues: map[Partition]*queue{}, topics: map[string]bool{}, paused: map[int64]bool{}, skipped: map[string]bool{},
		suspicions: map[*table]*suspicion{}}
}

const (
	// pollWait is how long the task waits for rows before it looks for DDL and requests.
	pollWait = 25 * time.Millisecond
	// reloadEvery is how often a waiting task looks at what the others have done.
	reloadEvery = 500 * time.Millisecond
)

// A task is the state of a sink between two failures. All of it can be read again.
type task struct {
	Config
	target Target
	traits Traits
	// These say whether the target is Verbatim, a Log and a Relay.
	verbatim, logs, relays bool
	// own reads the DDL and control topics whole. rows reads this task's share of the tables' topics.
	own, rows *kgo.Client

	// mu guards the rest, and the target, from the group's callbacks.
	mu      sync.Mutex
	stream  string
	tables  map[int64]*table
	offsets map[Partition]int64
	loaded  time.Time
	// paused holds the ids of those tables, and revisions counts the states that have been taken on.
	paused    map[int64]bool
	revisions int64

	// pending holds the DDL events that may not have taken effect, in order.
	pending []*pending
	// version is that of the last DDL event read, and controlAt the control topic's next offset.
	version, controlAt int64
	// asked is set while a table may have a request to answer.
	asked bool
	// unconfirmed holds the tables reported on since the last confirmReports.
	unconfirmed []*table

	// sinks and owners are the target's registers. Both are nil unless it is Shared and the task runs, and a Relay needs no owners.
	sinks  *register[identity]
	owners *owners
	// otherSinks holds what has been read of their progress. ownersChecked is revisions plus one as of the last checkOwners, or 0.
	otherSinks    map[string]map[string]*otherTable
	ownersChecked int64
	claimant      *claimant
	naming        naming
	recheckAt     time.Time

	// hidden is what the rules hide in the tables.
	hidden filter.Hidden

	// suspicions holds the tables with evidence of a difference. reviewed is set once reviewFilters has run.
	suspicions map[*table]*suspicion
	reviewed   bool

	topics map[string]bool
	queues map[Partition]*queue

	// These are for a Transactional sink. cuts are those ahead, and cutsAt is their topic's next offset.
	cuts   []cut
	cutsAt int64
	// singly is set after a refusal, and skipped holds the places of the records to leave out.
	singly  bool
	skipped map[string]bool

	// witness is a recent checkpoint, and doubted is since when a row has been waiting for an event that is not there.
	witness *event.Checkpoint
	doubted time.Time

	// progressed is set by whatever may have cleared the way for something else.
	progressed bool
	// goal is what to reach before finishing.
	goal *goal
}

func (k *task) run(ctx context.Context, claimant *claimant) (err error) {
	k.claimant = claimant
	k.openRegisters()
	if err := k.reload(ctx); err != nil {
		return err
	}
	if err := k.readOwnTopics(ctx); err != nil {
		return err
	}
	defer k.own.Close()
	defer k.flushSuspicions(ctx)
	for _, step := range []func(context.Context) error{k.claimName, k.checkOwners, k.checkTables} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	k.recheckAt = time.Now().Add(k.recheckInterval())
	if _, err := k.bridgeGaps(ctx, slices.Collect(maps.Keys(k.topics))); err != nil {
		return err
	}
	if k.Transactional {
		k.cutsAt = k.offsets[k.cutPartition()]
		k.own.AddConsumePartitions(map[string]map[int32]kgo.Offset{k.Prefix.Checkpoint(): {0: kgo.NewOffset().At(k.cutsAt)}})
	}
	k.rows, err = k.joinGroup()
	if err != nil {
		return err
	}
	defer k.rows.CloseAllowingRebalance()
	defer k.commitOffsets(context.WithoutCancel(ctx))

	for began, committed := time.Now(), time.Now(); ; {
		waiting, cancel := context.WithTimeout(ctx, pollWait)
		fetches := k.rows.PollFetches(waiting)
		cancel()
		if ctx.Err() != nil {
			return ctx.Err()
		}
		finished, err := k.turn(ctx, fetches)
		if finished || time.Since(committed) > time.Second {
			k.commitOffsets(ctx)
			if k.traits.Flush != nil && err == nil {
				err = k.traits.Flush(ctx, finished)
			}
			committed = time.Now()
		}
		if finished || err != nil {
			return err
		}
		if time.Since(began) > 2*time.Second { // time enough to have tried what failed before
			retry.Note(ctx, taskName, nil)
		}
	}
}

// turn takes in what has been fetched, and applies all that can be applied.
func (k *task) turn(ctx context.Context, fetches kgo.Fetches) (finished bool, err error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	err = k.enqueue(fetches)
	k.rows.AllowRebalance()
	if err := cmp.Or(err, k.takeOwn(k.own.PollFetches(nil))); err != nil { //nolint:staticcheck // nil asks not to wait
		return false, err
	}
	k.subscribe()
	if k.waiting() && time.Since(k.loaded) > reloadEvery {
		if err := k.reload(ctx); err != nil {
			return false, err
		}
	}

	steps := []func(context.Context) error{k.answerRequests, k.checkLost, k.checkStrangers, k.applyDDL, k.applyRows}
	if k.Transactional {
		steps = []func(context.Context) error{k.answerRequests, k.checkLost, k.applyCuts}
		defer k.throttleCuts()
	}
	for k.progressed = true; k.progressed; {
		k.progressed = false
		for _, step := range append([]func(context.Context) error{k.confirmReports, k.defendName, k.recheckWhenDue, k.reviewFilters, k.reportSuspicions}, steps...) {
			err := k.checkOwners(ctx) // the step before may have ended a pause
			if err == nil {
				err = step(ctx)
			}
			if err := k.pauseIfTaken(ctx, err); errors.Is(err, ErrFenced) {
				return false, k.reload(ctx)
			} else if err != nil {
				return false, err
			}
		}
	}
	k.throttle()
	finished, err = k.finished(ctx)
	if finished && err == nil {
		err = k.recheck(ctx)
	}
	return finished, err
}

// waiting reports whether anything is held up that another task could release.
func (k *task) waiting() bool {
	for _, q := range k.queues {
		if len(q.records) > 0 {
			return true
		}
	}
	return len(k.pending) > 0 || len(k.cuts) > 0 || k.goal != nil
}

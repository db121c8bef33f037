package source

import (
	"cmp"
	"context"
	"time"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/kafka"
	"github.com/redoline/redoline/internal/retry"
	"github.com/redoline/redoline/schema"
)

// A feed turns the reader's transactions into records, and queues them for the publisher.
type feed struct {
	Config
	publisher   outlet
	registry    evolver
	tables      *catalog
	interpreter Interpreter
	// unsettled holds the tables that changed while the reader read the catalog.
	unsettled map[schema.Name]*Found

	// mark is the checkpoint that would cover all that the feed has taken in.
	mark mark
	// skip is the part of the next transaction that a former task published.
	skip *event.Partial
	// cutBefore is an SCN from after that transaction's commit, if skip does not tell its own.
	cutBefore SCN
	started   bool
	// container is the pluggable database that Rules and Tables have been narrowed to.
	container string
	// skippedReplicas is set once the log has told of a replicator's rows.
	skippedReplicas bool

	// history is the events from before this term, until start has used them.
	history   []*event.DDL
	copier    copier
	lastAudit *audit
	loadWatch *loadWatch
	// past is set during a rewind.
	past *past
	// orders are the operators', as they arrive.
	orders <-chan order
	// vanished holds the keys that rows took in this transaction, and had left by its end.
	vanished map[rowKey]bool
	// reread holds the keys whose rows were read for a Doubted change of this transaction, and not changed since.
	reread map[rowKey]bool

	tx    Transaction
	now   time.Time
	chunk chunk
}

// An outlet takes a feed's chunks, and makes the topics for them.
type outlet interface {
	topic(ctx context.Context, name string) (kafka.Topic, error)
	enqueue(ctx context.Context, c chunk) error
}

// A watcher is an outlet whose topics can get more partitions.
type watcher interface {
	// topicsHaveGrown reports whether one has, since the last call.
	topicsHaveGrown() bool
}

// An evolver is an event.Registry.
type evolver interface {
	Evolve(ctx context.Context, t, before *schema.Table, was *event.Encoding) (*event.Encoding, error)
	Holds(ctx context.Context, t *schema.Table, e *event.Encoding) (bool, error)
}

func newFeed(c Config, p outlet, registry evolver, checkpoint event.Checkpoint, history []*event.DDL) *feed {
	c.Rules = c.Rules.With(c.Tables)
	c.Tables = c.Rules.Tables()
	f := &feed{
		Config: c, publisher: p, registry: registry, tables: newCatalog(c.Tables),
		unsettled: map[schema.Name]*Found{},
		mark:      mark{Checkpoint: checkpoint, position: checkpoint.Position}, skip: checkpoint.Partial,
	}
	f.copier.init(c.Snapshots)
	if f.skip != nil && f.skip.Transaction == "" {
		f.skip = nil
	}
	env := Env{Ledger: ledger{f}, Checkpoint: checkpoint, CanSnapshot: c.Scanner != nil, Rehearsal: f.rehearses(), Retry: persist, Log: c.Log}
	if !env.Rehearsal {
		env.Scanner = c.Scanner
	}
	f.interpreter = c.dialect.interpreter(env)
	for _, d := range history {
		f.interpreter.Recall(d)
		f.tables.record(d)
		f.enter(d.Container)
	}
	return f
}

func (f *feed) rehearses() bool { return f.onVerdict != nil }

func (f *feed) enter(container string) {
	if container != "" && container != f.container {
		f.container, f.Rules, f.Tables = container, f.Rules.In(container), f.Tables.In(container)
	}
}

// publish queues a transaction. After an error the feed is of no further use.
func (f *feed) publish(ctx context.Context, tx Transaction) error {
	f.tx, f.now = tx, time.Now()
	f.vanished, f.reread = nil, nil
	f.interpreter.Begin()
	first := !f.started
	f.enter(tx.Container)
	if first {
		f.started = true
		if err := f.followSettings(ctx); err != nil {
			return err
		}
		if err := f.renewSchemas(ctx); err != nil {
			return err
		}
	}
	if w, ok := f.publisher.(watcher); ok && (w.topicsHaveGrown() || first) {
		if err := f.followTopics(ctx); err != nil {
			return err
		}
	}
	f.followRewind()
	if tx.Changes != nil {
		if err := f.changes(ctx); err != nil {
			return err
		}
	}
	f.forgetPassedCut(ctx)
	f.mark.position, f.mark.SCN, f.mark.Partial = tx.Position, max(f.mark.SCN, int64(tx.SCN)), f.skip
	f.mark.stored, f.mark.Health = tx.Stored, cmp.Or(tx.Health, f.mark.Health)
	f.mark.Through = max(f.mark.Through, int64(tx.Through))
	f.chunk.urgent = f.chunk.urgent || tx.Urgent

	// What follows is no part of the transaction.
	f.tx = Transaction{SCN: SCN(f.mark.SCN), Connector: tx.Connector, Database: tx.Database}
	f.copier.note(tx)
	err := f.takeOrders(ctx)
	if err == nil && tx.Through != 0 && f.past == nil && f.skip == nil && f.Scanner != nil && !f.rehearses() {
		err = f.useScanner(ctx, tx.Through)
	}
	if err != nil && err != errMoving { //nolint:errorlint // it is never wrapped
		return err
	}
	return cmp.Or(f.enqueue(ctx), err)
}

// useScanner moves on the work in the background, now that all commits up to an SCN are published.
func (f *feed) useScanner(ctx context.Context, through SCN) error {
	if err := f.settle(ctx, through); err != nil {
		return err
	}
	if err := f.audit(ctx, through); err != nil {
		return err
	}
	if err := f.watchLoads(ctx, through); err != nil {
		return err
	}
	return f.copyRows(ctx, through)
}

func (f *feed) changes(ctx context.Context) error {
	part := f.takeCut()
	if part != nil && f.tx.Steps != nil {
		f.tx.Steps.Skip(part)
	}
	var listed map[schema.Name]bool
	for c, err := range f.tx.Changes {
		switch {
		case err != nil:
			return cmp.Or(ctx.Err(), retry.Permanent(err))
		case f.tx.Again:
			err = f.again(ctx, c)
		case c.Drift != nil:
			err = f.inferred(ctx, c.SCN, c.Drift)
		case c.Found != nil && c.Found.PassedOver:
			f.interpreter.PassOver(c.Found)
		case c.Found != nil:
			if !c.Found.Numbered {
				listed = withKey(listed, c.Found.Table.Name)
			}
			err = f.found(ctx, c.Found)
		case c.DDL != nil:
			err = f.interpreter.Statement(ctx, c.SCN, c.DDL)
		case c.Problem != nil && f.interpreter.Ignores(c.Table.Name):
		case c.Problem != nil:
			err = f.stop(ctx, c.Table, c.SCN, c.Problem)
		default:
			err = f.step(ctx, c)
		}
		if err != nil {
			return err
		}
	}
	return f.missUnlisted(ctx, listed, f.mark.Version)
}

// end publishes what follows from the end of the reader's input.
func (f *feed) end(ctx context.Context) error {
	if err := f.interpreter.End(ctx); err != nil || len(f.chunk.items) == 0 {
		return err
	}
	return f.enqueue(ctx)
}

func (f *feed) enqueue(ctx context.Context) error {
	f.interpreter.Save(&f.mark.Checkpoint)
	c := f.chunk
	c.mark, f.chunk = f.mark, chunk{}
	return f.publisher.enqueue(ctx, c)
}

// scnOr returns scn, or the commit's if the change has none of its own.
func (f *feed) scnOr(scn SCN) SCN { return cmp.Or(scn, f.tx.SCN) }

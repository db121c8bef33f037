package source

import (
	"context"
	"errors"
	"log/slog"
	"slices"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/source/internal/catalog"
	"github.com/redoline/redoline/source/internal/journal"
	"github.com/redoline/redoline/source/internal/life"
	"github.com/redoline/redoline/source/internal/publish"
)

// A rewind publishes old changes again, in each table's present shape. All
// that follows a change is read again too, so the table ends as it was. Where
// that cannot be promised, the table is re-synced instead.
type rewind struct {
	tables      *catalog.Catalog
	outbox      *publish.Outbox
	journal     *journal.Journal
	interpreter Interpreter
	rows        *rowWriter
	log         *slog.Logger

	// past is set while the checkpoint has a Rewind, once the reader has started.
	past *past
	// again is true while a transaction is read anew, and commit is its SCN.
	again  bool
	commit SCN
}

// resume prepares for the rewind that the checkpoint has, if it has one.
func (r *rewind) resume(history []*event.DDL) {
	if state := r.outbox.Checkpoint.Rewind; state != nil {
		r.past = newPast(history, state.Tables)
	}
}

// begin notes how far a transaction takes the rewind.
func (r *rewind) begin(tx Transaction) {
	r.again, r.commit = tx.Again, tx.SCN
	c := &r.outbox.Checkpoint
	switch {
	case c.Rewind == nil:
	case tx.Again:
		next := *c.Rewind
		next.At = max(next.At, int64(tx.SCN))
		c.Rewind = &next
	default:
		r.log.Info("the rewind is done", "scn", c.Rewind.Mark)
		c.Rewind, c.Former = nil, nil
		r.past = nil
		r.outbox.MarkUrgent()
	}
}

func (r *rewind) end() { r.again = false }

// covers reports whether a table's old changes are being published again.
func (r *rewind) covers(id int64) bool { return r.past != nil && r.past.tables[id] != nil }

// change publishes a change that has been read anew.
func (r *rewind) change(ctx context.Context, c Change) error {
	switch {
	case r.past == nil, c.Found != nil:
		return nil
	case c.DDL != nil:
		return r.statement(ctx, c)
	}
	t := r.tables.ByID(c.Table.ID)
	switch {
	case !r.covers(c.Table.ID) || !t.Streams():
		return nil
	case c.ByPosition && r.commit <= t.Since:
		return r.giveUp(ctx, t, ErrOlder)
	case c.Problem != nil:
		return r.giveUp(ctx, t, c.Problem)
	case c.Table.Version < r.past.tables[t.ID()].emptied:
		return nil
	}
	c, problem := reshape(c, t.Keyed)
	if problem != nil {
		return r.giveUp(ctx, t, problem)
	}
	if err := r.rows.write(ctx, c); err != nil || !r.outbox.IsFull() {
		return err
	}
	// The checkpoint is no consistent point. It names no transaction either, so a restart may repeat it all.
	if r.outbox.Checkpoint.Partial == nil {
		r.outbox.Checkpoint.Partial = &event.Partial{}
	}
	return r.outbox.Flush(ctx)
}

// statement gives up the tables that cannot be followed across a statement.
func (r *rewind) statement(ctx context.Context, c Change) error {
	obstacles, err := r.interpreter.Reread(ctx, c.SCN, c.DDL, r.covers)
	if err != nil {
		return err
	}
	for _, o := range obstacles {
		t := r.tables.ByID(o.Table)
		if !r.covers(o.Table) || !t.Streams() {
			continue
		}
		if err := r.giveUp(ctx, t, o.Cause); err != nil {
			return err
		}
	}
	return nil
}

// giveUpBlocked gives up the tables of a new rewind that its history or their state rules out.
func (r *rewind) giveUpBlocked(ctx context.Context, history []*event.DDL) error {
	c := &r.outbox.Checkpoint
	for _, e := range history {
		if e.SCN <= c.Rewind.From || !slices.Contains(c.Rewind.Tables, e.TableID) {
			continue
		}
		if why := blocksRewind(e); why != "" {
			if err := r.giveUp(ctx, r.tables.ByID(e.TableID), errors.New(why)); err != nil {
				return err
			}
		}
	}
	for _, id := range c.Rewind.Tables {
		if t := r.tables.ByID(id); !t.Streams() || !t.HasKey() {
			if err := r.giveUp(ctx, t, errors.New("it is stopped, or has no key")); err != nil {
				return err
			}
		}
	}
	return nil
}

// blocksRewind says why a table's rows cannot be read again across an event, or returns "".
func blocksRewind(e *event.DDL) string {
	switch {
	case e.Stopped != "":
		return "it has been stopped since"
	case e.Removed != nil:
		return "it has lost a partition since"
	case beginsResync(e), e.Kind == event.Snapshotting && e.Before != nil && (life.Entry{Def: e.After}).Difference(e.Before) != "":
		return "it has changed since in a way that the log does not show"
	case e.Before != nil && e.After != nil && !slices.Equal(e.Before.Key, e.After.Key):
		return "its key has changed since"
	}
	return ""
}

// beginsResync reports whether an event begins a snapshot that makes up for what the log lacks.
func beginsResync(e *event.DDL) bool {
	if !e.BeginsSnapshot() || e.Snapshot.Restart || e.Kind == event.Defined {
		return false
	}
	ordered := e.Snapshot.Cause == event.CauseOperator || e.Snapshot.Sink != ""
	return !ordered
}

// giveUp takes a table out of the rewind, and re-syncs it.
func (r *rewind) giveUp(ctx context.Context, t *catalog.Table, cause error) error {
	next := *r.outbox.Checkpoint.Rewind
	next.Tables = slices.DeleteFunc(slices.Clone(next.Tables), func(id int64) bool { return id == t.ID() })
	r.outbox.Checkpoint.Rewind = &next
	if r.past != nil {
		delete(r.past.tables, t.ID())
	}
	snapshot := event.Snapshot{Empties: true, Reason: "its changes cannot be read again: " + cause.Error()}
	return r.journal.Apply(ctx, t, 0, life.SnapshotNeeded{Snapshot: snapshot})
}

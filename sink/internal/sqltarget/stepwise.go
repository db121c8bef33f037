package sqltarget

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink"
)

// A StepDialect is the dialect of a database whose DDL commits by itself.
//
// Each of its Statements must take effect whole or not at all. It must also
// change the Fingerprint, or fail with AlreadyDone when it is run again, or be
// harmless to repeat before any row is written, as TRUNCATE is.
type StepDialect interface {
	Dialect

	// Placeholder spells a statement's nth parameter, counted from 1.
	Placeholder(n int) string
	// LongText returns what to bind for text of any length, and the expression that takes it at its ?.
	LongText(text string) (operand string, arg any)
	// Duplicate reports whether an INSERT failed because its key was there.
	Duplicate(error) bool

	// Lock takes the exclusive lock of that name, which outlasts commits and ends
	// with the session. With wait it waits some seconds for it, and else not at all.
	Lock(ctx context.Context, conn *sql.Conn, name string, wait bool) (taken bool, err error)
	Unlock(ctx context.Context, conn *sql.Conn, name string) error

	// Run runs and commits one statement of a change.
	Run(ctx context.Context, conn *sql.Conn, c sink.Change, statement string) error
	// Fingerprint sums up the structure of the objects that a change concerns,
	// under their old and new names. It is empty if it cannot tell.
	Fingerprint(ctx context.Context, conn *sql.Conn, c sink.Change) (string, error)
	// AlreadyDone reports whether an error is one that a statement gives when it has run before.
	AlreadyDone(error) bool
}

// An Exclusive is a StepDialect whose database has neither row locks nor unique
// keys, and whose Lock may run out. Its transactions take turns instead.
type Exclusive interface {
	// Exclude begins every transaction, and keeps all others out until its end.
	// It returns ErrFenced if the session's Lock has gone to another.
	Exclude(ctx context.Context, conn *sql.Conn) error
}

// A Prober is a dialect that cannot have EXISTS in a select list.
type Prober interface {
	// Any reports whether a row of the quoted table meets the condition.
	Any(ctx context.Context, conn *sql.Conn, table, condition string) (bool, error)
}

// A Stepwise is a sink.Target on a database whose DDL commits by itself. The
// protocol is described in journal.go.
//
// Its three tables must exist, with text that compares exactly:
//
//	         primary key        other columns
//	Tables   sink, table_id     revision, state (long text)
//	Offsets  sink, topic, part  next_offset
//	Journal  sink, table_id     entry (long text)
//
// Sessions must be READ COMMITTED, commit by themselves outside a transaction,
// and count the rows that an UPDATE finds, changed or not.
type Stepwise struct {
	DB      *sql.DB
	Dialect StepDialect
	// Sink names whose progress this is.
	Sink                     string
	Tables, Offsets, Journal string
	// ShareLock ends a SELECT that must keep its rows from changing. FOR UPDATE
	// will do, at the price that tasks write to a table in turn.
	ShareLock string
}

// plain returns the target for what does not depend on how DDL commits.
func (t *Stepwise) plain() *Target { return &Target{DB: t.DB, Dialect: t.Dialect, Sink: t.Sink} }

// Traits implements sink.Target.
func (t *Stepwise) Traits() sink.Traits {
	traits := t.Dialect.Traits()
	traits.Exec, traits.As, traits.Sum, traits.LoadElsewhere = t.Exec, t.As, t.Sum, t.LoadElsewhere
	if _, reads := t.Dialect.(Reader); reads {
		traits.Read = t.Read
	}
	return traits
}

// Name implements sink.Target.
func (t *Stepwise) Name(n schema.Name) string { return t.Dialect.Table(n) }

// Close implements sink.Target.
func (t *Stepwise) Close() error { return t.DB.Close() }

// A session is one call's connection. If that is lost the call fails, so
// nothing is ever done without a lock that it has taken.
type session struct {
	*Stepwise
	ctx  context.Context
	conn *sql.Conn
}

func (t *Stepwise) connect(ctx context.Context, work func(session) error) error {
	conn, err := t.DB.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	return work(session{t, ctx, conn})
}

func (s session) discard() { discard(s.conn) }

func (s session) transact(work func() error) error {
	var failed error
	err := InTransaction(s.conn, func() error {
		if x, ok := s.Dialect.(Exclusive); ok {
			failed = x.Exclude(s.ctx, s.conn)
		}
		if failed == nil {
			failed = work()
		}
		return failed
	})
	if failed != nil {
		return failed
	}
	return s.plain().refusal(err) // a deferred constraint fails only at the commit
}

// alone runs a write that needs no transaction but for an Exclusive.
func (s session) alone(write func() error) error {
	if _, ok := s.Dialect.(Exclusive); ok {
		return s.transact(write)
	}
	return write()
}

// locked runs work under a table's lock, or returns ErrFenced if another task has that.
func (s session) locked(id int64, wait bool, work func() error) error {
	name := fmt.Sprintf("%s/%s/%d", s.Tables, s.Sink, id)
	if taken, err := s.Dialect.Lock(s.ctx, s.conn, name, wait); err != nil {
		s.discard()
		return err
	} else if !taken {
		return sink.ErrFenced
	}
	defer func() {
		if s.Dialect.Unlock(s.ctx, s.conn, name) != nil {
			s.discard()
		}
	}()
	return work()
}

// Load implements sink.Target. It first finishes the changes that other tasks have abandoned.
func (t *Stepwise) Load(ctx context.Context) (p sink.Progress, err error) {
	err = t.connect(ctx, func(s session) error {
		entries, err := s.entries("")
		if err != nil {
			return err
		}
		for _, e := range entries {
			if !e.Halted {
				if err := s.rescue(e.Next.ID, false); err != nil && !errors.Is(err, sink.ErrFenced) {
					return err
				}
			}
		}
		p, err = s.progress()
		return err
	})
	return p, err
}

// Write implements sink.Target.
func (t *Stepwise) Write(ctx context.Context, batches []sink.Batch, moves []sink.Move) error {
	return t.connect(ctx, func(s session) error {
		var changing *entry
		err := s.transact(func() (err error) {
			if err = s.begin(batches, moves); err == nil {
				changing, err = s.admit(batches)
			}
			if err != nil {
				return s.plain().fence(err)
			}
			return s.plain().applyAll(ctx, s.conn, batches)
		})
		if changing != nil {
			return cmp.Or(s.rescue(changing.Next.ID, true), err)
		}
		return err
	})
}

// Plan implements sink.Target. For a change that is under way, it returns the steps that are left.
func (t *Stepwise) Plan(ctx context.Context, c sink.Change) (statements []string, err error) {
	err = t.connect(ctx, func(s session) error {
		if table := cmp.Or(c.Before, c.After); table != nil {
			e, err := s.entry(table.ID)
			switch {
			case err != nil:
				return err
			case e != nil && e.isFor(c):
				statements = e.Steps[e.Done:]
				return nil
			case e != nil && !e.Halted:
				// If its task is still at work, whatever is made of this plan will be fenced.
				if err := s.rescue(table.ID, true); err != nil && !errors.Is(err, sink.ErrFenced) {
					return err
				}
			}
		}
		statements, err = s.plan(c)
		return err
	})
	return statements, err
}

func (s session) plan(c sink.Change) ([]string, error) {
	if script := s.script(c); script != nil {
		return script, nil
	}
	statements, err := s.workOut(c)
	return statements, s.plain().refusal(err)
}

// Alter implements sink.Target. After a Refusal, the steps before the refused one stay done.
func (t *Stepwise) Alter(ctx context.Context, c sink.Change, next sink.TableState) error {
	return t.connect(ctx, func(s session) error {
		return s.locked(next.ID, true, func() error { return s.alter(c, next) })
	})
}

package sqltarget

// Where DDL commits by itself, a journal makes a change and its state one act.
//
//  1. Alter takes the table's lock, which ends with its session, and finishes
//     whatever the journal holds for the table.
//  2. It checks the revision, which fences a stale task, and plans the steps.
//  3. In one transaction it locks the table's state, which waits for the Writes
//     in flight, and journals the steps with the next state. A later Write finds
//     the entry and stores nothing.
//  4. It runs each step, then notes it with a fingerprint of the table.
//  5. In one transaction it stores the state and removes the entry.
//
// An entry whose lock is free has lost its task, and whoever meets it goes on
// from 4. Only the first step that is not noted is in doubt. It has run if the
// fingerprint has changed, or if running it again fails as already done.
//
// A refusal removes the entry if the table is as it was, and otherwise halts
// it. Nobody goes on with a halted entry unasked, and the state can be stored
// meanwhile, which is how the table pauses. The same Change resumes at the
// refused step: planning afresh could mistake one renamed column for another.
// Rows and other changes are refused until someone has finished or undone it.

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink"
)

const entryFormat = 1

// An entry is a change that is under way.
type entry struct {
	Format int             `json:"format"`
	Change sink.Change     `json:"change"`
	Next   sink.TableState `json:"next"`

	// Steps are the statements, of which Done are known to have run.
	Steps []string `json:"steps"`
	Done  int      `json:"done"`
	// Start is the fingerprint before the first step, and Now that after Done steps.
	Start string `json:"start"`
	Now   string `json:"now"`
	// Doubt is set while the next step may have run too.
	Doubt  bool `json:"doubt"`
	Halted bool `json:"halted"`
}

func (e *entry) isFor(c sink.Change) bool {
	ours, _ := json.Marshal(e.Change) // a Change has nothing that could fail
	theirs, _ := json.Marshal(c)
	return bytes.Equal(ours, theirs)
}

// alter is Alter under the table's lock.
func (s session) alter(c sink.Change, next sink.TableState) error {
	halted, err := s.settle(next.ID)
	if err != nil {
		return err
	}
	if err := s.Progress.checkRevision(s.ctx, s.conn, next.ID, next.Revision-1, ""); err != nil {
		return err
	}
	if c.Before == nil && c.After == nil && scriptOf(s.dialect, c) == nil {
		return s.fence(s.alone(func() error { return s.Progress.StoreState(s.ctx, s.conn, next) }))
	}

	e := halted
	if halted == nil || !halted.isFor(c) {
		e, err = s.prepare(c, halted)
		if err != nil {
			return err
		}
	}
	e.Next, e.Halted = next, false
	if len(e.Steps) == 0 {
		return s.finish(e)
	}
	if !e.Doubt {
		e.Now, err = s.dialect.Fingerprint(s.ctx, s.conn, c)
		if err != nil {
			return s.refusal(err)
		}
	}
	if e != halted {
		e.Start = e.Now
	}
	err = s.transact(func() error {
		if err := s.Progress.checkRevision(s.ctx, s.conn, next.ID, next.Revision-1, s.updateLock()); err != nil {
			return err
		}
		return s.note(e)
	})
	if err != nil {
		return s.fence(err)
	}
	return s.run(e)
}

// updateLock ends a SELECT that keeps all other tasks from its rows.
func (s session) updateLock() string {
	if s.dialect.Traits().Exclusive != nil {
		return ""
	}
	return "FOR UPDATE"
}

// prepare plans a change, which takes the place of the halted one if there is any.
func (s session) prepare(c sink.Change, halted *entry) (*entry, error) {
	if halted != nil && c.Before != nil && c.After != nil {
		if err := s.checkResolved(halted, c.Before); err != nil {
			return nil, err
		}
	}
	steps, err := s.plan(s.ctx, s.conn, c)
	return &entry{Format: entryFormat, Change: c, Steps: steps}, err
}

// rescue finishes a table's change if its task is gone, and returns ErrFenced if that is still at work.
func (s session) rescue(id int64, wait bool) error {
	return s.locked(id, wait, func() error {
		_, err := s.settle(id)
		return err
	})
}

// settle takes a table's entry as far as it goes, and returns it if it is halted. It needs the lock.
func (s session) settle(id int64) (*entry, error) {
	e, err := s.entry(id)
	if e == nil || e.Halted {
		return e, err
	}
	e.Doubt = true
	err = s.run(e)
	if _, refused := errors.AsType[*sink.Refusal](err); refused { // the Alter that is repeated will meet it too
		return s.entry(id)
	}
	return nil, err
}

// run runs the steps that are left, and stores the state.
func (s session) run(e *entry) error {
	for {
		err := s.refusal(s.step(e))
		if refusal, ok := errors.AsType[*sink.Refusal](err); ok {
			return s.halt(e, refusal)
		} else if err != nil {
			return err
		}
		e.Done++
		e.Doubt = false
		if e.Done == len(e.Steps) {
			return s.finish(e)
		}
		e.Now, err = s.dialect.Fingerprint(s.ctx, s.conn, e.Change)
		if err != nil {
			return err
		}
		if err := s.alone(func() error { return s.note(e) }); err != nil {
			return err
		}
	}
}

func (s session) step(e *entry) error {
	if e.Doubt {
		if now, err := s.dialect.Fingerprint(s.ctx, s.conn, e.Change); err != nil || now != e.Now {
			return err
		}
	}
	err := s.dialect.Run(s.ctx, s.conn, e.Change, e.Steps[e.Done])
	if err != nil && e.Doubt && s.dialect.AlreadyDone(err) {
		return nil
	}
	return err
}

func (s session) finish(e *entry) error {
	return s.fence(s.transact(func() error {
		if err := s.Progress.StoreState(s.ctx, s.conn, e.Next); err != nil {
			return err
		}
		return s.forget(e)
	}))
}

// halt records a refusal and returns it.
func (s session) halt(e *entry, refusal *sink.Refusal) error {
	e.Halted, e.Doubt = true, e.Doubt && refusal.Busy // a lock says nothing of whether the step had run
	record := s.note
	// A table that is being created can be planned afresh, unless the source's statement has made it.
	if !e.Doubt && (e.Done == 0 || e.Change.Before == nil && scriptOf(s.dialect, e.Change) == nil) {
		record = s.forget
	}
	if err := s.alone(func() error { return record(e) }); err != nil {
		return err
	}
	return refusal
}

// admit checks that the batches' tables can be written, and keeps them so until
// the commit. If one is being changed, it returns that entry with ErrFenced.
func (s session) admit(batches []sink.Batch) (*entry, error) {
	if len(batches) == 0 {
		return nil, nil
	}
	if err := s.Progress.HoldRevisions(s.ctx, s.conn, batches); err != nil {
		return nil, err
	}
	entries, err := s.entries("") // there are seldom any
	if err != nil {
		return nil, err
	}
	for _, e := range entries {
		i := slices.IndexFunc(batches, func(b sink.Batch) bool { return b.Table.ID == e.Next.ID })
		switch {
		case i < 0:
		case !e.Halted:
			return e, sink.ErrFenced
		case batches[i].Revision < e.Next.Revision: // nothing has been decided since the refusal
			err = e.halfDone()
		default:
			err = s.checkResolved(e, batches[i].Table)
			if err == nil {
				err = s.forget(e)
			}
		}
		if err != nil {
			return nil, Blame(s.dialect, i, s.fence(err))
		}
	}
	return nil, nil
}

// checkResolved makes sure that a halted change has been undone or finished by
// hand, whichever the definition that is now in use takes for granted.
func (s session) checkResolved(e *entry, inUse *schema.Table) error {
	if after := e.Change.After; after != nil && agree(after, inUse) {
		left, err := s.plan(s.ctx, s.conn, sink.Change{Before: after, After: after})
		if err != nil || len(left) == 0 {
			return err
		}
	}
	if before := e.Change.Before; before != nil && agree(before, inUse) {
		if now, err := s.dialect.Fingerprint(s.ctx, s.conn, e.Change); err != nil || now == e.Start {
			return err
		}
	}
	return e.halfDone()
}

// agree reports whether a definition has each column of another, under the same name.
func agree(whole, part *schema.Table) bool {
	for _, c := range part.Columns {
		if i := whole.Index(c.ID); i < 0 || whole.Columns[i].Name != c.Name {
			return false
		}
	}
	return whole.Name == part.Name
}

func (e *entry) halfDone() error {
	return sink.Refuse("an earlier change of the table was refused halfway; follow it again, or by hand undo [%s] or run [%s]",
		strings.Join(e.Steps[:e.Done], "; "), strings.Join(e.Steps[e.Done:], "; "))
}

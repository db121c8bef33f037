package logminer

import (
	"errors"
	"fmt"
	"strings"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
)

// An assembler groups a transaction's records into statements. It holds one at a time.
type assembler struct {
	*decoder
	// emit takes a statement, which lasts until it returns.
	emit func(*statement) error
	// unitsOnly says that emit has no use for the rows of tables without large columns.
	unitsOnly bool

	open statement // if it has a Table
	pieces
}

// take adds the nth record of a run, which is no undo.
func (a *assembler) take(n int64, r *record) error {
	t, problem, err := a.tableOf(r)
	switch {
	case err != nil || t == nil:
		return err
	case a.tables.Stopped(t):
		// It still ends the open statement, as it did when it was first read.
		return a.close()
	}
	a.byPosition, a.fetch = false, nil
	a.db.mend(r)
	if problem == nil && (r.op.isPiece() || r.op == opInternal) {
		err = a.piece(n, r, t)
		if !errors.As(err, new(tableError)) {
			return err
		}
		problem = errors.Unwrap(err)
		if a.current != nil {
			a.current.abandon() // this may have been a piece of it
		}
	}
	if problem == nil && r.op == opUpdate && strings.TrimSpace(r.sql) == "" && a.joinBlankUpdate(n, t) {
		return nil
	}

	s := newStatement(r, t)
	s.Problem = problem
	if problem == nil && (!a.unitsOnly || a.layout(t).hasLarge) {
		s.Row, s.Problem = a.decodeRow(r, t)
		s.Fetch, s.ByPosition = a.fetch, a.byPosition
	}
	if _, failed := errors.AsType[lookupError](s.Problem); failed {
		return s.Problem
	}
	if s.Problem != nil {
		s.Row, s.Fetch = schema.RowChange{}, nil
	}
	u := newUnit(n, r)
	if r.op == opUpdate && s.Problem == nil && a.layout(t).hasLarge {
		a.describeUpdate(&u, r, t)
	}
	if u.kind == kindLarge && s.Problem == nil && a.joinShort(&s, u) {
		return nil
	}
	if s.Problem == nil && s.Row.After != nil {
		a.adoptEarlier(&s, &u)
	}
	if err := a.close(); err != nil {
		return err
	}
	s.units = append(a.open.units[:0], u)
	s.sealed = r.op == opUpdate && s.RowID != ""
	a.open = s
	return nil
}

// A tableError is a reason to stop a table, and not the task.
type tableError struct{ error }

func (e tableError) Unwrap() error { return e.error }

// skip passes over an undo record, or one that is undone. No statement goes on across it.
func (a *assembler) skip(r *record) error {
	if t, _, err := a.tableOf(r); err != nil || t == nil {
		return err
	}
	return a.close()
}

// close emits the open statement, and forgets its locator.
func (a *assembler) close() error {
	stray := a.stray
	a.pieces = pieces{}
	if err := a.emitOpen(); err != nil || stray == nil || stray.accounted {
		return err
	}
	a.open = stray.statement
	a.open.Problem = source.Unclear(fmt.Errorf("part of a large value is written, but %w", errNoRow))
	return a.emitOpen()
}

func (a *assembler) emitOpen() error {
	if a.open.Table == nil {
		return nil
	}
	a.open.finish(&a.db, a.layout(a.open.Table).omitted)
	err := a.emit(&a.open)
	a.open = statement{units: a.open.units[:0]}
	return err
}

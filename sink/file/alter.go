package file

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"io/fs"

	"github.com/redoline/redoline/sink"
)

func (t *target) Plan(ctx context.Context, c sink.Change) ([]string, error) {
	if c.Before == nil && c.After == nil {
		return nil, nil
	}
	_, _, s, err := t.prepare(ctx, t.db, c)
	return s.plan, err
}

// prepare works out a change from the table's log before it and that after, which are one but for a rename.
func (t *target) prepare(ctx context.Context, q querier, c sink.Change) (from, to *log, s step, err error) {
	from, err = readLog(ctx, q, folderOf(cmp.Or(c.Before, c.After).Name))
	if err != nil {
		return nil, nil, s, err
	}
	var other *shape
	to = from
	if name := folderOf(cmp.Or(c.After, c.Before).Name); name != from.name {
		to, err = readLog(ctx, q, name)
		if err != nil {
			return nil, nil, s, err
		}
		other = to.shape
	}
	s, err = stepOf(c, t.owner, from.shape, other)
	if err != nil || s.next == nil || to.last > 0 {
		return from, to, s, err
	}
	err = t.checkVacant(to.name)
	if err != nil {
		// Another task may have begun the log since it was read.
		if again, _ := readLog(ctx, q, to.name); again != nil && again.last > 0 {
			return t.prepare(ctx, q, c)
		}
	}
	return from, to, s, err
}

// checkVacant refuses to begin a log where something else is.
func (t *target) checkVacant(name string) error {
	info, err := t.root.Lstat(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if info.IsDir() {
		if entries, err := fs.ReadDir(t.root.FS(), name); err != nil || len(entries) == 0 {
			return err
		}
	}
	return refusal("%s is in %s already, though the ledger there knows of no such log; move it away", name, t.dir)
}

func (t *target) Alter(ctx context.Context, c sink.Change, next sink.TableState) error {
	return t.store(ctx, func(tx *sql.Tx) error {
		if err := t.progress().StoreState(ctx, tx, next); err != nil || c.Before == nil && c.After == nil {
			return err
		}
		from, to, s, err := t.prepare(ctx, tx, c)
		switch {
		case err != nil, s.was == nil && s.next == nil:
			return err
		case s.next == nil:
			return from.addNote(ctx, tx, newNote(actionDrop, s.was.Table, c.Event), nil)
		}

		n := newNote(actionAlter, c.After, c.Event)
		n.describe(formats[t.format], s.next, s.was)
		if s.was == nil {
			n.Action = actionCreate
			return to.addNote(ctx, tx, n, s.next)
		}
		n.Truncate = c.Truncate
		if c.Remove != nil {
			n.Remove = &span{c.Remove.Column, c.Remove.From, c.Remove.Below}
		}
		if from != to {
			farewell := newNote(actionMove, s.was.Table, c.Event)
			n.From, farewell.To = from.next(noteExtension), to.next(noteExtension)
			if err := from.addNote(ctx, tx, farewell, nil); err != nil {
				return err
			}
		}
		return to.addNote(ctx, tx, n, s.next)
	})
}

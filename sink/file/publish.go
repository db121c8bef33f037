package file

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// turnWait is how long a task waits for another to end its publishing.
const turnWait = 5 * time.Minute

// A waiting file is one that is complete, and not known to be published.
type waiting struct {
	id                   int64
	name, stage, columns string
}

// draft is where the file is written.
func (w waiting) draft() string { return fmt.Sprintf("%s/%d.draft", ownFolder, w.id) }

// Flush closes the files that are due, and publishes all that are closed, whichever task filled them.
func (t *target) Flush(ctx context.Context, all bool) error {
	now := t.now().UnixMilli()
	if all {
		now = math.MaxInt64
	}
	if _, err := t.db.ExecContext(ctx, `UPDATE files SET stage = 'closed' WHERE stage = 'open' AND due <= ?`, now); err != nil {
		return t.outage("store in "+t.ledgerPath(), err)
	}
	if files, err := t.waiting(ctx); err != nil || len(files) == 0 {
		return err
	}

	// One task publishes at a time. The others wait, so that the ledger cannot outgrow it.
	lock := flock.New(filepath.Join(t.dir, ownFolder, "publish.lock"), flock.SetFlag(os.O_CREATE|os.O_RDWR), flock.SetPermissions(0o666))
	soon, cancel := context.WithTimeout(ctx, turnWait)
	defer cancel()
	if _, err := lock.TryLockContext(soon, 10*time.Millisecond); err != nil {
		return fmt.Errorf("lock %s: %w; see whether another task of this folder is stuck", lock.Path(), err)
	}
	defer lock.Close()
	files, err := t.waiting(ctx)
	if err != nil {
		return err
	}
	for _, w := range files {
		if w.stage != staged {
			err = t.stage(ctx, w)
		}
		if err == nil {
			err = t.publish(ctx, w)
		}
		if err != nil {
			return fmt.Errorf("publish %s in %s: %w", w.name, t.dir, err)
		}
	}
	return nil
}

func (t *target) waiting(ctx context.Context) (files []waiting, err error) {
	var w waiting
	err = each(ctx, t.db, []any{&w.id, &w.name, &w.stage, &w.columns}, func() { files = append(files, w) },
		`SELECT id, name, stage, columns FROM files WHERE stage <> 'open' ORDER BY id`)
	return files, err
}

// stage puts a draft in the place of a file's chunks.
func (t *target) stage(ctx context.Context, w waiting) error {
	if err := t.writeDraft(ctx, w); err != nil {
		_ = t.root.Remove(w.draft()) // the next try writes over it anyway
		return err
	}
	return t.transact(ctx, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `UPDATE files SET stage = 'staged' WHERE id = ?`, w.id)
		if err == nil {
			_, err = tx.ExecContext(ctx, `DELETE FROM chunks WHERE file = ?`, w.id)
		}
		return err
	})
}

// publish renames a draft into its log. If the draft is gone, that was done
// before a crash, so a reader may take files away as soon as they appear.
func (t *target) publish(ctx context.Context, w waiting) error {
	folder := path.Dir(w.name)
	if err := t.root.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	if _, err := t.root.Lstat(w.draft()); err == nil {
		if _, err := t.root.Lstat(w.name); err == nil {
			return errors.New("another file has that name, as happens when the ledger is restored from an older copy; move it away")
		}
		if err := t.root.Rename(w.draft(), w.name); err != nil {
			return err
		}
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := t.syncFolders(".", folder, ownFolder); err != nil {
		return err
	}
	_, err := t.db.ExecContext(ctx, `DELETE FROM files WHERE id = ?`, w.id)
	return err
}

func (t *target) syncFolders(names ...string) error {
	for _, name := range names {
		folder, err := t.root.Open(name)
		if err == nil {
			err = errors.Join(folder.Sync(), folder.Close())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

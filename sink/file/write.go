package file

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"slices"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink"
)

// chunkBytes is about how much of a file is read from the ledger at a time.
const chunkBytes = 1 << 20

func (t *target) Write(ctx context.Context, batches []sink.Batch, moves []sink.Move) error {
	runs, err := runsOf(formats[t.format], batches) // before the other tasks are made to wait
	if err != nil {
		return err
	}
	return t.store(ctx, func(tx *sql.Tx) error {
		progress := t.progress()
		if err := progress.Move(ctx, tx, moves); err != nil {
			return err
		}
		if err := progress.HoldRevisions(ctx, tx, batches); err != nil {
			return err
		}
		for _, r := range runs {
			if err := t.append(ctx, tx, r); err != nil {
				return inBatch(r.batch, err)
			}
		}
		return nil
	})
}

func inBatch(i int, err error) error {
	if r, ok := errors.AsType[*sink.Refusal](err); ok {
		r.Batch = i
	}
	return err
}

// append adds a run to its log's open file, and goes on in the next whenever one is full.
func (t *target) append(ctx context.Context, tx *sql.Tx, r *run) error {
	l, err := readLog(ctx, tx, folderOf(r.table.Name))
	if err != nil {
		return err
	}
	if err := l.takes(t.owner, r.table); err != nil {
		return err
	}
	columns, err := json.Marshal(r.table.Columns)
	if err != nil {
		return err
	}
	var file, size int64
	err = tx.QueryRowContext(ctx, `SELECT id, bytes FROM files WHERE log = ? AND stage = 'open' AND columns = ?`, l.name, string(columns)).
		Scan(&file, &size)
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return err
	}
	for from := 0; from < len(r.data); {
		if file == 0 || size >= t.rollSize {
			size, l.shape.Used = 0, true
			file, err = l.addFile(ctx, tx, t.format, open, string(columns), t.now().Add(t.rollTime).UnixMilli())
			if err != nil {
				return err
			}
		}
		last, _ := slices.BinarySearch(r.ends, from+int(min(t.rollSize-size, chunkBytes)))
		chunk, stage := r.data[from:r.ends[min(last, len(r.ends)-1)]], open
		from, size = from+len(chunk), size+int64(len(chunk))
		if size >= t.rollSize {
			stage = closed
		}
		if err := addChunk(ctx, tx, file, chunk); err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, `UPDATE files SET bytes = ?, stage = ? WHERE id = ?`, size, stage, file); err != nil {
			return err
		}
	}
	return nil
}

// takes refuses rows that the log's latest note does not describe.
func (l *log) takes(owner string, t *schema.Table) error {
	switch {
	case l.shape == nil || l.shape.Sink == owner && l.shape.Table.ID != t.ID:
		return errNoLog(t)
	case l.shape.Sink != owner:
		return refusal("the sink %s has taken over the log %s; give each sink a folder of its own", l.shape.Sink, l.name)
	}
	for _, c := range t.Columns {
		noted := l.shape.Table.Columns
		if i := l.shape.Table.Index(c.ID); i < 0 || noted[i].Name != c.Name || noted[i].Type != c.Type {
			return refusal("the log %s has no column %s of type %s", l.name, c.Name, c.Type)
		}
	}
	return nil
}

func errNoLog(t *schema.Table) error {
	return refusal("the folder has no log of %s; a snapshot of the table begins one", t.Name)
}

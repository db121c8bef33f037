package file

import (
	"bufio"
	"cmp"
	"context"
	"database/sql"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"

	"github.com/redoline/redoline/internal/retry"
	"github.com/redoline/redoline/schema"
)

// writeDraft writes a file from its chunks, so that it outlasts a power cut.
func (t *target) writeDraft(ctx context.Context, w waiting) error {
	write, fields := writeLines, []field(nil)
	if w.columns != "" {
		var columns []schema.Column
		if err := json.Unmarshal([]byte(w.columns), &columns); err != nil {
			return err
		}
		write, fields = formats[t.format].write, formats[t.format].fields(columns)
	}
	file, err := t.root.Create(w.draft())
	if err != nil {
		return err
	}
	defer file.Close()
	var unread error
	buffer := bufio.NewWriterSize(file, 64<<10)
	err = write(buffer, fields, func(yield func([]byte) bool) { unread = t.readRows(ctx, w.id, yield) })
	if err := cmp.Or(unread, err); err != nil {
		return err
	}
	return cmp.Or(buffer.Flush(), file.Sync(), file.Close(), t.syncFolders(ownFolder))
}

// readRows holds no lock between two chunks, so the other tasks go on storing.
func (t *target) readRows(ctx context.Context, file int64, yield func([]byte) bool) error {
	for id := int64(0); ; {
		var checksum uint32
		var chunk []byte
		err := t.db.QueryRowContext(ctx, `SELECT id, checksum, data FROM chunks WHERE file = ? AND id > ? ORDER BY id LIMIT 1`, file, id).
			Scan(&id, &checksum, &chunk)
		switch {
		case errors.Is(err, sql.ErrNoRows):
			return nil
		case err != nil:
			return err
		case crc32.ChecksumIEEE(chunk) != checksum:
			return retry.Permanent(fmt.Errorf("its rows in %s are damaged; "+
				"check the disk, and begin anew in another folder", t.ledgerPath()))
		}
		for len(chunk) > 0 {
			size, n := binary.Uvarint(chunk)
			chunk = chunk[n:]
			if !yield(chunk[:size]) {
				return nil
			}
			chunk = chunk[size:]
		}
	}
}

package file

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"hash/crc32"

	"github.com/redoline/redoline/schema"
)

// A log is a table's folder, as the ledger has it. Tables that have one name
// after each other share a log.
type log struct {
	name string
	// last is the number of its latest file.
	last int64
	// shape is nil while no table has the name.
	shape *shape
}

// A shape is a table as its log's latest note has it.
type shape struct {
	// Sink is the one that may add to the log.
	Sink    string        `json:"sink"`
	Table   *schema.Table `json:"table"`
	Indexes []index       `json:"indexes"`
	// Used is set if the log has had a change since the table was made or emptied.
	Used bool `json:"used"`
}

func readLog(ctx context.Context, q querier, name string) (*log, error) {
	l := &log{name: name}
	var text []byte
	err := q.QueryRowContext(ctx, `SELECT last, shape FROM logs WHERE name = ?`, name).Scan(&l.last, &text)
	if errors.Is(err, sql.ErrNoRows) {
		return l, nil
	} else if err != nil {
		return nil, err
	}
	return l, json.Unmarshal(text, &l.shape)
}

// next names the file that addFile would add.
func (l *log) next(extension string) string { return fileName(l.name, l.last+1, extension) }

// A file goes through these stages, and leaves the ledger when it is published.
const (
	open   = "open"   // it takes rows; only a log's last file does
	closed = "closed" // its chunks are complete
	staged = "staged" // it is written, and is either in ownFolder or renamed into its log
)

// addFile closes the log's open file, begins the next, and stores the log. A note has no columns.
func (l *log) addFile(ctx context.Context, tx *sql.Tx, extension, stage, columns string, due int64) (id int64, err error) {
	name := l.next(extension)
	l.last++
	text, err := json.Marshal(l.shape)
	if err == nil {
		_, err = tx.ExecContext(ctx, `REPLACE INTO logs VALUES (?, ?, ?)`, l.name, l.last, string(text))
	}
	if err == nil {
		_, err = tx.ExecContext(ctx, `UPDATE files SET stage = 'closed' WHERE log = ? AND stage = 'open'`, l.name)
	}
	if err == nil {
		err = tx.QueryRowContext(ctx, `INSERT INTO files VALUES (NULL, ?, ?, ?, ?, 0, ?) RETURNING id`, l.name, name, stage, columns, due).
			Scan(&id)
	}
	return id, err
}

// addChunk appends to a file some rows, each of which follows its length.
func addChunk(ctx context.Context, tx *sql.Tx, file int64, data []byte) error {
	_, err := tx.ExecContext(ctx, `INSERT INTO chunks VALUES (NULL, ?, ?, ?)`, file, crc32.ChecksumIEEE(data), data)
	return err
}

package file

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"

	_ "modernc.org/sqlite" // the ledger's driver

	"github.com/redoline/redoline/sink"
)

const ledgerFormat = 1

// ledgerTables hold every sink's progress, each log's shape, and the files that are yet to be published.
const ledgerTables = `
CREATE TABLE folder (format TEXT NOT NULL);
CREATE TABLE states (sink TEXT, id INTEGER, revision INTEGER NOT NULL, data TEXT NOT NULL, PRIMARY KEY (sink, id));
CREATE TABLE offsets (sink TEXT, topic TEXT, part INTEGER, next INTEGER NOT NULL, PRIMARY KEY (sink, topic, part));
CREATE TABLE logs (name TEXT PRIMARY KEY, last INTEGER NOT NULL, shape TEXT NOT NULL);
CREATE TABLE files (id INTEGER PRIMARY KEY AUTOINCREMENT, log TEXT NOT NULL, name TEXT NOT NULL,
	stage TEXT NOT NULL, columns TEXT NOT NULL, bytes INTEGER NOT NULL, due INTEGER NOT NULL);
CREATE UNIQUE INDEX open_files ON files (log) WHERE stage = 'open';
CREATE TABLE chunks (id INTEGER PRIMARY KEY, file INTEGER NOT NULL, checksum INTEGER NOT NULL, data BLOB NOT NULL);
CREATE INDEX chunks_of_files ON chunks (file);
`

func (o options) ledgerPath() string { return filepath.Join(o.dir, ownFolder, "ledger.db") }

// connect asks that a commit outlast a power cut, as a file may be published
// on the strength of it. It shuns WAL mode, which machines cannot share.
func (o options) connect() (*sql.DB, error) {
	settings := url.Values{
		"_pragma": {"busy_timeout(60000)", "journal_mode(TRUNCATE)", "synchronous(FULL)", "fullfsync(1)"},
		"_txlock": {"immediate"},
	}
	db, err := sql.Open("sqlite", "file:"+url.PathEscape(o.ledgerPath())+"?"+settings.Encode())
	if err == nil {
		db.SetMaxOpenConns(1)
	}
	return db, err
}

// A querier is the ledger, or a transaction of it.
type querier interface {
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// checkLedger reports whether the ledger has its tables, and fails if it is not for these options.
func (o options) checkLedger(ctx context.Context, q querier) (made bool, err error) {
	var version int
	if err := q.QueryRowContext(ctx, `PRAGMA user_version`).Scan(&version); err != nil || version == 0 {
		return false, err
	} else if version != ledgerFormat {
		return true, fmt.Errorf("its ledger has format %d, and this program reads format %d; upgrade Redoline", version, ledgerFormat)
	}
	var format string
	err = q.QueryRowContext(ctx, `SELECT format FROM folder`).Scan(&format)
	if err == nil && format != o.format {
		err = fmt.Errorf("its logs are in %s, not %s; give format=%[1]s, or another folder", format, o.format)
	}
	return true, err
}

func (t *target) openLedger(ctx context.Context) (err error) {
	t.db, err = t.connect()
	if err != nil {
		return err
	}
	return t.transact(ctx, func(tx *sql.Tx) error {
		made, err := t.checkLedger(ctx, tx)
		if err != nil || made {
			return err
		}
		_, err = tx.ExecContext(ctx, ledgerTables+fmt.Sprint("PRAGMA user_version = ", ledgerFormat))
		if err == nil {
			_, err = tx.ExecContext(ctx, `INSERT INTO folder VALUES (?)`, t.format)
		}
		return err
	})
}

// transact does work while no other task can change the ledger.
func (t *target) transact(ctx context.Context, work func(*sql.Tx) error) error {
	tx, err := t.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it fails after a commit
	if err := work(tx); err != nil {
		return err
	}
	return tx.Commit()
}

// store is transact for a call that moves the progress.
func (t *target) store(ctx context.Context, work func(*sql.Tx) error) error {
	t.stored.Store(true)
	err := t.transact(ctx, work)
	if _, refused := errors.AsType[*sink.Refusal](err); err == nil || refused || errors.Is(err, sink.ErrFenced) {
		return err
	}
	return t.outage("store in "+t.ledgerPath(), err)
}

func (t *target) outage(what string, err error) error {
	return fmt.Errorf("%s: %w; see that %s has room and can be written", what, err, t.dir)
}

// each scans every row of a query into the same places, and visits it.
func each(ctx context.Context, q querier, places []any, visit func(), query string, args ...any) error {
	rows, err := q.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(places...); err != nil {
			return err
		}
		visit()
	}
	return rows.Err()
}

package selftest

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/internal/report"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/postgres"
)

// Postgres is a PostgreSQL database. It is read through a slot and a
// publication of the run's own, whichever the URL names.
type Postgres struct {
	// Source is REDOLINE_SOURCE, and Writer the URL of the login that plays the scenarios. Empty means Source.
	Source, Writer string
	Schema         string

	site   *site
	prefix string
	// writer is Writer, parsed. catalog is a session of Source, and owner one of Writer.
	writer         *pgx.ConnConfig
	catalog, owner *session
	// reader is the source's role.
	reader string
}

// slot is the name of the publication too.
func (d *Postgres) slot() string { return strings.ToLower(d.prefix) + "selftest" }

func quote(name string) string { return pgx.Identifier{name}.Sanitize() }

// configure reads a setting's URL, for a session that has nothing but the schema on its path.
func (d *Postgres) configure(setting, address string) (*pgx.ConnConfig, error) {
	pool, err := pgxpool.ParseConfig(address)
	if err != nil { // the parser's own error may quote the password
		return nil, refusef("%s is not of the form postgres://user:password@host:5432/database", setting)
	}
	config := pool.ConnConfig
	for _, option := range []string{"slot", "publication", "poll"} {
		delete(config.RuntimeParams, option)
	}
	config.RuntimeParams["search_path"] = quote(d.Schema)
	config.RuntimeParams["client_encoding"] = "UTF8"
	config.RuntimeParams["standard_conforming_strings"] = "on"
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, 15*time.Second)
	config.DefaultQueryExecMode = pgx.QueryExecModeSimpleProtocol // a prepared statement would not outlast the DDL
	return config, nil
}

func postgresSession(config *pgx.ConnConfig) *session {
	db := stdlib.OpenDB(*config)
	db.SetMaxOpenConns(1)
	guard := func(ctx context.Context, work func(context.Context) error) error { return work(ctx) }
	return &session{db: db, guard: guard, hangUp: db.Close}
}

func (d *Postgres) connect() *session { return postgresSession(d.writer) }

func (d *Postgres) close() {
	d.catalog.close()
	d.owner.close()
}

// setUp leaves the slot to the reader.
func (d *Postgres) setUp(ctx context.Context) error {
	if err := d.owner.exec(ctx, "CREATE PUBLICATION "+d.slot()); err != nil {
		return fmt.Errorf("create the publication %s: %w", d.slot(), err)
	}
	reader, scanner, err := d.newReader(d.site.tables(d.prefix), slog.New(slog.DiscardHandler))
	if err != nil {
		return err
	}
	defer scanner.Close()
	var checked report.Report
	reader.Check(ctx, &checked)
	return errUnready(&checked)
}

// tearDown first ends the server's process for a source that has just left, as that may still hold the slot.
func (d *Postgres) tearDown(ctx context.Context) error {
	const ownSlot = ` FROM pg_replication_slots WHERE slot_name = $1`
	return errors.Join(
		d.catalog.exec(ctx, `SELECT pg_terminate_backend(active_pid, 30000)`+ownSlot, d.slot()),
		d.catalog.exec(ctx, `SELECT pg_drop_replication_slot(slot_name)`+ownSlot, d.slot()),
		d.owner.exec(ctx, "DROP PUBLICATION IF EXISTS "+d.slot()))
}

// heartbeat has nothing to do, as the source moves the log itself.
func (d *Postgres) heartbeat(context.Context) error { return nil }

func (d *Postgres) open(tables filter.Tables, _ string, log *slog.Logger) (source.Reader, source.Scanner, error) {
	return d.newReader(tables, log)
}

func (d *Postgres) newReader(tables filter.Tables, log *slog.Logger) (*postgres.Reader, source.Scanner, error) {
	u, err := url.Parse(d.Source)
	if err != nil {
		return nil, nil, errors.New("REDOLINE_SOURCE is not a URL")
	}
	options := u.Query()
	options.Set("slot", d.slot())
	options.Set("publication", d.slot())
	options.Set("poll", pollInterval.String())
	u.RawQuery = strings.ReplaceAll(options.Encode(), "+", "%20")
	return postgres.New(postgres.Config{URL: u.String(), Tables: tables, Log: log})
}

var postgresTypes = strings.NewReplacer("NUMBER(9)", "integer", "NUMBER", "numeric", "VARCHAR2", "varchar", "CLOB", "text", "BLOB", "bytea")

// create keeps the usual replica identity wherever PostgreSQL takes it.
func (d *Postgres) create(t definition) []string {
	statements := []string{fmt.Sprintf("CREATE TABLE %s (%s) %s", t.name, postgresTypes.Replace(t.columns), t.storage)}
	if !strings.Contains(t.columns, "PRIMARY KEY") || strings.Contains(t.columns, "DEFERRABLE") {
		statements = append(statements, "ALTER TABLE "+t.name+" REPLICA IDENTITY FULL")
	}
	return append(statements, d.admit(t.name)...)
}

func (d *Postgres) admit(table string) []string {
	return []string{"GRANT SELECT ON " + table + " TO " + quote(d.reader), "ALTER PUBLICATION " + d.slot() + " ADD TABLE " + table}
}

// bind writes the values out, so that the script in a bug report can be run.
func (d *Postgres) bind(statement string, values []any) (string, []any) { //nolint:unparam // Oracle binds
	var bound strings.Builder
	for i, part := range strings.Split(statement, "?") {
		bound.WriteString(part)
		if i == len(values) {
			break
		}
		switch v := values[i].(type) {
		case string:
			bound.WriteString("'" + strings.ReplaceAll(v, "'", "''") + "'")
		case []byte:
			bound.WriteString(`'\x` + hex.EncodeToString(v) + "'")
		}
	}
	return bound.String(), nil
}

func (d *Postgres) excuse(err error) string {
	const insufficientPrivilege = "42501"
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == insufficientPrivilege {
		return "the login that writes lacks a privilege"
	}
	return ""
}

const ownTables = `FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
	AND nspname = $1 AND relkind = 'r' AND starts_with(relname, lower($2))`

func (d *Postgres) columns(ctx context.Context, prefix string) (map[string][]column, error) {
	rows, err := d.owner.query(ctx, `SELECT relname, attname, atttypid::regtype::text `+ownTables+
		` JOIN pg_attribute ON attrelid = c.oid AND attnum > 0 AND NOT attisdropped ORDER BY attnum`, d.Schema, prefix)
	all := map[string][]column{}
	for _, row := range rows {
		all[row[0]] = append(all[row[0]], column{name: row[1], dataType: row[2]})
	}
	return all, err
}

func (d *Postgres) dropTables(ctx context.Context, prefix string) error {
	names, err := d.owner.queryRow(ctx, `SELECT string_agg(format('%I.%I', nspname, relname), ', ') `+ownTables, d.Schema, prefix)
	if err != nil || names[0] == "" {
		return err
	}
	return d.owner.exec(ctx, "DROP TABLE "+names[0])
}
